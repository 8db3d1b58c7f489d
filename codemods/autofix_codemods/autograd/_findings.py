"""Turns a fault into a finding with its notes and its fix."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import wraps

from autofix.codemod import (
    UNTESTED,
    Facts,
    Fault,
    FaultKind,
    Finding,
    Note,
    Rule,
    Site,
    observed,
    proven,
    rule,
)
from autofix_codemods.autograd._edits import fix_for

_READ_FIRST = "the source is read in full before the target changes"
_AS_ON_A_GPU = "on a GPU the move to the device makes this copy already"
_RELIES = "this read relies on the write"
_MOST_CALLS_SHOWN = 3


def fault_rule(
    id: str, *kinds: FaultKind, breaks_in: str | None = None, is_silent: bool = False
) -> Callable[[Callable[[Fault], Finding]], Rule]:
    """Makes a rule of a function that words a fault, whether the source or a run shows it."""

    def make(describe: Callable[[Fault], Finding]) -> Rule:
        @wraps(describe)
        def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
            return (describe(fault) for kind in kinds for fault in facts.autograd_faults(kind))

        def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
            return map(describe, observed.in_place_faults(failure, kinds, facts))

        register = rule(
            id,
            group="autograd",
            on=ast.Module,
            breaks_in=breaks_in,
            explain=explain,
            is_deferred=True,
            is_silent=is_silent,
        )
        return register(check)

    return make


def finding(
    fault: Fault,
    message: str,
    cause: str,
    choice: str,
    notes: Sequence[Note] = (),
    advice: str = "",
) -> Finding:
    """Builds a finding. `cause` labels the causing line, and `choice` is advice for a person."""
    other_numbers = _READ_FIRST if fault.kind == "overlap" else _AS_ON_A_GPU * fault.only_on_cpu
    fix = fix_for(fault.remedies, other_numbers) if fault.remedies else None
    if fix is None or not (fix.holds.is_yes or fix.holds is UNTESTED):
        advice = f"{choice} {advice}".strip()
    is_stale = fault.kind == "stale pieces"
    places = [
        (fault.library_write and fault.site, f"the write is in {fault.library_write}"),
        (fault.cause != fault.site and fault.cause, cause),
        (fault.view, "the view is made here"),
        (fault.reshaping, "for a batch of one, this makes no copy"),
        *((call, "this call leads to the write") for call in fault.calls[-_MOST_CALLS_SHOWN:]),
        (fault.backward, "backward needs the saved values here"),
        (fault.conflicting_read, "a piece is used here" if is_stale else _RELIES),
    ]
    found = [Note(at, text) for at, text in places if isinstance(at, Site)]
    when = {"this code fails without the edit": proven(fault.is_certain)}
    return Finding(fault.site, message, [*found, *notes], fix, advice=advice, when=when)


def named(operation: str) -> str:
    is_prose = " " in operation or operation in ("iteration", "indexing")
    return operation if is_prose else f"`{operation}`"
