"""The hook that tells the releases of torchtext with compiled code from those without."""

import ast

from autofix.codemod import Facts, Row


def if_compiled(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    return row if facts.target_at(at).reaches("torchtext 0.7") else None
