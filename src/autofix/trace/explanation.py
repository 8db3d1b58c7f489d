"""Names the finding that explains why the program still fails, and the option that mends it."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from autofix.engine.diagnostics import Diagnostic
from autofix.engine.observing import ObservingPlanner
from autofix.report.fixes import next_step
from autofix.report.installed import about_installed
from autofix.report.words import place
from autofix.trace.installed import installed_fault
from autofix.trace.loop import NOT_MADE
from autofix.trace.observations import Outcome
from autofix.trace.pasted import Pasted, PastedFrame, frame_at, read_pasted
from autofix.trace.runner import Stage
from autofix.trace.suspects import is_certain, suspects

_MOST_CANDIDATES = 3


def explanation(stage: Stage) -> str:
    """Why the program still fails. Without a finding to name, it is why the loop stopped."""
    plan = stage.plan
    if stage.stopped == NOT_MADE and (last := plan.observed()[-1:]):
        return _with_cause(last[0], stage)
    if stage.outcome.timed_out and not stage.outcome.failure:
        return "Raise --timeout, or lower --steps."
    error = _error_of(stage.outcome, plan)
    # The edits of the findings that runs showed have been tried already.
    tried = plan.observed()
    static = tuple(each for each in plan.changes.left if each not in tried)
    changes = replace(plan.changes, findings=static)
    found = suspects(error, changes)
    if is_certain(error, found, changes):
        return _with_cause(found[0], stage)
    fault = installed_fault(_in_packages(stage.outcome, error))
    if fault and fault.finding and (fault.is_certain or not found):
        return "\n".join(about_installed(fault))
    if found:
        places = ", ".join(f"{place(f.location)} ({f.rule})" for f in found[:_MOST_CANDIDATES])
        return f"It may be the finding at {places}. {next_step(found[0], plan.selection)}".strip()
    return "\n".join([stage.stopped, *(about_installed(fault) if fault else ())]).strip()


def _with_cause(finding: Diagnostic, stage: Stage) -> str:
    """A finding that has no fix, such as a failed import, may have its cause in a package."""
    error = _in_packages(stage.outcome, _error_of(stage.outcome, stage.plan))
    fault = None if finding.fix else installed_fault(error)
    inside = about_installed(fault) if fault and fault.finding else []
    return "\n".join([_as_finding(finding, stage.plan), *inside])


def _as_finding(finding: Diagnostic, plan: ObservingPlanner) -> str:
    step = next_step(finding, plan.selection)
    if finding.fix is None:
        step = f"No option mends it. {step}"
    where = f"{place(finding.location)} ({finding.rule})"
    return f"This is the finding at {where}: {finding.message}. {step}".strip()


def _in_packages(outcome: Outcome, error: Pasted) -> Pasted:
    """The same error, with the installed frames that lead to it or to a write behind it."""
    if (failure := outcome.failure) is None:
        return error
    writes = failure.fault.writes if failure.fault else ()
    stacks = (failure.stack, *(write.stack for write in writes))
    tails = ([*takewhile(lambda it: not it.in_project, reversed(stack))][::-1] for stack in stacks)
    frames = (frame_at(str(it.path), it.line) for tail in tails for it in tail)
    # An error in a file that does not compile names that file only in its text.
    named = read_pasted(outcome.output.encode(errors="replace")).frames[-1:]
    inside = (*frames, *(named if failure.type == "SyntaxError" else ()))
    return replace(error, frames=tuple(frame for frame in inside if frame.is_installed))


def _error_of(outcome: Outcome, plan: ObservingPlanner) -> Pasted:
    """The failure in the form of a pasted error, with the lines of the user's own files."""
    if (failure := outcome.failure) is None:
        return read_pasted("\n".join(outcome.output.splitlines()[-10:]).encode(errors="replace"))
    frames = (
        PastedFrame(it.path.parts, False, plan.original_place(it.path, it.line, 0)[0], "")
        for it in failure.stack
        if it.in_project
    )
    return Pasted(" ".join(f"{failure.type}: {failure.message}".split()), tuple(frames))
