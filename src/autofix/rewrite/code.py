"""How a rule describes new code without building a syntax tree."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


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

    @cached_property
    def parts(self) -> dict[str, str]:
        """The text of each top-level statement, by the name that it defines."""
        lines, found, done = self.source.split("\n"), {}, 0
        for statement in ast.parse(self.source).body:
            text = "\n".join(lines[done : statement.end_lineno]).strip("\n")
            found[defined_by(statement)], done = text, statement.end_lineno or done
        return found

    def renamed(self, name: str, part: str = "") -> Definition:
        """Gives another name to the definition, or to one of the parts that it needs."""
        old = part or self.name
        source = re.sub(rf"(?<![\w.`]){old}\b", name, self.source)
        return Definition(name if old == self.name else self.name, source, self.imports)

    def is_written_as(self, node: ast.AST | None) -> bool:
        """Compares by docstring, as a file may spell its imports differently."""
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            return False
        summary = (ast.get_docstring(node) or "").partition("\n")[0]
        return bool(summary) and f'"""{summary}' in self.source


def defined_by(statement: ast.AST) -> str:
    """The name of a function, a class or an assigned variable, or an empty string."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
            return name
    return ""


class Home(NamedTuple):
    """A module for shared definitions, and how one file reaches it."""

    path: Path
    spelled: str
    works_after: int
    """The line of the import which shows that the spelling works."""
    climbs: int | None
    """If its folder has to be put on the path first, how far that is above the file's."""


@dataclass(frozen=True)
class Built:
    """A call that has been written out already."""

    text: str


Operand = ast.expr | Symbol | Code | Call | Definition | Built | str
"""A string is a template without holes, and never holds the user's text."""
