"""Checks files in other processes, so that all cores work and a crash costs one file."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autofix.engine.checker import Checker
from autofix.engine.forks import Fork, Pipe
from autofix.engine.proposal import FileResult
from autofix.engine.work_queue import WorkQueue
from autofix.semantic.garbage import collector
from autofix.semantic.searches import TEXT, Search

if TYPE_CHECKING:
    from autofix.engine.spawns import Spawn

Legacy = dict[Search, list[str]]
"""What a worker whose heap is crowded leaves behind: its searches that read every file."""


class Workers:
    """They last from pass to pass, with the trees they have parsed and the edits they were sent."""

    def __init__(self, checker: Checker, remake: Callable[[], Checker] | None) -> None:
        """Without `remake` the workers are forks, which have `checker` already."""
        self._checker, self._remake = checker, remake
        self._workers: dict[int, _Worker] = {}
        self._paths = _Paths(checker.project.files)

    def check(self, paths: Sequence[Path], jobs: int) -> Iterator[FileResult]:
        """Each worker has one file at a time, so it is clear which file it died of."""
        shares = WorkQueue(paths, jobs)
        busy: dict[Any, tuple[int, Path]] = {}

        def hand_out(seat: int, last: FileResult | None) -> None:
            if (path := shares.next(seat, last)) is not None:
                if seat not in self._workers:
                    self._workers[seat] = self._start()
                self._workers[seat].send(path, self._checker)
                busy[self._workers[seat].pipe] = seat, path

        for seat in range(jobs):
            hand_out(seat, None)
        while busy:
            for pipe in next(iter(self._workers.values())).process.wait(busy):
                seat, path = busy.pop(pipe)
                try:
                    found, consulted, legacy = pipe.recv()
                    result = FileResult(path, consulted=self._paths.all_of(consulted), **found)
                    if legacy is not None and not self._remake:
                        self._retire(seat, legacy)
                except (EOFError, OSError):
                    how = _described(self._workers.pop(seat).process.stop(has_hung_up=True))
                    result = FileResult(path, skipped=f"the process that checked it {how}")
                hand_out(seat, result)
                yield result

    def stop(self) -> None:
        while self._workers:
            self._workers.popitem()[1].process.stop()

    def _retire(self, seat: int, legacy: Legacy) -> None:
        """Later forks start with what this one has found, and with what it had to import."""
        self._workers.pop(seat).process.stop()
        for search, names in legacy.items():
            self._checker.project.searches.known[search] = tuple(self._paths[n] for n in names)
        for name in ("autofix.autograd.search", "autofix.rewrite.editor"):
            importlib.import_module(name)

    def _start(self) -> _Worker:
        if self._remake:
            from autofix.engine.spawns import Spawn

            return _Worker(Spawn(partial(_serve, self._remake)), {})
        others = [worker.pipe for worker in self._workers.values()]
        fork = Fork(partial(_serve, lambda: self._checker), others)
        return _Worker(fork, dict(self._checker.project.edited))


class _Paths(dict[str, Path]):
    """Paths travel as their names. To rebuild, hash and compare them costs more than the pipe."""

    def __init__(self, known: Sequence[Path]) -> None:
        super().__init__((str(path), path) for path in known)

    def __missing__(self, name: str) -> Path:
        return Path(name)

    def all_of(self, names: Sequence[str]) -> frozenset[Path]:
        return frozenset(self[name] for name in names)


class _Worker:
    def __init__(self, process: Fork | Spawn, has: dict[Path, bytes]) -> None:
        """It `has` these edits from the start."""
        self.process, self._has = process, has
        self.pipe: Any = process.pipe

    def send(self, path: Path, checker: Checker) -> None:
        project, edits = checker.project, {}
        if self._has != project.edited:
            edits = {p: data for p, data in project.edited.items() if self._has.get(p) != data}
            self._has = dict(project.edited)
        translated = project.translated.intersection(edits)
        with suppress(OSError):  # Its death shows when the answer is read.
            self.pipe.send((str(path), edits, translated, path in checker.transformed))


def _serve(make_checker: Callable[[], Checker], pipe: Any) -> None:
    # Ctrl-C reaches the whole process group, and the parent answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=(pipe,), daemon=True).start()
    gc.disable()
    collector.is_crowded = False
    checker = make_checker()
    paths = _Paths(checker.project.files)
    with suppress(EOFError, OSError):
        while True:
            name, edits, translated, is_transformed = pipe.recv()
            path = paths[name]
            checker.project.edit(edits)
            checker.project.translated |= translated
            if is_transformed:
                checker.transformed.add(path)
            found = vars(checker.check(path))
            del found["path"]
            consulted = list(map(str, found.pop("consulted")))
            pipe.send((found, consulted, _legacy(checker) if collector.is_crowded else None))


def _end_with_parent(pipe: Any) -> None:
    """A worker that is busy with a long check would not notice by itself that autofix is gone."""
    if isinstance(pipe, Pipe):
        pipe.wait_for_hang_up()
    else:
        import multiprocessing

        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
    os._exit(1)


def _legacy(checker: Checker) -> Legacy:
    known = checker.project.searches.known
    return {search: list(map(str, known[search])) for search in known if search[0] == TEXT}


def _described(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"died of signal {-status} ({signal.strsignal(-status)})"
