"""Checks files in other processes, so that all cores work and a crash costs one file."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from autofix.engine.checker import Checker
from autofix.engine.proposal import FileResult
from autofix.engine.work_queue import WorkQueue
from autofix.rules.rule import Phase


class Workers:
    """A pool whose workers keep their parsed files and their edits from one pass to the next."""

    def __init__(self, checker: Checker, remake: Callable[[], Checker] | None) -> None:
        """Each worker is a new Python that calls `remake`, or without it a fork."""
        self._checker, self._remake = checker, remake
        self._workers: dict[int, _Worker] = {}

    def check(self, paths: Sequence[Path], phase: Phase, jobs: int) -> Iterator[FileResult]:
        """Hands each worker one file at a time, so that a crash can be blamed on that file."""
        queue = WorkQueue(paths, jobs)
        busy: dict[Any, tuple[int, Path]] = {}

        def hand_out(slot: int, last: FileResult | None) -> None:
            if (path := queue.next(slot, last)) is not None:
                if slot not in self._workers:
                    self._workers[slot] = _Worker(self._checker, self._remake)
                self._workers[slot].send(path, phase)
                busy[self._workers[slot].pipe] = slot, path

        for slot in range(jobs):
            hand_out(slot, None)
        while busy:
            for pipe in wait(busy):
                slot, path = busy.pop(pipe)
                try:
                    result = self._workers[slot].pipe.recv()
                except (EOFError, OSError):
                    how = _described(self._workers.pop(slot).stop(grace_seconds=1))
                    result = FileResult(path, skipped=f"the process that checked it {how}")
                hand_out(slot, result)
                yield result

    def stop(self) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()


class _Worker:
    def __init__(self, checker: Checker, remake: Callable[[], Checker] | None) -> None:
        context: Any = multiprocessing.get_context("spawn" if remake else "fork")
        self._checker = checker
        self._known_edits = {} if remake else dict(checker.project.edited)
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(remake or (lambda: checker), far_end))
        with _safe_path():
            self._process.start()
        far_end.close()

    def send(self, path: Path, phase: Phase) -> None:
        project, edits = self._checker.project, {}
        if (known := self._known_edits) != project.edited:
            edits = {p: data for p, data in project.edited.items() if known.get(p) != data}
            self._known_edits = dict(project.edited)
        translated = project.translated.intersection(edits)
        with suppress(OSError):  # A worker's death shows when its answer is read.
            self.pipe.send((path, phase, edits, translated, path in self._checker.transformed))

    def stop(self, grace_seconds: float = 0) -> int:
        """Ends the process, and returns its exit status or minus its signal."""
        self._process.join(grace_seconds)
        self._process.kill()
        self._process.join()
        self.pipe.close()
        return self._process.exitcode or 0


def _serve(make_checker: Callable[[], Checker], pipe: Any) -> None:
    # Ctrl-C reaches the whole process group, and the parent answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    checker = make_checker()
    with suppress(EOFError, OSError):
        while True:
            path, phase, edits, translated, is_transformed = pipe.recv()
            checker.project.edit(edits)
            checker.project.translated |= translated
            if is_transformed:
                checker.transformed.add(path)
            pipe.send(checker.check(path, phase))


def _end_with_parent() -> None:
    """Ends the worker when autofix is gone, even in the middle of a long check."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keeps a new Python from importing its first modules from the scanned working directory."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]


def _described(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"died of signal {-status} ({signal.strsignal(-status)})"
