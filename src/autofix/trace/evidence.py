"""Decides whether a run shows that an edit has mended the failure that it was made for."""

from __future__ import annotations

import re
from dataclasses import replace

from autofix.engine.observing import ObservingPlanner
from autofix.failures import ErrorKind, Failure, TracebackFrame
from autofix.trace.confirm import proposals_for
from autofix.trace.consequences import may_follow
from autofix.trace.launch import Mode
from autofix.trace.runner import Runner, Stage

# A run with saved tensors cloned gets past these.
_FORGIVEN = (ErrorKind.SAVED, ErrorKind.MULTI_VIEW, ErrorKind.VIEW_BASE)


def is_past(failure: Failure, before: Stage, after: Stage, runner: Runner) -> bool:
    """Whether the failure is gone, and not because the edit made the program fail sooner."""
    found = {_identity(each, after.plan) for each in after.outcome.failures}
    if _identity(failure, before.plan) in found or after.outcome.steps < before.outcome.steps:
        return False
    new = _new_failure(before, after)
    if new is None or after.outcome.steps > before.outcome.steps:
        return True
    if any(proposals_for(new, after.plan, runner.tell)) or _is_forgiven(failure):
        return True
    edited = after.plan.lines_edited_since(before.plan)
    return new.frame is None or (new.frame.path, new.frame.line) not in edited


def is_shown_mended(failure: Failure, before: Stage, after: Stage, runner: Runner) -> bool:
    """Whether the program now runs, or stops for a reason that cannot come from the edit."""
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
    if _is_forgiven(failure) and not any(proposals_for(new, after.plan, runner.tell)):
        return False

    def moved(frame: TracebackFrame) -> TracebackFrame:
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
    """Identifies a failure by its places in the user's files, which an edit does not move."""

    def place(frame: TracebackFrame | None) -> object:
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


def _library_line(stack: tuple[TracebackFrame, ...]) -> object:
    return None if not stack or stack[-1].in_project else (stack[-1].path, stack[-1].line)
