"""Lightning no longer calls some hooks, such as `on_epoch_end` and `training_step_end`.

Nothing raises, and the program trains without them. Each is now called from its successor.

Example:
    - def on_epoch_start(self):
    + def on_train_epoch_start(self):

Safety:
    Safe if a pin, `--from` or the source shows that the code was written for Lightning 1. The epoch
    hooks also ran for validation from 1.2 on, so a model that validates needs a closer date. Until
    such a hook has a safe fix, the fixes that would let the program start are unsafe too.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule

from ._library import is_used
from ._skipped import DROPPED, MENDABLE, skipped_hook


@rule(
    "lightning-skipped-hook",
    group="lightning",
    on=ast.FunctionDef,
    triggers=[*MENDABLE, *DROPPED],
    breaks_in="pytorch-lightning 2.0",
    applies=is_used,
    is_silent=True,
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    if function.name in (*MENDABLE, *DROPPED):
        yield from filter(None, [skipped_hook(facts.site(function), facts)])
