"""How a rule describes new code without building a syntax tree."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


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


@dataclass(frozen=True)
class Call:
    """A call with a new list of arguments, in the layout and with the comments of `like`."""

    like: ast.Call
    callee: Operand
    positional: Sequence[Operand] = ()
    keywords: Mapping[str, Operand] = field(default_factory=dict)


@dataclass(frozen=True)
class Definition:
    """The name of a function or class that is added to the file, once, ahead of its users."""

    name: str
    source: str
    """Top-level statements that define `name`, indented by four spaces."""
    imports: Sequence[str] = ()
    """The modules that `source` names, as `torch`."""

    def renamed(self, name: str) -> Definition:
        source = re.sub(rf"(?<![\w.]){self.name}\b", name, self.source)
        return Definition(name, source, self.imports)

    def is_written_as(self, node: ast.AST | None) -> bool:
        """Compares by docstring, as a file may spell its imports differently."""
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            return False
        summary = (ast.get_docstring(node) or "").partition("\n")[0]
        return bool(summary) and f'"""{summary}' in self.source


@dataclass(frozen=True)
class Built:
    """A call that has been written out already."""

    text: str


Operand = ast.expr | Symbol | Code | Call | Definition | Built | str
"""A string is a template without holes, and never holds the user's text."""
