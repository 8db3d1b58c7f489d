"""Replaces a file so that, whatever happens, it is either wholly old or wholly new."""

from __future__ import annotations

import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autofix.errors import AutofixError
from autofix.vcs.signals import uninterrupted

SCRATCH_NAMES = ".autofix-*.tmp"
_OPEN_FILES = "/proc/self/fd"


class Staged:
    """The new content of a file, on disk beside it. On Linux it has no name yet to leave behind."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self._name = target.with_name(SCRATCH_NAMES.replace("*", os.urandom(8).hex()))
        self._unnamed: int | None = None

    def write(self, data: bytes) -> None:
        # Others must not get to read a private file through its copy.
        mode = 0o600 if self.target.exists() else 0o666
        if sys.platform == "linux" and os.path.isdir(_OPEN_FILES):
            with suppress(OSError):
                self._unnamed = os.open(self.target.parent, os.O_TMPFILE | os.O_WRONLY, mode)
        with (
            open(self._name, "xb", opener=lambda path, flags: os.open(path, flags, mode))
            if self._unnamed is None
            else open(self._unnamed, "wb", closefd=False)
        ) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if self.target.exists():
            _copy_metadata(self.target, self._path)

    @property
    def _path(self) -> str:
        return str(self._name) if self._unnamed is None else f"{_OPEN_FILES}/{self._unnamed}"

    def swap_in(self, at: Path | None = None) -> None:
        """Replaces the target. After that, it can also replace the file `at` as a hard link."""
        target = at or self.target
        name = target.with_name(self._name.name)
        try:
            if at:
                os.link(self.target, name)
            elif self._unnamed is not None:
                # Any descriptor makes Python call `linkat`, which alone follows this link.
                os.link(self._path, name, src_dir_fd=self._unnamed)
            os.replace(name, target)
        except OSError:
            name.unlink(missing_ok=True)
            raise

    def discard(self) -> None:
        if self._unnamed is not None:
            os.close(self._unnamed)
        with suppress(OSError):
            self._name.unlink()


@contextmanager
def staged(target: Path, data: bytes) -> Iterator[Staged]:
    new = Staged(target)
    try:
        new.write(data)
        yield new
    finally:
        new.discard()


def _copy_metadata(old: Path, new: str) -> None:
    if hasattr(os, "chown"):
        owner = old.stat()
        # Only root may give a file away, but anyone may keep a group that they are in.
        for user, group in ((-1, owner.st_gid), (owner.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, user, group)
    # This also brings extended attributes. The old times would keep stale bytecode alive.
    try:
        shutil.copystat(old, new)
    except PermissionError:
        # Some mounts give all their files one mode, and refuse to set any.
        if os.stat(new).st_mode != old.stat().st_mode:
            raise
    with suppress(PermissionError):
        os.utime(new)


def write_report(file: Path, text: str) -> None:
    data = text.encode("utf-8", "backslashreplace")
    try:
        if _is_stream(file):
            with open(file, "ab") as stream:
                stream.write(data)
            return
        try:
            with uninterrupted(), staged(file.resolve(), data) as new:
                new.swap_in()
        except OSError as problem:
            # A file can be writable where it cannot be replaced, as when it is mounted by itself.
            if not (isinstance(problem, PermissionError) or problem.errno == errno.EBUSY):
                raise
            file.write_bytes(data)
    except OSError as problem:
        raise AutofixError(f"{file} cannot be written: {problem.strerror}") from problem


def _is_stream(file: Path) -> bool:
    """Whether a file is a stream. `/dev/stdout` is, even if it leads to a regular file."""
    if os.path.abspath(file).startswith(("/dev/std", "/dev/fd/", "/proc/")):
        return True
    return file.exists() and not stat.S_ISREG(file.stat().st_mode)
