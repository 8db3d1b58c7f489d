"""Collects garbage by hand, since syntax trees are millions of objects that never need a scan."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Memory blocks, of about 80 bytes each. Dead cycles that have aged may take up this many.
_MOST_GROWTH = 1_500_000
_FILES_BETWEEN_LOOKS = 8


class _Collector:
    """Does nothing while Python's own collector is on."""

    def __init__(self) -> None:
        self._blocks_in_use = self._files = 0

    @contextmanager
    def by_hand(self, exits_soon: bool = False) -> Iterator[None]:
        """Turns Python's collector off. If it was on, a large run is cleared away at the end.

        A process that `exits_soon` leaves that to the system, which takes no time over it.
        """
        if exits_soon:
            atexit.register(gc.freeze)
        was_enabled = gc.isenabled()
        gc.disable()
        if was_enabled:
            self._blocks_in_use = sys.getallocatedblocks()
        try:
            yield
        finally:
            if was_enabled:
                if not exits_soon and self._has_grown(_MOST_GROWTH // 4):
                    gc.collect()
                gc.enable()

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Moves what the block makes, and all else that is young, to the oldest generation."""
        yield
        if not gc.isenabled():
            gc.freeze()
            gc.unfreeze()

    def collect(self) -> None:
        """Call this between files."""
        if gc.isenabled():
            return
        self._files += 1
        if self._files % _FILES_BETWEEN_LOOKS == 0 and self._has_grown(_MOST_GROWTH):
            gc.collect()
            self._blocks_in_use = sys.getallocatedblocks()
        else:
            gc.collect(0)

    def _has_grown(self, blocks: int) -> bool:
        return sys.getallocatedblocks() - self._blocks_in_use > blocks


collector = _Collector()
