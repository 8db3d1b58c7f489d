"""Checks many files, in this process or in several."""

from __future__ import annotations

import gc
import os
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path

from autofix.analysis.project import Project
from autofix.analysis.target import Target
from autofix.engine.checker import Checker
from autofix.engine.proposal import FileResult
from autofix.engine.registry import selected_rules
from autofix.engine.settings import Settings
from autofix.errors import AutofixError

# Below this, starting a worker costs more than it saves.
_FILES_PER_WORKER = 40
# Neighbouring files import each other, so a batch shares most of its parsing.
_BATCH = 16

_worker_checker: Checker | None = None


def make_checker(files: Sequence[Path], settings: Settings) -> Checker:
    return Checker(Project(files), selected_rules(settings), Target.parse(settings.target))


def check_all(checker: Checker, paths: Sequence[Path], settings: Settings) -> Iterator[FileResult]:
    """Results come in the order of `paths`."""
    jobs = settings.jobs or min(_cores(), len(paths) // _FILES_PER_WORKER)
    if min(jobs, len(paths)) <= 1:
        yield from _check_in_turn(checker, paths)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    jobs = min(jobs, len(paths))
    pool = ProcessPoolExecutor(jobs, initializer=_start, initargs=(checker.project.files, settings))
    try:
        yield from pool.map(_check, paths, chunksize=min(_BATCH, len(paths) // jobs))
    except BrokenProcessPool as problem:
        raise AutofixError("a worker process died; nothing was written") from problem
    finally:
        pool.shutdown(cancel_futures=True)


def _check_in_turn(checker: Checker, paths: Sequence[Path]) -> Iterator[FileResult]:
    """A file that was parsed for another's sake is checked early, while its tree is at hand."""
    waiting, done = set(paths), dict[Path, FileResult]()
    for path in paths:
        ready = [path]
        for each in ready:
            if each in waiting:
                waiting.remove(each)
                done[each] = checker.check(each)
                ready += sorted(done[each].consulted & waiting)
        yield done.pop(path)


def _cores() -> int:
    """In a container or a cluster job, fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(files: Sequence[Path], settings: Settings) -> None:
    global _worker_checker
    # Ctrl-C reaches the whole process group, and the parent answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    _worker_checker = make_checker(files, settings)


def _check(path: Path) -> FileResult:
    assert _worker_checker is not None
    return _worker_checker.check(path)
