"""Edits in whole lines, as people read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from autofix.source.differences import LineMatcher
from autofix.source.file import SourceFile


@dataclass(frozen=True)
class LineEdit:
    """Whole lines that one fix replaces, without line ends. An insertion goes before `line`."""

    path: str
    line: int
    old: tuple[str, ...]
    new: tuple[str, ...]
    cell: int | None = None
    """In a notebook, the cell in which `line` counts."""

    @property
    def stop(self) -> int:
        """The first line after the edit."""
        return self.line + len(self.old)

    def matches(self, source: SourceFile) -> bool:
        return bare(source.cell(self.cell).lines[self.line - 1 : self.stop - 1]) == self.old

    def overlaps(self, other: LineEdit) -> bool:
        is_near = (self.path, self.cell) == (other.path, other.cell)
        return is_near and self.line < other.stop and other.line < self.stop


def bare(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(line.rstrip("\r\n").lstrip("\ufeff") for line in lines)


def line_edits(path: str, source: SourceFile, before: bytes, after: bytes) -> Iterator[LineEdit]:
    """Lines count in `before`, or in its cells. `source` gives the encoding."""
    if not source.cells:
        yield from _line_edits(path, source, before, after)
        return
    old, new = (SourceFile(source.path, data).cells for data in (before, after))
    for one, other in zip(old, new, strict=False):
        for edit in _line_edits(path, source, one.data, other.data):
            yield replace(edit, cell=one.number)


def stored_edits(source: SourceFile, edits: Sequence[LineEdit]) -> list[LineEdit]:
    """Sorted edits to one file as edits to its lines on the disk, which in a notebook are JSON."""
    if not source.cells:
        return list(edits)
    lines = list(source.lines)
    for edit in reversed(edits):
        above = source.lines_above(edit.cell) - 1
        lines[above + edit.line : above + edit.stop] = (new + source.newline for new in edit.new)
    after = source.as_stored(source.encode("".join(lines)))
    return list(_line_edits(edits[0].path, source, source.stored.data, after))


def _line_edits(path: str, source: SourceFile, before: bytes, after: bytes) -> Iterator[LineEdit]:
    old, new = before.splitlines(True), after.splitlines(True)
    for tag, i, j, k, m in LineMatcher(old, new).get_opcodes():
        if tag != "equal":
            removed, added = (bare(map(source.decode, side)) for side in (old[i:j], new[k:m]))
            yield LineEdit(path, i + 1, removed, added)
