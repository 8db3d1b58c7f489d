"""Text that Python refuses though autofix can read past it. No node of the tree stands for it."""

from __future__ import annotations

import ast
from typing import NamedTuple

from autofix.source.encodings import says_utf_8
from autofix.source.file import SourceFile


class IPythonLine(NamedTuple):
    node: ast.stmt
    holds_python: bool
    """It has a part that the program needs, as `files = !ls` and `%time train()` have."""


class StrayByte(NamedTuple):
    node: ast.stmt
    value: int
    is_tolerated: bool
    """The file says that it is UTF-8, and before 3.15 Python then looks into no comment."""


def ipython_lines(source: SourceFile) -> list[IPythonLine]:
    masks = source.masks if source.is_exported else []
    return [
        IPythonLine(_node(source, start, end), opening != b"0") for start, end, opening in masks
    ]


def stray_byte(source: SourceFile) -> StrayByte | None:
    if (at := source.stray_byte) is None:
        return None
    return StrayByte(_node(source, at, at + 1), source.data[at], says_utf_8(source.data))


def _node(source: SourceFile, start: int, end: int) -> ast.stmt:
    def place(offset: int) -> tuple[int, int]:
        line, column = source.line_and_column(offset)
        return line, len(source.lines[line - 1][: column - 1].encode("utf-8", "surrogateescape"))

    (line, column), (last, stop) = place(start), place(end)
    return ast.Pass(lineno=line, col_offset=column, end_lineno=last, end_col_offset=stop)
