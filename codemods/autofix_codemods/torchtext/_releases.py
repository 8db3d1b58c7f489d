"""The hooks that tell the releases of torchtext that import from those that do not."""

import ast
from dataclasses import replace

from autofix.codemod import Facts, Row


def if_compiled(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    return row if facts.target_at(at).reaches("torchtext 0.7") else None


def if_linked(row: Row, at: ast.AST, facts: Facts) -> Row:
    """A copy would mix with today's `Vocab`, unless today's torchtext does not import at all."""
    return replace(row, no_copy=not facts.target_at(at).reaches("torch 2.4"))
