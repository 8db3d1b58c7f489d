"""Executes statements. Each gives whether the path goes on after it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from autofix.inference import (
    assignments,
    calls,
    expressions,
    loops,
    objects,
    sequences,
    try_statements,
)
from autofix.inference.conditions import (
    DOUBTFUL,
    EVALUATING,
    TRAINING,
    UNUSUAL,
    PathCondition,
    consistent,
)
from autofix.inference.reading import may_hand_back, read_all
from autofix.inference.state import BudgetExhausted, State
from autofix.inference.values import (
    CONTENTS,
    NONE,
    Arguments,
    DictValue,
    ListValue,
    TupleValue,
    Value,
    constant,
    references,
)
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.syntax import last_name

_DEEPEST_NESTING = 50
_REPORTING = frozenset("add_argument add_scalar debug info print set_description warning".split())
_FORMATTING = frozenset("float format int item join len mean round size str sum time".split())
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)


@dataclass(slots=True, eq=False)
class Mode(Value):
    """A context manager that switches gradients or autocast."""

    switches_tracking: bool = False
    tracking: PathCondition | None = None
    autocast: str | None = None


def execute(state: State, body: Sequence[ast.stmt]) -> bool:
    frame = state.frame
    if state.work > state.most_work:
        raise BudgetExhausted
    for statement in body:
        if state.is_aside and state.focus.is_cheap_pass and _builds_nothing(state, statement):
            continue
        if frame.try_block:
            try_statements.may_raise(state, frame.try_block)
        if executor := _EXECUTORS.get(type(statement)):
            frame.statement = statement if isinstance(statement, _SIMPLE) else None
            frame.statement_time = state.tick()
            if not executor(state, statement):
                return False
    return True


def _builds_nothing(state: State, statement: ast.stmt) -> bool:
    """A cheap pass needs only a constructor's layers, and not its checks or initialisation."""
    if isinstance(statement, ast.If):
        return not statement.orelse and isinstance(statement.body[-1], ast.Raise)
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or state.frame.watched:
        return isinstance(statement, ast.Assert)
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    return "weights" in name and not any(
        getattr(f, "name", "") == name for f in state.focus.functions
    )


def _side(state: State, body: Sequence[ast.stmt]) -> Value | None:
    return NONE if execute(state, body) else None


def _assign(state: State, node: ast.Assign | ast.AnnAssign) -> bool:
    if node.value is None:
        return True
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    value, site = expressions.evaluate(state, node.value), state.site(node.value)
    is_alias = isinstance(node.value, ast.Name | ast.Subscript | ast.Attribute)
    if is_alias and type(targets[0]) is ast.Name and references(value) and state.focus.notes_copies:
        value = state.through(state.copy_point("alias", site), value)
    for target in targets:
        assignments.assign(state, target, value, site)
    return True


def _augment(state: State, node: ast.AugAssign) -> bool:
    assignments.augment(state, node)
    return True


def _expression(state: State, node: ast.Expr) -> bool:
    if isinstance(node.value, ast.Constant):
        return True
    is_recorded = state.focus.expanded is None or (
        state.frame.watched and not state.focus.is_cheap_pass
    )
    if not is_recorded and _only_reports(state.site(node.value)):
        return True
    value = expressions.evaluate(state, node.value)
    if isinstance(node.value, ast.Call):
        if type(value) is Mode and value.switches_tracking:
            state.tracking = value.tracking
        assignments.rebind_after_methods(state, node.value, value)
    return True


def _only_reports(call: Site) -> bool:
    """Whether a statement only prints, logs or declares an option, which changes no value."""
    if not isinstance(call.node, ast.Call) or last_name(call.node.func) not in _REPORTING:
        return False
    memo, key = call.module.memo, (_only_reports, call.node)
    if key not in memo:
        called = (part.func for part in ast.walk(call.node) if isinstance(part, ast.Call))
        memo[key] = all(last_name(each) in _REPORTING | _FORMATTING for each in called)
    return bool(memo[key])


def _return(state: State, node: ast.Return) -> bool:
    value = expressions.evaluate(state, node.value) if node.value else NONE
    state.frame.returns.append((value, state.exit(state.frame.mark)))
    return False


def _if(state: State, node: ast.If) -> bool:
    if state.depth > 2 * _DEEPEST_NESTING + 4 * len(state.stack):
        state.log.is_partial = True
        return True
    # However long a chain of `elif`s is, it counts as one level.
    step = not (len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If))
    state.depth += step
    found = expressions.test(state, node.test)
    if found[0] is not None and found[1] is not None:
        found = sides = state.conditions.opposed(found[0], found[1])
        state.log.branches.append((state.site(node), *sides))
    # Not `partial`, which recurses in C, where Python 3.12 allows few levels.
    ended = expressions.choose(
        state, found, lambda: _side(state, node.body), lambda: _side(state, node.orelse)
    )
    state.depth -= step
    return ended is not None


