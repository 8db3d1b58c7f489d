"""A call relies on a default that differs in the release that the code was written for.

It runs with `--download`, for any library. The call computes something else in silence, or fails
because the argument is required now.

Example:
    - scale(value)
    + scale(value, factor=2)

Safety:
    Safe if `--from`, a pin, or the names that the code uses rule out every release with another
    default, and today's source takes the old value. A placeholder such as `None` or `"warn"` gets
    no safe edit. Options that only report, such as `verbose`, are left alone, and so is a function
    that the catalogue knows. A default that protects the program is never turned back.

Source:
    https://docs.python.org/3/reference/compound_stmts.html#function-definitions
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule


@rule("changed-default", group="download", on=ast.Module, needs_option="download", is_silent=True)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    from autofix.codemod import old_calls

    yield from old_calls.changed_defaults(facts)
