"""`random.sample` no longer takes a set, or the keys or items of a dict.

It drew from them in their own order, so `list` keeps the seeded draws, where `sorted` would change
them.

Example:
    - chosen = random.sample(set(ids) - seen, 5)
    + chosen = random.sample(list(set(ids) - seen), 5)

Safety:
    Safe.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Symbol,
    bind,
    method,
    observed,
    replace,
    rule,
    safe,
)

SET_METHODS = ("keys", "items", "union", "intersection", "difference", "symmetric_difference")
SET_OPERATORS = ast.Sub | ast.BitAnd | ast.BitOr | ast.BitXor


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "Population must be a sequence", facts):
        if not isinstance(call, ast.Call) or not ast.unparse(call.func).endswith("sample"):
            continue
        if (given := bind(call, "population, k")) and "population" in given:
            yield _finding(call, given["population"], facts)


@rule(
    "random-sample-set",
    group="python",
    on=ast.Call,
    triggers=["sample"],
    breaks_in="python 3.11",
    needs_word="random",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, "population, k") if _is_sample(call, facts) else None
    if given and "population" in given and _is_set(items := given["population"], facts):
        yield _finding(call, items, facts)


def _finding(call: ast.Call, items: ast.expr, facts: Facts) -> Finding:
    edit = replace(items, Code("$list($items)", list=Symbol("builtins.list"), items=items))
    message = f"`random.sample` takes a sequence, and `{facts.text(items)}` is a set"
    return Finding(call, message, fix=safe("it drew from the set in this very order", edit))


def _is_sample(call: ast.Call, facts: Facts) -> bool:
    if method(call) == "sample" and isinstance(call.func, ast.Attribute):
        generators = facts.assigned_values(call.func.value)
        if any(facts.callee(each) == "random.Random" for each in [call.func.value, *generators]):
            return True
    return facts.callee(call) == "random.sample"


def _is_set(node: ast.expr, facts: Facts, depth: int = 0) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, SET_OPERATORS):
        return depth < 6 and any(
            _is_set(side, facts, depth + 1) for side in (node.left, node.right)
        )
    if values := facts.assigned_values(node):
        # After `ids = ids - seen`, it is still what the other assignments make it.
        own = [v for v in values if facts.text(getattr(v, "left", v)) != facts.text(node)]
        return depth < 6 and bool(own) and all(_is_set(v, facts, depth + 1) for v in own)
    return (
        isinstance(node, ast.Set | ast.SetComp)
        or facts.callee(node) in ("builtins.set", "builtins.frozenset")
        or method(node) in SET_METHODS
    )
