"""Lightning passes other arguments to many hooks of modules and callbacks.

Most lost `optimizer_idx` or `dataloader_idx`. Where the count stayed the same, the arguments shift
and nothing raises. Each parameter is matched to the one with its meaning, also in calls of
`super()`. An `optimizer_step` now has to run the closure that computes the gradients.

Example:
    - def on_train_batch_end(self, trainer, module, outputs, batch, batch_idx, dataloader_idx):
    + def on_train_batch_end(self, trainer, module, outputs, batch, batch_idx):

Safety:
    Safe where the count or the names of the parameters show the old form. A parameter that is gone
    gets its old value. A hook that reads what Lightning no longer keeps is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding

from ._methods import Method
from ._rebinding import Rebinding
from ._rules import starting_rule
from ._signatures import HOOKS

NAMES = sorted({name for hooks in HOOKS.values() for name in hooks})


@starting_rule(
    "lightning-hook-signature", __doc__, on=ast.FunctionDef, triggers=NAMES, breaks_in="0.9"
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    method = Method.at(facts.site(function), facts) if function.name in NAMES else None
    if not method or not (hook := HOOKS[method.role].get(function.name)):
        return
    if not function.decorator_list or all(map(facts.library_name, function.decorator_list)):
        rebinding = Rebinding(method, hook, facts)
        if not (is_old := rebinding.is_old()).is_no:
            fix = rebinding.fix()
            yield Finding(
                function,
                f"Lightning now calls `{function.name}({', '.join(hook.new)})`",
                fix=fix,
                advice=""
                if fix.holds.is_yes
                else (
                    "Give the hook these parameters, and store any other value that it needs on "
                    "`self`."
                ),
                breaks_in=f"pytorch-lightning {hook.since}",
                when={"the hook's parameters are those of an old Lightning": is_old},
            )
