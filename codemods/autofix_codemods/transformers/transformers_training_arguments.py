"""`TrainingArguments` has renamed or dropped thirty fields.

`evaluation_strategy` is `eval_strategy`, `no_cuda` is `use_cpu`, and `warmup_ratio` is a fractional
`warmup_steps`. Fields that changed no result, such as `overwrite_output_dir`, are left out. Without
`logging_dir`, TensorBoard writes to `runs` in `output_dir`, or to `TENSORBOARD_LOGGING_DIR`.
`load_best_model_at_end` gets the interval for saving that it used to imply.

Example:
    - TrainingArguments("out", evaluation_strategy="epoch", overwrite_output_dir=True)
    + TrainingArguments("out", eval_strategy="epoch")

Safety:
    Safe, unless code that autofix cannot mend may read the field back, or a dropped value calls the
    project's own code. Reported are a field without a successor that is set, an old and a new field
    that are both passed, positional arguments after the first, and `optim="adamw_hf"`.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Option, literal, method

from ._gate import library_rule
from ._option_changes import unsaved_evaluations
from ._training_calls import Rewrite, construction, spread_findings
from ._training_fields import FIELDS


@library_rule(
    "transformers-training-arguments",
    __doc__,
    on=ast.Call,
    triggers=[*FIELDS, "TrainingArguments", "Seq2SeqTrainingArguments"],
    breaks_in="4.0",
    needs_texts=("TrainingArguments",),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    site, given = facts.site(call), {keyword.arg: keyword.value for keyword in call.keywords}
    if (
        given.keys().isdisjoint([*FIELDS, None, "optim", "load_best_model_at_end"])
        and len(call.args) < 2
    ):
        return
    if not (use := construction(site, facts)):
        return
    when = {"the library gets the arguments": use.is_reached}
    if len(use.positional) > 1 and method(call) != "__init__":
        message, advice = (
            "the fields of `TrainingArguments` have another order now",
            "Pass all but `output_dir` by keyword.",
        )
        yield Finding(call, message, advice=advice, breaks_in="transformers 5.0", when=when)
    if literal(given.get("optim")) == "adamw_hf":
        advice = (
            '`"adamw_torch"` takes other steps; for the old ones give the trainer `optimizers=`.'
        )
        message = "the optimizer `adamw_hf` was removed"
        yield Finding(given["optim"], message, advice=advice, breaks_in="transformers 4.50")
    if None not in given:
        options = [Option(k.arg or "", site.at(k), site.at(k.value)) for k in call.keywords]
        yield from (each.given(when) for each in unsaved_evaluations(options))
    # Each keyword has its own releases, so a range may allow one edit and not another.
    target, new, mended = facts.target_at(call), Rewrite(call, facts), []
    gone = [name for name, old in FIELDS.items() if target.reaches(f"transformers {old.gone}")]
    yield from spread_findings(call, gone, facts)
    for name in (name for name in given if name and name in gone and name not in use.taken):
        old = FIELDS[name]
        if old.since and not target.always_has(f"transformers {old.since}"):
            advice = f"`{old.new}` needs transformers {old.since}; narrow the target."
        else:
            advice = new.take(name, given)
        if advice:
            message = f"`TrainingArguments` no longer takes `{name}`"
            yield Finding(given[name], message, advice=advice, when=when)
        else:
            mended.append(f"`{name}`")
    if mended:
        message = f"`TrainingArguments` no longer takes {' or '.join(mended)}"
        yield Finding(call, message, fix=new.fix(), when=when)
