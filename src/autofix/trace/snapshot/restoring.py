"""Undoes what has changed since the snapshot. What is in the way is moved, and never removed."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from autofix.trace.probe.extent import Extent
from autofix.trace.probe.places import is_under
from autofix.trace.probe.store import Entry, Store, inode_of
from autofix.trace.snapshot.aside import Aside, allowed
from autofix.trace.snapshot.listing import is_plain
from autofix.trace.snapshot.manifest import Manifest


@dataclass(frozen=True)
class Before:
    """All that is known of the files before a run."""

    store: Store
    extent: Extent
    manifest: Manifest
    leased: Set[str] = frozenset()
    """The keys of the files that nothing has opened for writing."""
    change_times: dict[str, int] = field(default_factory=dict)
    """No program can set a change time, so it shows a write that kept the size and the date."""

    def note_change_times(self) -> None:
        for key, entry in self.manifest.files.items():
            if key not in self.leased:
                with suppress(OSError):
                    self.change_times[key] = os.lstat(entry.path).st_ctime_ns


class Restoration:
    """Undoes one run. If it is interrupted at any point, a new one finishes the work."""

    def __init__(self, before: Before, label: str) -> None:
        self._before, self._store, self._extent = before, before.store, before.extent
        # A path outside may be another name for a file of the project.
        self._outside = {
            entry.path: before.manifest.files.get(entry.key, entry)._replace(path=entry.path)
            for entry in self._store.outside_entries()
        }
        self._entries = self._outside | before.manifest.entries
        others = (self._entries[path] for path in self._outside)
        self._files = {entry.key: entry for entry in others if entry.key} | before.manifest.files
        self._copied = set(os.listdir(self._store.copies))
        self._copied_inodes = {self._files[key].inode for key in self._copied & self._files.keys()}
        self._aside = Aside(os.path.join(self._store.written, label), before.manifest.root)
        self._left_alone = before.manifest.unlisted | {self._store.folder}
        self._in_place: set[str] = set()
        self._grown: set[str] = set()
        self.restored: set[str] = set()
        """The earlier files that had been changed or removed."""
        self.lost: set[str] = set()
        """The earlier files that have changed, and of which there is no copy."""
        self.new_outside: set[str] = set()
        """The paths outside the project at which there was nothing, and now were files."""
        self.errors: dict[str, str] = {}

    def run(self) -> None:
        paths = sorted(self._entries)
        folders = [it for it in map(self._entries.__getitem__, paths) if stat.S_ISDIR(it.mode)]
        self._restore_folders(folders)  # The run may have closed some.
        for key, entry in self._files.items():
            if key in self._copied or key not in self._before.leased:
                with self._trying(entry.path):
                    self._restore_content(key, entry)
        for path in paths:
            if path not in self._in_place and not self._is_blocked(path):
                self._clear(path)
        for entry in map(self._entries.__getitem__, paths):
            if entry.mode and entry.path not in self._in_place and not self._is_blocked(entry.path):
                with self._trying(entry.path):
                    self._put_back(entry)
        # Programs pick the latest checkpoint by date, so dates are part of how a run starts.
        self._restore_folders(folders)
        self.restored -= self.lost | self.errors.keys()
        if not self.errors:
            self._forget_outside()
            self._before.note_change_times()

    @contextmanager
    def _trying(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            self.errors[path] = f"{path}: {problem.strerror or problem}"

    def _is_blocked(self, path: str) -> bool:
        """Whether it is below a path that could not be cleared, where a link may lead anywhere."""
        return any(path == failed or is_under(path, failed) for failed in self.errors)

    def _restore_folders(self, folders: list[Entry]) -> None:
        for entry in folders:
            if os.path.isdir(entry.path) and os.path.realpath(entry.path) == entry.path:
                self._restore_attributes(entry)

    def _restore_content(self, key: str, entry: Entry) -> None:
        """Writes into the very file, so that it keeps its owner and its other hard links."""
        file = self._store.link_of(key) if entry.is_linked else entry.path
        status, copy = _status(file), self._store.copy_of(key)
        if status is None or not self._is_entry(entry, status):
            return
        if not entry.is_linked and os.path.realpath(file) != file:
            return  # The run has put a link in the place of its folder.
        is_log, has_copy = entry.path in self._before.manifest.logs, key in self._copied
        if not has_copy:
            if self._seems_written(key, entry, status):
                self.lost.add(entry.path)
        elif is_log and status.st_size > entry.size and _starts_with(file, copy):
            self._grown.add(entry.path)
        elif os.path.getsize(copy) != entry.size and not is_log:
            self.lost.add(entry.path)  # It was written before it was copied.
        elif status.st_size != os.path.getsize(copy) or not _starts_with(file, copy):
            with allowed(file, os.R_OK | os.W_OK):
                self._aside.copy(file, entry.path)
                shutil.copyfile(copy, file)
            self.restored.add(entry.path)

    def _seems_written(self, key: str, entry: Entry, status: os.stat_result) -> bool:
        if (status.st_size, status.st_mtime_ns) != (entry.size, entry.mtime_ns):
            return True
        # To remove or move a file also sets its change time.
        is_in_place = (now := _status(entry.path)) is not None and self._is_entry(entry, now)
        return is_in_place and self._before.change_times.get(key) not in (None, status.st_ctime_ns)

    def _is_entry(self, entry: Entry, status: os.stat_result) -> bool:
        """Whether this is the very file or folder of the entry, whatever it holds."""
        if stat.S_IFMT(entry.mode) != stat.S_IFMT(status.st_mode):
            return False
        if entry.target:
            return os.readlink(entry.path) == entry.target
        if stat.S_ISDIR(entry.mode) or entry.inode == inode_of(status):
            return True
        # A restart may renumber a device, and some file systems renumber their files.
        if entry.is_linked:
            return self._is_link(entry.key, status)
        return entry.key not in self._copied or self._has_its_copys_bytes(entry, status)

    def _has_its_copys_bytes(self, entry: Entry, status: os.stat_result) -> bool:
        is_alone = status.st_nlink == 1 and status.st_size == entry.size
        return is_alone and _starts_with(entry.path, self._store.copy_of(entry.key))

    def _is_link(self, key: str, status: os.stat_result) -> bool:
        link = _status(self._store.link_of(key))
        return link is not None and os.path.samestat(link, status)

    def _clear(self, top: str) -> None:
        """Sets aside whatever the snapshot does not have, and notes what it does have."""
        waiting = [top]
        while waiting:
            path = waiting.pop()
            with self._trying(path):
                status, entry = _status(path), self._entries.get(path)
                if status is None or path in self._left_alone or path in self.errors:
                    continue
                if entry is None or not self._is_entry(entry, status):
                    files_before = self._aside.files
                    if entry or not _stays(path, status):
                        self._set_aside(path)
                    if entry and not entry.mode and self._aside.files > files_before:
                        self.new_outside.add(path)
                    continue
                self._in_place.add(path)
                self._restore_attributes(entry, status)
                if stat.S_ISDIR(entry.mode) and self._extent.covers(path):
                    names = (name for name in os.listdir(path) if self._extent.enters(path, name))
                    waiting += [os.path.join(path, name) for name in names]

    def _set_aside(self, path: str) -> None:
        status = os.lstat(path)
        with allowed(os.path.dirname(path), os.W_OK):
            if stat.S_ISDIR(status.st_mode):
                self._set_folder_aside(path)
            elif inode_of(status) in self._files and self._is_link(inode_of(status), status):
                os.unlink(path)  # It is only another name for a file that the store has.
            elif status.st_nlink > 1 and inode_of(status) in self._copied_inodes:
                self._aside.copy(path, path)  # A move would leave the user's file a second name.
                os.unlink(path)
            elif is_plain(status.st_mode):
                self._aside.move(path)
            else:
                os.unlink(path)

    def _set_folder_aside(self, folder: str) -> None:
        is_covered = self._extent.covers(folder)
        with allowed(folder, os.R_OK | os.W_OK | os.X_OK):
            for path in [os.path.join(folder, name) for name in os.listdir(folder)]:
                if is_covered or not self._extent.is_left_alone(path):
                    self._set_aside(path)
            is_empty = not os.listdir(folder)
        if is_empty:
            os.rmdir(folder)

    def _put_back(self, entry: Entry) -> None:
        folder, link = os.path.dirname(entry.path), self._store.link_of(entry.key)
        os.makedirs(folder, exist_ok=True)
        with allowed(folder, os.W_OK):
            if stat.S_ISDIR(entry.mode):
                os.makedirs(entry.path, exist_ok=True)
                return
            if entry.target:
                os.symlink(entry.target, entry.path)
            elif entry.is_linked and os.path.exists(link):
                os.link(link, entry.path)
            elif entry.key in self._copied:
                shutil.copyfile(self._store.copy_of(entry.key), entry.path)
            else:
                self.lost.add(entry.path)
                return
        self.restored.add(entry.path)
        self._restore_attributes(entry)

    def _restore_attributes(self, entry: Entry, status: os.stat_result | None = None) -> None:
        if entry.target or entry.path in self._grown or entry.path in self.lost:
            return
        with suppress(OSError):  # Only the owner may set them.
            status = status or os.lstat(entry.path)
            if status.st_mode != entry.mode:
                os.chmod(entry.path, stat.S_IMODE(entry.mode))
            if status.st_mtime_ns != entry.mtime_ns:
                os.utime(entry.path, ns=(status.st_atime_ns, entry.mtime_ns))

    def _forget_outside(self) -> None:
        """The next run notes these files anew, so a change that it does not make is left alone."""
        for name in os.listdir(self._store.outside):
            os.unlink(os.path.join(self._store.outside, name))
        for key in {it.key for it in self._outside.values()} - self._before.manifest.files.keys():
            for kept in (self._store.link_of(key), self._store.copy_of(key)) if key else ():
                with suppress(FileNotFoundError):
                    os.unlink(kept)


def missing_or_changed(entries: Mapping[str, Entry]) -> list[str]:
    """The files that differ from their entries, as far as can be told without the store."""
    found = ((entry, _status(entry.path)) for entry in entries.values() if entry.key)
    return sorted(
        entry.path
        for entry, now in found
        if now is None or (now.st_size, now.st_mtime_ns) != (entry.size, entry.mtime_ns)
    )


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _stays(path: str, status: os.stat_result) -> bool:
    """Whether a new path stays: bytecode changes no result, and a pipe may be another program's."""
    return not is_plain(status.st_mode) or "__pycache__" in path.split(os.sep)[-2:]


def _starts_with(file: str, other: str) -> bool:
    with allowed(file, os.R_OK), open(file, "rb") as whole, open(other, "rb") as start:
        return all(whole.read(len(part)) == part for part in iter(lambda: start.read(1 << 20), b""))
