"""Overwrites IPython's own syntax in a cell with Python of the same length."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.source import parsing
from autofix.source.scanning import CLOSERS, OPENERS, blank, tokens

_NOT_CODE = rb"(?:[ \t\f]*(?:#[^\r\n]*)?[\r\n])*"
_CELL_MAGIC = re.compile(_NOT_CODE + rb"[ \t]*(%%([^\s?]*)[^\r\n]*)")
_RUN_AS_PYTHON = (b"time", b"timeit", b"capture", b"prun", b"debug", b"memit", b"mprun", b"px")
_INDENTED = re.compile(_NOT_CODE + rb"[ \t]+[^\s#]")
_SPACE = re.compile(rb"[ \t\f]*")
_LINE = re.compile(rb"(?:\\(?:\r\n?|\n)|[^\r\n])*")
_ESCAPES = (b"!", b"%", b"?", b",", b";", b"/")
_HELP = re.compile(rb"[\w.*\[\]\x80-\xff-]+[ \t]*\?\??[ \t]*(?![^\r\n])")
# In a cell of one line, IPython knows these without their percent sign.
_BARE_MAGIC = re.compile(
    _NOT_CODE + rb"[ \t]*((?:pip|conda|mamba|uv|cd|ls|ll|cat|cp|mv|rm|mkdir|rmdir|run|load|env"
    rb"|matplotlib|load_ext|autoreload|tensorboard|time|timeit|more|less|man|who|whos|history)"
    rb"[ \t]+[^\s=(][^\r\n]*)(?:[\r\n]\s*)?"
)
_TIMED = re.compile(rb"%(?:time|timeit|prun|memit)(?:[ \t]+-(?:[nrpl][ \t]*\d+|[a-z]+))*[ \t]+")


def is_python(cell: bytes) -> bool:
    """Whether IPython runs a cell as Python, as it does not `%%bash` or `%%writefile`."""
    magic = _CELL_MAGIC.match(cell)
    return not magic or magic[2] in _RUN_AS_PYTHON


def writes_python(cell: bytes) -> bool:
    """Whether a cell writes a Python file, as `%%writefile model.py` does."""
    magic = _CELL_MAGIC.match(cell)
    return bool(magic and magic[2] in (b"writefile", b"file") and re.search(rb"\.py\b", magic[1]))


def is_indented(cell: bytes) -> bool:
    """Whether the first line is indented, which IPython takes off every line."""
    return bool(_INDENTED.match(cell))


def without_magics(cell: bytes) -> bytes:
    masked = bytearray(cell)
    for start, end, opening in _masks(cell):
        masked[start:end] = opening + blank(cell[start + len(opening) : end])
    return bytes(masked)


def magics(cell: bytes) -> list[bytes]:
    return [cell[start:end] for start, end in magic_spans(cell)]


def magic_spans(cell: bytes) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in _masks(cell)]


def _masks(cell: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yields each span that is not Python, and what its blanks start with."""
    at = 0
    if bare := _BARE_MAGIC.fullmatch(cell):
        if not _simple_statements(bare[1]):
            yield *bare.span(1), b"0"
        return
    if magic := _CELL_MAGIC.match(cell):
        yield *magic.span(1), b""
        at = magic.end()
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


def _mask(cell: bytes, start: int, end: int, before: bytes, whole: bytes) -> tuple[int, int, bytes]:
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
