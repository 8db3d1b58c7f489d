"""What the form of an expression shows, for the screening of writes."""

from __future__ import annotations

import ast

from autofix.inference.tables.dtypes import CASTS
from autofix.inference.tables.operations import OPERATIONS, RESULT


def operations_giving(*results: str, saving: bool | None = None) -> frozenset[str]:
    return frozenset(
        name
        for name, row in OPERATIONS.items()
        if row.result in results
        and (saving is None or saving == any(saved == RESULT for saved, _ in row.saves))
    )


COUNTING = frozenset(
    {"len", "int", "float", "round", "size", "dim", "numel", "item", "count", "index", "time"}
)


PASS_ON = operations_giving("view", "strided", "permuted", "reshaped", "dropped") | {
    "contiguous",
    "to",
    "type_as",
    "cuda",
    "cpu",
    *CASTS,
}


def callee_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def root_of(node: ast.expr) -> ast.expr:
    """The `x` or `self.x` that a chain of subscripts, attributes and method calls starts from."""
    while True:
        inner = node.func if isinstance(node, ast.Call) else getattr(node, "value", None)
        if not isinstance(node, ast.Call | ast.Attribute | ast.Subscript) or inner is None:
            return node
        if isinstance(node, ast.Attribute) and getattr(inner, "id", "") == "self":
            return node
        node = inner


def is_number(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return (
            is_number(node.right)
            and not isinstance(getattr(node.left, "left", None), ast.BinOp)
            and is_number(node.left)
        )
    if isinstance(node, ast.UnaryOp):
        return is_number(node.operand)
    if isinstance(node, ast.Call):
        name = callee_name(node)
        return name in COUNTING and (
            name not in ("int", "float") or isinstance(node.func, ast.Name)
        )
    if isinstance(node, ast.Subscript):
        return getattr(node.value, "attr", "") == "shape"
    return isinstance(node, ast.Constant)


def is_library(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        if node.attr not in ("nn", "functional"):
            return False
        node = node.value
    return getattr(node, "id", "") in ("torch", "nn", "F")


def binds(name: str, target: ast.expr | None) -> bool:
    if isinstance(target, ast.Starred):
        target = target.value
    return getattr(target, "id", None) == name or any(
        binds(name, each) for each in getattr(target, "elts", ())
    )
