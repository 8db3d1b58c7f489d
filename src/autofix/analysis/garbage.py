"""Collects garbage by hand, since syntax trees are millions of objects that never need a scan."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_UNSCANNED = 500_000


class _Collector:
    """Does nothing while Python's own collector is on."""

    def __init__(self) -> None:
        # About how many objects have aged since the last full collection: of trees, and others.
        self._in_trees = self._others = 0

    @contextmanager
    def by_hand(self, exits_soon: bool = False) -> Iterator[None]:
        """Turns Python's collector off. If it was on, a large run is cleared away at the end.

        A process that `exits_soon` leaves that to the system, which takes no time over it.
        """
        if exits_soon:
            atexit.register(gc.freeze)
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                if not exits_soon and self._in_trees + self._others > _MOST_UNSCANNED:
                    self._collect_all()
                gc.enable()

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Moves what the block makes, and all else that is young, to the oldest generation."""
        young = gc.get_count()[0]
        yield
        if not gc.isenabled():
            self._others += young
            self._in_trees += gc.get_count()[0] - young
            gc.freeze()
            gc.unfreeze()

    def collect(self) -> None:
        if gc.isenabled():
            return
        if self._others > _MOST_UNSCANNED:
            self._collect_all()
        else:
            young = gc.get_count()[0]
            self._others += max(young - gc.collect(0), 0)

    def _collect_all(self) -> None:
        self._in_trees = self._others = 0
        gc.collect()


collector = _Collector()
