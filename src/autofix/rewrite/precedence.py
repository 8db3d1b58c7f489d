"""Where an expression needs brackets."""

from __future__ import annotations

import ast

YIELD, TUPLE, LAMBDA, CONDITIONAL, OR, AND, NOT, COMPARISON = range(8)
BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER, AWAIT, NUMBER, ATOM = range(8, 19)

_OPERATORS: dict[type[ast.AST], int] = {
    ast.Or: OR,
    ast.And: AND,
    ast.Not: NOT,
    ast.BitOr: BIT_OR,
    ast.BitXor: BIT_XOR,
    ast.BitAnd: BIT_AND,
    ast.Pow: POWER,
    **dict.fromkeys((ast.LShift, ast.RShift), SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), SUM),
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), PRODUCT),
    **dict.fromkeys((ast.USub, ast.UAdd, ast.Invert), UNARY),
}
_NODES: dict[type[ast.AST], int] = {
    ast.Yield: YIELD,
    ast.YieldFrom: YIELD,
    ast.Tuple: TUPLE,
    ast.NamedExpr: YIELD,
    ast.Lambda: LAMBDA,
    ast.IfExp: CONDITIONAL,
    ast.Compare: COMPARISON,
    ast.Await: AWAIT,
}


def strength(node: ast.AST) -> int:
    """Returns how tightly an expression holds together."""
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.UnaryOp):
        return _OPERATORS[type(node.op)]
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return NUMBER
    return _NODES.get(type(node), ATOM)


def needed(parent: ast.AST | None, child: ast.AST) -> int:
    """Returns the least strength that can stand in the place of `child` without brackets."""
    if isinstance(parent, ast.BinOp):
        if isinstance(parent.op, ast.Pow):
            return AWAIT if child is parent.left else UNARY
        return strength(parent) + (child is parent.right)
    if isinstance(parent, ast.UnaryOp):
        return strength(parent)
    if isinstance(parent, ast.BoolOp | ast.Compare | ast.Await):
        return strength(parent) + 1
    if isinstance(parent, ast.Attribute | ast.Subscript) and child is parent.value:
        return ATOM
    if isinstance(parent, ast.Call) and child is parent.func:
        return ATOM
    if isinstance(parent, ast.IfExp):
        return LAMBDA if child is parent.orelse else OR
    if isinstance(parent, ast.Starred | ast.Dict):
        return BIT_OR
    if isinstance(parent, ast.comprehension | ast.FormattedValue):
        return OR
    if parent is None or isinstance(parent, ast.Assign | ast.Expr | ast.Return | ast.Subscript):
        return TUPLE
    return LAMBDA
