"""Starts a walk at a function or at the top of a script, as an unseen caller would."""

from __future__ import annotations

import ast
import sys
from dataclasses import replace

from autofix.analysis.flow import calls, objects, statements
from autofix.analysis.flow.conditions import ALWAYS
from autofix.analysis.flow.events import Trace
from autofix.analysis.flow.reading import reachable, read
from autofix.analysis.flow.run import Exhausted, Focus, Frame, Run
from autofix.analysis.flow.values import (
    Const,
    Function,
    Instance,
    Need,
    Step,
    Value,
    options,
    things,
)
from autofix.analysis.guards import Guards
from autofix.analysis.module import FunctionNode, Site
from autofix.analysis.names import Names
from autofix.analysis.tensors.training import is_trained_name

# What training frameworks call, and what people call a function that computes a loss.
_STACK_NEEDED = 12_000


def trace(root: Site, focus: Focus, names: Names, guards: Guards) -> Trace:
    run = Run(root, focus, names, guards)
    run.frame.in_focus = True
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _STACK_NEEDED))
    try:
        left = (
            _run_function(run, root)
            if isinstance(root.node, FunctionNode)
            else _run_script(run, root)
        )
        _exercise_idle_model(run, left, root)
    except Exhausted:
        left, run.trace.is_partial = [], True
    finally:
        sys.setrecursionlimit(limit)
    if run.trace.writes and not focus.is_scouting:
        # Whoever holds these, or an object's attributes, may read them at any later time.
        kept = [*left, *run.memo.values(), *run.instances, *run.escaped]
        for module, variables in run.globals.items():
            kept += variables.values() if module.tree is not root.node else ()
        for thing, when in reachable(run, kept, into_objects=True):
            read(run, thing, when, None)
    _note_kept_pieces(run)
    run.trace.work = run.work
    return run.trace


def callable_for(run: Run, definition: Site) -> Function:
    """A function, or a method of an object that was built with unknown arguments."""
    module, node = definition.module, definition.node
    assert isinstance(node, FunctionNode)
    parent = next(
        n for n in module.ancestors(node) if isinstance(n, ast.ClassDef | FunctionNode | ast.Module)
    )
    if not isinstance(parent, ast.ClassDef):
        return Function(module, node)
    owner = objects.class_of(run, module, parent)
    function, decorators = Function(module, node, owner=owner), set(objects.decorator_names(node))
    if "staticmethod" in decorators or owner.is_function:
        return function
    if "classmethod" in decorators:
        return replace(function, receiver=owner)
    if (parent, "self") not in run.memo:
        instance = run.memo[parent, "self"] = Instance(owner, run.when)
        run.instances.append(instance)
        if node.name != "__init__":
            instance.pending = calls.unknown_arguments(run)
    return replace(function, receiver=run.memo[parent, "self"])


def _run_script(run: Run, root: Site) -> list[Value]:
    run.frame.variables = run.globals[root.module] = {"__name__": Const("__main__")}
    run.frame.watched = root.node is run.focus.watched
    run.trace.entered.add(root.node)
    statements.execute(run, root.module.tree.body)
    return []


def _run_function(run: Run, root: Site) -> list[Value]:
    function = callable_for(run, root)
    return _call_from_outside(run, function, root)


def _call_from_outside(run: Run, function: Function, site: Site) -> list[Value]:
    """Gives what the caller can still reach afterwards."""
    frame = Frame(function.module, function, {}, in_focus=True)
    calls.bind_unknown(run, function, frame, site)
    given = list(frame.variables.values())
    owner, name = function.owner, getattr(function.node, "name", "")
    is_trained = is_trained_name(name) or (
        name == "__call__" and owner is not None and "Loss" in owner.node.name
    )
    if owner and owner.is_function:
        run.tracking, is_trained = None, False
    if is_trained:
        for first in given[function.receiver is not None :][:1]:
            for thing, _ in things(first):
                thing.core.base.need = Need.LIKELY
                thing.core.base.steps = [(Step(0, ()), ALWAYS)]
    return [*given, calls.enter(run, frame, is_trained)]


def _exercise_idle_model(run: Run, left: list[Value], root: Site) -> None:
    """Calls a model that was only built, to see how its arguments turn out."""
    if run.focus.watched in run.trace.entered and not run.trace.idle_layers:
        return
    if not any(calls.leads_to_focus(run, instance) for instance in run.instances):
        return
    held = [o for value in left[::-1] for o, _ in options(value)] or run.instances
    for model in held:
        if type(model) is Instance and model.of.is_module:
            forward = objects.attribute(run, model, "forward", root)
            if type(forward) is Function and forward.node not in run.trace.entered:
                run.when, run.tracking, run.trace.is_exercised = ALWAYS, ALWAYS, True
                left += _call_from_outside(run, forward, root)
                return


def _note_kept_pieces(run: Run) -> None:
    if not run.trace.divides_parameter:
        return
    modules = [instance for instance in run.instances if instance.of.is_module]
    for thing, when in reachable(run, modules, into_objects=True):
        restriction, base = thing.core.restriction, thing.core.base
        if restriction and restriction.kind == "pieces" and base.leaf and base.is_state:
            run.trace.kept_pieces.append((thing, when))
