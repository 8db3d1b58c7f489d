"""`autofix run` from start to verdict: mend, prove, and take back what the proof speaks against."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.engine.observing import Doubts, ObservingPlanner, fix_key
from autofix.report.trial import Trial
from autofix.report.words import place
from autofix.trace.blame import (
    changing,
    changing_output,
    changing_steadily,
    must_keep_numbers,
    observed_suspects,
    other_gradients,
)
from autofix.trace.comparison import first_not_finite, has_numbers
from autofix.trace.divergence import locate
from autofix.trace.explanation import explanation
from autofix.trace.launch import Mode
from autofix.trace.loop import UNEXPLAINED, mend, place_of
from autofix.trace.observations import Line
from autofix.trace.overlay import is_python, unseen_edits
from autofix.trace.proof import (
    WITH_API_FIXES,
    Proof,
    Verdict,
    agreement,
    is_exercised,
    prove,
    trouble_of,
)
from autofix.trace.runner import Runner, Stage, edits_of
from autofix.trace.untried import later_calls, untried_note

_MOST_RETRIES = 4
_GRADIENTS = "the run gave other gradients with it"
_OUTPUT = "the program printed something else with it"
_IN_DOUBT = (
    "Do not rely on this program yet: its numbers are not those of the reference, and no single "
    "edit was found to be the cause. Any fix may be, though it is marked safe, or a change that "
    "no rule covers."
)
_BY_CHANCE = (
    "Do not rely on this program yet: its numbers are not those of the reference. Chance alone "
    "may explain that. To tell, seed again after loading a model, leave out what is random, such "
    "as dropout and shuffling, and run again."
)
_LOCATED = (
    "Do not rely on this program yet: its numbers are not those of the reference. Start from the "
    "operation that is named above."
)

Start = Callable[[Doubts], ObservingPlanner]
"""Gives the plan of the static fixes, which takes the doubts into account from then on."""


@dataclass(frozen=True)
class Result:
    changes: ChangeSet
    trial: Trial


@dataclass(frozen=True)
class _Judgement:
    trial: Trial
    guilty: Sequence[Diagnostic] = ()
    """The fixes that it speaks against."""
    why: str = _GRADIENTS


def run_and_mend(start: Start, runner: Runner, against: str | None) -> Result:
    doubts, notes = Doubts(), list[str]()
    fallback: Result | None = None
    for retry in range(_MOST_RETRIES + 1):
        stage, judged = _mend_and_judge(start, doubts, runner, against)
        result = _result(stage, judged.trial, notes)
        if not judged.guilty:
            return result if result.trial.passed else fallback or result
        where = place(judged.guilty[0].location)
        if judged.why == _GRADIENTS:
            detail = _GRADIENTS if judged.trial.output else judged.trial.detail
            notes.append(f"The edit for {where} was taken back: {detail}.")
        elif not fallback:
            # Output can differ for many reasons, so it only chooses between edits that work.
            doubt = f"With the edit for {where} it prints something else."
            fallback = _result(stage, judged.trial, [*notes, doubt])
        doubts.vetoed |= {fix_key(finding): judged.why for finding in judged.guilty}
        if retry < _MOST_RETRIES:
            runner.tell(f"Trying another edit, since {judged.why}.")
    if fallback:
        return fallback
    ids = {finding.id for finding in [*judged.guilty, *stage.plan.guesses()]}
    return replace(_result(stage, judged.trial, notes), changes=_unsafe(result.changes, ids))


def _mend_and_judge(
    start: Start, doubts: Doubts, runner: Runner, against: str | None
) -> tuple[Stage, _Judgement]:
    """Mends again for as long as a guessed edit is called safe that no reference confirms."""
    stage = mend(start(doubts), runner)
    judged = _judge(stage, runner, against)
    while not judged.guilty and (guesses := _unconfirmed(stage, judged.trial, runner, against)):
        where = place(guesses[0].location)
        runner.tell(f"No reference confirms the guessed edit for {where}, so it is unsafe.")
        doubts.unconfirmed.update(map(fix_key, guesses))
        earlier, stage = stage, mend(start(doubts), runner)
        if edits_of(stage.plan.changes) != edits_of(earlier.plan.changes):
            judged = _judge(stage, runner, against)
    return stage, judged


def _unconfirmed(
    stage: Stage, trial: Trial, runner: Runner, against: str | None
) -> list[Diagnostic]:
    changes, is_equal = stage.plan.changes, trial.verdict == Verdict.EQUAL.value

    def is_confirmed(guess: Diagnostic) -> bool:
        if not must_keep_numbers(guess, changes):
            return is_equal and against is not None
        if is_equal or not stage.outcome.steps:
            return is_equal
        # The steps before a later failure can confirm it too.
        mended = runner.run(changes, Mode.RECORD)
        reference = runner.run(changes.only(lambda it: it.id != guess.id), Mode.REFERENCE)
        is_whole = len(reference.passes) >= len(mended.passes) and has_numbers(mended.passes)
        is_refused = reference.failure is not None and reference.failure.fault is not None
        return is_whole and not is_refused and not other_gradients(mended)(reference)

    return [guess for guess in stage.plan.guesses() if not is_confirmed(guess)]


def _judge(stage: Stage, runner: Runner, against: str | None) -> _Judgement:
    changes = stage.plan.changes
    if not stage.outcome.ok:
        return _judge_failure(stage, runner)
    runner.tell("Running it untraced, and comparing.")
    calls = later_calls(stage.outcome.stopped_in, stage.plan.read)
    proof = _prove(changes, runner, against, calls)
    trial = _proved(stage, proof, runner, calls)
    if proof.verdict is Verdict.DIFFERS:
        guilty = changing(changes, runner, other_gradients(proof.outcome))
        if not guilty and proof.difference and proof.old_python:
            runner.tell("Running both once more, to find the operation that differs.")
            found = locate(proof.difference, stage.plan, runner.program, proof.old_python)
            trial = replace(trial, divergence=found)
        return _Judgement(trial if guilty else _in_doubt(trial), guilty)
    if first_not_finite(proof.outcome.passes):
        return _Judgement(trial, changing_steadily(changes, runner, proof.outcome))
    if against and proof.difference:
        return _Judgement(replace(trial, passed=False, warning=_BY_CHANCE))
    return _Judgement(trial, changing_output(stage, proof, runner), _OUTPUT)


def _judge_failure(stage: Stage, runner: Runner) -> _Judgement:
    """Judges the steps before a failure, which can still show a NaN or speak against an edit."""
    changes, outcome, suspects = stage.plan.changes, stage.outcome, observed_suspects(stage)
    if outcome.compiles and stage.stopped == UNEXPLAINED:
        compiled = runner.run(changes, Mode.COMPILED)
        if not trouble_of(compiled):
            why = f"it runs only with `torch.compile` on (without it, {outcome.trouble})"
            verdict = Proof(Verdict.NOT_COMPARED, why, compiled)
            return _Judgement(_proved(stage, verdict, runner, {}))
    trial = _unproved(stage, runner)
    if not outcome.steps or (outcome.timed_out and not suspects):
        return _Judgement(trial)
    recorded = runner.run(changes, Mode.RECORD)
    if not_finite := first_not_finite(recorded.passes):
        trial = replace(trial, detail=f"{not_finite}; then {trial.detail}")
    return _Judgement(trial, changing_steadily(changes, runner, recorded, suspects))


def _in_doubt(trial: Trial) -> Trial:
    return replace(trial, passed=False, warning=_LOCATED if trial.divergence else _IN_DOUBT)


def _prove(
    changes: ChangeSet, runner: Runner, against: str | None, watch: Collection[Line] = ()
) -> Proof:
    edits = edits_of(changes)
    others = changes.only(lambda finding: not must_keep_numbers(finding, changes))
    proof = prove(runner.program, edits, baseline=edits_of(others), against=against, watch=watch)
    if against and proof.verdict is Verdict.NOT_COMPARED and proof.outcome.passes:
        # An old Python that settles nothing must not let a wrong edit through.
        is_checkable = edits != edits_of(others)
        if is_checkable and (own := _prove(changes, runner, None)).verdict is Verdict.DIFFERS:
            return own
    kept = [changes.rules.get(id) for commit in changes.earlier.commits for id in commit.rules]
    if proof.verdict is not Verdict.DIFFERS or against or not (others.applied or kept):
        return proof
    if any(rule is None or rule.group == "autograd" for rule in kept):
        return proof  # A fix from the branch is in every version, and may be the cause.
    # A fix for a silent change, as of `/` on integers, is meant to differ from today's numbers.
    reference = runner.run(others, Mode.REFERENCE)
    if not reference.passes or other_gradients(proof.outcome)(reference):
        return proof
    if edits_of(others) == edits or not is_exercised(edits, edits_of(others), proof.outcome):
        why = "the fixes bring back older numbers, which only --against can check"
        return replace(proof, verdict=Verdict.NOT_COMPARED, detail=f"{why} ({proof.difference})")
    return replace(agreement(WITH_API_FIXES, reference, proof.outcome), unreached=proof.unreached)


def _unsafe(changes: ChangeSet, ids: set[int]) -> ChangeSet:
    def demoted(finding: Diagnostic) -> Diagnostic:
        if finding.id not in ids or finding.fix is None:
            return finding
        return replace(finding, fix=replace(finding.fix, safety="unsafe", reason=_GRADIENTS))

    rest = changes.only(lambda finding: finding.id not in ids)
    return replace(rest, findings=tuple(map(demoted, rest.findings)))


def _result(stage: Stage, trial: Trial, notes: Sequence[str]) -> Result:
    unseen = unseen_edits(each.absolute_path for each in stage.plan.changes.changes)
    notes = tuple(dict.fromkeys([*notes, *trial.notes, *unseen]))
    return Result(stage.plan.changes, replace(trial, notes=notes, found=stage.plan.observed()))


def _unproved(stage: Stage, runner: Runner) -> Trial:
    outcome, command = stage.outcome, shlex.join(runner.program.command)
    notes = [*filter(None, explanation(stage).split("\n")), *outcome.notes]
    detail = outcome.trouble
    if outcome.timed_out and not outcome.failure:
        detail += f" (--timeout {runner.program.timeout:g})"
    return Trial(command, Verdict.FAILS.value, detail, False, notes, output=outcome.output)


def _proved(stage: Stage, proof: Proof, runner: Runner, calls: dict[Line, str]) -> Trial:
    outcome, command, where = proof.outcome, runner.program.command, partial(place_of, stage.plan)
    notes = [*stage.outcome.notes, *outcome.notes]
    if outcome.stopped_at_limit and proof.verdict is not Verdict.FAILS:
        notes.append(untried_note(outcome, calls, where, in_script=not is_python(command[0])))
    # A copy has much that no run needs, and the edit that uses it is listed itself.
    unreached = (line for line in proof.unreached if line[0].exists())
    return Trial(
        shlex.join(command),
        proof.verdict.value,
        proof.detail,
        proof.verdict in (Verdict.EQUAL, Verdict.NOT_COMPARED),
        notes,
        list(dict.fromkeys(map(where, unreached))),
        outcome.output if proof.verdict is Verdict.FAILS else "",
    )
