"""Replaces the working files, each atomically."""

from __future__ import annotations

import os
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from autofix.engine.changeset import ChangeSet, FileChange
from autofix.errors import AutofixError
from autofix.vcs.atomic import SCRATCH_NAMES, Staged, staged
from autofix.vcs.signals import uninterrupted

_SECONDS_FOR_A_LOCK = 5


def write_in_place(changes: ChangeSet) -> ChangeSet:
    """Returns what was written. A file that cannot be is held back, with the fixes that touch it.

    The files that share a fix are all on disk before the first is swapped in, so a full disk does
    not tear that fix.
    """
    waiting, folders = _batches(changes), _Folders()
    # Pins go last, since they follow from the fixes that could be written.
    pins = {pin.location.path for pin in changes.raised_pins}
    waiting.sort(key=lambda batch: any(change.path in pins for change in batch))
    for batch in waiting:
        if changes.held_back and pins & (paths := {change.path for change in batch}):
            batch = [change for change in changes.changes if change.path in paths]
        with ExitStack() as locks:
            for folder in sorted({change.absolute_path.parent for change in batch}):
                locks.enter_context(folders.locked(folder))
            with uninterrupted():
                obstacles = _write(batch)
        if obstacles:
            changes = changes.without_files(obstacles)
            if rest := {change.path for change in batch} - obstacles.keys():
                waiting.append([change for change in changes.changes if change.path in rest])
    return changes


def _batches(changes: ChangeSet) -> list[list[FileChange]]:
    """Groups the files that one fix edits, or that are hard links to one another."""
    files = {change.path: change for change in changes.changes}
    linked: dict[object, set[str]] = {}
    for change in files.values():
        linked.setdefault(_identity(change), set()).add(change.path)
    batch_of = {path: {path} for path in files}
    for paths in (*_needed_together(changes), *linked.values()):
        if len(edited := paths & files.keys()) > 1:
            joined = set[str]().union(*(batch_of[path] for path in edited))
            batch_of.update(dict.fromkeys(joined, joined))
    firsts = (path for path in files if path == min(batch_of[path]))
    return [[files[path] for path in sorted(batch_of[first])] for first in firsts]


def _needed_together(changes: ChangeSet) -> Iterator[frozenset[str]]:
    """Yields the files of each fix, with the new ones of the fixes that it builds on."""
    paths = {finding.id: finding.fix.paths for finding in changes.fixed if finding.fix}
    for finding in changes.fixed:
        earlier = (paths[id] & changes.new_paths for id in finding.requires & paths.keys())
        yield paths.get(finding.id, frozenset()).union(*earlier)


def _identity(change: FileChange) -> object:
    with suppress(OSError):
        if (status := change.absolute_path.lstat()).st_nlink > 1:
            return status.st_dev, status.st_ino, change.after
    return change.path


def _write(batch: Sequence[FileChange]) -> dict[str, str]:
    """Writes all of the files, or else none and says what stands in the way."""
    with ExitStack() as cleanup:
        new: dict[object, Staged] = {}
        steps, obstacles = [], {}
        for change in batch:
            try:
                if change.is_new and not (folder := change.absolute_path.parent).exists():
                    folder.mkdir()
                    cleanup.callback(_remove_if_empty, folder)
                if (identity := _identity(change)) not in new:
                    new[identity] = cleanup.enter_context(
                        staged(change.absolute_path, change.after)
                    )
                steps.append((change, new[identity]))
            except OSError as problem:
                obstacles[change.path] = f"cannot be written: {problem.strerror}"
        # This comes last, to leave an editor the least time to save in between.
        obstacles |= {change.path: why for change in batch if (why := _obstacle(change))}
        return obstacles or _swap_in(steps)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _obstacle(change: FileChange) -> str | None:
    path = change.absolute_path
    if change.is_new:
        return "appeared during the run; run again" if os.path.lexists(path) else None
    try:
        mode = path.lstat().st_mode
        if not stat.S_ISREG(mode) or path.read_bytes() != change.before:
            return "changed during the run; run again"
    except OSError as problem:
        return f"cannot be read again: {problem.strerror}"
    # A rename needs no right to the file itself, and root has every right.
    return None if mode & 0o222 and os.access(path, os.W_OK) else "read-only"


def _swap_in(steps: Sequence[tuple[FileChange, Staged]]) -> dict[str, str]:
    # If the run is killed half-way, no file imports one that is not there.
    steps = sorted(steps, key=lambda step: not step[0].is_new)
    for done, (change, new) in enumerate(steps):
        try:
            new.swap_in(None if new.target == change.absolute_path else change.absolute_path)
        except OSError as problem:
            _put_back([earlier for earlier, _ in steps[:done]])
            return {change.path: f"cannot be replaced: {problem.strerror}"}
    return {}


def _put_back(changes: Sequence[FileChange]) -> None:
    for change in changes:
        try:
            if change.is_new:
                change.absolute_path.unlink()
                continue
            with staged(change.absolute_path, change.before) as old:
                old.swap_in()
        except OSError as problem:
            raise AutofixError(
                f"{change.path} has its part of a fix that another file could not take, and cannot "
                f"be put back: {problem.strerror}"
            ) from problem


class _Folders:
    """Locks on folders, so that the second of two runs sees what the first has written."""

    def __init__(self) -> None:
        self._swept: set[Path] = set()
        self._given_up: set[Path] = set()

    @contextmanager
    def locked(self, folder: Path) -> Iterator[None]:
        """Holds the folder's lock. Where the system has no such locks, the run goes on without."""
        with ExitStack() as cleanup:
            with suppress(OSError):
                cleanup.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                if self._lock(folder, descriptor) and folder not in self._swept:
                    self._swept.add(folder)
                    # No other run is at work here, so a killed one left these.
                    for stray in folder.glob(SCRATCH_NAMES):
                        stray.unlink()
            yield

    def _lock(self, folder: Path, descriptor: int) -> bool:
        if sys.platform == "win32":
            return False
        import fcntl

        deadline = time.monotonic() + _SECONDS_FOR_A_LOCK
        while folder not in self._given_up:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            # As under `flock . autofix`, where the lock is never given up.
            if time.monotonic() > deadline:
                self._given_up.add(folder)
            time.sleep(0.01)
        return False
