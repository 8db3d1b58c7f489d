"""The hooks of torch's changed keywords and deprecated calls."""

from __future__ import annotations

import ast
import dataclasses
from typing import TYPE_CHECKING

from autofix.codemod import (
    Answer,
    Call,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Symbol,
    change_call,
    known,
    literal,
    method,
    proven,
    replace,
)

if TYPE_CHECKING:
    from autofix.codemod import Possibility

DENSE = {f"torch.{name}" for name in "tensor zeros ones full rand randn arange eye".split()}


def is_not_own(member: ast.Attribute, facts: Facts) -> Answer:
    """Outside the project, only torch has a `backward` or a `cuda` with the old keyword."""
    keyword = "retain_variables" if member.attr == "backward" else "device_id"
    own = facts.references.definitions(member.attr, facts.site(member))
    return own.all(lambda each: known(not each.module.occurrences(keyword, each.node)))


def norm(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    if not (finding.fix and _is_number(use.arguments.get("p", ast.Constant(2)), facts)):
        advice = "Use `torch.linalg.vector_norm` or `matrix_norm`. Neither takes a sparse tensor."
        return dataclasses.replace(finding, fix=None, advice=advice)
    is_dense = facts.value(use.arguments["input"]).all(_is_dense)
    return dataclasses.replace(finding, fix=finding.fix.given("the tensor is not sparse", is_dense))


def _is_dense(value: Possibility) -> Answer:
    is_view = value.made_at is not None and method(value.made_at.node) == "view"
    return proven(value.is_layer_output or value.made_by in DENSE or is_view)


def _is_number(order: ast.expr, facts: Facts) -> bool:
    order = order.operand if isinstance(order, ast.UnaryOp) else order
    is_infinite = (facts.library_name(order) or "").endswith(".inf")
    return (
        is_infinite
        or facts.callee(order) == "builtins.float"
        or type(literal(order)) in (int, float)
    )


def chain_matmul(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """`multi_dot` refuses a single matrix, which a starred list may be."""
    is_listed = len(use.positional) > 1 and not any(
        isinstance(a, ast.Starred) for a in use.positional
    )
    if not (is_listed and use.is_direct) or any(each.arg != "out" for each in use.keywords):
        return finding
    holes = {f"m{index}": matrix for index, matrix in enumerate(use.positional)}
    matrices = Code("[" + ", ".join(f"${hole}" for hole in holes) + "]", **holes)
    keywords = {str(each.arg): each.value for each in use.keywords}
    edit = replace(use.call, Call(use.call, Symbol("torch.linalg.multi_dot"), [matrices], keywords))
    fix = Fix("the new call computes the same result", [edit], needs="torch 1.9")
    return dataclasses.replace(finding, fix=fix, advice="")


def profiled_device(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """`use_cuda` was a flag, and `use_device` is a name."""
    if not (finding.fix and (flag := use.keyword("use_cuda"))):
        return dataclasses.replace(finding, fix=None, advice='Pass `use_device="cuda"` or None.')
    device = Code('"cuda" if $flag else None', flag=flag)
    if isinstance(flag, ast.Constant):
        device = Code('"cuda"' if flag.value else "None")
    edit = change_call(use.call, values={flag: device}, rename={"use_cuda": "use_device"})
    fix = dataclasses.replace(finding.fix, reason="the same device is profiled", edits=[edit])
    return dataclasses.replace(finding, fix=fix)
