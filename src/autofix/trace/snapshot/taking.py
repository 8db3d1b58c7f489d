"""Takes the snapshot: a link to every file, and a copy of those that a run is likely to write."""

from __future__ import annotations

import glob
import os
import shutil
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from autofix.trace.probe.extent import Extent
from autofix.trace.probe.store import (
    MOST_COPIED,
    Entry,
    Store,
    inode_key,
    is_linked,
    read_json,
    write_json,
)
from autofix.trace.snapshot.images import image_time_ns

_MOST_BYTES_COPIED = 256 << 20
_MOST_FILES_COPIED = 5_000
# More files with one suffix under one top folder are a data set or an installed environment.
_MOST_OF_A_KIND = 1_000


@dataclass
class Manifest:
    """The project as it was before the first run."""

    root: str
    """The folder in which the runs' own files are to be set aside."""
    entries: dict[str, Entry] = field(default_factory=dict)
    unlisted: set[str] = field(default_factory=set)
    """The paths that could not be read, so that nothing at or under them is known to be new."""
    logs: set[str] = field(default_factory=set)
    """The keys of the files that another process has open for writing."""

    @property
    def files(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.key]

    def save(self, store: Store) -> None:
        # The inode number shows that this store was made here, and did not come with a download.
        seal = os.stat(store.folder).st_ino
        parts = [seal, self.root, [*self.entries.values()], [*self.unlisted], [*self.logs]]
        write_json(store.path("manifest.json"), parts)

    @classmethod
    def load(cls, store: Store) -> Manifest:
        seal, root, rows, unlisted, logs = read_json(store.path("manifest.json"))
        if seal != os.stat(store.folder).st_ino:
            raise ValueError("it was made in another place")
        return cls(root, {row[0]: Entry(*row) for row in rows}, set(unlisted), set(logs))


def take(store: Store, extent: Extent, root: str) -> Manifest:
    for name in ("links", "copies", "outside"):
        os.mkdir(store.path(name))
    manifest = Manifest(root)
    for folder in extent.roots:
        _add_tree(folder, manifest, store, extent)
    files = manifest.files
    for entry in _worth_copying(files, extent.roots, shutil.disk_usage(store.folder).free):
        with suppress(OSError):
            store.copy(entry.key, entry.path)
    open_files = set(_open_for_writing())
    manifest.logs = {entry.key for entry in files if entry.key in open_files}
    write_json(store.path("extent.json"), [extent.roots, extent.home, extent.libraries])
    write_json(store.path("unlinked.json"), [each.path for each in files if not is_linked(each)])
    manifest.save(store)
    return manifest


def _add_tree(root: str, manifest: Manifest, store: Store, extent: Extent) -> None:
    waiting, image_time = [root], image_time_ns(root)
    while waiting:
        path = waiting.pop()
        try:
            entry = store.add(path, image_time)
            if stat.S_ISDIR(entry.mode):
                names = (name for name in os.listdir(path) if extent.enters(path, name))
                waiting += [os.path.join(path, name) for name in names]
        except OSError:
            manifest.unlisted.add(path)
            continue
        if entry.key or entry.target or stat.S_ISDIR(entry.mode):
            manifest.entries[path] = entry
        # To its user, a link to a file elsewhere is a file of the project.
        if entry.target and os.path.isfile(path):
            target = os.path.realpath(path)
            if not extent.covers(target) and not extent.is_left_alone(target):
                waiting.append(target)


def _worth_copying(files: Sequence[Entry], roots: Sequence[str], free: int) -> Iterator[Entry]:
    """The smallest first, without data sets, until a budget is spent."""

    def kind(entry: Entry) -> tuple[str, str]:
        root = next((each for each in roots if entry.path.startswith(each + os.sep)), "")
        top, is_folder, _ = entry.path[len(root) + 1 :].partition(os.sep)
        return top if is_folder else "", os.path.splitext(entry.path)[1]

    kinds = list(map(kind, files))
    counts = Counter(kinds)
    rare = (entry for entry, it in zip(files, kinds, strict=True) if counts[it] <= _MOST_OF_A_KIND)
    room = min(_MOST_BYTES_COPIED, free // 4)
    for entry in sorted(rare, key=lambda entry: entry.size)[:_MOST_FILES_COPIED]:
        if (room := room - entry.size) >= 0:
            yield entry


def _open_for_writing() -> Iterator[str]:
    """Yields inode keys. Where there is no `/proc`, only autofix's own log is known."""
    yield inode_key(os.fstat(2))
    for descriptor in glob.glob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.lstat(descriptor).st_mode & stat.S_IWUSR:
                yield inode_key(os.stat(descriptor))


def uncopied(manifest: Manifest, store: Store) -> list[Entry]:
    """The files that have no copy yet, the largest first."""
    copied = set(os.listdir(store.path("copies")))
    return sorted((e for e in manifest.files if e.key not in copied), key=lambda e: -e.size)


def can_be_copied_later(entry: Entry, free: int) -> bool:
    """There must be room for the earlier content, and for what the run wrote over it."""
    return is_linked(entry) and entry.size <= min(MOST_COPIED, free // 2)
