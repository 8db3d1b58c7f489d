"""A package is installed, and fails to import.

It runs with `--python`, and quotes the error. A package whose import hangs or waits for input is a
warning, which says that its uses were not checked.

Example:
    import torchtext

Safety:
    There is no edit. The fault is in the environment.

Source:
    https://docs.python.org/3/reference/import.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule


@rule("broken-package", group="environment", on=ast.Module, needs_option="python")
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    from autofix.codemod import refusals

    yield from refusals.broken_packages(facts)
