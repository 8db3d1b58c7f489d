"""Where a project's store is, and who is using it."""

from __future__ import annotations

import fcntl
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autofix.errors import AutofixError
from autofix.trace.probe.extent import RUNS_FOLDER, STORE_PREFIX
from autofix.trace.probe.store import path_key

OWNER_LOCK, KEEPER_LOCK = "owner.lock", "keeper.lock"


class _Places(NamedTuple):
    """Where a store may be, the best first. The command may list or remove one in the project."""

    beside: Path
    in_git: Path
    inside: Path
    temporary: Path
    """For a project whose top folder is read-only."""

    @classmethod
    def of(cls, root: Path) -> _Places:
        name = f"{STORE_PREFIX}-{path_key(str(root))[:12]}"
        temporary = Path(os.path.realpath(os.environ.get("TMPDIR") or "/tmp"))
        folders = root.parent, root / ".git", root / RUNS_FOLDER, temporary
        return cls(*(folder / name for folder in folders))


def stores_around(folder: Path) -> list[Path]:
    """The stores for this folder and for those above it, but none that a stranger has made."""
    found = []
    for root in (folder, *folder.parents):
        for place in _Places.of(root):
            if os.path.isdir(place) and place.lstat().st_uid in (os.geteuid(), root.stat().st_uid):
                found.append(place)
    return list(dict.fromkeys(found))


def create(root: Path) -> tuple[Path, int]:
    """Makes a store, if possible on the project's file system. Returns the owner's lock too."""
    places = _Places.of(root)
    try:
        make_runs_folder(root)
    except OSError:
        return places.temporary, _make(places.temporary, root)
    lock = _make(places.inside, root)
    for better in (places.beside, places.in_git):
        # Unlike a comparison of devices, a move also fails across two mounts of one device.
        with suppress(OSError):
            places.inside.rename(better)
            _drop_if_empty(places.inside.parent)
            return better, lock
        if os.path.exists(better):
            os.close(lock)
            discard(places.inside)
            raise in_use(root)
    return places.inside, lock


def _make(store: Path, root: Path) -> int:
    try:
        store.mkdir(0o700)
    except FileExistsError:
        raise in_use(root) from None
    return take_lock(store / OWNER_LOCK)


def make_runs_folder(root: Path) -> Path:
    folder = root / RUNS_FOLDER
    folder.mkdir(exist_ok=True)
    if not os.path.lexists(folder / ".gitignore"):
        (folder / ".gitignore").write_text("*\n")
    return folder


def discard(store: Path) -> None:
    shutil.rmtree(store, ignore_errors=True)
    if store.parent.name == RUNS_FOLDER:
        _drop_if_empty(store.parent)


def _drop_if_empty(runs_folder: Path) -> None:
    with suppress(OSError):
        if os.listdir(runs_folder) == [".gitignore"]:
            shutil.rmtree(runs_folder)


def in_use(root: Path) -> AutofixError:
    return AutofixError(f"another autofix is running a command in {root}; wait until it has ended")


def take_lock(file: Path) -> int:
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def _is_locked(file: Path) -> bool:
    try:
        with open(file, "rb") as stream:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as problem:
        return isinstance(problem, BlockingIOError)
    return False


def is_active(store: Path) -> bool:
    """Whether an autofix uses the store. After a killed one, this waits for its keeper."""
    while not (is_owned := _is_locked(store / OWNER_LOCK)) and _is_locked(store / KEEPER_LOCK):
        time.sleep(0.05)
    return is_owned


def how_to_restore(store: Path) -> str:
    return (
        "An earlier autofix was stopped before it had put back the files that its command changed. "
        "Run `autofix restore` to put them back; whatever is in their place now is set aside. To "
        f"keep the files as they are now, delete {store}, which holds the earlier ones."
    )
