"""`np.cross` no longer takes vectors with two components.

It took their third component for zero, and gave only that of the product if both had two.

Example:
    - area = np.cross(b[:2] - a[:2], c[:2] - a[:2]) / 2
    + area = cross_2d(b[:2] - a[:2], c[:2] - a[:2]) / 2

Safety:
    Safe: the added function gives what `np.cross` gave, also for three components.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_call, observed, restored_definition, rule


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "3-dimensional vectors", facts):
        if isinstance(call, ast.Call) and facts.callee(call) == "numpy.cross":
            yield _finding(call)


@rule(
    "numpy-planar-cross",
    group="numpy",
    on=ast.Call,
    triggers=["cross"],
    breaks_in="numpy 2.5",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    is_cross = facts.callee(call) == "numpy.cross" and len(call.args) == 2 and not call.keywords
    if is_cross and any(_is_planar(each, facts) for each in call.args):
        yield _finding(call)


def _finding(call: ast.Call) -> Finding:
    message = "`np.cross` no longer takes vectors in the plane"
    if len(call.args) != 2 or call.keywords:
        return Finding(call, message, advice="Give each vector a third component of zero.")
    helper = restored_definition(__file__, "linear_algebra.cross_2d")
    fix = Fix("the new code computes the same cross product", [change_call(call, callee=helper)])
    return Finding(call, message, fix=fix)


def _is_planar(node: ast.expr, facts: Facts, depth: int = 0) -> bool:
    """Whether the source shows a last axis of two."""
    match facts.origin(node) if depth < 6 else None:
        case ast.List(items) | ast.Tuple(items) if items:
            if all(isinstance(each, ast.List | ast.Tuple) for each in items):
                return _is_planar(items[0], facts, depth + 1)
            return len(items) == 2 and all(facts.value(each).has_rank(0).is_yes for each in items)
        case ast.Call(_, [inner]) as call if facts.callee(call) in ("numpy.array", "numpy.asarray"):
            return _is_planar(inner, facts, depth + 1)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Div(), right):
            return _is_planar(left, facts, depth + 1) or _is_planar(right, facts, depth + 1)
        case ast.Subscript(owner, index):
            *first, last = index.elts if isinstance(index, ast.Tuple) and index.elts else [index]
            if ast.unparse(last) not in (":2", "0:2"):
                return False
            is_last_axis = "..." in map(ast.unparse, first)
            return is_last_axis or facts.value(owner).has_rank(len(first) + 1).is_yes
    return False
