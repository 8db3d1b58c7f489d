"""The code imports packages that are not installed.

It runs with `--python`, and gives one warning for the whole project, with the command that installs
them. Their uses are not checked. An import that has a fallback does not count.

Example:
    import cv2

Safety:
    There is no edit.

Source:
    https://docs.python.org/3/reference/import.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule


@rule("missing-package", group="environment", on=ast.Module, needs_option="python")
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    from autofix.codemod import refusals

    yield from refusals.missing_packages(facts)
