"""Starts a run at a function or at the top of a script, as an unseen caller would."""

from __future__ import annotations

import ast
import sys
from dataclasses import replace

from autofix.inference import autodiff, calls, objects, statements
from autofix.inference.callers import name_of
from autofix.inference.conditions import ALWAYS, DOUBTFUL
from autofix.inference.declarations import is_library_function, turns_gradients_off
from autofix.inference.events import Backward, EventLog
from autofix.inference.reading import reachable, read
from autofix.inference.state import BudgetExhausted, Focus, Frame, State
from autofix.inference.tables.training import (
    GRAPH_HOOKS,
    is_criterion_name,
    is_loss_name,
    is_prediction_name,
    is_trained_name,
)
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
        _exercise_method(state, left, root)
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
    if turns_gradients_off(root.module):
        state.tracking = None
    return _call_from_outside(state, function, root)


def _call_from_outside(state: State, function: Function, site: Site) -> list[Value]:
    """Calls a function with unknown arguments, and gives what the caller can then reach."""
    frame = Frame(function.module, function, {}, in_focus=True)
    calls.bind_unknown(state, function, frame, site)
    given = list(frame.variables.values())
    owner, name = function.owner, getattr(function.node, "name", "")
    is_criterion = owner is not None and is_criterion_name(owner.node.name)
    is_loss = is_loss_name(name) or (is_criterion and name in ("forward", "__call__"))
    is_graph_hook = owner is not None and any("MessagePassing" in b for b in owner.library_bases)
    is_trained = is_loss or is_trained_name(name) or (is_graph_hook and name in GRAPH_HOOKS)
    if owner and owner.is_function:
        state.tracking, is_trained = None, False
    seeks_faults = state.focus.is_cheap_pass or state.focus.notes_copies
    definition = Site(function.module, function.node)
    is_offered = seeks_faults and not is_trained and is_library_function(definition, state.classes)
    if is_trained or is_offered:
        for first in given[function.receiver is not None :][:1]:
            _needs_gradient(first, NeedsGrad.LIKELY)
    for parameter, value in frame.variables.items() if is_trained and is_loss else ():
        if seeks_faults and is_prediction_name(str(parameter)):
            _needs_gradient(value, NeedsGrad.YES)
    result = calls.enter(state, frame, is_trained)
    if is_offered and state.tracking is not None:
        state.log.is_offered = True
        roots = autodiff.edges(reachable(state, [result], into_objects=False))
        state.log.backwards.append(Backward(roots, state.tick(), DOUBTFUL, None))
    return [*given, result]


def _needs_gradient(argument: Value, need: NeedsGrad) -> None:
    for ref, _ in references(argument):
        if not ref.obj.type_tested or need < NeedsGrad.YES:
            ref.obj.meta.need = need
            ref.obj.meta.graph_nodes = [(GraphNode(0, ()), ALWAYS)]


def _exercise_method(state: State, left: list[Value], root: Site) -> None:
    """Calls a method on the object that the root has built, as a library's trainer would."""
    method = state.focus.exercised
    if method is None or method in state.log.entered:
        return
    for instance in reversed(state.instances):
        found = objects.class_member(state, instance.of, name_of(method))
        if instance.is_exact and type(found) is Function and found.node is method:
            state.when, state.tracking, state.log.is_exercised = instance.born, ALWAYS, True
            left += _call_from_outside(state, replace(found, receiver=instance), root)
            return


def _exercise_idle_model(state: State, left: list[Value], root: Site) -> None:
    """Calls a model that was only built, to see how its arguments turn out."""
    if state.focus.watched in state.log.entered and not state.log.idle_layers:
        return
    given = (value for each in state.instances if each.pending for value in each.pending.values())
    takes_layer = not state.log.idle_layers.isdisjoint(given)
    if not (takes_layer or any(calls.leads_to_focus(state, each) for each in state.instances)):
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
