"""Reads an error as people paste it: from a terminal, a notebook, a log or a chat.

Line breaks carry no meaning here, since many pastes have lost them.
"""

from __future__ import annotations

import codecs
import html
import re
from dataclasses import dataclass

# A log ends with its error.
_MOST_BYTES = 2_000_000
_LONGEST_PATH = 400
_LONGEST_FRAME = 1_500
_NOISE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]|\[rank\d{1,6}\]:|[│┃\x00]")
_ESCAPED_BREAK = re.compile(r"\\n(?=\s)")
_FILE = re.compile(r"\.py\b|<ipython-input-[\w-]{1,40}>|Cell In ?\[\d{1,9}\]")
_PATH_START = re.compile(r"""["'\[(<\s]""")
_LINE = re.compile(r"""["']?(?:, ?line |:)(\d{1,9})\b""")
_FUNCTION = re.compile(r":?,? ?(?:in [\w<>.]+ ?)?")
_ARROW = re.compile(r"(?:-{1,6}>|❱) ?(\d{1,9}) ")
_INSTALLED = ("site-packages", "dist-packages")


@dataclass(frozen=True)
class PastedFrame:
    parts: tuple[str, ...]
    """The parts of the path, below any `site-packages`. A notebook cell has none."""
    is_installed: bool
    line: int
    code: str
    """The text from the frame's line of code on, if the paste has that line."""
    site: str = ""
    """The `site-packages` folder, as the paste has it."""


@dataclass(frozen=True)
class Pasted:
    text: str
    """The whole paste on one line, with single spaces."""
    frames: tuple[PastedFrame, ...]


def read_pasted(data: bytes) -> Pasted:
    text = html.unescape(re.sub(r"(?<=&#)\d{8,}", "", _decoded(data)))
    text = _ESCAPED_BREAK.sub(" ", _NOISE.sub("", text)).replace('\\"', '"')
    text = " ".join(text.translate(str.maketrans("“”‘’", "\"\"''")).split())  # noqa: RUF001
    files = list(_FILE.finditer(text))
    ends = [*(found.start() for found in files[1:]), len(text)]
    frames = (_frame(text, found, end) for found, end in zip(files, ends, strict=False))
    return Pasted(text, tuple(dict.fromkeys(filter(None, frames))))


def _decoded(data: bytes) -> str:
    """Decodes the end of a paste, which is UTF-16 if PowerShell redirected it."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")[-_MOST_BYTES:]
    return data[-_MOST_BYTES:].decode("utf-8", "replace")


def _frame(text: str, file: re.Match[str], end: int) -> PastedFrame | None:
    rest = text[file.end() : min(end, file.end() + _LONGEST_FRAME)]
    numbered = _LINE.match(rest)
    if marked := _ARROW.search(rest):
        line, code = int(marked[1]), rest[marked.end() :]
    elif numbered and (function := _FUNCTION.match(rest, numbered.end())):
        line, code = int(numbered[1]), rest[function.end() :]
    else:
        return None
    if file[0] != ".py":
        return PastedFrame((), False, line, code)
    before = text[max(0, file.start() - _LONGEST_PATH) : file.end()]
    is_quoted = rest.startswith('"') and '"' in before
    path = before.rpartition('"')[2] if is_quoted else _PATH_START.split(before)[-1]
    return frame_at(path, line, code)


def frame_at(path: str, line: int, code: str = "") -> PastedFrame:
    parts = [part for part in re.split(r"[\\/]", path) if part not in ("", ".", "..", "~")]
    below = max((at + 1 for at, part in enumerate(parts) if part in _INSTALLED), default=0)
    is_installed = bool(below) or bool(re.search(r"[\\/]lib[\\/]python\d", path))
    site = path[: path.rindex(name) + len(name)] if (name := below and parts[below - 1]) else ""
    return PastedFrame(tuple(parts[below:]), is_installed, line, code, site)