def _match(state: State, node: ast.Match) -> bool:
    subject = expressions.evaluate(state, node.subject)
    read_all(state, [subject], state.site(node.subject))
    for pattern in (part for case in node.cases for part in ast.walk(case.pattern)):
        if name := getattr(pattern, "name", None):
            state.store(
                state.frame.variables, name, may_hand_back(state, state.fresh(None), [subject])
            )
    bodies = [*(case.body for case in node.cases), []]
    sides = zip(state.conditions.exclusive(len(bodies)), bodies, strict=True)
    return state.branch([(when, partial(_side, state, body)) for when, body in sides]) is not None


def _with(state: State, node: ast.With | ast.AsyncWith) -> bool:
    tracking, autocast, switched = state.tracking, state.autocast, False
    for item in node.items:
        state.tracking_at_yield = state.tracking
        value = expressions.evaluate(state, item.context_expr)
        # `no_grad() if frozen else nullcontext()` counts as off: nothing is then claimed or edited.
        for mode in (o for o, _ in getattr(value, "options", [(value, 0)]) if type(o) is Mode):
            state.autocast = mode.autocast or state.autocast
            if mode.switches_tracking:
                state.tracking, switched = mode.tracking, True
        if type(value) is TupleValue and value.tail:
            state.tracking, switched = state.tracking_at_yield, True
            value = value.tail[0][0]
        if item.optional_vars:
            assignments.assign(state, item.optional_vars, value)
    alive = execute(state, node.body)
    state.tracking, state.autocast = tracking if switched else state.tracking, autocast
    return alive


def _break(state: State, node: ast.Break | ast.Continue) -> bool:
    for loop in state.frame.loops[-1:]:
        if isinstance(node, ast.Break):
            loop.breaks.append(state.exit(loop.mark))
        else:
            loop.continues.append(state.exit(loop.pass_mark))
    return False


def _assert(state: State, node: ast.Assert) -> bool:
    holds = expressions.test(state, node.test)[0]
    if holds is None or not consistent(state.when | holds):
        # Only a literal ends the path for sure: any other inferred value may be too narrow.
        state.when |= UNUSUAL
        return not isinstance(node.test, ast.Constant)
    function = state.frame.function.node if state.frame.function else None
    is_constructor = isinstance(function, FunctionNode) and function.name == "__init__"
    if is_constructor and not state.when and not state.frame.returns and not state.frame.loops:
        state.log.asserted |= holds & ~(DOUBTFUL | UNUSUAL | TRAINING | EVALUATING)
    return True


def _define(state: State, node: FunctionNode | ast.ClassDef) -> bool:
    frame = state.frame
    if isinstance(node, ast.ClassDef):
        if frame.function:
            state.store(
                frame.variables, node.name, objects.class_of(state, frame.module, node, frame)
            )
    else:
        function = calls.define(state, node, frame if frame.function else None)
        state.store(frame.variables, node.name, function)
    return True


def _import(state: State, node: ast.Import | ast.ImportFrom) -> bool:
    """A module's own imports are resolved when a name is first used."""
    for alias in node.names if state.frame.function else ():
        found = objects.from_referent(state, state.names.imported(state.frame.module, node, alias))
        state.store(state.frame.variables, alias.asname or alias.name.partition(".")[0], found)
    return True


def _declare(state: State, node: ast.Global | ast.Nonlocal) -> bool:
    frame = state.frame
    frame.shared_names = frame.shared_names or {}
    for name in node.names:
        outer = frame.outer if isinstance(node, ast.Nonlocal) else None
        while outer and name not in outer.variables:
            outer = outer.outer
        frame.shared_names[name] = (
            outer.variables if outer else state.globals.setdefault(frame.module, {})
        )
    return True


def _delete(state: State, node: ast.Delete) -> bool:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            owner, key = (
                expressions.evaluate(state, target.value),
                expressions.evaluate(state, target.slice),
            )
            if type(owner) is DictValue and constant(key) is not ...:
                state.store(owner.slots, constant(key), None)
            elif type(owner) is ListValue and constant(key) == -1:
                sequences.list_method(state, owner, "pop", Arguments(), state.site(target))
            elif type(owner) is ListValue:
                state.store(
                    owner.slots,
                    CONTENTS,
                    sequences.loosened(sequences.contents(owner) or TupleValue()),
                )
    return True


_EXECUTORS: dict[type[ast.AST], Callable[[State, Any], bool]] = {
    ast.AugAssign: _augment,
    ast.Expr: _expression,
    ast.Return: _return,
    ast.If: _if,
    ast.Match: _match,
    ast.While: lambda state, node: loops.while_loop(state, node),
    ast.Assert: _assert,
    ast.Delete: _delete,
    ast.Raise: lambda state, node: False,
    **dict.fromkeys((ast.Assign, ast.AnnAssign), _assign),
    **dict.fromkeys((ast.For, ast.AsyncFor), lambda state, node: loops.for_loop(state, node)),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys(
        (ast.Try, getattr(ast, "TryStar", ast.Try)),
        lambda state, node: try_statements.execute(state, node),
    ),
    **dict.fromkeys((ast.Break, ast.Continue), _break),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _define),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _import),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _declare),
}
