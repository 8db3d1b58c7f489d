"""Executes statements. Each gives whether the path goes on after it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from autofix.analysis.flow import (
    assignments,
    attempts,
    calls,
    expressions,
    loops,
    objects,
    sequences,
)
from autofix.analysis.flow.conditions import (
    DOUBTFUL,
    EVALUATING,
    TRAINING,
    UNUSUAL,
    When,
    consistent,
)
from autofix.analysis.flow.reading import may_hand_back, read_all
from autofix.analysis.flow.run import Exhausted, Run
from autofix.analysis.flow.values import (
    CONTENTS,
    NONE,
    Box,
    Row,
    Table,
    Value,
    constant,
    things,
)
from autofix.analysis.module import FunctionNode

_DEEPEST_NESTING = 50
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)


@dataclass(slots=True, eq=False)
class Mode(Value):
    """A context manager that switches gradients or autocast."""

    switches_tracking: bool = False
    tracking: When | None = None
    autocast: str | None = None


def execute(run: Run, body: Sequence[ast.stmt]) -> bool:
    frame = run.frame
    if run.work > run.focus.most_work:
        raise Exhausted
    for statement in body:
        if run.is_aside and run.focus.is_scouting and _builds_nothing(run, statement):
            continue
        if frame.attempt:
            attempts.may_raise(run, frame.attempt)
        if executor := _EXECUTORS.get(type(statement)):
            frame.statement = statement if isinstance(statement, _SIMPLE) else None
            frame.statement_time = run.tick()
            if not executor(run, statement):
                return False
    return True


def _builds_nothing(run: Run, statement: ast.stmt) -> bool:
    """A scout needs only the layers of a constructor, not its checks and initialisation."""
    if isinstance(statement, ast.If):
        return not statement.orelse and isinstance(statement.body[-1], ast.Raise)
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or run.frame.watched:
        return isinstance(statement, ast.Assert)
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    return "weights" in name and not any(
        getattr(f, "name", "") == name for f in run.focus.functions
    )


def _side(run: Run, body: Sequence[ast.stmt]) -> Value | None:
    return NONE if execute(run, body) else None


def _assign(run: Run, node: ast.Assign | ast.AnnAssign) -> bool:
    if node.value is None:
        return True
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    value, site = expressions.evaluate(run, node.value), run.site(node.value)
    is_alias = isinstance(node.value, ast.Name | ast.Subscript | ast.Attribute)
    if is_alias and type(targets[0]) is ast.Name and things(value) and not run.focus.is_scouting:
        value = run.through(run.cut("alias", site), value)
    for target in targets:
        assignments.assign(run, target, value, site)
    return True


def _augment(run: Run, node: ast.AugAssign) -> bool:
    assignments.augment(run, node)
    return True


def _expression(run: Run, node: ast.Expr) -> bool:
    if isinstance(node.value, ast.Constant):
        return True
    value = expressions.evaluate(run, node.value)
    if isinstance(node.value, ast.Call):
        if type(value) is Mode and value.switches_tracking:
            run.tracking = value.tracking
        assignments.rebind_after_methods(run, node.value, value)
    return True


def _return(run: Run, node: ast.Return) -> bool:
    value = expressions.evaluate(run, node.value) if node.value else NONE
    run.frame.returns.append((value, run.exit(run.frame.mark)))
    return False


def _if(run: Run, node: ast.If) -> bool:
    if run.depth > 2 * _DEEPEST_NESTING + 4 * len(run.stack):
        run.trace.is_partial = True
        return True
    # However long a chain of `elif`s is, it counts as one level.
    step = not (len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If))
    run.depth += step
    found = expressions.test(run, node.test)
    # Not `partial`, which recurses in C, where Python 3.12 allows few levels.
    ended = expressions.choose(
        run, found, lambda: _side(run, node.body), lambda: _side(run, node.orelse)
    )
    run.depth -= step
    return ended is not None


def _match(run: Run, node: ast.Match) -> bool:
    subject = expressions.evaluate(run, node.subject)
    read_all(run, [subject], run.site(node.subject))
    for pattern in (part for case in node.cases for part in ast.walk(case.pattern)):
        if name := getattr(pattern, "name", None):
            run.store(run.frame.variables, name, may_hand_back(run, run.fresh(None), [subject]))
    bodies = [*(case.body for case in node.cases), []]
    sides = zip(run.conditions.exclusive(len(bodies)), bodies, strict=True)
    return run.branch([(when, partial(_side, run, body)) for when, body in sides]) is not None


def _with(run: Run, node: ast.With | ast.AsyncWith) -> bool:
    tracking, autocast, switched = run.tracking, run.autocast, False
    for item in node.items:
        run.tracking_at_yield = run.tracking
        value = expressions.evaluate(run, item.context_expr)
        # `no_grad() if frozen else nullcontext()` counts as off: nothing is then claimed or edited.
        for mode in (o for o, _ in getattr(value, "options", [(value, 0)]) if type(o) is Mode):
            run.autocast = mode.autocast or run.autocast
            if mode.switches_tracking:
                run.tracking, switched = mode.tracking, True
        if type(value) is Row and value.tail:
            run.tracking, switched = run.tracking_at_yield, True
            value = value.tail[0][0]
        if item.optional_vars:
            assignments.assign(run, item.optional_vars, value)
    alive = execute(run, node.body)
    run.tracking, run.autocast = tracking if switched else run.tracking, autocast
    return alive


def _break(run: Run, node: ast.Break | ast.Continue) -> bool:
    for loop in run.frame.loops[-1:]:
        if isinstance(node, ast.Break):
            loop.breaks.append(run.exit(loop.mark))
        else:
            loop.continues.append(run.exit(loop.pass_mark))
    return False


def _assert(run: Run, node: ast.Assert) -> bool:
    holds = expressions.test(run, node.test)[0]
    if holds is None or not consistent(run.when | holds):
        # Only a literal ends the path for sure: our idea of any other value may be too narrow.
        run.when |= UNUSUAL
        return not isinstance(node.test, ast.Constant)
    function = run.frame.function.node if run.frame.function else None
    is_constructor = isinstance(function, FunctionNode) and function.name == "__init__"
    if is_constructor and not run.when and not run.frame.returns and not run.frame.loops:
        run.trace.asserted |= holds & ~(DOUBTFUL | UNUSUAL | TRAINING | EVALUATING)
    return True


def _define(run: Run, node: FunctionNode | ast.ClassDef) -> bool:
    frame = run.frame
    if isinstance(node, ast.ClassDef):
        if frame.function:
            run.store(frame.variables, node.name, objects.class_of(run, frame.module, node, frame))
    else:
        function = calls.define(run, node, frame if frame.function else None)
        run.store(frame.variables, node.name, function)
    return True


def _import(run: Run, node: ast.Import | ast.ImportFrom) -> bool:
    """A module's own imports are resolved when a name is first used."""
    for alias in node.names if run.frame.function else ():
        found = objects.from_referent(run, run.names.imported(run.frame.module, node, alias))
        run.store(run.frame.variables, alias.asname or alias.name.partition(".")[0], found)
    return True


