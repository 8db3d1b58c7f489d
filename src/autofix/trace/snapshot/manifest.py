"""The list of the project's files as they were before the first run."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property

from autofix.trace.probe.store import Entry, Store, read_json, write_json


@dataclass(frozen=True)
class Manifest:
    root: str
    """The folder in which the runs' own files are to be set aside."""
    entries: dict[str, Entry]
    unlisted: set[str]
    """The paths that could not be read, so that nothing at or under them is known to be new."""
    logs: set[str]
    """The paths of the files that another process has open for writing only."""

    @cached_property
    def files(self) -> dict[str, Entry]:
        """The regular files by their keys. Of several hard links, one stands for all."""
        return {key: entry for entry in self.entries.values() if (key := entry.key)}

    def save(self, store: Store) -> None:
        # The inode number shows that this store was made here, and did not come with a download.
        seal = os.stat(store.folder).st_ino
        parts = [seal, self.root, [*self.entries.values()], [*self.unlisted], [*self.logs]]
        write_json(store.manifest, parts)

    @classmethod
    def load(cls, store: Store) -> Manifest:
        seal, root, rows, unlisted, logs = read_json(store.manifest)
        if seal != os.stat(store.folder).st_ino:
            raise ValueError("it was made in another place")
        return cls(root, {row[0]: Entry(*row) for row in rows}, set(unlisted), set(logs))
