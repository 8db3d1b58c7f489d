"""`random.sample` no longer takes a set, or the keys or items of a dict.

It drew from them in their own order, so `list` keeps the seeded draws, where `sorted` would change
them.

Example:
    - chosen = random.sample(set(ids) - seen, 5)
    + chosen = random.sample(list(set(ids) - seen), 5)

Safety:
    Safe. A sequence gives the same draws as a list of it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    bind,
    last_name,
    method,
    observed,
    replace,
    rule,
)

SET_METHODS = ("keys", "items", "union", "intersection", "difference", "symmetric_difference")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "Population must be a sequence", facts):
        if not isinstance(call, ast.Call) or last_name(call.func) != "sample":
            continue
        if (given := bind(call, "population, k")) and "population" in given:
            yield _finding(call, given["population"], YES, facts)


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
    if given and (items := given.get("population")):
        yield _finding(call, items, _is_set(items, facts), facts)


def _finding(call: ast.Call, items: ast.expr, is_set: Answer, facts: Facts) -> Finding:
    edit = replace(items, Code("$list($items)", list=Symbol("builtins.list"), items=items))
    message = f"`random.sample` takes a sequence, and `{facts.text(items)}` is a set"
    fix = Fix("`random.sample` used to list the set in this same order", [edit], either_way=True)
    return Finding(call, message, fix=fix, when={"the argument is a set": is_set})


def _is_sample(call: ast.Call, facts: Facts) -> bool:
    match call.func:
        case ast.Attribute(owner, "sample") if not facts.callee(call):
            makers = (facts.about(each).callee(each.node) for each in facts.definitions(owner))
            return "random.Random" in makers
    return facts.callee(call) == "random.sample"


def _is_set(node: ast.expr, facts: Facts) -> Answer:
    """It is no where nothing suggests a set, since a finding needs some evidence."""
    value = facts.value(node)
    if not (is_set := value.present.is_a("set", "view")).is_unknown:
        return is_set
    sources = [each.node for each in facts.definitions(node)]
    is_likely = value.kinds & {"set", "view"} or any(map(_looks_like_a_set, sources))
    return UNKNOWN if is_likely else NO


def _looks_like_a_set(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.BitAnd() | ast.BitOr() | ast.BitXor(), right):
            return _looks_like_a_set(left) or _looks_like_a_set(right)
        case ast.Set() | ast.SetComp() | ast.Call(ast.Name("set" | "frozenset")):
            return True
    return method(node) in SET_METHODS
