"""A file's bytes, with the fixes that added and removed each run of them.

Fixes are found over several passes, but committed rule by rule and accepted one by one. The weave
gives the file for any choice of fixes, and maps a later pass's offsets back to the user's file.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

from autofix.rewrite.splice import Hunk

_RESTORED_IMPORT = re.compile(rb"(from [\w.]+_compat\w* import )\w[\w ]*\r?\n?")


class _Run(NamedTuple):
    data: bytes
    added_by: frozenset[int] = frozenset()
    removed_by: frozenset[int] = frozenset()
    only_with: frozenset[int] = frozenset()
    """A comma between the names of two fixes is there only if one of these is kept too."""

    def is_kept(self, fixes: Set[int]) -> bool:
        is_added = not self.added_by or not self.added_by.isdisjoint(fixes)
        is_needed = not self.only_with or not self.only_with.isdisjoint(fixes)
        return is_added and is_needed and self.removed_by.isdisjoint(fixes)


@dataclass(frozen=True)
class Weave:
    runs: tuple[_Run, ...]

    @classmethod
    def of(cls, original: bytes) -> Weave:
        return cls((_Run(original),))

    def content(self, fixes: Set[int] | None = None) -> bytes:
        """Returns the file with these fixes, or with all."""
        if fixes is None:
            return self._latest
        return b"".join(run.data for run in self.runs if run.is_kept(fixes))

    def hunks(self, fixes: Set[int]) -> list[Hunk]:
        """Returns the changes that turn the original into `content(fixes)`, in order."""
        starts = self._original_starts
        touched = sorted({index for id in fixes for index in self._runs_of.get(id, ())})
        return [
            Hunk(starts[i], starts[i + 1], self.runs[i].data * self.runs[i].is_kept(fixes))
            for i in touched
        ]

    def with_hunks(self, hunks: Mapping[Hunk, frozenset[int]]) -> Weave:
        """Applies disjoint hunks of `content()`. Those at one offset keep their order."""
        woven, starts = list[_Run](), self._starts
        index = offset = 0

        def advance(until: int, removed_by: frozenset[int]) -> None:
            nonlocal index, offset
            while offset < until:
                run, start, end = self.runs[index], starts[index], starts[index + 1]
                if not run.removed_by:
                    run = run._replace(
                        data=run.data[offset - start : until - start], removed_by=removed_by
                    )
                woven.append(run)
                offset = min(until, end)
                index += offset == end

        for hunk in sorted(hunks, key=lambda hunk: (hunk.start, hunk.end)):
            advance(hunk.start, frozenset())
            advance(hunk.end, hunks[hunk])
            woven.append(_Run(hunk.data, hunks[hunk]))
        advance(starts[-1], frozenset())
        return Weave(tuple(run for run in (*woven, *self.runs[index:]) if run.data))

    def with_imports_joined(self) -> Weave:
        """Makes one statement of the added lines that import from one module of restored code.

        Each fix still brings its own name, whichever of the others are left out.
        """
        runs: list[_Run] = []
        for opening, group in groupby(self.runs, _opening):
            lines = list(group)
            are_whole = all(each.data.endswith((b"\n", b"\r")) for each in lines[:-1])
            runs += _joined(opening, lines) if opening and are_whole else lines
        return Weave(tuple(runs))

    def with_parts(self, parts: Iterable[tuple[int, int, Weave]]) -> Weave:
        """Puts other weaves in place of these sorted stretches of the original."""
        runs, done = list[_Run](), 0
        for start, end, part in parts:
            runs += [*self._runs_in(done, start), *part.runs]
            done = end
        return Weave((*runs, *self._runs_in(done, self._original_starts[-1])))

    def part(self, start: int, end: int) -> Weave:
        """Returns a stretch of the original. What was added between two goes with the later."""
        return Weave(tuple(self._runs_in(start, end)))

    def _runs_in(self, start: int, end: int) -> Iterator[_Run]:
        size = self._original_starts[-1]
        for run, at in zip(self.runs, self._original_starts, strict=False):
            if run.added_by:
                yield from [run] if start <= at < end or start < at == end == size else []
            elif data := run.data[max(start - at, 0) : max(end - at, 0)]:
                yield run._replace(data=data)

    def original_offset(self, offset: int, is_end: bool = False) -> int:
        """Maps an offset in `content()` to the original. An end belongs to the run before it."""
        index = bisect_right(self._starts, max(offset - is_end, 0)) - 1
        original = self._original_starts[index]
        if index == len(self.runs) or self.runs[index].added_by:
            return original
        return original + offset - self._starts[index]

    def authors(self, start: int, end: int) -> set[int]:
        """Returns the fixes that changed something in, or next to, this stretch of `content()`."""
        first = max(bisect_left(self._starts, start) - 1, 0)
        near = self.runs[first : bisect_right(self._starts, end)]
        return {id for run in near for id in (*run.added_by, *run.removed_by)}

    def last_edit(self, fix: int) -> tuple[int, int]:
        """Returns the stretch of `content()` that a fix changed last. Imports come before it."""
        index = self._runs_of.get(fix, [0])[-1]
        return self._starts[index], self._starts[index + 1]

    @cached_property
    def _latest(self) -> bytes:
        return b"".join(run.data for run in self.runs if not run.removed_by)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(0 if run.removed_by else len(run.data) for run in self.runs)]

    @cached_property
    def _original_starts(self) -> list[int]:
        return [0, *accumulate(0 if run.added_by else len(run.data) for run in self.runs)]

    @cached_property
    def _runs_of(self) -> Mapping[int, list[int]]:
        found = defaultdict(list)
        for index, run in enumerate(self.runs):
            for id in run.added_by | run.removed_by | run.only_with:
                found[id].append(index)
        return found


def _opening(run: _Run) -> bytes:
    """The `from ... import ` of an added line that takes restored code. It is empty for others."""
    found = run.added_by and not run.removed_by and _RESTORED_IMPORT.fullmatch(run.data)
    return found[1] if found else b""


def _joined(opening: bytes, lines: list[_Run]) -> Iterator[_Run]:
    for index, line in enumerate(lines):
        before, after = (
            frozenset(id for each in others for id in each.added_by)
            for others in (lines[:index], lines[index + 1 :])
        )
        names = line.data[len(opening) :].rstrip()
        yield _Run(opening, line.added_by, before)
        yield from [_Run(b", ", line.added_by, only_with=before)] if before else []
        yield _Run(names, line.added_by)
        yield _Run(line.data[len(opening) + len(names) :], line.added_by, after)
