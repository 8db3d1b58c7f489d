"""Edits in whole lines, as people read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from autofix.source.file import SourceFile


@dataclass(frozen=True)
class LineEdit:
    """Whole lines that one fix replaces, without line ends. An insertion goes before `line`."""

    path: str
    line: int
    old: tuple[str, ...]
    new: tuple[str, ...]

    @property
    def stop(self) -> int:
        """The first line after the edit."""
        return self.line + len(self.old)

    def matches(self, source: SourceFile) -> bool:
        return bare(source.lines[self.line - 1 : self.stop - 1]) == self.old

    def overlaps(self, other: LineEdit) -> bool:
        return self.path == other.path and self.line < other.stop and other.line < self.stop


def bare(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(line.rstrip("\r\n").lstrip("\ufeff") for line in lines)


def line_edits(path: str, source: SourceFile, before: bytes, after: bytes) -> Iterator[LineEdit]:
    """Lines count in `before`. `source` gives the encoding."""
    old, new = before.splitlines(True), after.splitlines(True)
    same = common_start(old, new)
    tail = common_start(old[same:][::-1], new[same:][::-1])
    matcher = SequenceMatcher(None, old[same : len(old) - tail], new[same : len(new) - tail])
    for tag, *bounds in matcher.get_opcodes():
        if tag != "equal":
            i, j, k, m = (same + bound for bound in bounds)
            removed, added = (bare(map(source.decode, side)) for side in (old[i:j], new[k:m]))
            yield LineEdit(path, i + 1, removed, added)


def common_start(old: Sequence[object], new: Sequence[object]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
