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
from autofix.trace.probe.store import MOST_COPIED, Store, read_json
from autofix.trace.snapshot import location
from autofix.trace.snapshot.account import FULL_LIST, Account
from autofix.trace.snapshot.leases import SURELY_IN_TIME, Leases
from autofix.trace.snapshot.listing import Listing
from autofix.trace.snapshot.manifest import Manifest
from autofix.trace.snapshot.restoring import Before, Restoration, missing_or_changed
from autofix.trace.snapshot.taking import take


class Keeper:
    def __init__(self, before: Before) -> None:
        self._before, self._store = before, before.store
        self.account = Account()

    def restore(self) -> None:
        """Undoes the run that is under way, if there is one."""
        account, marker = self.account, Path(self._store.running)
        if not os.path.exists(self._store.manifest):
            lost = missing_or_changed(self._before.manifest.entries)
            self.account = replace(account, lost=lost, is_destroyed=True)
        elif marker.exists():
            done = Restoration(self._before, marker.read_text() or "run")
            done.run()
            self.account = Account(
                restored=sorted({*account.restored, *done.restored}),
                new_outside=sorted({*account.new_outside, *done.new_outside}),
                lost=sorted({*account.lost, *done.lost}),
                errors=list(done.errors.values()),
            )
            if not done.errors:
                marker.unlink()

    def finish(self) -> None:
        """Hands what the runs wrote to the user. The store stays if it is still needed."""
        self.restore()
        if self.account.errors or self.account.is_destroyed:
            return
        written = Path(self._store.written)
        if written.exists():
            sizes = [each.lstat().st_size for each in written.rglob("*") if not each.is_dir()]
            folder = str(self._hand_over(written))
            self.account = replace(self.account, folder=folder, files=len(sizes), size=sum(sizes))
        if self.account.has_full_list:
            lines = "".join(f"{printable(path)}\n" for path in self.account.restored)
            with suppress(OSError):
                Path(self.account.folder, FULL_LIST).write_text(lines, "utf-8")
        with self._store.locked():
            location.discard(Path(self._store.folder))

    def _hand_over(self, written: Path) -> Path:
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}"
        try:
            return written.rename(
                location.make_runs_folder(Path(self._before.manifest.root)) / name
            )
        except OSError:  # The project's top folder is read-only.
            return written.rename(written.parent.with_name(f"autofix-runs-{name}"))


def recover(folder: Path) -> Account:
    """Finishes the work of a keeper that was killed too."""
    store, lock = Store(str(folder)), location.take_lock(folder / location.KEEPER_LOCK)
    try:
        if not any(map(os.path.exists, (store.manifest, store.running, store.written))):
            location.discard(folder)  # No command had been started.
            return Account()
        try:
            keeper = Keeper(Before(store, Extent(*read_json(store.extent)), Manifest.load(store)))
        except (OSError, ValueError, TypeError, LookupError) as problem:
            raise AutofixError(f"{folder} cannot be restored from: {problem}") from None
        keeper.finish()
        return keeper.account
    finally:
        os.close(lock)


def _start(store: Store, root: str, roots: Sequence[str]) -> tuple[Keeper, Account]:
    """Takes the snapshot, and gives its keeper and an account of what it cannot protect."""
    extent = Extent(roots, os.path.realpath(Path.home()), library_folders())
    listing = Listing(extent, store.folder)
    manifest, leases = take(store, extent, listing, root), Leases(store)
    copied = set(os.listdir(store.copies))
    rest = [entry for key, entry in manifest.files.items() if key not in copied]
    rest.sort(key=lambda entry: -entry.size)
    # There must be room for the earlier content, and for what the run wrote over it.
    most = min(MOST_COPIED, shutil.disk_usage(store.folder).free // 2)
    leases.take(entry.key for entry in rest if entry.is_linked and entry.size <= most)
    before = Before(store, extent, manifest, leases.held)
    before.note_change_times()
    exposed = [
        entry
        for entry in rest
        if entry.key not in leases.held
        and os.access(entry.path if entry.is_linked else os.path.dirname(entry.path), os.W_OK)
    ]
    return Keeper(before), Account(
        exposed=[entry.path for entry in exposed],
        can_be_removed=not all(entry.is_linked for entry in exposed),
        large=[it.path for it in rest if it.size > SURELY_IN_TIME and it.key in leases.held],
        unfollowed=listing.unfollowed,
    )


def _report(account: Account) -> bool:
    """Sends an account to autofix, and gives False if autofix is gone."""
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
        keeper, gaps = _start(store, root, roots)
    except OSError as problem:
        location.discard(Path(folder))
        _report(Account(errors=[f"{problem.filename}: {problem.strerror}"]))
        return
    _report(gaps)
    for _ in sys.stdin:
        keeper.restore()
        _report(keeper.account)
    keeper.finish()
    if not _report(keeper.account):
        with suppress(OSError):
            for sentence in keeper.account.sentences(Path(root)):
                print(printable(sentence), file=sys.stderr)
