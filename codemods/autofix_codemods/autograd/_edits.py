"""Turns remedies into edits and fixes, for faults that the source or a run shows."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.codemod import (
    Code,
    Edit,
    Fix,
    Remedy,
    Symbol,
    bind_result,
    insert_before,
    out_of_place,
    put_under,
    replace,
)

_NOTHING_ELSE_READS = "no other reference to this memory is read after the write"
_REASONS = {
    "turn off flag": "nothing reads the layer's input after the call",
    "clone": "every read gets the values that it got before",
    "clone values": "the model gets the same values",
    "no_grad": "the same values are stored, and no gradient can pass through this write",
}
READ_FIRST = "the source is read in full before the target changes"
CLONE_VALUES = (
    "{key: value.clone() if $is_tensor(value) else value for key, value in $mapping.items()}"
)


def fix_for(remedies: Sequence[Remedy], other_numbers: str = "") -> Fix:
    """`other_numbers` is the reason for an edit that is meant to change what a CPU computes."""
    edits = [edit.inside(each.site.module) for each in remedies for edit in _edits(each)]
    reason = other_numbers or _REASONS.get(remedies[0].kind, _NOTHING_ELSE_READS)
    fix = Fix(reason, edits, keeps_reference=not other_numbers)
    for claim, answer in (pair for each in remedies for pair in each.requires.items()):
        fix = fix.given(claim, answer)
    return fix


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
