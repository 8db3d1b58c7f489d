"""Where a new import goes in a notebook."""

from __future__ import annotations

import ast
import sys
from itertools import pairwise

from autofix.semantic.module import Module, first_line
from autofix.source.file import position


def place_in_notebook(module: Module, at: ast.AST, top: str) -> tuple[int, str]:
    """The line to go before, and the indentation.

    Below an earlier import of the same package. Else a standard module goes below the first
    import, and another below the last, since a `!pip install` may stand between the two.
    """
    body, source = module.tree.body, module.source
    user = [at, *module.ancestors(at)][-2]
    imports: list[ast.Import | ast.ImportFrom] = []
    for statement, following in pairwise(body):
        if statement is user:
            break
        if getattr(statement, "module", None) == "__future__":
            imports.clear()
        ends_its_line = position(statement)[2] < first_line(following)
        if ends_its_line and isinstance(statement, ast.Import | ast.ImportFrom):
            imports.append(statement)
    if not imports:
        line = first_line(body[0] if top in sys.stdlib_module_names else user)
        return line, source.indent(line)
    kin = [each for each in imports if _package(each) == top]
    above = kin[0] if kin else imports[0 if top in sys.stdlib_module_names else -1]
    return position(above)[2] + 1, source.indent(above.lineno)


def _package(statement: ast.Import | ast.ImportFrom) -> str:
    name = statement.module if isinstance(statement, ast.ImportFrom) else statement.names[0].name
    return (name or "").partition(".")[0]
