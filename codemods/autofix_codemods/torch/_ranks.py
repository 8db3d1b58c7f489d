"""The number of axes of a tensor, where the expression that makes it spells that out."""

from __future__ import annotations

import ast

from autofix.codemod import Facts
from autofix_codemods._written import written

_TAKE_SIZES = ("zeros", "ones", "empty", "rand", "randn", "view", "reshape", "expand", "repeat")
_MATRICES = ("eye", "mm", "t")


def rank(node: ast.expr, facts: Facts) -> int | None:
    made = written(node, facts)
    if not isinstance(made, ast.Call) or not isinstance(made.func, ast.Attribute):
        return None
    name, sizes = made.func.attr, made.args
    if name in _MATRICES:
        return 2
    if name in ("to", "type_as", "cuda", "float", "double", "clone", "contiguous"):
        return rank(made.func.value, facts)
    if name in ("tensor", "Tensor") and sizes:
        return _depth(sizes[0])
    if name == "stack" and sizes and isinstance(sizes[0], ast.List | ast.Tuple) and sizes[0].elts:
        inner = rank(sizes[0].elts[0], facts)
        return None if inner is None else inner + 1
    if name in _TAKE_SIZES and facts.library_name(made.func) != "torch.reshape":
        if len(sizes) == 1 and isinstance(sizes[0], ast.Tuple | ast.List):
            sizes = sizes[0].elts
        if len(sizes) > 1 and not any(isinstance(size, ast.Starred) for size in sizes):
            return len(sizes)
    return None


def _depth(literal: ast.expr) -> int | None:
    depth = 0
    while isinstance(literal, ast.List | ast.Tuple) and literal.elts:
        depth, literal = depth + 1, literal.elts[0]
    return depth if isinstance(literal, ast.Constant | ast.UnaryOp) else None
