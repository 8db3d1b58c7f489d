"""Replaces the working files, each atomically."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from autofix.engine.changeset import ChangeSet, FileChange
from autofix.errors import AutofixError


def write_in_place(changes: ChangeSet) -> ChangeSet:
    """Returns what was written. A file that cannot be is held back, with the fixes that touch it.

    Every new file is on disk before the first is swapped in, so a fix that spans files is not torn
    by a full disk.
    """
    while True:
        with ExitStack() as cleanup:
            staged, obstacles = {}, {}
            for change in (wanted := changes.changes):
                try:
                    staged[change.absolute_path] = _stage(change, cleanup)
                except OSError as problem:
                    obstacles[change.path] = f"cannot be written: {problem.strerror}"
            obstacles |= {change.path: why for change in wanted if (why := _obstacle(change))}
            if not obstacles:
                _swap_in(staged)
                return changes
        changes = changes.without_files(obstacles)


def _obstacle(change: FileChange) -> str | None:
    path = change.absolute_path
    try:
        mode = path.lstat().st_mode
        if not stat.S_ISREG(mode) or path.read_bytes() != change.before:
            return "changed during the run; run again"
    except OSError as problem:
        return f"cannot be read again: {problem.strerror}"
    # A rename needs no right to the file itself, and root has every right.
    return None if mode & 0o222 and os.access(path, os.W_OK) else "read-only"


def _stage(change: FileChange, cleanup: ExitStack) -> Path:
    target = change.absolute_path
    descriptor, name = tempfile.mkstemp(prefix=".autofix-", suffix=".tmp", dir=target.parent)
    cleanup.callback(Path(name).unlink, missing_ok=True)
    with open(descriptor, "wb") as file:
        file.write(change.after)
        file.flush()
        os.fsync(descriptor)
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            owner = target.stat()
            os.chown(name, owner.st_uid, owner.st_gid)
    # This also brings extended attributes. The old times would keep stale bytecode alive.
    shutil.copystat(target, name)
    os.utime(name)
    return Path(name)


def _swap_in(staged: dict[Path, Path]) -> None:
    for done, (target, new) in enumerate(staged.items()):
        try:
            os.replace(new, target)
        except OSError as problem:
            raise AutofixError(
                f"{target} cannot be replaced: {problem.strerror}. "
                f"{done} of {len(staged)} files were written; run again for the rest"
            ) from problem
