"""The result of an elementwise operation keeps the strides of its operand.

It used to be contiguous. After `.t()` or `permute`, a comparison or a sum is now laid out like its
input, and `.view(-1)` of it fails. The top-k accuracy that was copied from the ImageNet example
into thousands of projects has this fault.

Example:
    - hits[:k].view(-1)
    + hits[:k].reshape(-1)

Safety:
    `reshape` copies here, so it is safe where neither the result nor the tensor has to see a write
    to the other. Otherwise the tensor is made contiguous where it is computed, if that is in the
    same function. A `view` is left alone where the source shows that it works: of a single row, or
    merging axes that are still in order.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import pairwise

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    bind,
    change_call,
    last_name,
    literal,
    method,
    observed,
    replace,
    rule,
)
from autofix.codemod.copies import is_copy_unnoticed

MESSAGE = "this tensor is no longer contiguous, so `view` fails"
SAME = "the elements come in the same order"
UNNOTICED = "no later write to the result or to the tensor has to show in the other"
REORDERINGS = ("t", "T", "transpose", "permute")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    failing, fixes = observed.failing(failure, "view size is not compatible", facts), {}
    for call in failing:
        match call:
            case ast.Call(ast.Attribute(tensor, "view" | "view_as")):
                fixes[call] = _fix(call, tensor, facts)
                yield Finding(call, MESSAGE, fix=fixes[call])
    if len(fixes) > 1 and all(fix.holds.is_yes for fix in fixes.values()):
        # Without columns, a second failure on the line looks like the first.
        edits = [edit for fix in fixes.values() for edit in fix.edits]
        yield Finding(next(iter(fixes)), MESSAGE, fix=Fix(SAME, edits, either_way=True))
    for call in () if fixes else failing:
        for given, held in observed.held_by_arguments(call, failure):
            if held.kind == "tensor" and held.contiguous is False:
                yield Finding(given, MESSAGE, fix=_contiguous(given, facts))


@rule(
    "view-of-strided-result",
    group="torch",
    on=ast.Call,
    triggers=["view"],
    breaks_in="torch 1.7",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    match call:
        case ast.Call(ast.Attribute(tensor, "view"), _, []):
            sizes = _numbers(call)
        case _:
            return
    # Other views may only split an axis, which works with any strides.
    if len(sizes) > 2 or -1 not in sizes or method(tensor) == "contiguous":
        return
    if not any(last_name(step.node) in REORDERINGS for step in facts.backward_slice(tensor)):
        return
    possible = facts.value(tensor, follow_callers=False).possibilities
    causes = sorted({p.reordered_at for p in possible if p.reordered_at}, key=lambda at: at.order)
    for cause in [each for each in causes if _breaks(each, tensor, sizes, facts)][:1]:
        notes = [Note(cause, "the result of an operation on this keeps its strides")]
        when = {"no handler expects the error": ~facts.is_guarded(call, errors=["RuntimeError"])}
        yield Finding(call, MESSAGE, notes, _fix(call, tensor, facts), when=when)


def _fix(view: ast.Call, tensor: ast.expr, facts: Facts) -> Fix:
    callee = Code(f"$tensor.{method(view).replace('view', 'reshape')}", tensor=tensor)
    requires = {UNNOTICED: is_copy_unnoticed(view, facts)}
    reshaped = Fix(SAME, [change_call(view, callee=callee)], requires, either_way=True)
    while isinstance(tensor, ast.Subscript):
        tensor = tensor.value
    origin = facts.origin(tensor)
    if reshaped.holds.is_yes or origin is tensor or method(origin) == "contiguous":
        return reshaped
    packed = _contiguous(origin, facts).given(
        "the object is a tensor", facts.value(origin).is_a("tensor")
    )
    return packed if packed.holds.is_yes else reshaped


def _contiguous(tensor: ast.expr, facts: Facts) -> Fix:
    edit = replace(tensor, Code("$tensor.contiguous()", tensor=tensor))
    return Fix(SAME, [edit], {UNNOTICED: is_copy_unnoticed(tensor, facts)}, either_way=True)


def _numbers(call: ast.Call) -> list[object]:
    """The sizes or axes of a call, with `...` for those that are computed."""
    match call.args:
        case [ast.Tuple(items) | ast.List(items)] | items:
            return [literal(each) for each in items]


def _breaks(cause: Site, tensor: ast.expr, sizes: list[object], facts: Facts) -> bool:
    """Whether the view merges axes that the transposition has put out of order."""
    is_flattened = len(sizes) == 1 or 1 in sizes
    match cause.node:
        case ast.Call(ast.Attribute(_, "permute")) as call if not is_flattened:
            merged = _numbers(call)[:-1] if sizes[0] == -1 else _numbers(call)[1:]
            return not all(isinstance(a, int) and b == a + 1 for a, b in pairwise(merged))
        case (
            ast.Call(ast.Attribute(_, "t"), [matrix])
            | ast.Call(ast.Attribute(matrix, "t"))
            | ast.Attribute(matrix)
        ):
            # A matrix that keeps two axes may well keep their sizes too.
            made = facts.about(cause).value(matrix, follow_callers=False).possibilities
            earlier = [each.made_at.node for each in made if each.made_at]
            return is_flattened and not any(map(_has_one_line, (tensor, *earlier)))
    return True


def _has_one_line(matrix: ast.AST) -> bool:
    """Whether a matrix has one row or one column, so that its strides do not matter."""
    match matrix:
        case ast.Subscript(_, ast.Slice(None, ast.Constant(1))):
            return True
        case ast.Call(ast.Attribute(owner, "topk")):
            given = bind(matrix, "input, k, *args, **kwargs", method=last_name(owner) != "torch")
            return given is not None and given.literal("k") == 1
        case ast.Call(ast.Attribute(_, "view" | "reshape")):
            return _numbers(matrix) in ([-1, 1], [1, -1])
        case ast.Call(keywords=keywords):
            return any(each.arg == "keepdim" and literal(each.value) is True for each in keywords)
    return False
