"""`TrainingArguments` has renamed or dropped thirty fields.

`evaluation_strategy` is `eval_strategy`, `no_cuda` is `use_cpu`, and `warmup_ratio` is a fractional
`warmup_steps`. Fields that changed no result, such as `overwrite_output_dir`, are left out. Without
`logging_dir`, TensorBoard writes to `runs` in `output_dir`, or to `TENSORBOARD_LOGGING_DIR`.

Example:
    - TrainingArguments("out", evaluation_strategy="epoch", overwrite_output_dir=True)
    + TrainingArguments("out", eval_strategy="epoch")

Safety:
    Safe. Reported are a field without a successor that is set, an old and a new field that are both
    passed, positional arguments after the first, and `optim="adamw_hf"`.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, safe

from ._gate import library_rule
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
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    if given.keys().isdisjoint([*FIELDS, None]) and "Arguments" not in facts.text(call.func):
        return
    from ._objects import constructed, gets_to_library, is_partial
    from ._training_calls import ARGUMENTS, Rewrite, spread_findings

    classes = constructed(call, ARGUMENTS, facts)
    if not classes:
        return

    def is_lost(name: str | None) -> bool:
        is_gone = name in FIELDS and facts.target_at(call).reaches(
            f"transformers {FIELDS[name].gone}"
        )
        return is_gone and all(gets_to_library(call, cls, name, facts) for cls in classes)

    if len(call.args) > 1 + is_partial(call, facts) and all(
        gets_to_library(call, cls, None, facts) for cls in classes
    ):
        message, advice = "the fields have another order", "Pass all but `output_dir` by keyword."
        if not isinstance(call.func, ast.Attribute) or call.func.attr != "__init__":
            yield Finding(call, message, advice=advice, breaks_in="transformers 5.0")
    if getattr(given.get("optim"), "value", None) == "adamw_hf":
        advice = (
            '`"adamw_torch"` takes other steps; for the old ones give the trainer `optimizers=`.'
        )
        message = "the optimizer `adamw_hf` was removed"
        yield Finding(given["optim"], message, advice=advice, breaks_in="transformers 4.50")
    yield from spread_findings(call, is_lost, facts)
    # Each keyword has its own releases, so a range may allow one edit and not another.
    target, new, mended = facts.target_at(call), Rewrite(call, facts), []
    for name in (name for name in given if name and is_lost(name)):
        old = FIELDS[name]
        if old.since and not target.always_has(f"transformers {old.since}"):
            advice = f"`{old.new}` needs transformers {old.since}; narrow the target."
        else:
            advice = new.take(name, given)
        if advice:
            yield Finding(
                given[name], f"`TrainingArguments` no longer takes `{name}`", advice=advice
            )
        else:
            mended.append(f"`{name}`")
    if mended:
        message = f"`TrainingArguments` no longer takes {' or '.join(mended)}"
        yield Finding(call, message, fix=safe("it trains with the same settings", *new.edits()))
