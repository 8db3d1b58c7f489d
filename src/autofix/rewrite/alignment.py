"""Keeps a continuation line under its opening bracket when an edit moves the bracket."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from autofix.source.scanning import CLOSERS, OPENERS, tokens


class _Continuation(NamedTuple):
    row: int
    indent: int
    bracket_row: int
    bracket_end: int | None
    """The column behind the innermost open bracket, unless that bracket ends its line."""


def shifts(old: str, new: str, column: int) -> dict[int, int]:
    """How far to move each line of `new`, by its index. Both texts start at `column`."""
    before = _continuations(old, column)
    aligned = {each.indent for each in before if each.indent == each.bracket_end}
    moved: dict[int, int] = {}
    for line in _continuations(new, column) if aligned else ():
        with_bracket = moved.get(line.bracket_row, 0)
        if line.bracket_end is None:
            moved[line.row] = max(with_bracket, -line.indent)
        elif line.indent in aligned:
            moved[line.row] = line.bracket_end + with_bracket - line.indent
        elif line.indent > min(aligned):
            # A deeper line belongs to the one above it.
            moved[line.row] = max(moved.get(line.row - 1, 0), -line.indent)
    return {row: shift for row, shift in moved.items() if shift}


def _continuations(text: str, column: int) -> Iterator[_Continuation]:
    """The lines that start with spaces, inside a bracket."""
    data = b" " * column + text.encode("utf-8", "surrogateescape")
    brackets: list[tuple[int, int | None]] = []
    for token, following in pairwise(tokens(data)):
        if token.text in OPENERS:
            start = data.rfind(b"\n", 0, token.start) + 1
            end = len(data[start : token.end].decode("utf-8", "surrogateescape"))
            is_hanging = following.kind in ("newline", "comment")
            brackets.append((data.count(b"\n", 0, start), None if is_hanging else end))
        elif token.text in CLOSERS:
            del brackets[-1:]
        elif token.text.endswith(b"\n") and brackets:
            indent = data[token.end : following.start]
            if following.kind != "newline" and not indent.strip(b" "):
                yield _Continuation(data.count(b"\n", 0, token.end), len(indent), *brackets[-1])
