"""The installed library does not take the arguments of a call.

It runs with `--python`. A keyword is unknown, or there are too many or too few arguments. Calls
through aliases, subclasses, `super()` and `partial` count, and so do methods of an object whose
class the source shows.

Example:
    KMeans(n_clusters=8, n_jobs=4)

Safety:
    There is no edit. `--download` binds the arguments by the old signature.

Source:
    https://docs.python.org/3/reference/expressions.html#calls
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule


@rule("refused-call", group="environment", on=ast.Module, needs_option="python")
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    from autofix.codemod import refusals

    yield from refusals.refused_calls(facts)
