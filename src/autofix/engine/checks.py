"""Gets files checked in the cheapest way: from the cache, by workers, or in this process."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from autofix.engine.cache.fingerprints import Fingerprints
from autofix.engine.cache.results import Results
from autofix.engine.checker import Checker
from autofix.engine.lookups import Lookups
from autofix.engine.proposal import FileResult
from autofix.engine.registry import all_rules, known_packages, rules_version, selected_rules
from autofix.engine.settings import Settings
from autofix.engine.work_queue import WorkQueue
from autofix.rules.rule import Option, Phase
from autofix.semantic.project import Project
from autofix.semantic.target import Target
from autofix.source.discovery import Tree
from autofix.source.file import SourceFile

if TYPE_CHECKING:
    from autofix.engine.workers import Workers
    from autofix.semantic.dating import Dating

Progress = Callable[[int, int], None]
"""Called with the number of files checked so far and the number to check."""

# Below this, starting a worker costs more than it saves.
_FILES_PER_WORKER = 20


class Checks:
    def __init__(self, tree: Tree, settings: Settings, lookups: Lookups) -> None:
        settings = replace(settings, target=lookups.target)
        installed = lookups.environment.modules if lookups.environment else frozenset()
        self._make_checker = partial(
            _checker, tree.files, tree.roots, installed, settings, lookups.options
        )
        self._settings, self._lookups = settings, lookups
        self.checker = self._main_checker()
        self._cache: Results | None = None
        self._workers: Workers | None = None
        self._jobs = 0
        self._is_running = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """The cache and the workers serve only inside this block."""
        self._is_running, self._cache = True, self._open_cache()
        try:
            yield
            if self._cache:
                self._cache.save()
        finally:
            if self._workers:
                self._workers.stop()
            self._is_running, self._cache, self._workers, self._jobs = False, None, None, 0

    def of(
        self, paths: Sequence[Path], phase: Phase = "first", progress: Progress | None = None
    ) -> list[FileResult]:
        # What the index answers can change at any time.
        cache = None if phase == "last" and self._settings.download else self._cache
        done = cache.get(paths, phase) if cache else {}
        for result in self._afresh([path for path in paths if path not in done], phase):
            done[result.path] = result
            if cache:
                cache.put(result, phase)
            if progress:
                progress(len(done), len(paths))
        return [done[path] for path in paths]

    @cached_property
    def unedited(self) -> Checker:
        """A checker of the files as they are on the disk."""
        return self._main_checker()

    def _main_checker(self) -> Checker:
        """Makes a checker for this process. A worker's has no access to the lookups."""
        checker = self._make_checker()
        checker.project.environment = self._lookups.environment
        checker.project.releases = self._lookups.releases
        return checker

    def is_sound_edit(self, before: SourceFile, after: SourceFile) -> bool:
        if self._cache:
            return self._cache.is_sound_edit(before, after)
        return after.is_sound_edit_of(before)

    def _open_cache(self) -> Results | None:
        if self.checker.fingerprints is None:
            return None
        selected = (rule.id for rule in selected_rules(self._settings))
        key = [rules_version(), *selected, *self._lookups.cache_key]
        return Results(self.checker.project, self.checker.fingerprints, key)

    def _afresh(self, paths: Sequence[Path], phase: Phase) -> Iterator[FileResult]:
        if not paths:
            return
        if phase == "last":  # Only this process may ask the environment and the index.
            yield from (self.checker.check(path, phase) for path in paths)
            return
        wanted = self._settings.jobs or min(_cores(), len(paths) // _FILES_PER_WORKER)
        self._jobs = max(self._jobs, min(wanted, len(paths)), 1)
        if self._jobs > 1:  # Forked workers then share one index.
            self.checker.project.words.build()
        wants_workers = self._jobs > 1 or (self._settings.isolated and _can_fork())
        if self._is_running and wants_workers and not _is_pool_worker():
            from autofix.engine.workers import Workers

            remake = None if _can_fork() else self._make_checker
            self._workers = self._workers or Workers(self.checker, remake)
            yield from self._workers.check(paths, phase, min(self._jobs, len(paths)))
            return
        queue, result = WorkQueue(paths, 1), None
        while (path := queue.next(0, result)) is not None:
            yield (result := self.checker.check(path, phase))


def halves(progress: Progress, total: int) -> tuple[Progress, Progress]:
    """Splits one count of files between two phases, each of which checks them all."""
    reported = {0}

    def report(half: int, done: int, due: int) -> None:
        if (count := (half * total + total * done // due) // 2) not in reported:
            reported.add(count)
            progress(count, total)

    return partial(report, 0), partial(report, 1)


def _checker(
    files: Sequence[Path],
    roots: Sequence[Path],
    installed: Set[str],
    settings: Settings,
    options: Set[Option],
) -> Checker:
    """A worker that is no fork calls this too, so its arguments must be plain data."""
    rules = [rule for rule in selected_rules(settings) if rule.needs_option in (None, *options)]
    target = Target.parse(settings.target, known_packages(settings.codemods, settings.cache))
    checker = Checker(Project(files, roots, installed), rules, all_rules(settings.cache), target)
    checker.project.dating = cache(partial(_dating, target, settings, files, roots))
    if settings.written_for:  # A faulty value is refused at once.
        checker.project.dating()
    # There is no telling what else a codemod file or a whole-file codemod reads.
    if settings.cache and not settings.codemods and not any(rule.transform for rule in rules):
        checker.fingerprints = Fingerprints(checker.project)
    return checker


def _dating(
    target: Target, settings: Settings, files: Sequence[Path], roots: Sequence[Path]
) -> Dating:
    from autofix.semantic.dating import Dating

    return Dating(target, settings.written_for, files, roots, settings.download)


def _can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def _is_pool_worker() -> bool:
    """Whether this process is daemonic, as a `Pool`'s worker is, and so may start no others."""
    from multiprocessing import current_process

    return current_process().daemon


def _cores() -> int:
    """Counts the usable cores, which in a container may be fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
