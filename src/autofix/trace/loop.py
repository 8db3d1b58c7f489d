"""Runs the program, mends the failure that it shows, and runs it again."""

from __future__ import annotations

from autofix.engine.observing import ObservingPlanner
from autofix.engine.proposal import Proposal
from autofix.engine.workspace import display_path
from autofix.failures import Failure
from autofix.trace.confirm import proposals_for
from autofix.trace.evidence import is_past, is_shown_mended
from autofix.trace.launch import Mode
from autofix.trace.observations import Line, blamed_frames
from autofix.trace.runner import Runner, Stage, edits_of

NOT_MADE = "This failure needs a person's choice."
_TRACING_DISTURBS = "That failure comes only with tracing, so the next runs are not traced."
UNEXPLAINED = "No rule that is in force explains this failure."


def mend(plan: ObservingPlanner, runner: Runner) -> Stage:
    if not runner.can_trace(plan.changes):
        return Stage(plan, runner.run(plan.changes, Mode.RECORD), _out_of_attempts(runner))
    stage = Stage(plan, runner.run(plan.changes))
    while stage.outcome.failures and not stage.stopped:
        stage = _next(stage, runner)
    if stage.stopped in ("", UNEXPLAINED) and runner.is_tracing and _is_from_tracing(stage, runner):
        runner.tell(_TRACING_DISTURBS)
        runner.give_up_tracing()
        return mend(stage.plan, runner)
    return stage


def _is_from_tracing(stage: Stage, runner: Runner) -> bool:
    """Whether only the traced run fails, as `torch.jit.trace` does under a dispatch mode."""
    traced = stage.outcome
    has_crashed = bool(traced.failures) or (traced.exit_status or 0) < 0
    if not has_crashed or traced.torch_version is None:
        return False
    untraced = runner.run(stage.plan.changes, Mode.RECORD)
    if (failure := untraced.failure) is None or not traced.failures:
        return untraced.ok
    known = {(each.type, each.frame and each.frame.line) for each in traced.failures}
    return (failure.type, failure.frame and failure.frame.line) not in known


def _next(stage: Stage, runner: Runner) -> Stage:
    """Mends the first failure that can be mended, since a test runner may report several."""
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
    """Whether a test raised it. Other handled exceptions belong to the program's own fallbacks."""
    return any(frame.in_project and frame.function.startswith("test") for frame in failure.stack)


def _mend_failure(failure: Failure, stage: Stage, runner: Runner) -> Stage:
    plan, left, futile = stage.plan, list[Proposal](), list[Proposal]()
    for proposal in proposals_for(failure, plan, runner.tell):
        trial = plan.adopt(proposal)
        if edits_of(trial.changes) == edits_of(plan.changes):
            left.append(proposal)
            continue
        if not runner.can_trace(trial.changes):
            untried = proposal.without_fix("no attempt was left to try one")
            return Stage(plan.adopt(untried), stage.outcome, _out_of_attempts(runner))
        after = Stage(trial, runner.run(trial.changes))
        if not is_past(failure, stage, after, runner):
            futile.append(proposal.without_fix("none that was tried mended it"))
            continue
        if proposal.fix and proposal.fix.either_way and not proposal.fix.assumptions:
            return after  # The edit is right for any value, so a later failure says nothing of it.
        # The next failure may be a second fault, or this one in another form. Mending on tells.
        while not (is_shown := is_shown_mended(failure, stage, after, runner)):
            if not after.outcome.failures or (further := _next(after, runner)).stopped:
                break
            after = further
        if is_shown:
            return after
        futile.insert(0, proposal.without_fix(_led_to(after)))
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


def _out_of_attempts(runner: Runner) -> str:
    return f"The limit of --attempts {runner.attempts} was reached."
