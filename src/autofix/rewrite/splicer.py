"""Collects changes to a file's text. `Editor` adds the building of new code."""

from __future__ import annotations

import ast

from autofix.rewrite.code import Definition, Home
from autofix.rewrite.labels import labels_kept
from autofix.rewrite.spelling import Speller
from autofix.rewrite.splice import Splice
from autofix.semantic.module import Module
from autofix.semantic.names import Names
from autofix.source.file import HIDE_STRAY_BYTES
from autofix.source.new_syntax import parse_any_release
from autofix.source.scanning import tokens


class Splicer:
    """The splices of one fix in one file."""

    def __init__(self, module: Module, names: Names, home: Home | None = None) -> None:
        """With a `home`, definitions are imported from there and not written into the file."""
        self.home = home
        self.definitions: list[Definition] = []
        """Those that the file did not have yet."""
        self.module = module
        self.source = module.source
        self.names = names
        self.speller = Speller(module, names)
        self._splices: list[Splice] = []
        self._indents: dict[int, Splice] = {}
        """Those that only align a line. They give way to any other splice at their place."""

    @property
    def splices(self) -> list[Splice]:
        needed = list(dict.fromkeys([*self.speller.imports, *self._splices]))
        return needed + [
            indent
            for indent in self._indents.values()
            if not any(each.start <= indent.end and indent.start <= each.end for each in needed)
        ]

    def splice(self, start: int, end: int, text: str, shared: bool = False) -> None:
        self._splices.append(splice := Splice(start, end, text, shared))
        self._splices += labels_kept(self.module, splice)

    def add_copied(self, offset: int, text: str, order: int) -> None:
        """Inserts a piece of copied code. Fixes share it, and pieces at one offset keep `order`."""
        text = text.replace("\n", self.source.newline)
        self._splices.append(Splice(offset, offset, text, shared=True, origin=order))

    def starts_its_line(self, statement: ast.stmt) -> bool:
        start = self.source.span(statement)[0]
        return not self.source.text[self.source.line_start(statement.lineno) : start].strip()


def comments(text: str) -> list[str]:
    found = tokens(text.encode("utf-8", "surrogateescape"))
    return [
        each.text.decode("utf-8", "surrogateescape") for each in found if each.kind == "comment"
    ]


def parse_expression(text: str) -> ast.expr:
    """Parses code from the file, which may have syntax that this Python lacks."""
    statement = parse_any_release(text.translate(HIDE_STRAY_BYTES)).body[0]
    assert isinstance(statement, ast.Expr)
    return statement.value
