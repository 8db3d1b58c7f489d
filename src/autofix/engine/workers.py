"""Checks files in other processes, so that all cores work and a crash costs one file."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from autofix.analysis.garbage import collector
from autofix.engine.checker import Checker
from autofix.engine.proposal import FileResult
from autofix.engine.shares import Shares


class Workers:
    """They last from pass to pass, with the trees they have parsed and the edits they were sent."""

    def __init__(self, checker: Checker, remake: Callable[[], Checker] | None) -> None:
        """Without `remake` the workers are forks, which have `checker` already."""
        self._checker, self._remake = checker, remake
        self._workers: dict[int, _Worker] = {}

    def check(self, paths: Sequence[Path], jobs: int) -> Iterator[FileResult]:
        """Each worker has one file at a time, so it is clear which file it died of."""
        shares = Shares(paths, jobs)
        busy: dict[Any, tuple[int, Path]] = {}

        def hand_out(seat: int, last: FileResult | None) -> None:
            if (path := shares.next(seat, last)) is not None:
                if seat not in self._workers:
                    others = [worker.pipe for worker in self._workers.values()]
                    self._workers[seat] = _Worker(self._checker, self._remake, others)
                self._workers[seat].send(path, self._checker)
                busy[self._workers[seat].pipe] = seat, path

        for seat in range(jobs):
            hand_out(seat, None)
        while busy:
            for pipe in wait(list(busy)):
                seat, path = busy.pop(pipe)
                try:
                    result, is_crowded = self._workers[seat].pipe.recv()
                    if is_crowded and not self._remake:
                        self._workers.pop(seat).stop(at_once=True)
                except (EOFError, OSError):
                    how = _described(self._workers.pop(seat).stop())
                    result = FileResult(path, skipped=f"the process that checked it {how}")
                hand_out(seat, result)
                yield result

    def stop(self) -> None:
        for worker in self._workers.values():
            worker.process.kill()
        while self._workers:
            self._workers.popitem()[1].stop(at_once=True)


class _Worker:
    def __init__(
        self, checker: Checker, remake: Callable[[], Checker] | None, others: list[Connection]
    ) -> None:
        context: Any = multiprocessing.get_context("spawn" if remake else "fork")
        self.pipe, far_end = context.Pipe()
        inherited = [] if remake else [self.pipe, *others]
        self._has = {} if remake else dict(checker.project.edited)
        self.process = context.Process(target=_serve, args=(remake or checker, far_end, inherited))
        with _safe_path() if remake else nullcontext():
            self.process.start()
        far_end.close()

    def send(self, path: Path, checker: Checker) -> None:
        project, edits = checker.project, {}
        if self._has != project.edited:
            edits = {p: data for p, data in project.edited.items() if self._has.get(p) != data}
            self._has = dict(project.edited)
        translated = project.translated.intersection(edits)
        with suppress(OSError):  # Its death shows when the answer is read.
            self.pipe.send((path, edits, translated, path in checker.transformed))

    def stop(self, at_once: bool = False) -> int:
        if not at_once:
            self.process.join(1)
        self.process.kill()
        self.process.join()
        self.pipe.close()
        status: int = self.process.exitcode
        return status


@contextmanager
def _safe_path() -> Iterator[None]:
    """A new Python would import its first modules from the working directory, the scanned one."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]


def _serve(
    made: Checker | Callable[[], Checker], pipe: Connection, inherited: list[Connection]
) -> None:
    # Ctrl-C reaches the whole process group, and the parent answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Only the parent may hold its ends, so that its death ends the workers.
    for other in inherited:
        other.close()
    gc.disable()
    collector.is_crowded = False
    checker = made if isinstance(made, Checker) else made()
    with suppress(EOFError, OSError):
        while True:
            path, edits, translated, is_transformed = pipe.recv()
            checker.project.edit(edits)
            checker.project.translated |= translated
            if is_transformed:
                checker.transformed.add(path)
            pipe.send((checker.check(path), collector.is_crowded))


def _described(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"died of signal {-status} ({signal.strsignal(-status)})"
