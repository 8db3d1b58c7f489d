"""`Trainer` takes its tokenizer as `processing_class`, and has a new parameter after `model_init`.

A `compute_metrics` that is passed by position now becomes the loss function. `train` calls its
`model_path` `resume_from_checkpoint`, and raises for a folder without a saved training state, from
which it used to start afresh.

Example:
    - Trainer(model, args, train_dataset=data, tokenizer=tokenizer)
    + Trainer(model, args, train_dataset=data, processing_class=tokenizer)

Safety:
    Safe. Positional arguments get their old keywords, which is unsafe unless their values show the
    old order. `model_path` is safe where the model was loaded from that folder, since resuming now
    loads the weights too. `prediction_loss_only` and `tb_writer` are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Finding,
    Fix,
    Site,
    change_call,
    is_super,
    last_name,
    literal,
    method,
    options_of,
    proven,
    rename_option,
)

from ._forwarding import HANDED_ON, LibraryMethod, is_partial
from ._gate import library_rule
from ._objects import TRAINER, receiver
from ._resuming import resumed

CONSTRUCTOR = LibraryMethod(TRAINER)
UNMOVED = 7
MOVED = ("compute_metrics", "callbacks", "optimizers", "preprocess_logits_for_metrics")
GONE = {
    "prediction_loss_only": "Pass it to `TrainingArguments`.",
    "tb_writer": "Pass `callbacks=[TensorBoardCallback(tb_writer)]`.",
}


@library_rule(
    "transformers-trainer-argument",
    __doc__,
    on=ast.Call,
    triggers=["tokenizer", "Trainer", "Seq2SeqTrainer", "compute_metrics", "model_path", *GONE],
    breaks_in="4.0",
    needs_texts=("Trainer",),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    site, given = facts.site(call), {keyword.arg: keyword.value for keyword in call.keywords}
    if "model_path" in given and method(call) == "train":
        yield from resumed(call, given["model_path"], facts)
        return
    if len(call.args) <= UNMOVED and given.keys().isdisjoint(["tokenizer", None, *GONE]):
        return
    if not CONSTRUCTOR.classes(site, facts):
        return
    if "processing_class" not in given:
        yield from _tokenizer(call, facts)
    for name in (name for name in GONE if name in given):
        message = f"`Trainer` no longer takes `{name}`"
        when = {HANDED_ON: CONSTRUCTOR.gets(site, name, facts)}
        yield Finding(given[name], message, advice=GONE[name], when=when)
    if not facts.occurrences("compute_loss_func") and not is_partial(call, facts):
        yield from _shifted(call, facts)


def _tokenizer(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    site, old, new = facts.site(call), "tokenizer", "processing_class"

    def found(at: Site, edit: Edit, advice: str = "") -> Finding:
        fix = Fix("only the keyword's name changed", [edit], needs="transformers 4.46")
        message = f"`Trainer` no longer takes `{old}`"
        when = {HANDED_ON: CONSTRUCTOR.gets(site, old, facts)}
        return Finding(at, message, fix=fix, advice=advice, breaks_in="transformers 5.0", when=when)

    if any(keyword.arg == old for keyword in call.keywords):
        yield found(site, change_call(call, rename={old: new}))
    for option in options_of(site, facts.defuse).named(old):
        finding = found(option.key, rename_option(option, new), f"Pass it as `{new}`.")
        yield CONSTRUCTOR.in_dict(finding, option, site, facts)


def _shifted(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    passes_self = method(call) == "__init__" and not is_super(receiver(facts.site(call)).node)
    shifted = call.args[UNMOVED + passes_self :]
    if len(shifted) > len(MOVED) or all(literal(each) is None for each in shifted):
        return
    if any(isinstance(each, ast.Starred) for each in call.args):
        return
    moved = dict(zip(MOVED, shifted, strict=False))
    is_old = any(_fits(parameter, value, facts) for parameter, value in moved.items())
    when = {
        HANDED_ON: CONSTRUCTOR.gets(facts.site(call), None, facts),
        "the arguments are in the old order": proven(is_old),
    }
    fix = Fix("each keeps its parameter", [change_call(call, remove=shifted, add=moved)])
    message = "`compute_loss_func` now comes before `compute_metrics`"
    yield Finding(call, message, fix=fix, breaks_in="transformers 4.46", when=when)


def _fits(parameter: str, value: ast.expr, facts: Facts) -> bool:
    """Whether a value suits its old parameter, and not the one that has that place today."""
    if facts.is_parameter(value):
        return last_name(value) == parameter
    defined = facts.resolve(value)
    match parameter, defined.node if isinstance(defined, Site) else facts.origin(value):
        case "compute_metrics", ast.FunctionDef(args=takes) | ast.Lambda(args=takes):
            return len(takes.args) == 1 and not takes.vararg
        case ("callbacks", ast.List()) | ("optimizers", ast.Tuple()):
            return True
    return False
