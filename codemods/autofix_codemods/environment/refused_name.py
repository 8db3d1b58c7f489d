"""The installed library has no such module, attribute or method.

It runs with `--python`, for any library and for the standard library, where no other rule knows
what became of the name.

Example:
    from transformers import glue_processors

Safety:
    There is no edit. `--download` restores the name from the old release.

Source:
    https://docs.python.org/3/reference/import.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule


@rule("refused-name", group="environment", on=ast.Module, needs_option="python")
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    from autofix.codemod import refusals

    yield from refusals.missing_names(facts)
    yield from refusals.missing_members(facts)
