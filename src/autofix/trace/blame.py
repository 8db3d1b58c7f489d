"""Finds the fix without which the program gives other gradients, or prints something else."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.rules.rule import CUSTOM
from autofix.trace.comparison import first_difference
from autofix.trace.launch import Mode, launch
from autofix.trace.observations import Outcome
from autofix.trace.proof import Proof, Verdict
from autofix.trace.runner import Runner, Stage, edits_of


def must_keep_numbers(finding: Diagnostic, changes: ChangeSet) -> bool:
    """Whether a fix must match the reference. Others restore old or GPU numbers."""
    rule = changes.rule(finding.rule)
    is_users_own = rule.file is not None or rule.group == CUSTOM
    return is_users_own or (finding.fix is not None and finding.fix.keeps_reference)


def other_gradients(mended: Outcome) -> Callable[[Outcome], bool]:
    return lambda other: first_difference(other.passes, mended.passes, False) is not None


def changing(
    changes: ChangeSet,
    runner: Runner,
    differs: Callable[[Outcome], bool],
    suspects: Sequence[Diagnostic] | None = None,
) -> list[Diagnostic]:
    """A fix without which the program, with saved tensors cloned, gives something else."""
    if suspects is None:
        suspects = [finding for finding in changes.fixed if must_keep_numbers(finding, changes)]

    def matter(some: Sequence[Diagnostic]) -> bool:
        ids = {finding.id for finding in some}
        return differs(runner.run(changes.only(lambda f: f.id not in ids), Mode.REFERENCE))

    if not suspects or not matter(suspects):
        return []
    while len(suspects) > 1:
        half = len(suspects) // 2
        suspects = suspects[half:] if matter(suspects[half:]) else suspects[:half]
    return list(suspects)


def changing_output(stage: Stage, proof: Proof, runner: Runner) -> list[Diagnostic]:
    """Finds a fix that keeps the gradients but changes what the program prints."""
    changes, suspects = stage.plan.changes, observed_suspects(stage)
    if proof.verdict is not Verdict.EQUAL or not proof.reference or not proof.reference.ok:
        return []
    # The traced run shows which lines are the same every time.
    steady = _printed(proof.outcome) & _printed(stage.outcome)
    if steady <= _printed(proof.reference):
        return []
    return changing(changes, runner, lambda it: it.ok and not steady <= _printed(it), suspects)


def _printed(outcome: Outcome) -> set[str]:
    """The printed lines, without warnings, which quote code, and a first line that may be cut."""
    text = re.sub(r"(?m)^.*\.py:\d+.*\n(?:  .*\n)?", "", outcome.output)
    return set(text.splitlines()[len(text) > 20_000 :])


def changing_steadily(
    changes: ChangeSet,
    runner: Runner,
    recorded: Outcome,
    suspects: Sequence[Diagnostic] | None = None,
) -> list[Diagnostic]:
    """A fix that changes the gradients, unless they differ from run to run anyway."""
    differs = other_gradients(recorded)
    guilty = changing(changes, runner, differs, suspects)
    is_chance = guilty and differs(launch(runner.program, edits_of(changes), Mode.RECORD))
    return [] if is_chance else guilty


def observed_suspects(stage: Stage) -> list[Diagnostic]:
    changes = stage.plan.changes
    fixed = (finding for finding in stage.plan.observed() if finding.id in changes.applied)
    return [finding for finding in fixed if must_keep_numbers(finding, changes)]
