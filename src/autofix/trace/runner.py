"""Runs each version of the code once, and keeps what the run showed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.observing import ObservingPlanner
from autofix.engine.workspace import display_path
from autofix.source.option_files import is_data
from autofix.trace.launch import Mode, Program, launch
from autofix.trace.observations import Outcome, failure_line

Edits = Mapping[Path, bytes]


def edits_of(changes: ChangeSet) -> dict[Path, bytes]:
    """The probe serves code, and the JSON and YAML files that Python opens."""
    served = (c for c in changes.changes if changes.is_code(c.path) or is_data(c.absolute_path))
    return {change.absolute_path: change.after for change in served}


class Runner:
    """Counts the traced runs against their limit."""

    def __init__(self, program: Program, attempts: int, tell: Callable[[str], None]) -> None:
        self.program, self.tell = program, tell
        self.attempts = self._left = attempts
        self._outcomes: dict[object, Outcome] = {}
        self.is_tracing = True

    def give_up_tracing(self) -> None:
        """Makes the later runs that look for failures leave torch's operations alone."""
        self.is_tracing = False
        self._outcomes = {}

    def can_trace(self, changes: ChangeSet) -> bool:
        return self._left > 0 or _key(edits_of(changes), Mode.TRACE) in self._outcomes

    def run(self, changes: ChangeSet, mode: Mode = Mode.TRACE) -> Outcome:
        edits = edits_of(changes)
        if (key := _key(edits, mode)) not in self._outcomes:
            how = Mode.RECORD if mode is Mode.TRACE and not self.is_tracing else mode
            outcome = launch(self.program, edits, how, may_repeat=self._left > 1)
            self._outcomes[key] = outcome
            if mode is Mode.TRACE:
                self._left -= outcome.runs
                last = self.attempts - self._left
                label = f"Run {last}" if outcome.runs == 1 else f"Runs {last - 1} and {last}"
                self.tell(f"{label}: {_headline(outcome)}")
        return self._outcomes[key]


def _key(edits: Edits, mode: Mode) -> object:
    return mode, frozenset(edits.items())


def _headline(outcome: Outcome) -> str:
    if failure := outcome.failure:
        where = f" in {display_path(failure.frame.path)}" if failure.frame else ""
        return failure_line(failure, 86, where)
    if not outcome.ok:
        return outcome.trouble
    return "stopped at the step limit" if outcome.stopped_at_limit else "ran to its end"


@dataclass(frozen=True)
class Stage:
    """A plan, and the traced run of the code as it leaves it."""

    plan: ObservingPlanner
    outcome: Outcome
    stopped: str = ""
    """Why the loop goes no further, if the program still fails."""
