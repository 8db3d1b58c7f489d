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
    inode: str = ""
    target: str = ""
    """Where a symbolic link led."""
    is_linked: bool = False
    """The store has a hard link to the file."""

    @property
    def key(self) -> str:
        """The name of a regular file's link and copy. With a link, it follows a renamed file."""
        if not stat.S_ISREG(self.mode):
            return ""
        return self.inode if self.is_linked else path_key(self.path)


def inode_of(status: os.stat_result) -> str:
    return f"{status.st_dev}-{status.st_ino}"


def path_key(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()


def describe(path: str) -> Entry:
    try:
        status = os.lstat(path)
        target = os.readlink(path) if stat.S_ISLNK(status.st_mode) else ""
    except (FileNotFoundError, NotADirectoryError):
        return Entry(path)
    return Entry(path, status.st_mode, status.st_size, status.st_mtime_ns, inode_of(status), target)


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.links = os.path.join(folder, "links")
        self.copies = os.path.join(folder, "copies")
        self.outside = os.path.join(folder, "outside")
        """The probe notes here the entry of each path outside the project that a run changes."""
        self.written = os.path.join(folder, "written")
        """What the runs wrote is collected here."""
        self.manifest = os.path.join(folder, "manifest.json")
        self.extent = os.path.join(folder, "extent.json")
        self.unkept = os.path.join(folder, "unkept.json")
        """The paths of the project's files that have neither a link nor a copy."""
        self.running = os.path.join(folder, "running")
        """This file is there from the start of a run until its changes are undone."""

    def link_of(self, key: str) -> str:
        return self.links + os.sep + key

    def copy_of(self, key: str) -> str:
        return self.copies + os.sep + key

    def record_of(self, path: str) -> str:
        return self.outside + os.sep + path_key(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with open(os.path.join(self.folder, "store.lock"), "a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # A fork may have the descriptor too.

    def link(self, entry: Entry) -> Entry:
        """Links a regular file if that is possible, and returns the entry that says so."""
        link = self.link_of(entry.inode)
        with suppress(OSError):
            if stat.S_ISREG(entry.mode):
                with suppress(FileExistsError):
                    os.link(entry.path, link)
                # Some network file systems give each name of a file another inode number.
                if inode_of(os.lstat(link)) == entry.inode:
                    return entry._replace(is_linked=True)
                os.unlink(link)
        return entry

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
        names = [name for name in os.listdir(self.outside) if not name.endswith(".part")]
        return [Entry(*read_json(os.path.join(self.outside, name))) for name in names]


def read_json(path: str) -> Any:
    with open(path) as file:
        return json.load(file)


def write_json(path: str, value: Any) -> None:
    with open(path + ".part", "w") as file:
        file.write(json.dumps(value))
    os.replace(path + ".part", path)
