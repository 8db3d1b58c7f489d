"""Turns a fault into a finding with its notes and its fix."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from autofix.codemod import Facts, Fault, Finding, Note, observed, proven
from autofix_codemods.autograd._edits import READ_FIRST, fix_for

_AS_ON_A_GPU = "on a GPU the move to the device makes this copy already"
_MOST_CALLS_SHOWN = 3


def finding(
    fault: Fault,
    message: str,
    cause: str,
    choice: str,
    notes: Sequence[Note] = (),
    advice: str = "",
) -> Finding:
    """`cause` labels the line that causes the fault; `choice` is said if no edit is safe."""
    other_numbers = READ_FIRST if fault.kind == "overlap" else _AS_ON_A_GPU * fault.only_on_cpu
    fix = fix_for(fault.remedies, other_numbers) if fault.remedies else None
    if fix is None or not fix.holds.is_yes:
        advice = f"{choice} {advice}".strip()
    found = [Note(fault.cause, cause)] if fault.cause != fault.site else []
    found += [
        Note(call, "this call leads to the write") for call in fault.calls[-_MOST_CALLS_SHOWN:]
    ]
    if fault.backward:
        found.append(Note(fault.backward, "backward needs the saved values here"))
    if fault.conflicting_read and fault.kind != "stale pieces":
        found.append(Note(fault.conflicting_read, "this read relies on the write"))
    when = {"this code fails as it stands": proven(fault.is_certain)}
    return Finding(fault.site, message, [*found, *notes], fix, advice=advice, when=when)


def from_run(rule: str) -> Callable[[observed.Failure, Facts], Iterator[Finding]]:
    """A rule's `explain`, which is loaded only when a run has failed."""

    def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
        from autofix_codemods.autograd._observed import findings

        return findings(rule, failure, facts)

    return explain


def named(operation: str) -> str:
    return (
        operation
        if " " in operation or operation in ("iteration", "indexing")
        else f"`{operation}`"
    )
