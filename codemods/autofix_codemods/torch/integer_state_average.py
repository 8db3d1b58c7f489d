"""A moving average over `state_dict()` meets an integer, which cannot be scaled in place.

Batch normalisation keeps the count of its batches there. The factor used to be truncated, which
cleared a count that only `momentum=None` reads.

Example:
      for value in average.state_dict().values():
    +     if not value.is_floating_point():
    +         continue
          value.mul_(decay)

Safety:
    Safe where the rest of the loop only updates its entries in place: each entry that is now
    skipped would raise.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    YES,
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    last_name,
    method,
    proven,
    rule,
    skip_unless,
)

NORMS = ("BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "SyncBatchNorm", "torchvision", "timm")


@rule(
    "integer-state-average",
    group="torch",
    on=(ast.AugAssign, ast.Expr),
    triggers=["mul_", "*="],
    needs_word="state_dict",
    breaks_in="torch 1.3",
)
def check(statement: ast.stmt, facts: Facts) -> Iterator[Finding]:
    if isinstance(loop := facts.parent(statement), ast.For):
        for index, each in enumerate(loop.body):
            entry, factor = _scaled(each) or (None, None)
            if entry and factor and _is_entry(entry, loop, facts):
                # The test goes before the first such statement, and covers those after it.
                if each is statement:
                    yield from _finding(loop.body[index:], entry, factor, loop, facts)
                return


def _finding(
    rest: list[ast.stmt], entry: ast.Name, factor: ast.expr, loop: ast.For, facts: Facts
) -> Iterator[Finding]:
    tests = facts.guards.controlling_tests(facts.module, rest[0])
    is_filtered = any(test.lineno > loop.lineno for test in tests)
    if is_filtered or not facts.references.is_named(*NORMS):
        return
    # An average weighs the other side by `1 - factor`.
    parts = (ast.unparse(node) for each in rest for node in ast.walk(each))
    is_weighed = any(f"{one} - {ast.unparse(factor)}" == part for part in parts for one in (1, 1.0))
    is_fraction = YES if is_weighed else facts.value(factor).is_floating
    if is_fraction.is_no:
        return
    own = {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
    is_plain = all(last_name(_updated(each)) in own for each in rest)
    requires = {
        "the factor is a float": is_fraction,
        "the loop may skip the integer entries altogether": proven(is_plain),
    }
    edit = skip_unless(rest[0], Code("$entry.is_floating_point()", entry=entry))
    fix = Fix(
        "the loop skips only the entries on which it would fail", [edit], requires, either_way=True
    )
    when = {"the model has an integer entry": UNKNOWN}
    message = "an integer entry of `state_dict()` cannot be scaled in place"
    yield Finding(rest[0], message, fix=fix, when=when)


def _scaled(statement: ast.AST) -> tuple[ast.Name, ast.expr] | None:
    """The variable that a statement multiplies in place, and the factor."""
    entry = _updated(statement)
    if not isinstance(entry, ast.Name):
        return None
    for node in ast.walk(statement):
        match node:
            case ast.AugAssign(_, ast.Mult(), by) | ast.Call(ast.Attribute(_, "mul_"), [by]):
                return entry, by
    return None


def _updated(statement: ast.AST) -> ast.expr | None:
    """The `x` of `x *= a` or `x.data.mul_(a).add_(b)`."""
    if not isinstance(statement, ast.AugAssign | ast.Expr):
        return None
    node: ast.expr = statement.target if isinstance(statement, ast.AugAssign) else statement.value
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if not node.func.attr.endswith("_"):
            return None
        node = node.func.value
    return node.value if isinstance(node, ast.Attribute) and node.attr == "data" else node


def _is_entry(entry: ast.Name, loop: ast.For, facts: Facts) -> bool:
    targets, walked = [loop.target], [loop.iter]
    if facts.callee(loop.iter) == "builtins.zip" and isinstance(loop.iter, ast.Call):
        targets, walked = getattr(loop.target, "elts", []), loop.iter.args
    return any(
        entry.id in map(last_name, ast.walk(target)) and _is_state(facts.site(each), facts)
        for target, each in zip(targets, walked, strict=False)
    )


def _is_state(site: Site, facts: Facts, depth: int = 0) -> bool:
    """Whether it is `state_dict()`, or a list or view of all that it holds."""
    for each in facts.definitions(site) if depth < 5 else ():
        match each.node:
            case ast.Call(ast.Name("list" | "tuple"), [inner]) | ast.Call(
                ast.Attribute(inner, "values" | "items")
            ):
                return _is_state(each.at(inner), facts, depth + 1)
        return method(each.node) == "state_dict"
    return False
