"""How the commands reach the snapshot of the user's files, which only POSIX systems have."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from autofix.cli.terminal import note
from autofix.errors import AutofixError
from autofix.report.words import printable

if TYPE_CHECKING:
    from autofix.trace.snapshot.session import Snapshot


def snapshot_of(*folders: Path) -> Snapshot:
    if os.name != "posix":
        raise AutofixError("running a command needs Linux, macOS or WSL")
    from autofix.trace.snapshot.session import Snapshot

    return Snapshot(folders, lambda text: note(printable(text)))


def stores_around(folder: Path) -> list[Path]:
    if os.name != "posix":
        return []
    from autofix.trace.snapshot import location

    return location.stores_around(folder)


def warn_of_unfinished_runs(folder: Path) -> None:
    """Warns that a run which is active or was cut off may have changed the files."""
    for store in stores_around(folder):
        from autofix.trace.snapshot import location

        if location.is_active(store):
            note("Another autofix is running a command here, and will undo any change to a file.")
        elif store.exists():
            note(printable(location.how_to_restore(store)))
