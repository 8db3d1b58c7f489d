"""Edits that add a base, a member or a block of statements to a class, in any file.

New code is written with four spaces, and gets the file's style. `imports` are what the code
names by their last part, as `torch` or `transformers.initialization`. Several fixes may ask for the
same addition, which is then made once.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any, Concatenate

from autofix.rewrite.code import Code
from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import Edit, P
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.style import styled
from autofix.semantic.module import FunctionNode, Site, first_line
from autofix.semantic.names import Library
from autofix.semantic.scopes import lookup
from autofix.source.file import position


def _at_site(
    build: Callable[Concatenate[Editor, Any, P], None],
) -> Callable[Concatenate[Site, P], Edit]:
    """Works as `edit` does, for a function whose node is given as a site."""

    def deferred(at: Site, /, *args: P.args, **kwargs: P.kwargs) -> Edit:
        return Edit(lambda editor: build(editor, at.node, *args, **kwargs), at.module)

    return deferred


@_at_site
def add_base(editor: Editor, cls: ast.ClassDef, symbol: str) -> None:
    offset = editor.source.span(cls.bases[-1])[1]
    editor.splice(offset, offset, f", {_named(editor, symbol, cls)}", shared=True)


@_at_site
def add_attribute(editor: Editor, cls: ast.ClassDef, code: str) -> None:
    """Adds the code below the docstring and the attributes that open the class."""
    opening = [s for s in cls.body if position(s) < _first_definition(cls)]
    text = _indented(editor, code, cls.body[0], ())
    newline = editor.source.newline
    if not opening:
        _insert(editor, _top(editor, cls.body[0]), text + newline)
    else:
        gap = newline if isinstance(opening[-1], ast.Expr) else ""
        _insert_below(editor, opening[-1], gap + text)


@_at_site
def add_method(editor: Editor, cls: ast.ClassDef, code: str, imports: Sequence[str] = ()) -> None:
    text = _indented(editor, code, cls.body[0], imports)
    _insert_below(editor, cls.body[-1], editor.source.newline + text)


@_at_site
def add_method_before(editor: Editor, method: ast.stmt, code: Code) -> None:
    text = _indented(editor, code, method, ())
    _insert(editor, _top(editor, method), text + editor.source.newline)


@_at_site
def add_block(
    editor: Editor, before: ast.stmt, code: str | Code, imports: Sequence[str] = ()
) -> None:
    _insert(editor, _top(editor, before), _indented(editor, code, before, imports))


@_at_site
def add_block_after(
    editor: Editor, after: ast.stmt, code: str | Code, imports: Sequence[str] = ()
) -> None:
    _insert_below(editor, after, _indented(editor, code, after, imports))


@_at_site
def replace_block(editor: Editor, statement: ast.stmt, code: str) -> None:
    editor.replace_text(statement, _indented(editor, code, statement, ()).strip())


def _first_definition(cls: ast.ClassDef) -> tuple[int, int, int, int]:
    found = (position(s) for s in cls.body if isinstance(s, FunctionNode | ast.ClassDef))
    return next(found, (position(cls)[2] + 1, 0, 0, 0))


def _named(editor: Editor, symbol: str, at: ast.AST) -> str:
    """Spells a package by its usual name, and anything else through `from ... import`."""
    home, _, name = symbol.rpartition(".")
    if home and editor.names.name(editor.module, name, at) == Library(symbol):
        return name
    if not home or lookup(editor.module, name, at)[1]:
        return editor.speller.spell(symbol, at, home=home or symbol)
    editor.speller.add_import(f"from {home} import {name}", at)
    return name


def _indented(editor: Editor, code: str | Code, like: ast.stmt, imports: Sequence[str]) -> str:
    if not editor.starts_its_line(like):
        raise CannotEdit("the body shares a line with its header")
    if isinstance(code, Code):
        code = editor.build_statement(code, like).replace(editor.source.newline, "\n")
    for symbol in imports:
        used = re.compile(rf"(?<![\w.`]){symbol.rpartition('.')[2]}(?=[.(])")
        code = used.sub(_named(editor, symbol, like), code) if used.search(code) else code
    source, code = editor.source, styled(editor.module, code.strip("\n"), like)
    indent = source.indent(first_line(like))
    return "".join((line and indent + line) + source.newline for line in code.split("\n"))


def _top(editor: Editor, statement: ast.stmt) -> int:
    """Returns its first line, or that of the comments above it."""
    line = first_line(statement)
    while editor.source.lines[line - 2].lstrip().startswith("#"):
        line -= 1
    return line


def _insert(editor: Editor, line: int, text: str) -> None:
    offset = editor.source.line_start(line)
    editor.splice(offset, offset, text, shared=True)


def _insert_below(editor: Editor, statement: ast.stmt, text: str) -> None:
    source, line = editor.source, position(statement)[2]
    last = source.lines[line - 1]
    offset = source.line_start(line) + len(last)
    editor.splice(offset, offset, text if last[-1] in "\r\n" else source.newline + text, True)
