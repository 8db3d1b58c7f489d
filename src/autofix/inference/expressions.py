"""Evaluates expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from autofix.inference import (
    assignments,
    call_sites,
    calls,
    changed_attributes,
    loops,
    mappings,
    objects,
    operators,
    sequences,
    subscripts,
    truth,
)
from autofix.inference.conditions import ALWAYS
from autofix.inference.joining import concatenate
from autofix.inference.models.indexing import Index, Slice
from autofix.inference.reading import named_in, read_all
from autofix.inference.state import State
from autofix.inference.truth import Truth
from autofix.inference.values import NONE, Argument, Const, DictValue, TupleValue, Value, new_list

_DEEPEST = 60


def evaluate(state: State, node: ast.expr) -> Value:
    state.work += 1
    kind = type(node)
    if kind is ast.Constant:
        return Const(node.__dict__["value"])
    if kind is ast.Name:
        value = objects.variable(state, node.__dict__["id"])
    elif state.depth > _DEEPEST + 4 * len(state.stack):
        value = _too_deep(state, node)
    else:
        state.depth += 1
        value = _EVALUATORS.get(kind, _other)(state, node)
        state.depth -= 1
    if node is state.focus.copied:
        value = state.through(state.copy_point("expression", state.site(node)), value)
    if state.frame.watched and not (state.focus.is_cheap_pass or state.focus.notes_copies):
        state.log.values.setdefault(node, []).append((value, state.when))
    return value


def argument(state: State, node: ast.expr) -> Argument:
    return Argument(evaluate(state, node), state.site(node))


def index(state: State, node: ast.expr) -> Index:
    axes = node.elts if isinstance(node, ast.Tuple) else [node]
    given = [argument(state, axis) for axis in axes]
    seq = given[0].value if len(given) == 1 and axes[0] is node else None
    if type(seq) is TupleValue and any(
        type(v) is Slice for v in (*seq.head, *(v for v, _ in seq.tail))
    ):
        # A tuple of slices in a variable. Axes that cannot be counted may cut anywhere.
        anywhere = [Slice(state.number(), None, None)] * 2 if seq.tail else []
        return Index(
            [Argument(value) for value in (*seq.head, *anywhere)], ast.Tuple([], ast.Load())
        )
    return Index(given, node)


def test(state: State, node: ast.expr) -> Truth:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return test(state, node.operand)[::-1]
    if not isinstance(node, ast.BoolOp):
        outcome = state.guards.outcome(state.frame.module, node)
        if outcome is not None:
            return truth.known(outcome)
        value = evaluate(state, node)
        return truth.of(state, value)
    is_or, start = isinstance(node.op, ast.Or), state.when
    goes_on: int | None = ALWAYS
    stops = []
    with sometimes(state):
        for operand in node.values:
            assert goes_on is not None
            state.when = start | goes_on
            on, stop = test(state, operand)[:: -1 if is_or else 1]
            stops += [] if stop is None else [goes_on | stop]
            if (goes_on := None if on is None else goes_on | on) is None:
                break
    state.when = start
    stopped = state.conditions.any_of(stops) if stops else None
    return (stopped, goes_on) if is_or else (goes_on, stopped)


@contextmanager
def sometimes(state: State) -> Iterator[None]:
    """Marks a part of a statement that may not run, so that nothing is hoisted out of it."""
    frame, statement = state.frame, state.frame.statement
    frame.statement = None
    yield
    frame.statement = statement


def choose(
    state: State, found: Truth, yes: Callable[[], Value | None], no: Callable[[], Value | None]
) -> Value | None:
    sides = [
        (when, action) for when, action in zip(found, (yes, no), strict=True) if when is not None
    ]
    return state.branch(sides)


def _too_deep(state: State, node: ast.expr) -> Value:
    names = [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
    read_all(
        state, [objects.variable(state, name) for name in dict.fromkeys(names)], state.site(node)
    )
    return state.fresh(None, state.site(node))


def _other(state: State, node: ast.expr) -> Value:
    if isinstance(node, ast.JoinedStr) and state.focus.is_cheap_pass:
        return state.fresh("str")
    parts = [
        evaluate(state, part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)
    ]
    if isinstance(node, ast.Starred | ast.Await):
        return parts[0]
    read_all(state, parts, state.site(node))
    return state.fresh("str" if isinstance(node, ast.JoinedStr | ast.FormattedValue) else "other")


def _attribute(state: State, node: ast.Attribute) -> Value:
    owner, site = evaluate(state, node.value), state.site(node)
    value = objects.attribute(state, owner, node.attr, site)
    return changed_attributes.as_tested(state, owner, node.attr, value, site)


def _subscript(state: State, node: ast.Subscript) -> Value:
    owner = evaluate(state, node.value)
    return subscripts.load(state, owner, index(state, node.slice), state.site(node))


def _slice(state: State, node: ast.Slice) -> Value:
    lower, upper, step = (
        evaluate(state, part) if part else None for part in (node.lower, node.upper, node.step)
    )
    return Slice(lower, upper, step)


def _binary(state: State, node: ast.BinOp) -> Value:
    left, right = argument(state, node.left), argument(state, node.right)
    return operators.binary(state, node.op, left, right, state.site(node))


def _unary(state: State, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return truth.as_value(test(state, node))
    return operators.unary(state, node.op, argument(state, node.operand), state.site(node))


def _compare(state: State, node: ast.Compare) -> Value:
    if len(node.ops) > 1:
        return _other(state, node)
    left = argument(state, node.left)
    bound = node.comparators[0]
    state.is_comparing = isinstance(bound, ast.BinOp) and isinstance(
        bound.left, ast.Name | ast.Attribute
    )
    right = argument(state, bound)
    state.is_comparing = False
    return truth.compare(state, node.ops[0], left, right, state.site(node))


def _boolean(state: State, node: ast.BoolOp, first: int = 0) -> Value:
    value = evaluate(state, node.values[first])
    if first == len(node.values) - 1:
        return value
    if first > _DEEPEST:
        return _too_deep(state, node)
    found = truth.of(state, value)[:: -1 if isinstance(node.op, ast.Or) else 1]
    with sometimes(state):
        result = choose(
            state, (found[0], found[1]), lambda: _boolean(state, node, first + 1), lambda: value
        )
    return result or value


def _conditional(state: State, node: ast.IfExp) -> Value:
    found = test(state, node.test)
    with sometimes(state):
        return (
            choose(
                state,
                found,
                lambda: evaluate(state, node.body),
                lambda: evaluate(state, node.orelse),
            )
            or NONE
        )


def _display(state: State, node: ast.Tuple | ast.List | ast.Set) -> Value:
    seq, plain = TupleValue(), list[Value]()
    for element in node.elts:
        if isinstance(element, ast.Starred):
            more = sequences.items(state, evaluate(state, element.value), state.site(element))
            seq, plain = concatenate(concatenate(seq, TupleValue(tuple(plain))), more), []
        else:
            plain.append(evaluate(state, element))
    seq = (
        concatenate(seq, TupleValue(tuple(plain)))
        if seq.head or seq.tail
        else TupleValue(tuple(plain))
    )
    return seq if isinstance(node, ast.Tuple) else new_list(seq, isinstance(node, ast.Set))


def _dict(state: State, node: ast.Dict) -> Value:
    dictionary = DictValue({})
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            mappings.update(state, dictionary, evaluate(state, value), state.site(value))
        else:
            mappings.store(state, dictionary, evaluate(state, key), evaluate(state, value), key)
    return dictionary


def _named(state: State, node: ast.NamedExpr) -> Value:
    value = evaluate(state, node.value)
    assignments.assign(state, node.target, value)
    return value


def _yield(state: State, node: ast.Yield | ast.YieldFrom) -> Value:
    value = evaluate(state, node.value) if node.value else NONE
    if isinstance(node, ast.YieldFrom):
        more = sequences.loosened(sequences.items(state, value, state.site(node)))
        state.frame.yields += [(item, when | state.when) for item, when in more.tail]
    else:
        state.frame.yields.append((value, state.when))
    read_all(state, [value], state.site(node))
    if state.frame.function and state.focus.notes_copies:
        state.frame.suspended += named_in(state, state.frame.function.node)
    state.tracking_at_yield = state.tracking
    return state.fresh(None)


_EVALUATORS: dict[type[ast.expr], Callable[[State, Any], Value]] = {
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: lambda state, node: call_sites.evaluate(state, node),
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.IfExp: _conditional,
    ast.Dict: _dict,
    ast.NamedExpr: _named,
    ast.Lambda: lambda state, node: calls.define(state, node, state.frame),
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), _display),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp),
        lambda state, node: loops.comprehension(state, node),
    ),
}
