"""A positional argument fills another parameter than in the release that the code was written for.

It runs with `--download`, for any library. The library has reordered its parameters, put a new one
before this one, or made it keyword-only. The call then fails, or gives other numbers in silence.

Example:
    - scale(value, 2, 1)
    + scale(value, factor=2, offset=1)

Safety:
    Safe if `--from`, a pin, or the names that the code uses rule out every release with another
    order. A parameter that only has a new name is left alone, and so is a function that the
    catalogue knows, unless that leaves the call failing.

Source:
    https://docs.python.org/3/reference/expressions.html#calls
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule


@rule("moved-argument", group="download", on=ast.Module, needs_option="download", is_silent=True)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    from autofix.codemod import old_calls

    yield from old_calls.moved_arguments(facts)
