"""Turns remedies into edits and fixes, for faults that the source or a run shows."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.codemod import (
    Code,
    Definition,
    Edit,
    Fix,
    Remedy,
    Symbol,
    bind_result,
    change_call,
    insert_after,
    insert_before,
    out_of_place,
    put_under,
    replace,
    restored_definition,
)

_NOTHING_ELSE_READS = "no other reference to this memory is read after the write"
_SAME_VIEWS = "the slices are the same views, so the whole tensor still sees the write"
_REASONS = {
    "turn off flag": "nothing reads the layer's input after the call",
    "clone": "every later read gets the same values as before",
    "no_grad": "the same values are stored, and no gradient can pass through this write",
    "save copies": (
        "the statement computes the same values, and only saves copies for backward, at a cost "
        "in memory"
    ),
    **dict.fromkeys(("slices", "slices of result", "slices of rows", "index loop"), _SAME_VIEWS),
}
_CLONES = {
    "tensor": "$it.clone()",
    "tensor or None": "$it if $it is None else $it.clone()",
    "mapping": "{key: value.clone() if $is_tensor(value) else value for key, value in $it.items()}",
    "sequence": "[item.clone() if $is_tensor(item) else item for item in $it]",
}
_WITHOUT_FLAG = '{key: value for key, value in $options.items() if key != "inplace"}'


def fix_for(remedies: Sequence[Remedy], other_numbers: str = "") -> Fix:
    """Builds the fix. `other_numbers` is its reason if it is meant to change a CPU's results."""
    edits = [edit.inside(each.site.module) for each in remedies for edit in _edits(each)]
    reason = other_numbers or _REASONS.get(remedies[0].kind, _NOTHING_ELSE_READS)
    needs = "torch 1.10" if remedies[0].kind == "save copies" else None
    fix = Fix(reason, edits, needs=needs, keeps_reference=not other_numbers)
    for claim, answer in (pair for each in remedies for pair in each.requires.items()):
        fix = fix.given(claim, answer)
    return fix


def _edits(remedy: Remedy) -> Iterator[Edit]:
    statements = remedy.statements
    match remedy.kind, remedy.site.node:
        case "out of place", ast.AugAssign() as node:
            yield out_of_place(node, keep_dtype=remedy.keeps_dtype)
        case "drop underscore", ast.Call(ast.Attribute(tensor, name) as method):
            if remedy.variable and statements and isinstance(statements[0], ast.Expr):
                yield bind_result(statements[0], remedy.variable)
            yield replace(method, Code(f"$tensor.{name[:-1]}", tensor=tensor))
        case "turn off flag", ast.expr() as node:
            yield replace(node, "False")
        case "drop flag", ast.expr() as node:
            yield replace(node, Code(_WITHOUT_FLAG, options=node))
        case "add flag", ast.Call() as node:
            yield change_call(node, add={"inplace": "False"})
        case "clone", ast.expr() as node:
            yield replace(node, _clone(remedy, node))
        case "clone before", ast.expr() as node:
            copy = Code("$name = $copy", name=node, copy=_clone(remedy, node))
            yield insert_before(statements[0], copy)
        case "return", ast.expr() as node:
            yield insert_after(statements[0], Code("return $name", name=node))
        case "no_grad", _:
            yield put_under(statements, Code("$no_grad()", no_grad=Symbol("torch.no_grad")))
        case "save copies", _:
            hooks = Symbol("torch.autograd.graph.saved_tensors_hooks", home="torch")
            code = "$hooks($clone, lambda saved: saved)"
            yield put_under(statements, Code(code, hooks=hooks, clone=Symbol("torch.clone")))
        case "slices", ast.Call(ast.Attribute(_, name)) as node:
            yield change_call(
                node,
                callee=_slicing(f"{name.removesuffix('_with_sizes')}_as_slices"),
                prepend=[remedy.variable] if remedy.variable else [],
                rename={"split_size_or_sections": "split_size", "input": "tensor"},
            )
        case ((("slices of result" | "slices of rows") as kind), ast.expr() as node):
            helper = _slicing("as_slices" if kind == "slices of result" else "unbind_as_slices")
            yield replace(node, Code("$helper($pieces)", helper=helper, pieces=node))
        case "index loop", ast.For(ast.Tuple([index, row]), ast.Call(_, [whole])) as loop:
            yield replace(loop.target, index)
            yield replace(loop.iter, Code("range(len($whole))", whole=whole))
            taken = Code("$row = $whole[$index]", row=row, whole=whole, index=index)
            yield insert_before(loop.body[0], taken)


def _slicing(name: str) -> Definition:
    return restored_definition(__file__, f"slices.{name}")


def _clone(remedy: Remedy, node: ast.expr) -> Code:
    return Code(_CLONES[remedy.contents], it=node, is_tensor=Symbol("torch.is_tensor"))
