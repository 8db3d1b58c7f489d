"""Finds the first operation that gives something else under two Pythons, from the same values."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from autofix.engine.observing import ObservingPlanner
from autofix.engine.workspace import display_path
from autofix.report.trial import Divergence
from autofix.source.statements import statement_spans
from autofix.trace.comparison import (
    OTHER_RELEASE,
    SAME_RELEASE,
    Difference,
    Mismatch,
    first_difference,
    mismatch,
)
from autofix.trace.launch import Mode, Program, launch
from autofix.trace.observations import Digest, Operation
from autofix.trace.runner import edits_of

# Where terms cancel, a result is rounding noise on the scale of the operands.
_ROUNDING, _MOST_NOISE = 2e-6, 1e-4


def locate(
    difference: Difference, plan: ObservingPlanner, program: Program, against: str
) -> Divergence | None:
    """Runs both sides once more, up to the step that differs, and compares their operations."""
    step = difference.step
    program = replace(program, echo=None, steps=min(program.steps or step, step))
    new = launch(program, edits_of(plan.changes), Mode.OPERATIONS, step=step)
    old = launch(program, {}, Mode.OPERATIONS, python=against, step=step)
    # The wrappers may have disturbed a program, whose operations then explain nothing.
    if not first_difference(old.passes, new.passes, old.ok and new.ok, loose=True):
        return None
    users_line = cache(lambda path, line: plan.original_place(path, line, 0)[0])
    expected, actual = (
        [each for each in run.operations if each.process == difference.process]
        for run in (old, new)
    )
    actual = [replace(each, line=users_line(each.path, each.line)) for each in actual]
    return first_divergence(expected, actual, _statement_starts())


def first_divergence(
    expected: Sequence[Operation], actual: Sequence[Operation], start: Callable[[Path, int], int]
) -> Divergence | None:
    """`start` gives a statement's first line, as Pythons differ on the line of a long call."""
    known = dict(_keyed(expected, start))
    pairs = [(known[key], new) for key, new in _keyed(actual, start) if key in known]
    # A few elements of a large tensor may show only under the closer look.
    for tolerance in (OTHER_RELEASE, SAME_RELEASE):
        for old, new in pairs:
            found = _in_results(old, new, tolerance)
            if found and _is_same_call(old, new) and not _in_operands(old, new, tolerance):
                return _divergence(new, found, is_cause=True)
    given = ((new, _in_operands(old, new, OTHER_RELEASE)) for old, new in pairs)
    return next((_divergence(new, found, is_cause=False) for new, found in given if found), None)


def _keyed(
    operations: Sequence[Operation], start: Callable[[Path, int], int]
) -> Iterator[tuple[object, Operation]]:
    """Identifies each by its statement and its turn there, and a gradient by its operation."""
    turns, keys = Counter[object](), dict[int, object]()
    for each in operations:
        key: object = (each.path, start(each.path, each.line), each.name)
        if each.id in keys:
            key = (keys[each.id], each.results[0].name)
        turns[key] += 1
        keys.setdefault(each.id, (key, turns[key]))
        yield (key, turns[key]), each


def _statement_starts() -> Callable[[Path, int], int]:
    spans = cache(lambda path: statement_spans(path.read_bytes()) if path.is_file() else {})
    return lambda path, line: spans(path).get(line, [line])[0]


def _is_same_call(old: Operation, new: Operation) -> bool:
    return (len(old.operands), len(old.incoming)) == (len(new.operands), len(new.incoming))


def _in_operands(old: Operation, new: Operation, tolerance: float) -> Mismatch | None:
    found = _first(old.operands, new.operands, "operand", tolerance, ())
    # An edit may have written out a default.
    for before, after in zip(old.numbers, new.numbers, strict=False):
        if not found and not math.isclose(before, after, rel_tol=tolerance):
            found = "number", before, after
    return found or _first(old.incoming, new.incoming, "incoming gradient", tolerance, ())


def _in_results(old: Operation, new: Operation, tolerance: float) -> Mismatch | None:
    return _first(old.results, new.results, "", tolerance, old.incoming or old.operands)


def _first(
    old: Sequence[Digest],
    new: Sequence[Digest],
    name: str,
    tolerance: float,
    made_of: Sequence[Digest],
) -> Mismatch | None:
    scale = max((each.norm for each in made_of if math.isfinite(each.norm)), default=0.0)
    for before, after in zip(old, new, strict=False):
        noise = min(_ROUNDING * scale / math.sqrt(math.prod(before.shape) or 1), _MOST_NOISE)
        if found := mismatch(
            before, after, name or after.name, tolerance, noise / tolerance, " at "
        ):
            return found
    return None


def _divergence(operation: Operation, found: Mismatch, *, is_cause: bool) -> Divergence:
    path, kind = display_path(operation.path), "gradient" if operation.is_gradient else "result"
    value, expected, actual = found
    assert expected is not None and actual is not None
    return Divergence(
        operation.name,
        path,
        operation.line,
        operation.step,
        kind if is_cause else "input",
        value,
        expected,
        actual,
    )
