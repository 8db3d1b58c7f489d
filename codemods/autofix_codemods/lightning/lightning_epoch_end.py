"""Lightning refuses `training_epoch_end`, `validation_epoch_end` and `test_epoch_end`.

It no longer keeps the steps' outputs for them. The module now collects what each batch gave, and
hands that to the old method, under a new name, when the epoch ends.

Example:
    - def validation_epoch_end(self, outputs):
    + def on_validation_batch_end(self, outputs, batch, batch_idx, dataloader_idx=0):
    +     if outputs is not None:
    +         self.validation_outputs.append(outputs)
    +
    + def on_validation_epoch_end(self):
    +     self.end_validation_epoch(self.validation_outputs)
    +     self.validation_outputs = []
    +
    + def end_validation_epoch(self, outputs):

Safety:
    Safe, unless the order of the hooks may matter: callbacks now run before the method, and in 1.2
    and 1.3 the training's ran before the validation. Several optimizers' outputs are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Site, known

from ._epoch_ends import STAGES, EpochEnd
from ._library import MODULE
from ._methods import Method, versions
from ._rules import starting_rule
from ._skipped import skipped_hook


@starting_rule("lightning-epoch-end", __doc__, on=ast.FunctionDef, triggers=STAGES, breaks_in="2.0")
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    hook = Method.at(facts.site(function), facts) if function.name in STAGES else None
    if not hook or hook.role != MODULE or not hook.is_first(facts):
        return
    plan = EpochEnd(hook, facts)
    edits = plan.edits()
    requires = {
        **plan.claims(),
        "the other hooks for the end of an epoch are mended too": known(
            not _waits(hook.cls, facts)
        ),
    }
    fix = Fix(
        "the method still gets the outputs of all the epoch's steps",
        edits,
        requires,
        needs="pytorch-lightning 2.0",
    )
    advice = "" if fix.holds.is_yes else f"Keep the outputs, and use them in `{plan.successor}`."
    yield Finding(
        function,
        f"Lightning no longer accepts a module that defines `{function.name}`",
        fix=fix,
        advice=advice,
    )


def _waits(cls: Site, facts: Facts) -> bool:
    """The fixes of these hooks add methods of the same names, so they go first."""
    hooks = [*versions(cls, "on_epoch_end", facts), *versions(cls, "on_batch_end", facts)]
    return any(skipped_hook(each.site, facts.about(each.site)) for each in hooks)
