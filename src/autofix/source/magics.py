"""Overwrites IPython's syntax in a cell or an exported script with Python of the same length."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from autofix.source import parsing
from autofix.source.cell_magics import CELL_MAGIC, NOT_CODE, destination
from autofix.source.scanning import CLOSERS, OPENERS, blank, tokens

Mask = tuple[int, int, bytes]
"""A span that is not Python, and what its blanks start with."""

_INDENTED = re.compile(NOT_CODE + rb"[ \t]+[^\s#]")
_SPACE = re.compile(rb"[ \t\f]*")
_LINE = re.compile(rb"(?:\\(?:\r\n?|\n)|[^\r\n])*")
_ESCAPES = (b"!", b"%", b"?", b",", b";", b"/")
_HELP = re.compile(rb"[\w.*\[\]\x80-\xff-]+[ \t]*\?\??[ \t]*(?![^\r\n])")
# In a cell of one line, IPython knows these without their percent sign.
_BARE_MAGIC = re.compile(
    NOT_CODE + rb"[ \t]*((?:pip|conda|mamba|uv|cd|ls|ll|cat|cp|mv|rm|mkdir|rmdir|run|load|env"
    rb"|matplotlib|load_ext|autoreload|tensorboard|time|timeit|more|less|man|who|whos|history)"
    rb"[ \t]+[^\s=(][^\r\n]*)(?:[\r\n]\s*)?"
)
_TIMED = re.compile(rb"%(?:time|timeit|prun|memit)(?:[ \t]+-(?:[nrpl][ \t]*\d+|[a-z]+))*[ \t]+")
_IN_A_SCRIPT = rb"![ \t]*[\w./~$({]|%[a-z]{2}\w*(?:[ \t\r\n]|$)|%%(?:time|capture)\b"
_MAY_BE_EXPORTED = re.compile(rb"(?:^|[\r\n=\xbf])[ \t]*(?:%s)" % _IN_A_SCRIPT)


def is_indented(cell: bytes) -> bool:
    """Whether the first line is indented, which IPython takes off every line."""
    return bool(_INDENTED.match(cell))


def without_magics(cell: bytes) -> bytes:
    return masked(cell, _masks(cell))


def masked(code: bytes, masks: Iterable[Mask]) -> bytes:
    data = bytearray(code)
    for start, end, opening in masks:
        data[start:end] = opening + blank(code[start + len(opening) : end])
    return bytes(data)


def masks_of_script(script: bytes, start: int) -> list[Mask]:
    """Finds the `!` and `%` lines in a notebook's export. Other marks there are mistakes."""
    if not _MAY_BE_EXPORTED.search(script):
        return []
    found = _line_masks(script, start)
    return [mask for mask in found if re.match(_IN_A_SCRIPT, script[mask[0] : mask[1] + 1])]


def magics(cell: bytes) -> list[bytes]:
    return [cell[start:end] for start, end in magic_spans(cell)]


def magic_spans(cell: bytes) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in _masks(cell)]


def _masks(cell: bytes) -> Iterator[Mask]:
    at = 0
    if destination(cell):  # Its Python is a file of its own.
        yield 0, len(cell), b""
        return
    if bare := _BARE_MAGIC.fullmatch(cell):
        if not _simple_statements(bare[1]):
            yield *bare.span(1), b"0"
        return
    if magic := CELL_MAGIC.match(cell):
        yield *magic.span(1), b""
        at = magic.end()
    yield from _line_masks(cell, at)


def _line_masks(cell: bytes, at: int) -> Iterator[Mask]:
    while at < len(cell):
        start = _end_of(_SPACE, cell, at)
        if cell.startswith(_ESCAPES, start) or _HELP.match(cell, start):
            at = _end_of(_LINE, cell, start)
            yield _mask(cell, start, at, b"0;", b"0")
        else:
            at, is_magic = _python_end(cell, start)
            if is_magic:
                start, at = at, _end_of(_LINE, cell, at)
                yield _mask(cell, start, at, b"", b"_")


def _mask(cell: bytes, start: int, end: int, before: bytes, whole: bytes) -> Mask:
    """Masks a magic, but leaves the code after `%time`."""
    if (timed := _TIMED.match(cell, start)) and _simple_statements(cell[timed.end() : end]):
        return start, timed.end(), before
    return start, end, whole


def _python_end(cell: bytes, start: int) -> tuple[int, bool]:
    """Returns the next line's start, or that of the magic in `x = !ls`, and if it is that."""
    depth, before = 0, b""
    for token in tokens(cell, start):
        if depth <= 0 and token.kind == "newline":
            return token.end, False
        if depth <= 0 and before == b"=" and token.text in (b"!", b"%"):
            return token.start, True
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
        before = token.text
    return len(cell), False


def _simple_statements(code: bytes) -> bool:
    try:
        body = parsing.parse(b"0;" + code).body
    except (SyntaxError, parsing.Unreadable):
        return False
    return len(body) > 1 and not isinstance(body[1], ast.Import | ast.ImportFrom)


def _end_of(pattern: re.Pattern[bytes], data: bytes, at: int) -> int:
    found = pattern.match(data, at)
    return found.end() if found else at
