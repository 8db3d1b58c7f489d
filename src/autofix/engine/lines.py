"""Edits in whole lines, as people read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from autofix.rewrite.splice import Hunk
from autofix.source.cells import Cell
from autofix.source.differences import LineMatcher, spliced
from autofix.source.file import SourceFile

_CONTEXT = 3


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


def line_edits(path: str, source: SourceFile, hunks: Iterable[Hunk]) -> Iterator[LineEdit]:
    """Turns hunks of `source` into edits to its lines, or to those of its cells."""

    def cell_of(hunk: Hunk) -> Cell | None:
        # What is added at the end of a cell stands at the start of the next one's heading.
        return source.cell_at(source.byte_line(hunk.start) - 1)

    for cell, group in groupby(sorted(hunks, key=lambda hunk: (hunk.start, hunk.end)), cell_of):
        number, by = (cell.number, cell.start) if cell else (None, 0)
        moved = (Hunk(hunk.start - by, hunk.end - by, hunk.data) for hunk in group)
        for edit in _line_edits(path, source.cell(number), moved):
            yield replace(edit, cell=number)


def stored_edits(source: SourceFile, edits: Sequence[LineEdit]) -> list[LineEdit]:
    """Turns one file's sorted edits into edits to its lines on the disk, as a notebook's JSON."""
    if not source.cells:
        return list(edits)
    hunks = []
    for number, group in groupby(edits, lambda edit: edit.cell):
        lines = list(source.cell(number).lines)
        for edit in reversed(list(group)):
            lines[edit.line - 1 : edit.stop - 1] = (new + source.newline for new in edit.new)
        hunks.append(Hunk(*source.stored_change(number, source.encode("".join(lines)))))
    return list(_line_edits(edits[0].path, source.stored, hunks))


def _line_edits(path: str, source: SourceFile, hunks: Iterable[Hunk]) -> Iterator[LineEdit]:
    """Compares only the lines near the sorted hunks, so the cost does not grow with the file."""
    groups: list[list[Hunk]] = []
    for hunk in hunks:
        above = source.byte_line(hunk.start) - 2 * _CONTEXT
        if not groups or above > source.byte_line(groups[-1][-1].end):
            groups.append([])
        groups[-1].append(hunk)
    for group in groups:
        first = max(source.byte_line(group[0].start) - _CONTEXT, 1)
        start = source.byte_line_start(first)
        end = source.byte_line_start(source.byte_line(group[-1].end) + _CONTEXT + 1)
        old = source.data[start:end].splitlines(True)
        new = spliced(source.data, group, start, end).splitlines(True)
        for tag, i, j, k, m in LineMatcher(old, new).get_opcodes():
            if tag != "equal":
                removed, added = (bare(map(source.decode, side)) for side in (old[i:j], new[k:m]))
                yield LineEdit(path, first + i, removed, added)
