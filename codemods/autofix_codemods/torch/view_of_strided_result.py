"""The result of an elementwise operation keeps the strides of its operand.

It used to be contiguous. After `.t()` or `permute`, a comparison or a sum is now laid out like its
input, and `.view(-1)` of it fails. The top-k accuracy that was copied from the ImageNet example
into thousands of projects has this fault.

Example:
    - hits[:k].view(-1)
    + hits[:k].reshape(-1)

Safety:
    Safe, unless the result or the tensor is written to: `reshape` copies here, so the other would
    no longer see the write. A `view` is left alone where the source shows that it works: of a
    single row, or merging axes that are still in order.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    change_call,
    observed,
    replace,
    rule,
    safe,
    unsafe,
)
from autofix_codemods._written import GAP
from autofix_codemods.torch._calls import lines_with, local_uses, method_on, scope_of
from autofix_codemods.torch._hints import can_search_callers, comes_from, root
from autofix_codemods.torch._strides import breaks_view
from autofix_codemods.torch._values import shown

MESSAGE = "this tensor is no longer contiguous, so `view` fails"
SAME = "the elements come in the same order"
FLATTENS = re.compile(
    rf"\.view\((?<!contiguous\(\)\.view\(){GAP}(?:(?:\({GAP})?-1\b|[^,]+,{GAP}-1(?:{GAP},)?{GAP}\))"
)
COMPARES = re.compile(r"\.(?:eq|ne|gt|lt|ge|le)\(| [=!<>]= | [<>] ")
REORDERS = re.compile(r"\.(?:t\([\s)]|T\b|transpose\(|permute\()")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    failing, fixes = observed.failing(failure, "view size is not compatible", facts), {}
    for call in failing:
        match call:
            case ast.Call(ast.Attribute(tensor, "view" | "view_as" as name)):
                method = Code(f"$tensor.{name.replace('view', 'reshape')}", tensor=tensor)
                fixes[call] = _reshaped(call, method, facts)
                yield Finding(call, MESSAGE, fix=fixes[call])
    if len(fixes) > 1 and all(fix.holds.is_yes for fix in fixes.values()):
        # Without columns, a second failure on the line looks like the first.
        edits = [edit for fix in fixes.values() for edit in fix.edits]
        yield Finding(next(iter(fixes)), MESSAGE, fix=safe(SAME, *edits))
    for call in () if fixes else failing:
        for given, held in observed.held_by_arguments(call, failure):
            if held.kind == "tensor" and held.contiguous is False:
                edit = replace(given, Code("$tensor.contiguous()", tensor=given))
                yield Finding(given, MESSAGE, fix=safe(SAME, edit))


@rule(
    "view-of-strided-result",
    group="torch",
    on=ast.Module,
    triggers=["view"],
    breaks_in="torch 1.7",
    explain=explain,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    source = facts.module.source
    for call in lines_with(FLATTENS, facts) if REORDERS.search(source.text) else ():
        match call:
            case ast.Call(ast.Attribute(tensor, "view"), sizes, []) if _flattens(sizes):
                start = getattr(scope_of(call, facts), "lineno", 1)
            case _:
                continue
        before = source.text[source.line_start(start) : source.span(call)[1]]
        if ast.unparse(tensor).endswith(".contiguous()") or not REORDERS.search(before):
            continue
        if not can_search_callers(facts) and not comes_from(COMPARES, tensor, facts, 1):
            continue
        causes = [each.reordered_at for each in shown(tensor, facts, False) if each.reordered_at]
        causes = [cause for cause in causes if breaks_view(cause, call, facts)]
        if not causes:
            continue
        fix = _reshaped(call, Code("$tensor.reshape", tensor=tensor), facts)
        notes = [Note(causes[0], "the result of an operation on this keeps its strides")]
        yield Finding(call, MESSAGE, notes, fix)


def _reshaped(call: ast.Call, method: Code, facts: Facts) -> Fix:
    edit = change_call(call, callee=method)
    if _is_updated(call, facts) or any(_is_written(use, facts) for use in local_uses(call, facts)):
        return unsafe("the write through it need not reach the tensor", edit)
    if _source_changes(call, facts):
        return unsafe("it need not see the later write to the tensor", edit)
    return safe(SAME, edit)


def _source_changes(call: ast.Call, facts: Facts) -> bool:
    """The result gets a name, and the tensor that it views is written afterwards."""
    assignment, name = facts.parent(call), ast.unparse(root(call.func.__dict__["value"]))
    if not isinstance(assignment, ast.Assign) or name in map(ast.unparse, assignment.targets):
        return False
    return any(
        _is_written(node, facts) or getattr(facts.parent(node), "target", None) is node
        for node in ast.walk(scope_of(call, facts))
        if isinstance(node, ast.Name | ast.Attribute)
        and node.lineno > call.lineno
        and ast.unparse(node) == name
    )


def _flattens(sizes: list[ast.expr]) -> bool:
    """Other views may only split an axis, which works with any strides."""
    if len(sizes) == 1 and isinstance(sizes[0], ast.Tuple):
        sizes = sizes[0].elts
    return len(sizes) <= 2 and "-1" in map(ast.unparse, sizes)


def _is_updated(call: ast.Call, facts: Facts) -> bool:
    """The result gets a name, and `+=` or the like follows on that name."""
    names = {ast.unparse(target) for target in getattr(facts.parent(call), "targets", [])}
    return any(
        isinstance(node, ast.AugAssign)
        and node.lineno >= call.lineno
        and ast.unparse(node.target) in names
        for node in ast.walk(scope_of(call, facts))
    )


def _is_written(use: ast.expr, facts: Facts) -> bool:
    parent = facts.parent(use)
    is_stored = (
        isinstance(parent, ast.Subscript) and type(parent.ctx) is ast.Store and parent.value is use
    )
    return is_stored or method_on(use, facts).endswith("_")
