"""Makes the plan for some paths, and starts it afresh while one of its fixes proves wrong."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from autofix.engine.changeset import ChangeSet
from autofix.engine.checks import Progress
from autofix.engine.earlier import Earlier
from autofix.engine.folding import folded
from autofix.engine.lookups import Lookups
from autofix.engine.planner import Lessons, Planner
from autofix.engine.settings import Settings
from autofix.source.discovery import discover

_P = TypeVar("_P", bound=Planner)


def plan(
    paths: Iterable[str | os.PathLike[str]] = (".",),
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> ChangeSet:
    """Finds the faults under `paths` and works out their fixes. Nothing is written."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    return plan_on(Earlier(), [Path(path) for path in paths], settings or Settings(), progress)


def plan_on(
    earlier: Earlier, paths: Sequence[Path], settings: Settings, progress: Progress | None
) -> ChangeSet:
    """Plans for the files as the earlier fixes leave them."""
    tree = discover(paths, settings.exclude, settings.root.resolve())
    with closing(Lookups(settings, tree)) as lookups:
        planner, changes = planned(partial(Planner, tree, settings, earlier, lookups), progress)
        return planner.with_pins(folded(changes))


def planned(make: Callable[[Lessons], _P], progress: Progress | None) -> tuple[_P, ChangeSet]:
    """Other fixes may have built on one that proved wrong, so undoing it takes a fresh start."""
    lessons = Lessons()
    planner = make(lessons)
    changes = planner.run(progress)
    futile = frozenset(planner.futile)
    while True:
        held, refused = {**lessons.held, **planner.rash}, {**planner.refused, **lessons.refused}
        failing = {**planner.failing, **lessons.failing}
        if Lessons(futile, held, refused, failing) == lessons:
            return planner, changes
        lessons = Lessons(futile, held, refused, failing)
        first, planner = planner.first_pass, make(lessons)
        changes = planner.run(None, first)
