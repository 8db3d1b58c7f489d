"""Lists the ways to mend a failure: the rules' explanations, and the warnings that it confirms."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from autofix.engine.observing import ObservingPlanner
from autofix.engine.proposal import Proposal
from autofix.engine.safety import after_failure, can_be_tried
from autofix.errors import AutofixError
from autofix.failures import Failure
from autofix.trace import symptoms
from autofix.trace.observations import blamed_frames

_MOST_GUESSES = 3


def proposals_for(
    failure: Failure, plan: ObservingPlanner, tell: Callable[[str], None]
) -> Iterator[Proposal]:
    for frame in blamed_frames(failure)[:1]:
        try:
            yield from plan.explain(failure, frame.path)
        except AutofixError:
            raise
        except Exception as problem:  # One faulty rule must not cost the fixes so far.
            tell(f"Internal error in a rule, while explaining the failure: {problem!r}")
    yield from _confirmed(failure, plan)


def _confirmed(failure: Failure, planner: ObservingPlanner) -> Iterator[Proposal]:
    """Yields the open findings that the failure bears out, those on its own lines first."""
    error = f"{failure.type}: {failure.message}"
    frames, here, elsewhere = blamed_frames(failure), [], []
    has_writes = failure.fault and failure.fault.writes
    for proposal in planner.open_proposals():
        path, start, end = proposal.span
        lines = {frame.line for frame in frames if frame.path == path}
        if lines and not lines.isdisjoint(planner.lines_of(proposal.span)):
            code = planner.read(path)[start:end].decode(errors="replace")
            if symptoms.is_symptom(error, proposal.rule) or symptoms.is_missed_in(code, error):
                here.append(proposal)
        elif not has_writes and symptoms.is_late_symptom(error, proposal.rule):
            elsewhere.append(proposal)
    # Far from the failure, only an edit that mends it shows that the finding was its cause.
    on_stack = {frame.path for frame in failure.stack}
    guesses = sorted(filter(can_be_tried, elsewhere), key=lambda it: it.span.path not in on_stack)
    yield from (after_failure(each, is_at_it=True) for each in here)
    yield from (after_failure(each, is_at_it=False) for each in guesses[:_MOST_GUESSES])
