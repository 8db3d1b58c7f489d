"""A change to one stretch of text, and the smallest byte changes that make it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from autofix.source.differences import differences
from autofix.source.file import SourceFile


class CannotEdit(Exception):
    """The edit cannot be made at this place. The finding is then reported without it."""


class Splice(NamedTuple):
    start: int
    end: int
    text: str
    shared: bool = False
    """An import or definition that later fixes may come to rely on."""
    origin: int = 0
    """Where moved text comes from. Equal splices are made once, which would merge two comments.

    In a shared splice it marks copied code, and orders the pieces that go to one offset.
    """


class Hunk(NamedTuple):
    """Offsets count bytes."""

    start: int
    end: int
    data: bytes
    origin: int = 0


def hunks(source: SourceFile, splice: Splice) -> Iterator[Hunk]:
    """Leaves what did not change as the bytes it was, since re-encoding is not always exact."""
    for start, end, text in differences(source.text[splice.start : splice.end], splice.text):
        first, last = (source.byte_offset(splice.start + at) for at in (start, end))
        try:
            yield Hunk(first, last, source.encode(text), splice.origin)
        except UnicodeError as problem:
            raise CannotEdit(f"the new text cannot be written in {source.encoding}") from problem
