"""Undoes what has changed since the snapshot. What is in the way is moved, and never removed."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from autofix.trace.probe.extent import Extent
from autofix.trace.probe.store import Entry, Store, inode_key, is_linked
from autofix.trace.snapshot.taking import Manifest

WRITTEN = "written"
"""The folder of the store that collects what the runs wrote."""


@dataclass
class Undone:
    restored: set[str] = field(default_factory=set)
    """The earlier files that had been changed or removed."""
    lost: set[str] = field(default_factory=set)
    """The earlier files that have changed, and of which there is no copy."""
    errors: list[str] = field(default_factory=list)


class Restorer:
    def __init__(self, store: Store, extent: Extent, manifest: Manifest, leased: Set[str]) -> None:
        self._store, self._extent, self._manifest, self._leased = store, extent, manifest, leased
        self._entries = manifest.entries
        self._keys = {entry.key for entry in manifest.files}
        self._change_times: dict[str, int] = {}
        self._copied: set[str] = set()
        self._grown: set[str] = set()
        self._aside, self._undone = "", Undone()

    def note_change_times(self) -> None:
        """No program can set a change time, so it shows a write that kept the size and the date."""
        for entry in self._manifest.files:
            if entry.key not in self._leased:
                with suppress(OSError):
                    self._change_times[entry.path] = os.lstat(entry.path).st_ctime_ns

    def restore(self, label: str) -> Undone:
        """It can be interrupted at any point, and then run again."""
        self._aside, self._undone = self._store.path(WRITTEN, label), Undone()
        outside = {entry.path: entry for entry in self._store.outside_entries()}
        self._entries = entries = outside | self._manifest.entries
        self._keys = {entry.key for entry in entries.values() if entry.key}
        self._copied, self._grown = set(os.listdir(self._store.path("copies"))), set()
        for entry in entries.values():
            if entry.key and (entry.key in self._copied or entry.key not in self._leased):
                with self._trying():
                    self._restore_content(entry)
        in_place = set[str]()
        for path in [*self._extent.roots, *sorted(entries)]:
            if path not in in_place and not self._undone.errors:
                self._clear(path, in_place)
        # Without the earlier steps, a path could lead through a link that the run has made.
        if not self._undone.errors:
            self._restore_names(in_place)
        if not self._undone.errors:
            self._forget(outside)
            self.note_change_times()
        return self._undone

    @contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            self._undone.errors.append(str(problem))

    def _restore_content(self, entry: Entry) -> None:
        """Writes into the very file, so that it keeps its owner and its other hard links."""
        original = self._store.link_of(entry.key) if is_linked(entry) else entry.path
        status, copy = _status(original), self._store.copy_of(entry.key)
        if status is None or not stat.S_ISREG(status.st_mode):
            return
        if not is_linked(entry) and os.path.realpath(original) != original:
            return  # The run has put a link in the place of its folder.
        has_copy = entry.key in self._copied
        is_log = entry.key in self._manifest.logs and status.st_size >= entry.size
        if is_log and (not has_copy or _starts_with(original, copy)):
            self._grown.add(entry.key)
        elif not has_copy:
            if self._seems_written(entry, status):
                self._undone.lost.add(entry.path)
        elif os.path.getsize(copy) != entry.size and entry.key not in self._manifest.logs:
            self._undone.lost.add(entry.path)  # It was written before it was copied.
        elif status.st_size != os.path.getsize(copy) or not _starts_with(original, copy):
            with _allowed(original, os.R_OK | os.W_OK):
                shutil.copyfile(original, self._place_for(entry.path))
                shutil.copyfile(copy, original)
            self._undone.restored.add(entry.path)

    def _seems_written(self, entry: Entry, status: os.stat_result) -> bool:
        if (status.st_size, status.st_mtime_ns) != (entry.size, entry.mtime_ns):
            return True
        # To remove or move a file also sets its change time.
        is_in_place = (now := _status(entry.path)) is not None and self._is_entry(entry, now)
        known = self._change_times.get(entry.path)
        return is_in_place and known not in (None, status.st_ctime_ns)

    def _clear(self, top: str, in_place: set[str]) -> None:
        """Sets aside whatever the snapshot does not have, and notes what it does have."""
        waiting = [top]
        while waiting:
            path = waiting.pop()
            with self._trying():
                status, entry = _status(path), self._entries.get(path)
                if status is None or path in self._manifest.unlisted:
                    continue
                if entry is None or not self._is_entry(entry, status):
                    if entry or not _stays(path, status):
                        self._set_aside(path)
                    continue
                in_place.add(path)
                self._restore_attributes(entry, status)
                if stat.S_ISDIR(entry.mode) and path in self._manifest.entries:
                    names = (name for name in os.listdir(path) if self._extent.enters(path, name))
                    waiting += [os.path.join(path, name) for name in names]

    def _is_entry(self, entry: Entry, status: os.stat_result) -> bool:
        """Whether what is at the entry's path is the same file, whatever it holds."""
        if stat.S_IFMT(entry.mode) != stat.S_IFMT(status.st_mode):
            return False
        if entry.target:
            return os.readlink(entry.path) == entry.target
        if not is_linked(entry) or entry.key == inode_key(status):
            return True
        return self._is_link(entry.key, status)  # A restart may have renumbered the device.

    def _is_link(self, key: str, status: os.stat_result) -> bool:
        link = _status(self._store.link_of(key))
        return link is not None and os.path.samestat(link, status)

    def _set_aside(self, path: str) -> None:
        status = os.lstat(path)
        with _allowed(os.path.dirname(path), os.W_OK):
            if stat.S_ISDIR(status.st_mode):
                self._set_folder_aside(path)
            elif (key := inode_key(status)) in self._keys and self._is_link(key, status):
                os.unlink(path)  # It is only another name for a file that the store has.
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                shutil.move(path, self._place_for(path))
            else:
                os.unlink(path)  # A socket or a pipe holds no data.

    def _set_folder_aside(self, folder: str) -> None:
        is_covered = self._extent.covers(folder)
        with _allowed(folder, os.R_OK | os.W_OK | os.X_OK):
            for path in [os.path.join(folder, name) for name in os.listdir(folder)]:
                if is_covered or not self._extent.is_left_alone(path):
                    self._set_aside(path)
            is_empty = not os.listdir(folder)
        if is_empty:
            os.rmdir(folder)

    def _place_for(self, path: str) -> str:
        first = self._extent.roots[0] if self._extent.roots else None
        if first and path.startswith(first + os.sep):
            place = self._aside + path[len(first) :]
        else:
            place = os.path.join(self._aside, "outside") + path
        while os.path.lexists(place):
            place += "~"
        os.makedirs(os.path.dirname(place), exist_ok=True)
        return place

    def _restore_names(self, in_place: set[str]) -> None:
        entries = [self._entries[path] for path in sorted(self._entries)]
        for entry in entries:
            if entry.mode and entry.path not in in_place:
                with self._trying():
                    self._put_back(entry)
        # Programs pick the latest checkpoint by date, so dates are part of how a run starts.
        for entry in reversed(entries):
            if stat.S_ISDIR(entry.mode) and (status := _status(entry.path)):
                self._restore_attributes(entry, status)

    def _put_back(self, entry: Entry) -> None:
        folder = os.path.dirname(entry.path)
        os.makedirs(folder, exist_ok=True)
        with _allowed(folder, os.W_OK):
            if stat.S_ISDIR(entry.mode):
                os.makedirs(entry.path, exist_ok=True)
                return
            if entry.target:
                os.symlink(entry.target, entry.path)
            elif is_linked(entry):
                os.link(self._store.link_of(entry.key), entry.path)
            elif entry.key in self._copied:
                shutil.copyfile(self._store.copy_of(entry.key), entry.path)
            else:
                self._undone.lost.add(entry.path)
                return
        if entry.path not in self._undone.lost:
            self._undone.restored.add(entry.path)
        self._restore_attributes(entry, os.lstat(entry.path))

    def _restore_attributes(self, entry: Entry, status: os.stat_result) -> None:
        if entry.target or entry.key in self._grown or entry.path in self._undone.lost:
            return
        with suppress(OSError):  # Only the owner may set them.
            if status.st_mode != entry.mode:
                os.chmod(entry.path, stat.S_IMODE(entry.mode))
            if status.st_mtime_ns != entry.mtime_ns:
                os.utime(entry.path, ns=(status.st_atime_ns, entry.mtime_ns))

    def _forget(self, outside: dict[str, Entry]) -> None:
        """The next run notes these files anew, so a change that it does not make is left alone."""
        for path in outside:
            os.unlink(self._store.record_of(path))
        for key in self._keys - {entry.key for entry in self._manifest.files}:
            for kept in (self._store.link_of(key), self._store.copy_of(key)):
                with suppress(FileNotFoundError):
                    os.unlink(kept)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _stays(path: str, status: os.stat_result) -> bool:
    """Bytecode changes no result, and a socket or a pipe may be another program's."""
    is_plain = stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
    return not is_plain or "__pycache__" in path.split(os.sep)[-2:]


def _starts_with(file: str, other: str) -> bool:
    with _allowed(file, os.R_OK), open(file, "rb") as whole, open(other, "rb") as start:
        return all(whole.read(len(part)) == part for part in iter(lambda: start.read(1 << 20), b""))


@contextmanager
def _allowed(path: str, access: int) -> Iterator[None]:
    """Gives the owner these rights for a while, as the run may have taken them away."""
    if os.access(path, access):
        yield
        return
    mode = os.stat(path).st_mode
    os.chmod(path, mode | access << 6)
    try:
        yield
    finally:
        os.chmod(path, mode)
