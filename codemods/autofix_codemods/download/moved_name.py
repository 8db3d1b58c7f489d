"""A library has moved a name or a module.

With `--download`, the old definition is looked for in today's release, and imported by its shortest
public path.

Example:
    -from gadgets.tools import clamp
    +from gadgets.limits import clamp

Safety:
    Safe if the old release had the same thing under the new path too, or if the code is the same.
    A namesake that is only much like it is used where no copy can be made, and is unsafe.

Source:
    The source of the old release and of today's, which the fix compares.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable

from autofix.codemod import Facts, Finding, rule
from autofix.codemod.old_code import moved_names


@rule("moved-name", group="download", on=ast.Module, needs_option="download")
def check(_: ast.Module, facts: Facts) -> Iterable[Finding]:
    return moved_names(facts)
