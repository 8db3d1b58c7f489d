"""Collects garbage by hand, since syntax trees are millions of objects that never need a scan."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_UNSCANNED = 500_000


class Collector:
    """Does nothing while Python's own collector is on."""

    def __init__(self) -> None:
        self._unscanned = 0
        """About how many other objects were set aside together with the trees."""

    @contextmanager
    def setting_aside(self) -> Iterator[None]:
        """Moves what the block makes, and all else that is young, to the oldest generation."""
        self._unscanned += gc.get_count()[0]
        yield
        if not gc.isenabled():
            gc.freeze()
            gc.unfreeze()

    def collect(self) -> None:
        if gc.isenabled():
            return
        if self._unscanned > _MOST_UNSCANNED:
            self._unscanned = 0
            gc.collect()
        else:
            young = gc.get_count()[0]
            self._unscanned += max(young - gc.collect(0), 0)
