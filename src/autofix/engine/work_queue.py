"""Decides which file each worker checks next, so that few files are parsed twice."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from pathlib import Path

from autofix.engine.proposal import FileResult


class WorkQueue:
    """Neighbouring files import each other, so each worker gets one chunk of the list."""

    def __init__(self, paths: Sequence[Path], workers: int) -> None:
        self._waiting = set(paths)
        ends = [len(paths) * slot // workers for slot in range(workers + 1)]
        self._chunks = [deque(paths[ends[slot] : ends[slot + 1]]) for slot in range(workers)]
        self._parsed = [deque[Path]() for _ in range(workers)]

    def next(self, slot: int, last: FileResult | None) -> Path | None:
        """A file that was parsed for another's sake goes first, while its tree is at hand."""
        parsed, chunk = self._parsed[slot], self._chunks[slot]
        if last:
            parsed.extend(sorted((last.consulted | last.skimmed) & self._waiting))
        while self._waiting:
            if parsed or chunk:
                path = (parsed or chunk).popleft()
            else:
                path = max(self._chunks, key=len).pop()
            if path in self._waiting:
                self._waiting.remove(path)
                return path
        return None
