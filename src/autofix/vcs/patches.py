"""Moves the changed lines of one version of a file onto another version."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from autofix.source.differences import LineMatcher

Lines = Sequence[bytes]
_NEAR = 0.8
_TOP_LEVEL = re.compile(rb'\s*^(?:import |from |def |class |@|"""|#)', re.MULTILINE)


class LineHunk(NamedTuple):
    """The lines from `start` up to `end`, counted from 0, give way to `new`."""

    start: int
    end: int
    new: tuple[bytes, ...]

    @property
    def is_shared(self) -> bool:
        """It adds imports or definitions, which several fixes may need."""
        return self.start == self.end and bool(_TOP_LEVEL.match(b"".join(self.new)))


def line_hunks(before: Lines, after: Lines) -> Iterator[LineHunk]:
    """Yields the changes. Neighbouring lines that changed one by one are separate hunks."""
    for tag, start, end, first, last in LineMatcher(before, after).get_opcodes():
        if tag == "equal":
            continue
        new = list(after[first:last])
        # An import that was added just above a changed line is a hunk of its own.
        added = LineHunk(start, start, tuple(new[: max(0, len(new) - (end - start))]))
        if end > start and added.is_shared and not _TOP_LEVEL.match(before[start]):
            yield added
            del new[: len(added.new)]
        if end - start == len(new):
            yield from (LineHunk(at, at + 1, (line,)) for at, line in enumerate(new, start))
        else:
            yield LineHunk(start, end, tuple(new))


def patched(lines: Lines, hunks: Iterable[LineHunk]) -> list[bytes]:
    result = list(lines)
    for hunk in sorted(hunks, reverse=True):
        result[hunk.start : hunk.end] = hunk.new
    return result


def new_line(hunk: LineHunk, hunks: Iterable[LineHunk]) -> int:
    """Returns the line, counted from 1, at which the hunk starts once all are applied."""
    return hunk.start + 1 + sum(len(it.new) - (it.end - it.start) for it in hunks if it < hunk)


class Drift:
    """How a file has changed between the version that some hunks were made for and today's."""

    def __init__(self, then: Lines, now: Lines) -> None:
        self.then, self.now = then, now
        self._changes = LineMatcher(then, now).get_opcodes()

    @cached_property
    def _line_now(self) -> dict[int, int]:
        same = (change for change in self._changes if change[0] == "equal")
        return {
            start + n: first + n for _, start, end, first, _ in same for n in range(end - start)
        }

    def has_already(self, hunk: LineHunk) -> bool:
        """Whether the same change has been made by other means, as by a cherry-pick."""
        code = tuple(line for line in hunk.new if line.strip())
        if hunk.is_shared and _holds([line for line in self.now if line.strip()], code):
            return True
        for tag, start, end, first, last in self._changes:
            if tag != "equal" and start <= hunk.start and hunk.end <= end:
                block = self.now[first:last]
                # A near copy of an old line beside the new ones may still have the fault.
                others = [line for line in block if line not in hunk.new]
                old = self.then[hunk.start : hunk.end]
                if any(get_close_matches(line, others, cutoff=_NEAR) for line in old):
                    return False
                return _holds(block, hunk.new) if hunk.new else not block
        return False

    def moved(self, hunk: LineHunk) -> LineHunk | None:
        """Moves a hunk. Returns None if the lines that it replaces or lies between changed."""
        if hunk.start < hunk.end:
            start = self._line_now.get(hunk.start)
            length = hunk.end - hunk.start
            if (
                start is None
                or self.now[start : start + length] != self.then[hunk.start : hunk.end]
            ):
                return None
            return LineHunk(start, start + length, hunk.new)
        ends = self._line_now | {-1: -1, len(self.then): len(self.now)}
        above, below = ends.get(hunk.start - 1), ends.get(hunk.start)
        if above is not None and (below == above + 1 or hunk.is_shared):
            return LineHunk(above + 1, above + 1, hunk.new)
        return LineHunk(below, below, hunk.new) if below is not None and hunk.is_shared else None


def _holds(lines: Lines, part: tuple[bytes, ...]) -> bool:
    return any(tuple(lines[at : at + len(part)]) == part for at in range(len(lines) + 1))
