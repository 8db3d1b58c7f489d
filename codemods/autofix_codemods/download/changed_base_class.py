"""A subclass relies on internals that the library's class has lost.

It reads an attribute or calls a method that is gone, or overrides a hook that is no longer called.
With `--download`, the old base class is copied into the project's package `vendored`.

Example:
    -from gadgets import Machine
    +from vendored.gadgets_machines import Machine

Safety:
    Safe: it is the old base class. Unsafe where the library or the project asks whether an object
    is of that class, since an instance of the copy is not.

Source:
    The source of the old release and of today's, which the fix compares.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable

from autofix.codemod import Facts, Finding, rule
from autofix.codemod.old_code import changed_bases


@rule("changed-base-class", group="download", on=ast.Module, needs_option="download")
def check(_: ast.Module, facts: Facts) -> Iterable[Finding]:
    return changed_bases(facts)
