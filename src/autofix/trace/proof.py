"""Decides whether the edited program computes what the unedited one meant."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from autofix.source.option_files import is_data
from autofix.source.statements import changed_lines, statement_spans
from autofix.trace.comparison import (
    Difference,
    compared,
    first_difference,
    first_not_finite,
    has_numbers,
    starts_alike,
)
from autofix.trace.launch import Mode, Program, launch
from autofix.trace.observations import Line, Outcome
from autofix.trace.overlay import environment_of, find_python

WITH_API_FIXES = "the program with only its API fixes and saved tensors cloned"
ONLY_API_FIXES_RAN = "the run reached only API fixes, which only --against can check"
_UNSTEADY = "two seeded runs of the same code disagree"


class Verdict(Enum):
    EQUAL = "gradients equal"
    NOT_COMPARED = "runs, not compared"
    DIFFERS = "gradients differ"
    FAILS = "still fails"


@dataclass(frozen=True)
class Proof:
    verdict: Verdict
    detail: str
    """The text after the verdict: what was compared with what, why not, or what differs."""
    outcome: Outcome
    """The untraced run of the edited program."""
    difference: Difference | None = None
    """The first difference, even one that randomness may explain."""
    unreached: tuple[Line, ...] = ()
    """The first line of each edited block that did not run."""
    reference: Outcome | None = None
    """The run that it was compared with."""
    old_python: str | None = None
    """The interpreter under which the numbers are steadily other ones."""


def prove(
    program: Program,
    edits: Mapping[Path, bytes],
    *,
    baseline: Mapping[Path, bytes] | None = None,
    against: str | None = None,
    watch: Collection[Line] = (),
) -> Proof:
    """Runs the edited program untraced, and compares it with the files as they are on disk.

    The reference is the unedited program with saved tensors cloned, or as it is under the Python
    `against`. If it cannot run, `baseline` stands in: the edits that are not about in-place writes.
    `watch` has further lines of which the outcome is to tell whether they ran.
    """
    if against:
        find_python(against)  # Before any time is spent.
    edited = _edited_lines(edits, {})
    outcome = launch(program, edits, Mode.RECORD, watch=[*edited, *watch])
    missed = [line for line in edited if line not in outcome.reached]
    unreached = tuple((path, line) for path, line in missed if (path, line - 1) not in missed)
    return replace(_judge(program, edits, outcome, baseline, against), unreached=unreached)


@dataclass(frozen=True)
class _Version:
    name: str
    edits: Mapping[Path, bytes]
    mode: Mode
    python: str | None = None

    def run(self, program: Program) -> Outcome:
        # Its output is not the mended program's, and its errors are expected.
        return launch(replace(program, echo=None), self.edits, self.mode, python=self.python)


def _judge(
    program: Program,
    edits: Mapping[Path, bytes],
    outcome: Outcome,
    baseline: Mapping[Path, bytes] | None,
    against: str | None,
) -> Proof:
    if trouble := trouble_of(outcome):
        return Proof(Verdict.FAILS, trouble, outcome)
    if outcome.compiles:
        compiled = launch(program, edits, Mode.COMPILED)
        if trouble := trouble_of(compiled):
            return Proof(Verdict.FAILS, f"with `torch.compile` on, {trouble}", compiled)
    if obstacle := _obstacle(outcome, bool(edits or against)):
        return Proof(Verdict.NOT_COMPARED, obstacle, outcome)
    if not against and not is_exercised(edits, {}, outcome):
        return Proof(Verdict.NOT_COMPARED, "no edit was seen to run", outcome)
    reference, expected = _best_reference(program, outcome, _references(edits, baseline, against))
    shared = expected.environments & outcome.environments
    if against and shared and environment_of(against) not in shared:
        why = f"the command picks its own Python, so {against} did not run it"
        return Proof(Verdict.NOT_COMPARED, why, outcome)
    name = reference.name
    if against and expected.torch_version:
        name += f" (torch {expected.torch_version})"
    if not expected.passes:
        why = f"{name} gives no gradients ({_why_no_gradients(expected)})"
        if not (against or expected.ok):
            why += "; `--against OLD_PYTHON` compares with the releases that it was written for"
        return Proof(Verdict.NOT_COMPARED, why, outcome)
    whole = outcome.ok and expected.ok
    difference = first_difference(expected.passes, outcome.passes, whole, loose=bool(against))
    if difference is None:
        if against or is_exercised(edits, reference.edits, outcome):
            return agreement(name, expected, outcome)
        return Proof(Verdict.NOT_COMPARED, ONLY_API_FIXES_RAN, outcome)
    if against and not starts_alike(expected.passes, outcome.passes, difference):
        why = "the two runs draw different random numbers from one seed"
        return Proof(Verdict.NOT_COMPARED, f"{why}, and {difference}", outcome, difference)
    for version, first in ((_Version("", edits, Mode.RECORD), outcome), (reference, expected)):
        again = version.run(program)
        unsteady = first_difference(first.passes, again.passes, first.ok and again.ok)
        # Drift that sets in later does not excuse an earlier difference.
        if not again.passes or (unsteady and unsteady.step <= difference.step):
            return Proof(Verdict.NOT_COMPARED, _UNSTEADY, outcome, difference)
    detail = f"{difference}; the reference is {name}"
    return Proof(Verdict.DIFFERS, detail, outcome, difference, old_python=against)


def trouble_of(outcome: Outcome) -> str:
    """Why a recorded run is a failure, if it is. A program may well crash because of a NaN."""
    problems = [first_not_finite(outcome.passes), "" if outcome.ok else outcome.trouble]
    return "; then ".join(filter(None, problems))


def agreement(name: str, expected: Outcome, outcome: Outcome) -> Proof:
    """The verdict on two runs without a difference. They are equal only if that says something."""
    passes = compared(expected.passes, outcome.passes)
    stop = "" if expected.ok else f" ({expected.trouble})"
    if not has_numbers(passes):
        why = f"{name} gives no gradient to compare that is finite and not 0{stop}"
        return Proof(Verdict.NOT_COMPARED, why, outcome)
    if expected.failure and expected.failure.fault:
        # It ends at the very write that was edited, so it says nothing of the edit.
        return Proof(Verdict.NOT_COMPARED, f"{name} stops at an in-place write{stop}", outcome)
    how_many = "1 backward pass" if len(passes) == 1 else f"{len(passes)} backward passes"
    detail = f"loss and gradients of {how_many} match {name}"
    if stop:
        detail += f", which then stops{stop}"
    return Proof(Verdict.EQUAL, detail, outcome, reference=expected)


def is_exercised(edits: Mapping[Path, bytes], base: Mapping[Path, bytes], outcome: Outcome) -> bool:
    """Whether the run met anything that `edits` add to `base`. An import is met by every run."""
    texts = {path: text.splitlines() for path, text in edits.items()}
    lines = [
        (path, line)
        for path, line in _edited_lines(edits, base)
        if not texts[path][line - 1].lstrip().startswith((b"import ", b"from "))
    ]
    return not lines or not outcome.reached.isdisjoint(lines)


def _obstacle(outcome: Outcome, has_other: bool) -> str | None:
    if not outcome.passes:
        return "the program computes no gradients"
    if not has_other:
        return "nothing was edited"
    return None if has_numbers(outcome.passes) else "every gradient is 0"


def _references(
    edits: Mapping[Path, bytes], baseline: Mapping[Path, bytes] | None, against: str | None
) -> Iterator[_Version]:
    if against:
        yield _Version(f"the unedited program under {against}", {}, Mode.RECORD, against)
        return
    yield _Version("the unedited program with saved tensors cloned", {}, Mode.REFERENCE)
    # Compared with itself, any edit would pass.
    if baseline and dict(baseline) != dict(edits):
        yield _Version(WITH_API_FIXES, baseline, Mode.REFERENCE)


def _best_reference(
    program: Program, outcome: Outcome, candidates: Iterator[_Version]
) -> tuple[_Version, Outcome]:
    """Picks the first reference that gets as far as the edited program, or else the furthest."""
    tried = []
    for reference in candidates:
        expected = reference.run(program)
        if expected.ok or len(expected.passes) >= len(outcome.passes):
            return reference, expected
        tried.append((reference, expected))
    return max(tried, key=lambda each: len(each[1].passes))


def _why_no_gradients(outcome: Outcome) -> str:
    if not outcome.probed and not outcome.exit_status:
        return "the probe was not loaded"
    return "it never calls backward" if outcome.ok else outcome.trouble


def _edited_lines(edits: Mapping[Path, bytes], base: Mapping[Path, bytes]) -> list[Line]:
    lines = []
    for path, after in sorted(edits.items()):
        if is_data(path):
            continue
        runnable = statement_spans(after)
        before = base.get(path) or (path.read_bytes() if path.exists() else b"")
        lines += [(path, line) for line in changed_lines(before, after) if line in runnable]
    return lines
