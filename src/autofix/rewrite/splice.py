"""A change to one stretch of text, and the smallest byte changes that make it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

from autofix.source.file import SourceFile

_TOKEN = re.compile(r"\w+|\r\n|.", re.DOTALL)
_MOST_TOKENS_ALIGNED = 2_000


class CannotEdit(Exception):
    """The edit cannot be made at this place. The finding is then reported without it."""


@dataclass(frozen=True)
class Splice:
    start: int
    end: int
    text: str
    shared: bool = False
    """An import or definition that later fixes may come to rely on."""


@dataclass(frozen=True, order=True)
class Hunk:
    """Offsets count bytes."""

    start: int
    end: int
    data: bytes


def hunks(source: SourceFile, splice: Splice) -> Iterator[Hunk]:
    """Leaves what did not change as the bytes it was, since re-encoding is not always exact."""
    for start, end, text in _changes(source.text[splice.start : splice.end], splice.text):
        first, last = (source.byte_offset(splice.start + at) for at in (start, end))
        try:
            yield Hunk(first, last, source.encode(text))
        except UnicodeError as problem:
            raise CannotEdit(f"the new text cannot be written in {source.encoding}") from problem


def _changes(old: str, new: str, by_line: bool = False) -> Iterator[tuple[int, int, str]]:
    before, after = (t.splitlines(True) if by_line else _TOKEN.findall(t) for t in (old, new))
    if not by_line and len(before) > _MOST_TOKENS_ALIGNED:
        yield from _changes(old, new, by_line=True)
        return
    starts = [0, *accumulate(map(len, before))]
    for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=by_line).get_opcodes():
        if tag != "equal":
            yield starts[i], starts[j], "".join(after[k:m])
