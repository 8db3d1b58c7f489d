"""The stretches of code that the fixes of one pass have taken."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from autofix.engine.proposal import Change

_BUCKET_BYTES = 256


class Claims:
    """The changes of one pass, in buckets by offset, so that only neighbours are compared."""

    def __init__(self) -> None:
        self._known = set[Change]()
        self._buckets: dict[tuple[Path, int], list[Change]] = defaultdict(list)

    def add(self, change: Change) -> None:
        if change not in self._known:
            self._known.add(change)
            for bucket in self._buckets_of(change):
                bucket.append(change)

    def collide_with(self, change: Change) -> bool:
        """Whether a change overlaps another. Two fixes may share one, such as an import."""
        _, start, end = change.span
        near = (other for bucket in self._buckets_of(change) for other in bucket)
        return any(start < o.span.end and o.span.start < end and o != change for o in near)

    def _buckets_of(self, change: Change) -> Iterator[list[Change]]:
        path, start, end = change.span
        numbers = range(start // _BUCKET_BYTES, end // _BUCKET_BYTES + 1)
        return (self._buckets[path, number] for number in numbers)
