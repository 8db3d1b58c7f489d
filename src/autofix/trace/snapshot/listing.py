"""Lists what the snapshot covers: the project's folders, and what their links lead to."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from itertools import islice

from autofix.trace.probe.extent import STORE_PREFIX, Extent
from autofix.trace.probe.places import is_under
from autofix.trace.probe.store import Entry, describe

# A larger folder behind a link is a shared data set, or no part of the project at all.
_MOST_BEHIND_A_LINK = 10_000


class Listing:
    def __init__(self, extent: Extent, store: str) -> None:
        self._extent, self._store = extent, store
        self.entries: dict[str, Entry] = {}
        self.unlisted: set[str] = set()
        self.unfollowed: list[str] = []
        """The links to folders that are too large to be kept."""
        for root in extent.roots:
            self.entries |= {entry.path: entry for entry in self._walk(root)}
        waiting = list(self.entries.values())
        while waiting:
            if (entry := waiting.pop()).target:
                waiting += self._follow(entry.path)

    def _walk(self, top: str) -> Iterator[Entry]:
        waiting = [top]
        while waiting:
            path = waiting.pop()
            if path == self._store:
                continue
            if os.path.basename(path).startswith(STORE_PREFIX):
                raise OSError(errno.EBUSY, "another autofix is running, or was cut off", path)
            try:
                entry = describe(path)
                if stat.S_ISDIR(entry.mode):
                    names = (name for name in os.listdir(path) if self._extent.enters(path, name))
                    waiting += [os.path.join(path, name) for name in names]
            except OSError:
                self.unlisted.add(path)
                continue
            if is_plain(entry.mode):
                yield entry

    def _follow(self, link: str) -> list[Entry]:
        """Adds what a link leads to. To its user, `ckpt -> /scratch/run` is part of the project."""
        target, extent = os.path.realpath(link), self._extent
        if target in self.entries or extent.covers(target) or extent.is_left_alone(target):
            return []
        is_above = any(is_under(root, target) for root in extent.roots)
        found = [] if is_above else list(islice(self._walk(target), _MOST_BEHIND_A_LINK + 1))
        if is_above or len(found) > _MOST_BEHIND_A_LINK:
            if os.access(target, os.W_OK):
                self.unfollowed.append(link)
            return []
        self.entries |= {entry.path: entry for entry in found}
        return found


def is_plain(mode: int) -> bool:
    """Whether it is a file, a folder or a link. Sockets, pipes and devices hold no data to keep."""
    return stat.S_IFMT(mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
