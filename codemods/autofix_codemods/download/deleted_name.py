"""A library has deleted a name or a module.

With `--download`, it is copied from the release that the code was written for, with only what it
needs, into the project's package `vendored`. The copy names its origin and licence, and is then
mended like other code. What needs compiled code, or is too large to review, is reported instead.
An import that nothing uses is dropped.

Example:
    -from gadgets.tools import halve
    +from vendored.gadgets_tools import halve

Safety:
    Safe: it is the old code. Unsafe where the project sets a variable in the library that the copy
    has its own of, or where code from Python 2 divides.

Source:
    The source of the old release and of today's, which the fix compares.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable

from autofix.codemod import Facts, Finding, rule
from autofix.codemod.old_code import deleted_names


@rule("deleted-name", group="download", on=ast.Module, needs_option="download")
def check(_: ast.Module, facts: Facts) -> Iterable[Finding]:
    return deleted_names(facts)
