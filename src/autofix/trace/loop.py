"""Runs the program, mends the failure that it shows, and runs it again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from autofix.analysis.observed import Failure, FaultKind, Frame
from autofix.engine.changeset import ChangeSet
from autofix.engine.observing import ObservingPlanner
from autofix.engine.proposal import Proposal
from autofix.engine.workspace import display_path
from autofix.errors import AutofixError
from autofix.trace.confirm import confirmed
from autofix.trace.consequences import may_follow
from autofix.trace.launch import Mode, Program, launch
from autofix.trace.observations import Line, Outcome, blamed_frames, failure_line
from autofix.trace.symptoms import RIGHT_FOR_ANY_VALUE

Edits = Mapping[Path, bytes]
# A run with saved tensors cloned gets past these.
_FORGIVEN = (FaultKind.SAVED, FaultKind.MULTI_VIEW, FaultKind.VIEW_BASE)
NOT_MADE = "This failure needs a person's choice."
_TRACING_DISTURBS = "That failure comes only with tracing, so the next runs are not traced."
UNEXPLAINED = "No rule that is in force explains this failure."


def edits_of(changes: ChangeSet) -> dict[Path, bytes]:
    return {change.absolute_path: change.after for change in changes.changes}


class Runner:
    """Runs each version of the code once, and counts the traced runs against their limit."""

    def __init__(self, program: Program, attempts: int, tell: Callable[[str], None]) -> None:
        self.program, self.tell = program, tell
        self.attempts = self._left = attempts
        self._outcomes: dict[object, Outcome] = {}
        self.is_tracing = True

    def give_up_tracing(self) -> None:
        """From now on the runs that look for failures leave torch's operations alone."""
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


def mend(plan: ObservingPlanner, runner: Runner) -> Stage:
    if not runner.can_trace(plan.changes):
        return Stage(plan, runner.run(plan.changes, Mode.RECORD), _out_of_attempts(runner))
    stage = Stage(plan, runner.run(plan.changes))
    while stage.outcome.failures and not stage.stopped:
        stage = _next(stage, runner)
    if stage.stopped == UNEXPLAINED and runner.is_tracing and _is_from_tracing(stage, runner):
        runner.tell(_TRACING_DISTURBS)
        runner.give_up_tracing()
        return mend(stage.plan, runner)
    return stage


def _is_from_tracing(stage: Stage, runner: Runner) -> bool:
    """Some of torch, such as `torch.jit.trace`, does not work under a dispatch mode."""
    if stage.outcome.torch_version is None:
        return False
    untraced = runner.run(stage.plan.changes, Mode.RECORD)
    known = set(map(_words, stage.outcome.failures))
    return untraced.ok or bool(untraced.failure and _words(untraced.failure) not in known)


def _next(stage: Stage, runner: Runner) -> Stage:
    """Mends one failure. Of the several that a test runner reports, any may be ours."""
    ends = []
    for failure in stage.outcome.failures:
        if (
            not failure.caught
            or failure.fault
            or failure is stage.outcome.failure
            or _is_tests(failure)
        ):
            after = _mend_failure(failure, stage, runner)
            if not after.stopped:
                return after
            ends.append(after)
    return next((each for each in ends if each.plan is not stage.plan), ends[0])


def _is_tests(failure: Failure) -> bool:
    """Other handled exceptions belong to the program's own fallbacks."""
    return any(frame.in_project and frame.function.startswith("test") for frame in failure.stack)


def _mend_failure(failure: Failure, stage: Stage, runner: Runner) -> Stage:
    plan, left, futile = stage.plan, list[Proposal](), list[Proposal]()
    for proposal in _proposals(failure, plan, runner):
        trial = plan.adopt(proposal)
        if edits_of(trial.changes) == edits_of(plan.changes):
            left.append(proposal)
            continue
        if not runner.can_trace(trial.changes):
            untried = _without_fix(proposal, "no attempt was left to try one")
            return Stage(plan.adopt(untried), stage.outcome, _out_of_attempts(runner))
        after = Stage(trial, runner.run(trial.changes))
        if not _is_past(failure, stage, after, runner):
            futile.append(_without_fix(proposal, "none that was tried mended it"))
            continue
        if proposal.rule in RIGHT_FOR_ANY_VALUE:
            return after
        # The next failure may be a second fault, or this one in another form. Mending on tells.
        while not (is_shown := _is_shown_mended(failure, stage, after, runner)):
            if not after.outcome.failures or (further := _next(after, runner)).stopped:
                break
            after = further
        if is_shown:
            return after
        futile.insert(0, _without_fix(proposal, _led_to(after)))
    if left:
        return Stage(plan.adopt(left[0]), stage.outcome, NOT_MADE)
    if futile:
        why = "No edit mended this failure."
        return Stage(plan.adopt(futile[0]), stage.outcome, why)
    if failure.fault and not blamed_frames(failure):
        why = "No code under the working directory is involved, and only that is edited."
        return Stage(plan, stage.outcome, why)
    return Stage(plan, stage.outcome, UNEXPLAINED)


