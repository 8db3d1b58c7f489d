"""autofix's side of the snapshot: starts the keeper, and has it restore after each run."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from autofix.errors import AutofixError
from autofix.source.discovery import project_root
from autofix.trace.probe.extent import RUNS_FOLDER
from autofix.trace.probe.store import Store
from autofix.trace.snapshot import location
from autofix.trace.snapshot.account import Account
from autofix.trace.snapshot.keeper import recover

_START_KEEPER = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop(1)); "
    "from autofix.trace.snapshot.keeper import main; main(*sys.argv[1:])"
)
_PROMISE = (
    "After each run the files in {} are put back as they are now. Whatever is written there "
    "meanwhile, also by you, is set aside. Elsewhere, only what Python writes is put back."
)
_INSIDE = (
    f"The snapshot has to be inside the project, in {RUNS_FOLDER}. A command that removes hidden "
    "folders would remove it too."
)
_TOO_WIDE = (
    "{} is too wide to be a project, so only what Python writes is put back after each run. Native "
    "code or a shell command could change any file for good."
)


class Snapshot:
    """The files of a project, kept from the first run until the end of the `with` block."""

    def __init__(self, folders: Sequence[Path], tell: Callable[[str], None]) -> None:
        """Covers the projects that these folders belong to."""
        roots = list(dict.fromkeys(project_root(folder.resolve()) for folder in folders))
        self._all_roots = [root for root in roots if set(roots).isdisjoint(root.parents)]
        self._tell, self._here = tell, Path.cwd().resolve()
        self._keeper: subprocess.Popen[bytes] | None = None
        self._store, self._lock, self._runs = Path(), -1, 0
        self.account = Account()

    def __enter__(self) -> Snapshot:
        for root in self._all_roots:
            for store in location.stores_around(root):
                if location.is_active(store):
                    raise location.in_use(root)
                if os.path.exists(Store(str(store)).running):
                    raise AutofixError(location.how_to_restore(store))
                for sentence in recover(store).sentences(self._here) if store.exists() else ():
                    self._tell(sentence)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close()
        for sentence in self.account.sentences(self._here) if kind else ():
            self._tell(sentence)

    def close(self) -> None:
        """Waits until the keeper has put everything back, and has removed the store."""
        keeper, self._keeper = self._keeper, None
        if keeper is None:
            return
        os.close(self._lock)
        with keeper:
            assert keeper.stdin and keeper.stdout
            keeper.stdin.close()
            # After Ctrl-C, the answer to an earlier request may come first.
            for line in keeper.stdout:
                self.account = Account(**json.loads(line))
        if keeper.returncode:
            self.account = replace(self.account, errors=["the process that keeps them has died"])

    @contextmanager
    def undoing(self) -> Iterator[tuple[str, Sequence[int]]]:
        """Undoes what the block changes. If the block raises, `__exit__` does that.

        It yields the store, and a descriptor that keeps the keeper waiting while it is open.
        """
        keeper = self._keeper or self._start()
        assert keeper.stdin
        self._runs += 1
        Path(Store(str(self._store)).running).write_text(f"run-{self._runs}")
        yield str(self._store), [keeper.stdin.fileno()]
        with suppress(BrokenPipeError):
            keeper.stdin.write(b"\n")
        self.account = self._answer(keeper)
        if self.account.errors or self.account.is_destroyed:
            raise AutofixError("the command cannot be run again from the same files")
        os.chdir(self._here)  # The run may have removed this folder.

    def _start(self) -> subprocess.Popen[bytes]:
        roots = [root for root in self._all_roots if not _is_too_wide(root)]
        for root in self._all_roots:
            self._tell((_PROMISE if root in roots else _TOO_WIDE).format(root))
        self._store, self._lock = location.create(self._all_roots[0])
        if self._store.parent.name == RUNS_FOLDER:
            self._tell(_INSIDE)
        keepers_lock = location.take_lock(self._store / location.KEEPER_LOCK)
        arguments = [json.dumps(sys.path), self._store, self._all_roots[0], *roots]
        try:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-c", _START_KEEPER, *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                pass_fds=[keepers_lock],
                start_new_session=True,
            )
        finally:
            os.close(keepers_lock)
        first = self._answer(self._keeper)
        if first.errors:
            raise AutofixError(f"no snapshot can be taken, so nothing is run: {first.errors[0]}")
        for gap in first.gaps(self._here):
            self._tell(gap)
        return self._keeper

    def _answer(self, keeper: subprocess.Popen[bytes]) -> Account:
        assert keeper.stdout
        if line := keeper.stdout.readline():
            return Account(**json.loads(line))
        raise AutofixError("the snapshot cannot be used any more")


def _is_too_wide(root: Path) -> bool:
    """Whether other users and programs write under the folder, whose work must not be undone."""
    home, temporary = Path.home().resolve(), Path(tempfile.gettempdir()).resolve()
    return root in home.parents or root == Path(root.anchor) or root == temporary
