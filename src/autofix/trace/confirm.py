"""The ways to mend a failure: what the rules make of it, and the warnings that it bears out."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from autofix.engine.observing import ObservingPlanner
from autofix.engine.proposal import Assumption, Proposal, ProposedFix
from autofix.errors import AutofixError
from autofix.failures import Failure
from autofix.trace import symptoms
from autofix.trace.observations import blamed_frames

_MATCHES = "the program failed without this edit, and gives the reference's numbers with it"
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
    """The open findings that the failure bears out, those on its own lines first."""
    error = f"{failure.type}: {failure.message}"
    names, here, elsewhere = symptoms.missing_names(error), [], []
    writes = failure.fault.writes if failure.fault else ()
    frames = blamed_frames(failure)
    for proposal in planner.open_proposals():
        if symptoms.is_symptom(error, proposal.rule) or symptoms.mentions(proposal.message, names):
            lines = planner.lines_of(proposal.span)
            if any(frame.path == proposal.span.path and frame.line in lines for frame in frames):
                here.append(proposal)
            elif not writes and symptoms.is_late_symptom(error, proposal.rule):
                elsewhere.append(proposal)
    # Far from the failure, only an edit that mends it shows that the finding was its cause.
    on_stack = {frame.path for frame in failure.stack}
    guesses = [each for each in elsewhere if _can_be_tried(each)]
    guesses.sort(key=lambda each: each.span.path not in on_stack)
    for proposal in [*here, *guesses[:_MOST_GUESSES]]:
        if proposal.fix and _can_be_tried(proposal):
            fix = _borne_out(proposal.fix, proposal in here)
            if proposal.rule in symptoms.SETTLED_BY_THE_ERROR and proposal in here:
                fix = fix._replace(effect=fix.effect or _MATCHES, assumptions=())
            proposal = proposal._replace(fix=fix, advice=proposal.advice if fix.assumptions else "")
        yield proposal._replace(severity="error")


def _can_be_tried(proposal: Proposal) -> bool:
    """Whether it is a warning whose fix a failure, and then a reference run, can prove."""
    fix = proposal.fix
    if fix is None or fix.on_request or proposal.severity == "error":
        return False
    # For a write that may be relied on, the rule's `explain` has edits that rest on less.
    return not (fix.keeps_reference and fix.after("failure").assumptions)


def _borne_out(fix: ProposedFix, is_here: bool) -> ProposedFix:
    """The fix without what the failure settles. The rest is left for a reference run to prove.

    A failure on another line settles nothing, unless the edit keeps the numbers in any case.
    """
    if is_here or fix.keeps_reference:
        fix = fix.after("failure")
    on_trial = tuple(Assumption(each.claim, "reference") for each in fix.assumptions)
    return fix._replace(effect=_MATCHES, assumptions=on_trial) if on_trial else fix
