"""Collects garbage by hand, since syntax trees are millions of objects that never need a scan."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# In memory blocks, of about 90 bytes each. The syntax trees that are kept take up two million.
_ROOM = 3_200_000
_CROWDED_WITHIN = 500_000
_FILES_BETWEEN_LOOKS = 16


class _Collector:
    """Does nothing while Python's own collector is on."""

    def __init__(self) -> None:
        self.is_crowded = False
        """A full collection is near. To start a new process is quicker."""
        self._limit, self._files = _ROOM, 0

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
            self._limit = sys.getallocatedblocks() + _ROOM
        try:
            yield
        finally:
            if was_enabled:
                if not exits_soon and self._room_left() < _ROOM - _CROWDED_WITHIN:
                    gc.collect()
                gc.enable()

    @contextmanager
    def making_lasting_objects(self) -> Iterator[None]:
        """No collection looks at what the block makes, until the next full one."""
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
            self.age()
        finally:
            if was_enabled:
                gc.enable()

    def age(self) -> None:
        """Moves all that is young to the oldest generation, at no cost."""
        if not gc.isenabled():
            gc.freeze()
            gc.unfreeze()

    def collect(self) -> None:
        """Call this between files."""
        if gc.isenabled():
            return
        self._files += 1
        gc.collect(0)
        if self._files % _FILES_BETWEEN_LOOKS == 0:
            self.is_crowded = (room := self._room_left()) < _CROWDED_WITHIN
            if room < 0:
                gc.collect()
                self._limit = max(self._limit, sys.getallocatedblocks() + _ROOM // 3)

    def _room_left(self) -> int:
        return self._limit - sys.getallocatedblocks()


collector = _Collector()
