"""Decides which file each worker checks next, so that few files are parsed twice."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from pathlib import Path

from autofix.engine.proposal import FileResult


class WorkQueue:
    """Neighbouring files import each other, so each worker gets one stretch of the list."""

    def __init__(self, paths: Sequence[Path], seats: int) -> None:
        self._waiting = set(paths)
        ends = [len(paths) * seat // seats for seat in range(seats + 1)]
        self._stretches = [deque(paths[ends[seat] : ends[seat + 1]]) for seat in range(seats)]
        self._parsed = [deque[Path]() for _ in range(seats)]

    def next(self, seat: int, last: FileResult | None) -> Path | None:
        """A file that was parsed for another's sake goes first, while its tree is at hand."""
        parsed, stretch = self._parsed[seat], self._stretches[seat]
        if last:
            parsed.extend(sorted(last.consulted & self._waiting))
        while self._waiting:
            if parsed or stretch:
                path = (parsed or stretch).popleft()
            else:
                path = max(self._stretches, key=len).pop()
            if path in self._waiting:
                self._waiting.remove(path)
                return path
        return None
