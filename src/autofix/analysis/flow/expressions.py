"""Evaluates expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from autofix.analysis.flow import (
    assignments,
    call_sites,
    calls,
    loops,
    mappings,
    objects,
    operators,
    sequences,
    settings,
    subscripts,
    truth,
)
from autofix.analysis.flow.conditions import ALWAYS
from autofix.analysis.flow.indexing import Index, Slice
from autofix.analysis.flow.joining import concatenate
from autofix.analysis.flow.reading import named_in, read_all
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.truth import Truth
from autofix.analysis.flow.values import (
    NONE,
    Argument,
    Const,
    Row,
    Table,
    Value,
    new_list,
)

_DEEPEST = 60


def evaluate(run: Run, node: ast.expr) -> Value:
    run.work += 1
    kind = type(node)
    if kind is ast.Constant:
        return Const(node.__dict__["value"])
    if kind is ast.Name:
        value = objects.variable(run, node.__dict__["id"])
    elif run.depth > _DEEPEST + 4 * len(run.stack):
        value = _too_deep(run, node)
    else:
        run.depth += 1
        value = _EVALUATORS.get(kind, _other)(run, node)
        run.depth -= 1
    if run.frame.watched:
        run.trace.values.setdefault(node, []).append((value, run.when))
    return value


def argument(run: Run, node: ast.expr) -> Argument:
    return Argument(evaluate(run, node), run.site(node))


def index(run: Run, node: ast.expr) -> Index:
    axes = node.elts if isinstance(node, ast.Tuple) else [node]
    given = [argument(run, axis) for axis in axes]
    row = given[0].value if len(given) == 1 and axes[0] is node else None
    if type(row) is Row and any(type(v) is Slice for v in (*row.head, *(v for v, _ in row.tail))):
        # A tuple of slices in a variable. Axes that cannot be counted may cut anywhere.
        anywhere = [Slice(run.number(), None, None)] * 2 if row.tail else []
        return Index(
            [Argument(value) for value in (*row.head, *anywhere)], ast.Tuple([], ast.Load())
        )
    return Index(given, node)


def test(run: Run, node: ast.expr) -> Truth:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return test(run, node.operand)[::-1]
    if not isinstance(node, ast.BoolOp):
        outcome = run.guards.outcome(run.frame.module, node)
        if outcome is not None:
            return truth.known(outcome)
        value = evaluate(run, node)
        return truth.of(run, value)
    is_or, start = isinstance(node.op, ast.Or), run.when
    goes_on: int | None = ALWAYS
    stops = []
    with sometimes(run):
        for operand in node.values:
            assert goes_on is not None
            run.when = start | goes_on
            on, stop = test(run, operand)[:: -1 if is_or else 1]
            stops += [] if stop is None else [goes_on | stop]
            if (goes_on := None if on is None else goes_on | on) is None:
                break
    run.when = start
    stopped = run.conditions.any_of(stops) if stops else None
    return (stopped, goes_on) if is_or else (goes_on, stopped)


@contextmanager
def sometimes(run: Run) -> Iterator[None]:
    """For a part of a statement that may not run, so that nothing is hoisted out of it."""
    frame, statement = run.frame, run.frame.statement
    frame.statement = None
    yield
    frame.statement = statement


def choose(
    run: Run, found: Truth, yes: Callable[[], Value | None], no: Callable[[], Value | None]
) -> Value | None:
    sides = [
        (when, action) for when, action in zip(found, (yes, no), strict=True) if when is not None
    ]
    return run.branch(sides)


def _too_deep(run: Run, node: ast.expr) -> Value:
    names = [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
    read_all(run, [objects.variable(run, name) for name in dict.fromkeys(names)], run.site(node))
    return run.fresh(None, run.site(node))


def _other(run: Run, node: ast.expr) -> Value:
    if isinstance(node, ast.JoinedStr) and run.focus.is_scouting:
        return run.fresh("str")
    parts = [
        evaluate(run, part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)
    ]
    if isinstance(node, ast.Starred | ast.Await):
        return parts[0]
    read_all(run, parts, run.site(node))
    return run.fresh("str" if isinstance(node, ast.JoinedStr | ast.FormattedValue) else "other")


def _attribute(run: Run, node: ast.Attribute) -> Value:
    owner, site = evaluate(run, node.value), run.site(node)
    value = objects.attribute(run, owner, node.attr, site)
    if run.focus.expanded is None and not run.focus.is_scouting:
        return settings.as_tested(run, owner, node.attr, value, site)
    return value


def _subscript(run: Run, node: ast.Subscript) -> Value:
    owner = evaluate(run, node.value)
    return subscripts.load(run, owner, index(run, node.slice), run.site(node))


def _slice(run: Run, node: ast.Slice) -> Value:
    lower, upper, step = (
        evaluate(run, part) if part else None for part in (node.lower, node.upper, node.step)
    )
    return Slice(lower, upper, step)


def _binary(run: Run, node: ast.BinOp) -> Value:
    left, right = argument(run, node.left), argument(run, node.right)
    return operators.binary(run, node.op, left, right, run.site(node))


def _unary(run: Run, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return truth.as_value(test(run, node))
    return operators.unary(run, node.op, argument(run, node.operand), run.site(node))


def _compare(run: Run, node: ast.Compare) -> Value:
    if len(node.ops) > 1:
        return _other(run, node)
    left = argument(run, node.left)
    bound = node.comparators[0]
    run.is_comparing = isinstance(bound, ast.BinOp) and isinstance(
        bound.left, ast.Name | ast.Attribute
    )
    right = argument(run, bound)
    run.is_comparing = False
    return truth.compare(run, node.ops[0], left, right, run.site(node))


def _boolean(run: Run, node: ast.BoolOp, first: int = 0) -> Value:
    value = evaluate(run, node.values[first])
    if first == len(node.values) - 1:
        return value
    if first > _DEEPEST:
        return _too_deep(run, node)
    found = truth.of(run, value)[:: -1 if isinstance(node.op, ast.Or) else 1]
    with sometimes(run):
        result = choose(
            run, (found[0], found[1]), lambda: _boolean(run, node, first + 1), lambda: value
        )
    return result or value


def _conditional(run: Run, node: ast.IfExp) -> Value:
    found = test(run, node.test)
    with sometimes(run):
        return (
            choose(run, found, lambda: evaluate(run, node.body), lambda: evaluate(run, node.orelse))
            or NONE
        )


def _display(run: Run, node: ast.Tuple | ast.List | ast.Set) -> Value:
    row, plain = Row(), list[Value]()
    for element in node.elts:
        if isinstance(element, ast.Starred):
            more = sequences.items(run, evaluate(run, element.value), run.site(element))
            row, plain = concatenate(concatenate(row, Row(tuple(plain))), more), []
        else:
            plain.append(evaluate(run, element))
    row = concatenate(row, Row(tuple(plain))) if row.head or row.tail else Row(tuple(plain))
    return row if isinstance(node, ast.Tuple) else new_list(row)


def _dict(run: Run, node: ast.Dict) -> Value:
    table = Table({})
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            mappings.update(run, table, evaluate(run, value), run.site(value))
        else:
            mappings.store(run, table, evaluate(run, key), evaluate(run, value))
    return table


def _named(run: Run, node: ast.NamedExpr) -> Value:
    value = evaluate(run, node.value)
    assignments.assign(run, node.target, value)
    return value


def _yield(run: Run, node: ast.Yield | ast.YieldFrom) -> Value:
    value = evaluate(run, node.value) if node.value else NONE
    if isinstance(node, ast.YieldFrom):
        more = sequences.loosened(sequences.items(run, value, run.site(node)))
        run.frame.yields += [(item, when | run.when) for item, when in more.tail]
    else:
        run.frame.yields.append((value, run.when))
    read_all(run, [value], run.site(node))
    if run.frame.function and not run.focus.is_scouting:
        run.frame.suspended += named_in(run, run.frame.function.node)
    run.tracking_at_yield = run.tracking
    return run.fresh(None)


_EVALUATORS: dict[type[ast.expr], Callable[[Run, Any], Value]] = {
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: lambda run, node: call_sites.evaluate(run, node),
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.IfExp: _conditional,
    ast.Dict: _dict,
    ast.NamedExpr: _named,
    ast.Lambda: lambda run, node: calls.define(run, node, run.frame),
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), _display),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp),
        lambda run, node: loops.comprehension(run, node),
    ),
}
