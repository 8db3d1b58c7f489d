"""Starts a run at a function or at the top of a script, as an unseen caller would."""

from __future__ import annotations

import ast
import sys
from dataclasses import replace

from autofix.inference import calls, objects, statements
from autofix.inference.conditions import ALWAYS
from autofix.inference.events import EventLog
from autofix.inference.reading import reachable, read
from autofix.inference.state import BudgetExhausted, Focus, Frame, State
from autofix.inference.tables.training import is_trained_name
from autofix.inference.values import (
    Const,
    Function,
    GraphNode,
    InstanceValue,
    NeedsGrad,
    Value,
    options,
    references,
)
from autofix.semantic.classes import Classes
from autofix.semantic.guards import Guards
from autofix.semantic.module import FunctionNode, Site

_STACK_NEEDED = 12_000


def interpret(root: Site, focus: Focus, classes: Classes, guards: Guards) -> EventLog:
    state = State(root, focus, classes, guards)
    state.frame.in_focus = True
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _STACK_NEEDED))
    try:
        left = (
            _run_function(state, root)
            if isinstance(root.node, FunctionNode)
            else _run_script(state, root)
        )
        _exercise_idle_model(state, left, root)
    except BudgetExhausted:
        left, state.log.is_partial = [], True
    finally:
        sys.setrecursionlimit(limit)
    if (state.log.writes or focus.copied) and focus.notes_copies:
        state.log.escaped = state.escaped
        # Whoever holds these, or an object's attributes, may read them at any later time.
        kept = [*left, *state.memo.values(), *state.instances, *state.escaped]
        for module, variables in state.globals.items():
            kept += variables.values() if module.tree is not root.node else ()
        for ref, when in reachable(state, kept, into_objects=True):
            read(state, ref, when, None)
    _note_kept_pieces(state)
    state.log.work = state.work
    return state.log


def callable_for(state: State, definition: Site) -> Function:
    """Gives a function, or a method of an object that is built with unknown arguments."""
    module, node = definition.module, definition.node
    assert isinstance(node, FunctionNode)
    parent = next(
        n for n in module.ancestors(node) if isinstance(n, ast.ClassDef | FunctionNode | ast.Module)
    )
    if not isinstance(parent, ast.ClassDef):
        return Function(module, node)
    owner = objects.class_of(state, module, parent)
    function, decorators = Function(module, node, owner=owner), set(objects.decorator_names(node))
    if "staticmethod" in decorators or owner.is_function:
        return function
    if "classmethod" in decorators:
        return replace(function, receiver=owner)
    if (parent, "self") not in state.memo:
        instance = state.memo[parent, "self"] = InstanceValue(owner, state.when, is_exact=False)
        state.instances.append(instance)
        if node.name != "__init__":
            instance.pending = calls.unknown_arguments(state)
    return replace(function, receiver=state.memo[parent, "self"])


def _run_script(state: State, root: Site) -> list[Value]:
    state.frame.variables = state.globals[root.module] = {"__name__": Const("__main__")}
    state.frame.watched = root.node is state.focus.watched
    state.log.entered.add(root.node)
    statements.execute(state, root.module.tree.body)
    return []


def _run_function(state: State, root: Site) -> list[Value]:
    function = callable_for(state, root)
    return _call_from_outside(state, function, root)


def _call_from_outside(state: State, function: Function, site: Site) -> list[Value]:
    """Calls a function with unknown arguments, and gives what the caller can then reach."""
    frame = Frame(function.module, function, {}, in_focus=True)
    calls.bind_unknown(state, function, frame, site)
    given = list(frame.variables.values())
    owner, name = function.owner, getattr(function.node, "name", "")
    is_trained = is_trained_name(name) or (
        name == "__call__" and owner is not None and "Loss" in owner.node.name
    )
    if owner and owner.is_function:
        state.tracking, is_trained = None, False
    if is_trained:
        for first in given[function.receiver is not None :][:1]:
            for ref, _ in references(first):
                ref.obj.meta.need = NeedsGrad.LIKELY
                ref.obj.meta.graph_nodes = [(GraphNode(0, ()), ALWAYS)]
    return [*given, calls.enter(state, frame, is_trained)]


def _exercise_idle_model(state: State, left: list[Value], root: Site) -> None:
    """Calls a model that was only built, to see how its arguments turn out."""
    if state.focus.watched in state.log.entered and not state.log.idle_layers:
        return
    if not any(calls.leads_to_focus(state, instance) for instance in state.instances):
        return
    held = [o for value in left[::-1] for o, _ in options(value)] or state.instances
    for model in held:
        if type(model) is InstanceValue and model.of.is_module:
            forward = objects.attribute(state, model, "forward", root)
            if type(forward) is Function and forward.node not in state.log.entered:
                state.when, state.tracking, state.log.is_exercised = ALWAYS, ALWAYS, True
                left += _call_from_outside(state, forward, root)
                return


def _note_kept_pieces(state: State) -> None:
    if not state.log.divides_parameter:
        return
    modules = [instance for instance in state.instances if instance.of.is_module]
    for ref, when in reachable(state, modules, into_objects=True):
        restriction, meta = ref.obj.restriction, ref.obj.meta
        if restriction and restriction.kind == "pieces" and meta.leaf and meta.is_state:
            state.log.kept_pieces.append((ref, when))
