"""Turns a fault into a finding with its notes and its fix."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Fault,
    Finding,
    Fix,
    Note,
    Remedy,
    Severity,
    Symbol,
    bind_result,
    insert_before,
    observed,
    out_of_place,
    put_under,
    replace,
    safe,
    unsafe,
)

NOTHING_ELSE_READS = "no other reference to this memory is read after the write"
_REASONS = {
    "out of place": NOTHING_ELSE_READS,
    "drop underscore": NOTHING_ELSE_READS,
    "turn off flag": "nothing reads the layer's input after the call",
    "clone before": NOTHING_ELSE_READS,
    "clone": "every read gets the values that it got before",
    "no_grad": "the same values are stored, and no gradient can pass through this write",
}
CLONE_VALUES = (
    "{key: value.clone() if $is_tensor(value) else value for key, value in $mapping.items()}"
)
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
    fix = _fix(fault)
    if fix is None or fault.assumption:
        advice = f"{choice} {advice}".strip()
    found = [Note(fault.cause, cause)] if fault.cause != fault.site else []
    found += [
        Note(call, "this call leads to the write") for call in fault.calls[-_MOST_CALLS_SHOWN:]
    ]
    if fault.backward:
        found.append(Note(fault.backward, "backward needs the saved values here"))
    if fault.conflicting_read and fault.kind != "stale pieces":
        found.append(Note(fault.conflicting_read, "this read relies on the write"))
    severity: Severity = "error" if fault.is_certain else "warning"
    return Finding(fault.site, message, [*found, *notes], fix, severity, advice)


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


def _fix(fault: Fault) -> Fix | None:
    if not fault.remedies:
        return None
    edits = [edit for remedy in fault.remedies for edit in edits_for(remedy)]
    if fault.assumption:
        return unsafe(f"assumes that {fault.assumption}", *edits)
    if not fault.is_certain:
        return unsafe("keeps the numbers, but assumes that this code fails as it stands", *edits)
    if fault.only_on_cpu:
        return safe("on a GPU the move to the device makes this copy already", *edits)
    if fault.kind == "overlap":
        return safe("the source is read in full before the target changes", *edits)
    return safe(_REASONS[fault.remedies[0].kind], *edits)


def edits_for(remedy: Remedy) -> list[Edit]:
    return [edit.inside(remedy.site.module) for edit in _edits(remedy)]


def _edits(remedy: Remedy) -> Iterator[Edit]:
    node = remedy.site.node
    if isinstance(node, ast.AugAssign) and remedy.kind == "out of place":
        yield out_of_place(node, keep_dtype=remedy.keeps_dtype)
    elif remedy.kind == "no_grad":
        yield put_under(remedy.statements, Code("$no_grad()", no_grad=Symbol("torch.no_grad")))
    elif isinstance(node, ast.expr):
        yield from _expression_edits(remedy, node)


def _expression_edits(remedy: Remedy, node: ast.expr) -> Iterator[Edit]:
    if remedy.kind == "turn off flag":
        yield replace(node, "False")
    elif remedy.kind == "clone":
        yield replace(node, Code("$tensor.clone()", tensor=node))
    elif remedy.kind == "clone before":
        yield insert_before(remedy.statements[0], Code("$name = $name.clone()", name=node))
    elif remedy.kind == "clone values":
        yield replace(node, Code(CLONE_VALUES, mapping=node, is_tensor=Symbol("torch.is_tensor")))
    elif isinstance(node, ast.Call) and isinstance(method := node.func, ast.Attribute):
        for statement in remedy.statements:
            if remedy.variable and isinstance(statement, ast.Expr):
                yield bind_result(statement, remedy.variable)
        yield replace(method, Code(f"$tensor.{method.attr[:-1]}", tensor=method.value))