def _led_to(stage: Stage) -> str:
    frame = stage.outcome.failure.frame if stage.outcome.failure else None
    where = f" at {place_of(stage.plan, (frame.path, frame.line))}" if frame else ""
    return (
        f"with the one that was tried, the program failed{where} ({stage.outcome.trouble}), so the "
        "cause may lie elsewhere"
    )


def place_of(plan: ObservingPlanner, line: Line) -> str:
    """A line of the edited code, as the user's file has it."""
    return f"{display_path(line[0])}:{plan.original_place(*line, 0)[0]}"


def _proposals(failure: Failure, plan: ObservingPlanner, runner: Runner) -> Iterator[Proposal]:
    for frame in blamed_frames(failure)[:1]:
        try:
            yield from plan.explain(failure, frame.path)
        except AutofixError:
            raise
        except Exception as problem:  # One faulty rule must not cost the fixes so far.
            runner.tell(f"Internal error in a rule, while explaining the failure: {problem!r}")
    yield from confirmed(failure, plan)


def _without_fix(proposal: Proposal, why: str) -> Proposal:
    return proposal._replace(
        fix=None, advice=f"{proposal.advice} No edit is offered: {why}.".strip()
    )


def _out_of_attempts(runner: Runner) -> str:
    return f"The limit of --attempts {runner.attempts} was reached."


def _is_past(failure: Failure, before: Stage, after: Stage, runner: Runner) -> bool:
    """The failure is gone, and not because the edit made the program fail sooner."""
    found = {_identity(each, after.plan) for each in after.outcome.failures}
    if _identity(failure, before.plan) in found or after.outcome.steps < before.outcome.steps:
        return False
    new = _new_failure(before, after)
    if new is None or after.outcome.steps > before.outcome.steps:
        return True
    if any(_proposals(new, after.plan, runner)) or _is_forgiven(failure):
        return True
    edited = after.plan.lines_edited_since(before.plan)
    return new.frame is None or (new.frame.path, new.frame.line) not in edited


def _is_shown_mended(failure: Failure, before: Stage, after: Stage, runner: Runner) -> bool:
    """To get further is not enough: what stops the program now must not come from the edit."""
    outcome, new = after.outcome, _new_failure(before, after)
    if outcome.ok or outcome.steps > before.outcome.steps or (outcome.failures and not new):
        return True
    if _is_forgiven(failure):
        unedited = runner.run(before.plan.changes, Mode.REFERENCE)
        if new is None:
            return not unedited.failures and unedited.trouble == outcome.trouble
        if any(_words(each) == _words(new) for each in unedited.failures):
            return True
    if new is None:
        return False
    if new.fault:
        return True  # A value that is wrong for its place does not end in an in-place fault.
    if _is_forgiven(failure) and not any(_proposals(new, after.plan, runner)):
        return False

    def moved(frame: Frame) -> Frame:
        original, _ = before.plan.original_place(frame.path, frame.line, 0)
        return replace(frame, line=after.plan.edited_line(frame.path, original))

    earlier = [moved(frame) for frame in failure.stack if frame.in_project]
    return not may_follow(earlier, new, after.plan.read)


def _is_forgiven(failure: Failure) -> bool:
    return failure.fault is not None and failure.fault.kind in _FORGIVEN


def _new_failure(before: Stage, after: Stage) -> Failure | None:
    known = {_identity(each, before.plan) for each in before.outcome.failures}
    return next(
        (it for it in after.outcome.failures if _identity(it, after.plan) not in known), None
    )


def _words(failure: Failure) -> tuple[str, str]:
    return failure.type, re.sub(r"\d+", "", failure.message)[:60]


def _identity(failure: Failure, plan: ObservingPlanner) -> object:
    """The same for one fault before and after an edit, so its places are the user's own."""

    def place(frame: Frame | None) -> object:
        if frame is None:
            return None
        return frame.path, plan.original_place(
            frame.path, frame.end_line or frame.line, frame.end_column
        )

    fault = failure.fault
    if fault and fault.saved:
        saved = fault.saved
        return (
            saved.op,
            saved.argument,
            saved.stack[-1].function,
            *(
                (place(access.frame), _library_line(access.stack))
                for access in (saved, *fault.writes[:1])
            ),
        )
    frames = [frame for frame in failure.stack if frame.in_project]
    return _words(failure), _library_line(failure.stack), *map(place, frames)


def _library_line(stack: tuple[Frame, ...]) -> object:
    return None if not stack or stack[-1].in_project else (stack[-1].path, stack[-1].line)
