"""A deprecated torch function has a successor with another signature.

Most of them still work and warn. Where the successor returns something else, as for `svd`, or
changes a state dict's keys, as for `weight_norm`, the finding says how.

Example:
    - factor = torch.cholesky(kernel, upper=flag, out=buffer)
    + factor = torch.linalg.cholesky(kernel, upper=flag, out=buffer)

Safety:
    Safe: every argument is passed on, and old defaults are written out. `norm` is unsafe where the
    tensor may be sparse.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from autofix.codemod import (
    HIDDEN,
    Answer,
    Call,
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Symbol,
    TorchCall,
    literal,
    method,
    proven,
    replace,
    rule,
    torch_call,
)
from autofix_codemods.deprecated._call_table import ADVICE, ROWS

if TYPE_CHECKING:
    from autofix.codemod import Possibility

BY_NAME = {row.old: row for row in ROWS}
SIGNATURES = dict.fromkeys(ADVICE, "*args, **kwargs") | {row.old: row.signature for row in ROWS}
TRIGGERS = {name.rpartition(".")[2] for name in SIGNATURES}
DENSE = {f"torch.{name}" for name in "tensor zeros ones full rand randn arange eye".split()}


@rule("deprecated-call", group="deprecated", on=ast.Call, triggers=TRIGGERS)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old or (old.is_method and old.name == "norm"):
        return
    row, message = BY_NAME.get(old.name), f"`torch.{old.name}` is deprecated"
    edit = _edit(call, old, facts)
    if edit:
        fix = Fix("it computes the same", [edit], needs=row.needs if row else "torch 1.9")
        if old.name == "norm":
            given = facts.value(old.arguments["input"])
            is_dense = given.all(_is_dense)
            fix = fix.given("the tensor is not sparse", is_dense)
        yield Finding(call, message, fix=fix, severity="warning", when=old.when)
    else:
        fallback = HIDDEN if old.arguments.hidden else f"Call `{row and row.new}` instead."
        yield Finding(call, message, severity="warning", advice=ADVICE.get(old.name, fallback))


def _edit(call: ast.Call, old: TorchCall, facts: Facts) -> Edit | None:
    if old.name == "chain_matmul":
        return _multi_dot(call)
    if old.name == "norm" and not _is_number(old.arguments.get("p", ast.Constant(2)), facts):
        return None
    row = BY_NAME.get(old.name)
    return row.edit(call, old.arguments, facts) if row else None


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


def _multi_dot(call: ast.Call) -> Edit | None:
    """`multi_dot` refuses a single matrix, which a starred list may be."""
    if len(call.args) < 2 or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    if any(keyword.arg != "out" for keyword in call.keywords):
        return None
    holes = {f"m{index}": matrix for index, matrix in enumerate(call.args)}
    matrices = Code("[" + ", ".join(f"${hole}" for hole in holes) + "]", **holes)
    keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return replace(call, Call(call, Symbol("torch.linalg.multi_dot"), [matrices], keywords))
