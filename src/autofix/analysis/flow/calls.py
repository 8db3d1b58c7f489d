"""Calls a value: follows the project's functions, and hands the rest on."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from autofix.analysis.flow import (
    autodiff,
    custom_functions,
    expressions,
    layers,
    library_calls,
    mappings,
    objects,
    sequences,
    statements,
    unknown_calls,
)
from autofix.analysis.flow.conditions import ALWAYS, TRAINING
from autofix.analysis.flow.events import Backward, ModuleCall, OpenCall
from autofix.analysis.flow.joining import bounded, concatenate
from autofix.analysis.flow.reading import deferred, reachable
from autofix.analysis.flow.run import Frame, Run
from autofix.analysis.flow.values import (
    NONE,
    Argument,
    Arguments,
    Bound,
    Box,
    Class,
    Const,
    Either,
    External,
    Function,
    Instance,
    Layer,
    Row,
    Slots,
    Super,
    Table,
    Thing,
    Value,
    options,
)
from autofix.analysis.module import FunctionNode, Site

# Work is counted in expressions. These bounds keep a trace near the cost of parsing its files.
_ALLOWANCE = 1_200
_LEAN_ALLOWANCE = 150
_LEAN_AFTER = 12_000
_TRIVIAL = 30
_TRIVIAL_LINES = 5
_DEEPEST_CALL = 16
_TURN_OFF_GRADIENTS = ("no_grad", "inference_mode", "once_differentiable")


def call(run: Run, callee: Value, arguments: Arguments, site: Site) -> Value:
    if type(callee) is External:
        return library_calls.call(run, callee.name, arguments, site)
    if type(callee) is Function:
        return call_function(run, callee, arguments, site)
    if type(callee) is Class:
        return construct(run, callee, arguments, site)
    if type(callee) is Bound:
        return _call_bound(run, callee, arguments, site)
    if type(callee) is Either:
        present = [pair for pair in callee.options if type(pair[0]) is not Const] or callee.options
        return run.each(Either(present), lambda one: call(run, one, arguments, site))
    if type(callee) is Layer:
        result = layers.call(run, callee, arguments, site)
    elif type(callee) is Instance:
        result = _call_instance(run, callee, arguments, site)
    else:
        result = unknown_calls.model(run, callee, arguments, site)
    if not run.focus.is_scouting:
        run.trace.module_calls.append(
            ModuleCall(site, callee, arguments.positional, result, run.when)
        )
    return result


def _call_instance(run: Run, instance: Instance, arguments: Arguments, site: Site) -> Value:
    for name in ("__call__", "forward"):
        if objects.class_member(run, instance.of, name):
            return call(run, objects.attribute(run, instance, name, site), arguments, site)
    finish_building(run, instance)
    return layers.base_method(run, instance, "forward", arguments, site)


def _call_bound(run: Run, bound: Bound, arguments: Arguments, site: Site) -> Value:
    target, name = bound.target, bound.method
    if name is None:
        earlier = bound.arguments or Arguments()
        merged = replace(
            arguments,
            positional=[*earlier.positional, *arguments.positional],
            keywords={**earlier.keywords, **arguments.keywords},
        )
        return call(run, target, merged, site)
    if type(target) is Box:
        return sequences.list_method(run, target, name, arguments, site)
    if type(target) is Table:
        return mappings.method(run, target, name, arguments, site)
    if type(target) is Super:
        if type(target.receiver) is Instance:
            return layers.base_method(run, target.receiver, name, arguments, site)
        target = target.receiver
    if type(target) is Class and target.is_function and name == "apply":
        return custom_functions.apply(run, target, arguments, site)
    if type(target) is Class and target.is_module and name.startswith("from_"):
        return construct(run, target, unknown_arguments(run), site)
    if type(target) is Layer or type(target) is Instance:
        return layers.method(run, target, name, arguments, site)
    return unknown_calls.method(run, target, name, arguments, site)


def unknown_arguments(run: Run) -> Arguments:
    return Arguments(more_keywords=Argument(Table({}, run.argument())))


def construct(run: Run, of: Class, arguments: Arguments, site: Site) -> Value:
    instance = Instance(of, run.when, pending=arguments)
    run.instances.append(instance)
    if not of.is_module or leads_to_focus(run, instance):
        _initialise(run, instance, site)
    return instance


def _initialise(run: Run, instance: Instance, site: Site) -> None:
    arguments, instance.pending = instance.pending or Arguments(), None
    initialiser = objects.class_member(run, instance.of, "__init__")
    if type(initialiser) is Function:
        call_function(run, replace(initialiser, receiver=instance), arguments, site)
        return
    layers.base_method(run, instance, "__init__", arguments, site)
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
        instance.slots["<rest>"] = Row(tuple(arguments.values()))


def finish_building(run: Run, instance: Instance) -> None:
    if instance.pending is not None:
        of = instance.of
        with aside(run, Frame(of.module, None, {}, in_focus=True), instance.born):
            _initialise(run, instance, Site(of.module, of.node))


@contextmanager
def aside(run: Run, frame: Frame, when: int = ALWAYS) -> Iterator[None]:
    """For what really ran earlier, and so must outlast the branch that first needs it."""
    saved = run.frame, run.when, run.tracking, run.journal, run.forward_depth, run.open_loops
    passes, left, was_aside = run.passes, run.allowance - run.work, run.is_aside
    run.is_aside = True
    run.frame, run.when, run.tracking, run.journal = frame, when, ALWAYS, []
    run.forward_depth, run.open_loops, run.passes = 0, 0, 1
    yield
    run.frame, run.when, run.tracking, run.journal, run.forward_depth, run.open_loops = saved
    run.passes, run.allowance, run.is_aside = passes, run.work + left, was_aside


def leads_to_focus(run: Run, value: Value) -> bool:
    return any(
        type(option) is Instance
        and any(owner.node in run.focus.classes for owner in option.of.lineage)
        for option, _ in options(value)
    )


def call_function(run: Run, function: Function, arguments: Arguments, site: Site) -> Value:
    node = function.node
    name = getattr(node, "name", "")
    in_focus = node in run.focus.functions or (
        run.frame.in_focus
        and (
            isinstance(node, ast.Lambda)
            or (
                name == "__init__"
                and function.receiver is not None
                and leads_to_focus(run, function.receiver)
                and function.module is run.frame.module
            )
            or any(leads_to_focus(run, argument.value) for argument in arguments.positional)
        )
    )
    if function.receiver is not None:
        arguments = arguments.after(Argument(function.receiver))
    if run.frame.in_focus and not in_focus:
        run.allowance = run.work + _allowance(run, function, site)
    is_forward = name == "forward" and function.owner is not None and function.owner.is_module
    if (
        (not in_focus and run.work >= run.allowance)
        or len(run.stack) > _DEEPEST_CALL
        or sum(frame.function is not None and frame.function.node is node for frame in run.stack)
        > (name in ("forward", "__init__"))
    ):
        run.trace.unfollowed.add(name)
        run.trace.is_partial |= node in run.focus.functions and len(run.stack) > _DEEPEST_CALL
        return unknown_calls.skipped(run, arguments, site, is_forward)
    frame = Frame(
        function.module, function, {}, function.closure, in_focus=in_focus, call_site=site
    )
    _bind(run, function, arguments, frame, site)
    result = enter(run, frame, is_forward)
    if not run.focus.is_scouting and getattr(node, "decorator_list", None):
        run.trace.open_calls.append(OpenCall(site, function, arguments, result, run.when))
    return result


def _allowance(run: Run, function: Function, site: Site) -> int:
    """How much work a call from a function in focus to one out of focus may take."""
    node, expanded = function.node, run.focus.expanded
    if getattr(node, "name", "") == "__init__":
        return _ALLOWANCE if expanded is None else _ALLOWANCE // 4
    source = function.module.source
    if (
        expanded is None
        or site.node in expanded
        or source.text.find("backward(", *source.span(node)) >= 0
    ):
        allowance = _ALLOWANCE // 2 if run.focus.is_scouting else _ALLOWANCE
        return allowance if run.work < _LEAN_AFTER else _LEAN_ALLOWANCE
    return _TRIVIAL if (node.end_lineno or 0) - node.lineno < _TRIVIAL_LINES else 0


def enter(run: Run, frame: Frame, is_trained: bool) -> Value:
    """Runs a function whose parameters are bound. A backward is assumed to follow a trained one."""
    assert frame.function is not None
    node = frame.function.node
    caller, start, tracking, began = run.frame, run.when, run.tracking, run.tick()
    frame.mark = len(run.journal)
    frame.watched = node is run.focus.watched or (
        frame.outer is not None and frame.outer.watched and isinstance(node, ast.Lambda)
    )
    is_cached = False
    for decorator in objects.decorator_names(node):
        is_cached |= "cache" in decorator or "memo" in decorator
        if any(word in decorator for word in _TURN_OFF_GRADIENTS):
            run.tracking = None
        elif decorator == "enable_grad":
            run.tracking = ALWAYS
    run.trace.entered.add(node)
    run.frame, run.forward_depth = frame, run.forward_depth + is_trained
    run.stack.append(frame)
    result = _run_body(run, frame, node, start)
    run.stack.pop()
    if is_cached:
        run.escaped.append(result)
    if is_trained and run.forward_depth == 1 and run.tracking is not None:
        results = reachable(run, [result], into_objects=False)
        roots, when = autodiff.edges(results), start | TRAINING
        run.trace.backwards.append(
            Backward(roots, run.tick(), when, None, since=began, results=results)
        )
    run.frame, run.when, run.forward_depth = caller, start, run.forward_depth - is_trained
    if run.tracking is not None or getattr(node, "decorator_list", None) or frame.yields:
        run.tracking = tracking
    return result


def _run_body(run: Run, frame: Frame, node: ast.AST, start: int) -> Value:
    if isinstance(node, ast.Lambda):
        return expressions.evaluate(run, node.body)
    given = tuple(frame.variables.values())
    alive = statements.execute(run, node.__dict__["body"])
    if alive and frame.returns:
        frame.returns.append((NONE, run.exit(frame.mark)))
    result: Value = NONE if alive else run.fresh(None)
    if frame.returns:
        run.undo(frame.mark)
        exits = [exit for _, exit in frame.returns]
        if len(exits) > 1 and not _defines_closures(frame):
            for exit in exits:
                exit.changes = {
                    k: v for k, v in exit.changes.items() if v[0] is not frame.variables
                }
        run.merge(exits, start)
        result = run.join([(value, exit.when & ~start) for value, exit in frame.returns])
    if frame.yields:
        row = Row(tail=bounded([(value, when & ~start) for value, when in frame.yields]))
        return deferred(run, row, [*given, *frame.suspended], run.site(node))
    return result


def _defines_closures(frame: Frame) -> bool:
    return any(
        type(option) is Function for value, _ in frame.returns for option, _ in options(value)
    )


def _bind(run: Run, function: Function, arguments: Arguments, frame: Frame, site: Site) -> None:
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
                run, arguments.more, Const(position - len(arguments.positional))
            )
        elif type(rest) is Table:
            supplied = mappings.lookup(run, rest, Const(name), site)
        variables[name] = _parameter(run, function, defaults.get(name), supplied)
    if signature.vararg:
        row = Row(tuple(argument.value for argument in arguments.positional[len(names) :]))
        variables[signature.vararg.arg] = (
            concatenate(row, arguments.more) if arguments.more else row
        )
    if signature.kwarg:
        is_table = type(rest) is Table
        extra.update(rest.slots if type(rest) is Table else {})
        variables[signature.kwarg.arg] = Table(
            extra, getattr(rest, "copy_of", None) if is_table else None
        )


def _parameter(
    run: Run, function: Function, default: ast.expr | None, supplied: Value | None
) -> Value:
    """An argument that may or may not have been passed is either that or the default."""
    if default is None:
        return supplied or run.fresh(None)
    if isinstance(default, ast.Constant):
        if supplied and not (isinstance(default.value, str) or default.value is True):
            if type(supplied) is Thing:
                supplied.core.type_tested |= default.value is None
                if type(default.value) in (int, float) and supplied.core.kind is None:
                    supplied.core.kind = "number"
            return supplied
        value: Value = Const(default.value)
    elif function.defaults and default in function.defaults:
        value = function.defaults[default]
    else:
        caller, run.frame = run.frame, Frame(function.module, None, {}, function.closure)
        value = expressions.evaluate(run, default)
        run.frame = caller
        if type(value) in (Box, Table):
            run.escaped.append(value)  # The next call gets the same one.
    return run.one_of([value, supplied]) if supplied else value


def define(run: Run, node: FunctionNode | ast.Lambda, closure: Frame | None) -> Function:
    """A default such as `x=x` keeps the value that the variable has now."""
    function = Function(run.frame.module, node, closure)
    if closure and not run.focus.is_scouting:
        given = filter(None, (*node.args.defaults, *node.args.kw_defaults))
        variables = (each for each in given if isinstance(each, ast.Name | ast.Subscript))
        function.defaults = {each: expressions.evaluate(run, each) for each in variables}
    return function


def bind_unknown(run: Run, function: Function, frame: Frame, site: Site) -> None:
    """Binds the parameters as a caller that we cannot see would."""
    arguments = unknown_arguments(run)
    if function.receiver is not None:
        arguments = arguments.after(Argument(function.receiver))
    _bind(run, function, arguments, frame, site)
    if vararg := function.node.args.vararg:
        frame.variables[vararg.arg] = sequences.items(run, run.argument(), site)
