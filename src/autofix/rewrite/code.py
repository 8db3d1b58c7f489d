"""How a rule describes new code without building a syntax tree."""

from __future__ import annotations

import ast
from dataclasses import dataclass


@dataclass(frozen=True)
class Symbol:
    """A library name, as `torch.no_grad`, spelled with the file's own imports or a new one."""

    name: str
    home: str | None = None
    """The module to import, if that is not all of `name` but its last part."""


class Code:
    """A template whose `$holes` take old nodes, symbols or more code; brackets are added."""

    def __init__(self, template: str, /, **operands: Operand) -> None:
        self.template = template
        self.operands = operands


Operand = ast.expr | Symbol | Code | str
"""A string is a template without holes, and never holds the user's text."""
