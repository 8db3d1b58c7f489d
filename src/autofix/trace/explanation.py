"""Names the finding that explains why the program still fails, and the option that mends it."""

from __future__ import annotations

from dataclasses import replace

from autofix.engine.changeset import Diagnostic
from autofix.engine.observing import ObservingPlanner
from autofix.report.words import next_step, place
from autofix.trace.loop import NOT_MADE
from autofix.trace.observations import Outcome
from autofix.trace.pasted import Pasted, PastedFrame, read_pasted
from autofix.trace.runner import Stage
from autofix.trace.suspects import is_certain, suspects

_MOST_CANDIDATES = 3


def explanation(stage: Stage) -> str:
    """Why the program still fails. Without a finding to name, it is why the loop stopped."""
    plan = stage.plan
    if stage.stopped == NOT_MADE and (last := plan.observed()[-1:]):
        return _as_finding(last[0], plan)
    if stage.outcome.timed_out and not stage.outcome.failure:
        return "Raise --timeout, or lower --steps."
    error = _error_of(stage.outcome, plan)
    # The edits of the findings that runs showed have been tried already.
    tried = plan.observed()
    static = tuple(each for each in plan.changes.left if each not in tried)
    changes = replace(plan.changes, findings=static)
    found = suspects(error, changes)
    if is_certain(error, found, changes):
        return _as_finding(found[0], plan)
    if found:
        places = ", ".join(f"{place(f.location)} ({f.rule})" for f in found[:_MOST_CANDIDATES])
        return f"It may be the finding at {places}. {next_step(found[0], plan.selection)}".strip()
    return stage.stopped


def _as_finding(finding: Diagnostic, plan: ObservingPlanner) -> str:
    step = next_step(finding, plan.selection)
    if finding.fix is None:
        step = f"No option mends it. {step}"
    where = f"{place(finding.location)} ({finding.rule})"
    return f"This is the finding at {where}: {finding.message}. {step}".strip()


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