def _declare(run: Run, node: ast.Global | ast.Nonlocal) -> bool:
    frame = run.frame
    frame.shared_names = frame.shared_names or {}
    for name in node.names:
        outer = frame.outer if isinstance(node, ast.Nonlocal) else None
        while outer and name not in outer.variables:
            outer = outer.outer
        frame.shared_names[name] = (
            outer.variables if outer else run.globals.setdefault(frame.module, {})
        )
    return True


def _delete(run: Run, node: ast.Delete) -> bool:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            owner, key = (
                expressions.evaluate(run, target.value),
                expressions.evaluate(run, target.slice),
            )
            if type(owner) is Table and constant(key) is not ...:
                run.store(owner.slots, constant(key), None)
            elif type(owner) is Box:
                run.store(
                    owner.slots, CONTENTS, sequences.loosened(sequences.contents(owner) or Row())
                )
    return True


_EXECUTORS: dict[type[ast.AST], Callable[[Run, Any], bool]] = {
    ast.AugAssign: _augment,
    ast.Expr: _expression,
    ast.Return: _return,
    ast.If: _if,
    ast.Match: _match,
    ast.While: lambda run, node: loops.while_loop(run, node),
    ast.Assert: _assert,
    ast.Delete: _delete,
    ast.Raise: lambda run, node: False,
    **dict.fromkeys((ast.Assign, ast.AnnAssign), _assign),
    **dict.fromkeys((ast.For, ast.AsyncFor), lambda run, node: loops.for_loop(run, node)),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys(
        (ast.Try, getattr(ast, "TryStar", ast.Try)), lambda run, node: attempts.execute(run, node)
    ),
    **dict.fromkeys((ast.Break, ast.Continue), _break),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _define),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _import),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _declare),
}
