"""Where a new import goes in a notebook, or in the script that was exported from one."""

from __future__ import annotations

import ast
import sys
from itertools import pairwise

from autofix.semantic.module import Import, Module, first_line, per_file
from autofix.source.file import position


def place_in_notebook(module: Module, at: ast.AST, top: str) -> tuple[int, str]:
    """Returns the line that the import goes before, and its indentation.

    It goes below an earlier import of the same package. Failing that, a standard module goes below
    the first import, and another below the last, since a `!pip install` may stand between the two.
    """
    body, source = module.tree.body, module.source
    user = [at, *module.ancestors(at)][-2]
    imports: list[Import] = []
    for statement, ends_its_line in _top_level_imports(module):
        if position(statement) >= position(user):
            break
        if getattr(statement, "module", None) == "__future__":
            imports.clear()
        if ends_its_line and source.shares_names(statement.lineno, first_line(user)):
            imports.append(statement)
    if not imports:
        is_early = top in sys.stdlib_module_names and not source.is_exported
        is_early = is_early and source.shares_names(first_line(body[0]), first_line(user))
        line = first_line(body[0] if is_early else user)
        return line, source.indent(line)
    kin = [each for each in imports if _package(each) == top]
    above = kin[0] if kin else imports[0 if top in sys.stdlib_module_names else -1]
    return position(above)[2] + 1, source.indent(above.lineno)


@per_file
def _top_level_imports(module: Module) -> list[tuple[Import, bool]]:
    """Returns each import that a statement follows, and whether that starts on a later line."""
    return [
        (statement, position(statement)[2] < first_line(following))
        for statement, following in pairwise(module.tree.body)
        if isinstance(statement, Import)
    ]


def _package(statement: Import) -> str:
    name = statement.module if isinstance(statement, ast.ImportFrom) else statement.names[0].name
    return (name or "").partition(".")[0]
