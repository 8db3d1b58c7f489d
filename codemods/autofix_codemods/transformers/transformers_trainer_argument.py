"""`Trainer` takes its tokenizer as `processing_class`, and has a new parameter after `model_init`.

A `compute_metrics` that is passed by position now becomes the loss function. `train` calls its
`model_path` `resume_from_checkpoint`.

Example:
    - Trainer(model, args, train_dataset=data, tokenizer=tokenizer)
    + Trainer(model, args, train_dataset=data, processing_class=tokenizer)

Safety:
    Safe. Positional arguments get their old keywords, which is unsafe unless their names show the
    old order. `prediction_loss_only` and `tb_writer` are reported.
"""

import ast
import dataclasses
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Severity, change_call, method, safe, unsafe

from ._gate import library_rule
from ._spreads import Item, spread_items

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
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    resumes = "model_path" in given and method(call) == "train"
    if not (resumes or len(call.args) > UNMOVED or given.keys() & {"tokenizer", None, *GONE}):
        return
    from ._objects import constructed, gets_to_library, instance_of, is_partial

    if resumes and isinstance(call.func, ast.Attribute):
        classes = instance_of(call.func.value, "Trainer", facts)
        if classes and all(gets_to_library(call, c, "model_path", facts, "train") for c in classes):
            yield _renamed(call, "model_path", "resume_from_checkpoint", "4.3")
        return
    if not (classes := constructed(call, "Trainer", facts)):
        return
    lost = [k for k in (*given, None) if all(gets_to_library(call, c, k, facts) for c in classes)]
    if "tokenizer" in lost and "processing_class" not in given:
        yield _renamed(call, "tokenizer", "processing_class", "4.46")
    for item in (item for item in spread_items(call, facts) if item.name == "tokenizer"):
        if all(gets_to_library(call, cls, item.name, facts) for cls in classes):
            yield _renamed_item(item)
    for name in (name for name in GONE if name in lost):
        yield Finding(given[name], f"`Trainer` no longer takes `{name}`", advice=GONE[name])
    if (
        None in lost
        and b"compute_loss_func" not in facts.module.words
        and not is_partial(call, facts)
    ):
        yield from _shifted(call, facts)


def _renamed(call: ast.Call, old: str, new: str, since: str) -> Finding:
    edit = change_call(call, rename={old: new})
    fix = safe("only the keyword's name changed", edit, needs=f"transformers {since}")
    return Finding(
        call, f"`Trainer` no longer takes `{old}`", fix=fix, breaks_in="transformers 5.0"
    )


def _renamed_item(item: Item) -> Finding:
    edit, advice = item.renamed("processing_class"), "Pass it as `processing_class`."
    fix = safe("only the keyword's name changed", edit, needs="transformers 4.46")
    found = Finding(item.key, "`Trainer` no longer takes `tokenizer`", breaks_in="transformers 5.0")
    return (
        dataclasses.replace(found, fix=fix)
        if item.is_private
        else dataclasses.replace(found, advice=advice)
    )


def _shifted(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    passes_self = bool(call.args) and getattr(call.args[0], "id", "") == "self"
    moved = call.args[UNMOVED + passes_self :]
    if not 0 < len(moved) <= len(MOVED) or any(isinstance(a, ast.Starred) for a in call.args):
        return
    if all(getattr(each, "value", ...) is None for each in moved):
        return
    edit = change_call(call, remove=moved, add=dict(zip(MOVED, moved, strict=False)))
    hints = zip(("metric", "callback", "optim"), moved, strict=False)
    is_shown = any(hint in facts.text(value).lower() for hint, value in hints)
    fix = (
        safe("each keeps its parameter", edit) if is_shown else unsafe("the order is the old", edit)
    )
    message = "`compute_loss_func` now comes before `compute_metrics`"
    severity: Severity = "error" if is_shown else "warning"
    yield Finding(call, message, fix=fix, severity=severity, breaks_in="transformers 4.46")
