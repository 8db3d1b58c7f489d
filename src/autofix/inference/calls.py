"""Calls a value: follows the project's functions, and hands the rest on."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from autofix.inference import (
    allowances,
    autodiff,
    changed_attributes,
    expressions,
    mappings,
    objects,
    sequences,
    statements,
    trained_results,
    unknown_calls,
)
from autofix.inference.callers import code_matches, name_of
from autofix.inference.conditions import ALWAYS, DOUBTFUL, TRAINING
from autofix.inference.declarations import tensor_parameters
from autofix.inference.events import Backward, ModuleCall, OpenCall
from autofix.inference.joining import bounded, concatenate
from autofix.inference.models import custom_functions, layers, library_calls
from autofix.inference.reading import deferred, reachable
from autofix.inference.state import Frame, State
from autofix.inference.values import (
    NONE,
    Argument,
    Arguments,
    Bound,
    Class,
    Const,
    DictValue,
    External,
    Function,
    InstanceValue,
    Layer,
    ListValue,
    Reference,
    Slots,
    Super,
    TupleValue,
    UnionValue,
    Value,
    options,
)
from autofix.semantic.module import FunctionNode, Site

_CHANGES_A_TENSOR = re.compile(r"_\((?<!__\()|\.data\s*=")
_CUTS_THE_GRAPH = re.compile(r"detach|no_grad|\.(?:data|item|numpy|sample)\b")
_DEEPEST_CALL = 16
_TURN_OFF_GRADIENTS = ("no_grad", "inference_mode", "once_differentiable")


def call(state: State, callee: Value, arguments: Arguments, site: Site) -> Value:
    if type(callee) is External:
        return library_calls.call(state, callee.name, arguments, site)
    if type(callee) is Function:
        return call_function(state, callee, arguments, site)
    if type(callee) is Class:
        return construct(state, callee, arguments, site)
    if type(callee) is Bound:
        return _call_bound(state, callee, arguments, site)
    if type(callee) is UnionValue:
        present = [pair for pair in callee.options if type(pair[0]) is not Const] or callee.options
        return state.each(UnionValue(present), lambda one: call(state, one, arguments, site))
    if type(callee) is Layer:
        result = layers.call(state, callee, arguments, site)
    elif type(callee) is InstanceValue:
        result = _call_instance(state, callee, arguments, site)
    else:
        result = unknown_calls.model(state, callee, arguments, site)
    if state.focus.notes_copies:
        state.log.module_calls.append(
            ModuleCall(site, callee, arguments.positional, result, state.when)
        )
    return result


def _call_instance(
    state: State, instance: InstanceValue, arguments: Arguments, site: Site
) -> Value:
    for name in ("__call__", "forward"):
        if objects.class_member(state, instance.of, name):
            return call(state, objects.attribute(state, instance, name, site), arguments, site)
    finish_building(state, instance)
    return layers.base_method(state, instance, "forward", arguments, site)


def _call_bound(state: State, bound: Bound, arguments: Arguments, site: Site) -> Value:
    target, name = bound.target, bound.method
    if name is None:
        earlier = bound.arguments or Arguments()
        merged = replace(
            arguments,
            positional=[*earlier.positional, *arguments.positional],
            keywords={**earlier.keywords, **arguments.keywords},
        )
        return call(state, target, merged, site)
    if type(target) is ListValue:
        return sequences.list_method(state, target, name, arguments, site)
    if type(target) is DictValue:
        return mappings.method(state, target, name, arguments, site)
    if type(target) is Super:
        if type(target.receiver) is InstanceValue:
            return layers.base_method(state, target.receiver, name, arguments, site)
        target = target.receiver
    if type(target) is Class and target.is_function and name == "apply":
        return custom_functions.apply(state, target, arguments, site)
    if type(target) is Class and target.is_module and name.startswith("from_"):
        return construct(state, target, unknown_arguments(state), site)
    if type(target) is Layer or type(target) is InstanceValue:
        return layers.method(state, target, name, arguments, site)
    return unknown_calls.method(state, target, name, arguments, site)


def unknown_arguments(state: State) -> Arguments:
    return Arguments(more_keywords=Argument(DictValue({}, state.argument())))


def construct(state: State, of: Class, arguments: Arguments, site: Site) -> Value:
    instance = InstanceValue(of, state.when, pending=arguments)
    state.instances.append(instance)
    is_lazy = of.is_module or state.focus.expanded is not None
    if not is_lazy or leads_to_focus(state, instance):
        _initialise(state, instance, site)
    return instance


def _initialise(state: State, instance: InstanceValue, site: Site) -> None:
    arguments, instance.pending = instance.pending or Arguments(), None
    initialiser = objects.class_member(state, instance.of, "__init__")
    if type(initialiser) is Function:
        call_function(state, replace(initialiser, receiver=instance), arguments, site)
        return
    layers.base_method(state, instance, "__init__", arguments, site)
    # Without a constructor of its own it is a record, such as a dataclass.
    fields = [
        statement.target.id
        for owner in instance.of.lineage[::-1]
        for statement in owner.node.body
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
    ]
    names = [*fields, *(f"<{index}>" for index in range(len(arguments.positional)))]
    given = {**dict(zip(names, arguments.positional, strict=False)), **arguments.keywords}
    instance.slots.update({name: argument.value for name, argument in given.items()})
    if arguments.more or arguments.more_keywords:
        instance.slots["<rest>"] = TupleValue(tuple(arguments.values()))


def finish_building(state: State, instance: InstanceValue) -> None:
    if instance.pending is not None:
        of = instance.of
        with aside(state, Frame(of.module, None, {}, in_focus=True), instance.born):
            _initialise(state, instance, Site(of.module, of.node))
        changed_attributes.add_other_stores(state, instance)
        for action in instance.once_built:
            layers.for_each_weight(state, instance, action)


@contextmanager
def aside(state: State, frame: Frame, when: int = ALWAYS) -> Iterator[None]:
    """Runs code that really ran earlier, so its effects outlast the branch that needs it."""
    entered = {
        "frame": frame,
        "when": when,
        "tracking": ALWAYS,
        "journal": [],
        "forward_depth": 0,
        "open_loops": 0,
        "passes": 1,
        "is_early_pass": False,
        "is_aside": True,
    }
    saved, left = {name: getattr(state, name) for name in entered}, state.allowance - state.work
    for name, value in entered.items():
        setattr(state, name, value)
    yield
    for name, value in saved.items():
        setattr(state, name, value)
    state.allowance = state.work + left


def leads_to_focus(state: State, value: Value) -> bool:
    return any(
        type(option) is InstanceValue
        and any(owner.node in state.focus.classes for owner in option.of.lineage)
        for option, _ in options(value)
    )


def call_function(state: State, function: Function, arguments: Arguments, site: Site) -> Value:
    node = function.node
    name = getattr(node, "name", "")
    in_focus = node in state.focus.functions or (
        state.frame.in_focus
        and (
            isinstance(node, ast.Lambda)
            or (
                name == "__init__"
                and function.receiver is not None
                and leads_to_focus(state, function.receiver)
                and function.module is state.frame.module
            )
            or any(leads_to_focus(state, argument.value) for argument in arguments.positional)
        )
    )
    if function.receiver is not None:
        arguments = arguments.after(Argument(function.receiver))
    caller = state.frame.function
    is_building = state.focus.expanded is not None and caller and name_of(caller.node) == "__init__"
    if (state.frame.in_focus or is_building) and not in_focus:
        state.allowance = state.work + allowances.for_call(state, function, site)
    is_forward = name == "forward" and function.owner is not None and function.owner.is_module
    if state.focus.follows_steps and is_forward and not in_focus and state.forward_depth < 2:
        # A large model must not use up the work for the code that puts the losses together.
        left = state.allowance - state.work
        state.allowance = state.work + allowances.for_model(state, function, site)
        result = _follow(state, function, arguments, site, in_focus, is_forward)
        state.allowance = state.work + left
        return result
    return _follow(state, function, arguments, site, in_focus, is_forward)


def _follow(
    state: State,
    function: Function,
    arguments: Arguments,
    site: Site,
    in_focus: bool,
    is_forward: bool,
) -> Value:
    """Runs a function, unless the work or the depth has run out."""
    node, name = function.node, name_of(function.node)
    if (
        (not in_focus and state.work >= state.allowance)
        or len(state.stack) > _DEEPEST_CALL
        or sum(frame.function is not None and frame.function.node is node for frame in state.stack)
        > (name in ("forward", "__init__"))
    ):
        state.log.unfollowed.add(name)
        state.log.is_partial |= node in state.focus.functions and len(state.stack) > _DEEPEST_CALL
        # A callee may save what it takes. Only a write can change the value's description.
        uses_arguments = state.focus.is_cheap_pass or code_matches(
            Site(function.module, node), _CHANGES_A_TENSOR
        )
        unknown = unknown_calls.skipped(state, arguments, site, is_forward, uses_arguments)
        if state.focus.follows_steps and code_matches(Site(function.module, node), _CUTS_THE_GRAPH):
            meta = unknown.obj.meta
            meta.graph_nodes = [(each, when | DOUBTFUL) for each, when in meta.graph_nodes]
        return unknown
    frame = Frame(
        function.module, function, {}, function.closure, in_focus=in_focus, call_site=site
    )
    _bind(state, function, arguments, frame, site)
    result = enter(state, frame, is_forward)
    if state.focus.notes_copies and getattr(node, "decorator_list", None):
        state.log.open_calls.append(OpenCall(site, function, arguments, result, state.when))
    return result


def enter(state: State, frame: Frame, is_trained: bool) -> Value:
    """Runs a function whose parameters are bound. A backward is assumed to follow a trained one."""
    assert frame.function is not None
    node = frame.function.node
    caller, start, tracking, began = state.frame, state.when, state.tracking, state.tick()
    frame.mark = len(state.journal)
    frame.watched = node is state.focus.watched or (
        frame.outer is not None and frame.outer.watched and isinstance(node, ast.Lambda)
    )
    is_cached = False
    for decorator in objects.decorator_names(node):
        is_cached |= "cache" in decorator or "memo" in decorator
        if any(word in decorator for word in _TURN_OFF_GRADIENTS):
            state.tracking = None
        elif decorator == "enable_grad":
            state.tracking = ALWAYS
    state.log.entered.add(node)
    state.frame, state.forward_depth = frame, state.forward_depth + is_trained
    state.stack.append(frame)
    result = _run_body(state, frame, node, start)
    state.stack.pop()
    state.when = start  # The results of every `return` count, and not only those of the last.
    if is_cached:
        state.escaped.append(result)
    if is_trained and state.forward_depth == 1 and state.tracking is not None:
        results = reachable(state, [result], into_objects=False)
        roots, when = trained_results.roots(frame.function, results), start | TRAINING
        state.log.backwards.append(
            Backward(roots, state.tick(), when, None, since=began, results=results)
        )
    state.frame, state.forward_depth = caller, state.forward_depth - is_trained
    if state.tracking is not None or getattr(node, "decorator_list", None) or frame.yields:
        state.tracking = tracking
    return result


def _run_body(state: State, frame: Frame, node: ast.AST, start: int) -> Value:
    if isinstance(node, ast.Lambda):
        return expressions.evaluate(state, node.body)
    given = tuple(frame.variables.values())
    alive = statements.execute(state, node.__dict__["body"])
    if alive and frame.returns:
        frame.returns.append((NONE, state.exit(frame.mark)))
    result: Value = NONE if alive else state.fresh(None)
    if frame.returns:
        state.undo(frame.mark)
        exits = [exit for _, exit in frame.returns]
        if len(exits) > 1 and not _defines_closures(frame):
            for exit in exits:
                exit.changes = {
                    k: v for k, v in exit.changes.items() if v[0] is not frame.variables
                }
        state.merge(exits, start)
        result = state.join([(value, exit.when & ~start) for value, exit in frame.returns])
    if frame.yields:
        seq = TupleValue(tail=bounded([(value, when & ~start) for value, when in frame.yields]))
        return deferred(state, seq, [*given, *frame.suspended], state.site(node))
    return result


def _defines_closures(frame: Frame) -> bool:
    return any(
        type(option) is Function for value, _ in frame.returns for option, _ in options(value)
    )


def _bind(state: State, function: Function, arguments: Arguments, frame: Frame, site: Site) -> None:
    signature, variables = function.node.args, frame.variables
    names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    for name, argument in zip(names, arguments.positional, strict=False):
        variables[name] = argument.value
    extra: Slots = {}
    keyword_only = [each.arg for each in signature.kwonlyargs]
    for name, argument in arguments.keywords.items():
        (variables if name in names or name in keyword_only else extra)[name] = argument.value
    rest = arguments.more_keywords.value if arguments.more_keywords else None
    defaults: dict[str, ast.expr | None] = dict(
        zip(names[::-1], signature.defaults[::-1], strict=False)
    )
    defaults.update(zip(keyword_only, signature.kw_defaults, strict=True))
    for position, name in enumerate([*names, *keyword_only]):
        if name in variables:
            continue
        supplied = None
        if arguments.more and position < len(names):
            supplied = sequences.item(
                state, arguments.more, Const(position - len(arguments.positional))
            )
        elif type(rest) is DictValue:
            supplied = mappings.lookup(state, rest, Const(name), site)
        variables[name] = _parameter(state, function, defaults.get(name), supplied)
    if state.focus.is_cheap_pass or state.focus.notes_copies:
        for name in tensor_parameters(Site(function.module, function.node), state.classes):
            autodiff.mark_tensor(variables.get(name))
    if signature.vararg:
        seq = TupleValue(tuple(argument.value for argument in arguments.positional[len(names) :]))
        variables[signature.vararg.arg] = (
            concatenate(seq, arguments.more) if arguments.more else seq
        )
    if signature.kwarg:
        is_table = type(rest) is DictValue
        extra.update(rest.slots if type(rest) is DictValue else {})
        variables[signature.kwarg.arg] = DictValue(
            extra, getattr(rest, "copy_of", None) if is_table else None
        )


def _parameter(
    state: State, function: Function, default: ast.expr | None, supplied: Value | None
) -> Value:
    """An argument that may or may not have been passed is either that or the default."""
    if default is None:
        return supplied or state.fresh(None)
    if default in state.focus.defaulted:
        supplied = None
    if isinstance(default, ast.Constant):
        if supplied and not (isinstance(default.value, str) or default.value is True):
            if type(supplied) is Reference:
                supplied.obj.type_tested |= default.value is None
                if type(default.value) in (int, float) and supplied.obj.kind is None:
                    supplied.obj.kind = "number"
            return supplied
        value: Value = Const(default.value)
    elif function.defaults and default in function.defaults:
        value = function.defaults[default]
    else:
        caller, state.frame = state.frame, Frame(function.module, None, {}, function.closure)
        value = expressions.evaluate(state, default)
        state.frame = caller
        if type(value) in (ListValue, DictValue):
            state.escaped.append(value)  # The next call gets the same one.
    return state.one_of([value, supplied]) if supplied else value


def define(state: State, node: FunctionNode | ast.Lambda, closure: Frame | None) -> Function:
    """A default such as `x=x` keeps the value that the variable has now."""
    function = Function(state.frame.module, node, closure)
    if closure and not state.focus.is_cheap_pass:
        given = filter(None, (*node.args.defaults, *node.args.kw_defaults))
        variables = (each for each in given if isinstance(each, ast.Name | ast.Subscript))
        function.defaults = {each: expressions.evaluate(state, each) for each in variables}
    return function


def bind_unknown(state: State, function: Function, frame: Frame, site: Site) -> None:
    """Binds the parameters as an unseen caller would."""
    arguments = unknown_arguments(state)
    if function.receiver is not None:
        arguments = arguments.after(Argument(function.receiver))
    _bind(state, function, arguments, frame, site)
    if vararg := function.node.args.vararg:
        frame.variables[vararg.arg] = sequences.items(state, state.argument(), site)
