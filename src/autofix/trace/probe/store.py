"""The folder that holds the earlier state of the user's files. The probe and autofix share it.

A hard link keeps a file through a removal or a rename, at no cost. Only a copy keeps it through a
write in place.
"""

import fcntl
import hashlib
import json
import os
import shutil
import stat
from contextlib import contextmanager, suppress
from typing import Any, Iterator, List, NamedTuple

MOST_COPIED = 8 << 30
"""The size of the largest file that is copied because something opens it for writing."""


class Entry(NamedTuple):
    """A path as it was before the runs."""

    path: str
    mode: int = 0
    """As `st_mode`, or 0 if nothing was there."""
    size: int = 0
    mtime_ns: int = 0
    key: str = ""
    """The name of a regular file's link and copy in the store."""
    target: str = ""
    """Where a symbolic link led."""


def inode_key(status: os.stat_result) -> str:
    """The key of a linked file, which follows it through a rename."""
    return f"{status.st_dev}-{status.st_ino}"


def path_key(path: str) -> str:
    """The key of a file that could not be linked, whose inode number may mean nothing."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()


def is_linked(entry: Entry) -> bool:
    return "-" in entry.key


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def path(self, *names: str) -> str:
        return os.sep.join((self.folder, *names))

    def link_of(self, key: str) -> str:
        return self.path("links", key)

    def copy_of(self, key: str) -> str:
        return self.path("copies", key)

    def record_of(self, path: str) -> str:
        """Where the probe notes the entry of a path outside the project."""
        return self.path("outside", path_key(path))

    @contextmanager
    def locked(self) -> Iterator[None]:
        with open(self.path("store.lock"), "a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # A fork may have the descriptor too.

    def add(self, path: str, image_time_ns: int = 0) -> Entry:
        """Describes what is at the path. A regular file is linked, unless it is of the image."""
        try:
            status = os.lstat(path)
            target = os.readlink(path) if stat.S_ISLNK(status.st_mode) else ""
        except (FileNotFoundError, NotADirectoryError):
            return Entry(path)
        key = ""
        if stat.S_ISREG(status.st_mode):
            key = path_key(path) if status.st_ctime_ns < image_time_ns else self._link(path, status)
        return Entry(path, status.st_mode, status.st_size, status.st_mtime_ns, key, target)

    def _link(self, path: str, status: os.stat_result) -> str:
        key = inode_key(status)
        with suppress(OSError):
            with suppress(FileExistsError):
                os.link(path, self.link_of(key))
            # Some network file systems give each name of a file another inode number.
            if os.path.samestat(status, os.lstat(self.link_of(key))):
                return key
            os.unlink(self.link_of(key))
        return path_key(path)

    def copy(self, key: str, source: str) -> None:
        """Makes the copy unless it is there. It appears whole or not at all."""
        if os.path.exists(self.copy_of(key)):
            return
        unfinished = self.copy_of(key) + ".part"
        try:
            shutil.copyfile(source, unfinished)
            os.replace(unfinished, self.copy_of(key))
        finally:
            with suppress(FileNotFoundError):
                os.unlink(unfinished)

    def outside_entries(self) -> List[Entry]:
        folder = self.path("outside")
        names = [name for name in os.listdir(folder) if not name.endswith(".part")]
        return [Entry(*read_json(os.path.join(folder, name))) for name in names]


def read_json(path: str) -> Any:
    with open(path) as file:
        return json.load(file)


def write_json(path: str, value: Any) -> None:
    with open(path + ".part", "w") as file:
        file.write(json.dumps(value))
    os.replace(path + ".part", path)
