"""The process that holds the snapshot. It outlives a killed autofix, and puts the files back.

Each line of its input asks it to restore, and each line of its output is a report. Its input ends
when autofix and the guard of the running command have both gone.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from autofix.errors import AutofixError
from autofix.report.words import printable
from autofix.trace.probe.extent import Extent, library_folders
from autofix.trace.probe.store import Store, is_linked, read_json
from autofix.trace.snapshot import location
from autofix.trace.snapshot.account import Account
from autofix.trace.snapshot.leases import SURELY_IN_TIME, Leases
from autofix.trace.snapshot.restoring import WRITTEN, Restorer
from autofix.trace.snapshot.taking import Manifest, can_be_copied_later, take, uncopied


class Keeper:
    def __init__(self, store: Store, restorer: Restorer, root: Path) -> None:
        self._store, self._restorer, self._root = store, restorer, root
        self.account = Account()

    def restore(self) -> None:
        """Undoes the run that is under way, if there is one."""
        marker = Path(self._store.path(location.RUNNING))
        if not marker.exists():
            return
        undone = self._restorer.restore(marker.read_text() or "run")
        self.account = replace(
            self.account,
            restored=sorted({*self.account.restored, *undone.restored}),
            lost=sorted({*self.account.lost, *undone.lost}),
            errors=undone.errors,
        )
        if not undone.errors:
            marker.unlink()

    def finish(self) -> None:
        """Hands what the runs wrote to the user. The store stays if it is still needed."""
        self.restore()
        if self.account.errors:
            return
        written = Path(self._store.path(WRITTEN))
        if written.exists():
            sizes = [each.lstat().st_size for each in written.rglob("*") if not each.is_dir()]
            folder = str(self._hand_over(written))
            self.account = replace(self.account, folder=folder, files=len(sizes), size=sum(sizes))
        with self._store.locked():
            location.discard(Path(self._store.folder))

    def _hand_over(self, written: Path) -> Path:
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}"
        try:
            return written.rename(location.make_runs_folder(self._root) / name)
        except OSError:  # The project's top folder is read-only.
            return written.rename(written.parent.with_name(f"autofix-runs-{name}"))


def recover(folder: Path) -> Account:
    """Finishes the work of a keeper that was killed too."""
    store, lock = Store(str(folder)), location.take_lock(folder / location.KEEPER_LOCK)
    try:
        if not os.path.exists(store.path("manifest.json")):
            location.discard(folder)  # No command had been started.
            return Account()
        try:
            manifest = Manifest.load(store)
            extent = Extent(*read_json(store.path("extent.json")))
        except (ValueError, TypeError, LookupError) as problem:
            raise AutofixError(f"{folder} cannot be restored from: {problem}") from None
        keeper = Keeper(store, Restorer(store, extent, manifest, frozenset()), Path(manifest.root))
        keeper.finish()
        return keeper.account
    finally:
        os.close(lock)


def _start(store: Store, root: Path, roots: Sequence[str]) -> Keeper:
    extent = Extent(roots, os.path.realpath(Path.home()), library_folders())
    manifest, leases = take(store, extent, str(root)), Leases(store)
    free, rest = shutil.disk_usage(store.folder).free, uncopied(manifest, store)
    leases.take(entry.key for entry in rest if can_be_copied_later(entry, free))
    restorer = Restorer(store, extent, manifest, leases.held)
    restorer.note_change_times()
    keeper = Keeper(store, restorer, root)
    exposed = [
        entry
        for entry in rest
        if entry.key not in leases.held
        and os.access(entry.path if is_linked(entry) else os.path.dirname(entry.path), os.W_OK)
    ]
    keeper.account = Account(
        exposed=[entry.path for entry in exposed],
        is_linked=all(map(is_linked, exposed)),
        large=[it.path for it in rest if it.key in leases.held and it.size > SURELY_IN_TIME],
    )
    return keeper


def _report(account: Account) -> bool:
    """False if autofix is gone."""
    try:
        with open(sys.stdout.fileno(), "w", closefd=False) as stream:
            print(json.dumps(asdict(account)), file=stream)
    except BrokenPipeError:
        return False
    return True


def main(folder: str, root: str, *roots: str) -> None:
    # A scheduler sends these to every process of a job, and this one still has work to do.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.SIG_IGN)
    store = Store(folder)
    try:
        keeper = _start(store, Path(root), roots)
    except OSError as problem:
        location.discard(Path(folder))
        _report(Account(errors=[str(problem)]))
        return
    _report(keeper.account)
    keeper.account = Account()
    for _ in sys.stdin:
        keeper.restore()
        _report(keeper.account)
    keeper.finish()
    if not _report(keeper.account):
        with suppress(OSError):
            for sentence in keeper.account.sentences(Path(root)):
                print(printable(sentence), file=sys.stderr)
