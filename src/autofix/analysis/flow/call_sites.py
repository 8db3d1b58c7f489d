"""Evaluates a call expression, and notes where a clone could be put around it."""

from __future__ import annotations

import ast

from autofix.analysis.flow import (
    assignments,
    calls,
    expressions,
    mappings,
    objects,
    sequences,
    tensor_methods,
    unknown_calls,
)
from autofix.analysis.flow.assignments import Place
from autofix.analysis.flow.events import OpenCall
from autofix.analysis.flow.joining import concatenate
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    CONTENTS,
    Argument,
    Arguments,
    External,
    Function,
    Instance,
    Layer,
    Row,
    Slots,
    Table,
    Thing,
    Value,
    options,
    things,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors.operations import RESULT

_Rebinding = tuple[Place, Value, int]


def evaluate(run: Run, node: ast.Call) -> Value:
    site, function, start = run.site(node), node.func, run.time
    rebindings: list[_Rebinding] = []
    if isinstance(function, ast.Attribute):
        name = function.attr
        if tensor_methods.is_write(name):
            assignments.isolate(run, function.value)
        receiver = expressions.argument(run, function.value)
        may_write = not things(receiver.value) and (
            type(receiver.value) is not External or _writes(node, name)
        )
        arguments = _arguments(
            run, node, rebindings if may_write or _is_guessed(run, name) else None
        )
        if tensor_methods.is_write(name) and len(things(receiver.value)) == len(
            options(receiver.value)
        ):
            result = _write_or_unknown(run, receiver, name, arguments, site)
        else:
            result = run.each(
                receiver.value,
                lambda one: method(run, Argument(one, receiver.site), name, arguments, site),
            )
        if not run.focus.is_scouting and getattr(function.value, "id", "") == "self":
            run.trace.open_calls.append(OpenCall(site, None, arguments, result, run.when))
    else:
        callee = expressions.evaluate(run, function)
        may_write = type(callee) is not External or _writes(node, callee.name)
        result = calls.call(
            run, callee, _arguments(run, node, rebindings if may_write else None), site
        )
    for (slots, key), value, writes in rebindings:
        if _count_writes(value) > writes:
            run.store(slots, key, value)
    if any(_was_saved_as_result(thing, start) for thing, _ in things(result)):
        return run.through(run.cut("expression", site), result)
    return result


def _is_guessed(run: Run, name: str) -> bool:
    return any(name == known for known, _ in run.focus.by_name)


def _writes(node: ast.Call, name: str) -> bool:
    return name.endswith("_") or any(keyword.arg == "inplace" for keyword in node.keywords)


def _write_or_unknown(
    run: Run, receiver: Argument, name: str, arguments: Arguments, site: Site
) -> Value:
    if tensor_methods.is_known_write(name) or any(t.core.kind for t, _ in things(receiver.value)):
        return tensor_methods.write_method(run, receiver, name, arguments, site)
    return unknown_calls.method(run, receiver.value, name, arguments, site)


def _was_saved_as_result(thing: Thing, since: int) -> bool:
    saves = thing.core.base.saves
    return bool(saves) and saves[-1].role == RESULT and saves[-1].step.time > since


def _count_writes(value: Value) -> int:
    return sum(len(thing.core.base.memory.writes) for thing, _ in things(value))


def method(run: Run, receiver: Argument, name: str, arguments: Arguments, site: Site) -> Value:
    owner = receiver.value
    if type(owner) is not Thing:
        return calls.call(run, objects.attribute(run, owner, name, site), arguments, site)
    core = owner.core
    stored = core.slots.get(name) if core.slots else None
    if type(stored) in (Function, Layer, Instance):
        return calls.call(run, stored or owner, arguments, site)
    if core.kind in (None, "tensor") and tensor_methods.is_write(name):
        return _write_or_unknown(run, receiver, name, arguments, site)
    if core.kind in (None, "tensor", "array"):
        found = tensor_methods.call(run, receiver, name, arguments, site)
        if found is not None:
            return found
    return unknown_calls.method(run, owner, name, arguments, site)


def _arguments(run: Run, node: ast.Call, rebindings: list[_Rebinding] | None) -> Arguments:
    arguments = Arguments()
    for each in node.args:
        if isinstance(each, ast.Starred):
            row = sequences.items(run, expressions.evaluate(run, each.value), run.site(each))
            if arguments.more is None:
                arguments.positional += map(Argument, row.head)
                row = Row(tail=row.tail, aligned=row.aligned)
            if row.head or row.tail:
                arguments.more = concatenate(arguments.more, row) if arguments.more else row
        elif arguments.more:
            arguments.more = concatenate(arguments.more, Row((expressions.evaluate(run, each),)))
        else:
            arguments.positional.append(_argument(run, each, rebindings))
    for keyword in node.keywords:
        if keyword.arg:
            arguments.keywords[keyword.arg] = _argument(run, keyword.value, rebindings)
        else:
            _spread(run, expressions.argument(run, keyword.value), arguments)
    return arguments


def _argument(run: Run, node: ast.expr, rebindings: list[_Rebinding] | None) -> Argument:
    """The variable is rebound only if the callee writes, which keeps joins small."""
    argument = expressions.argument(run, node)
    if rebindings is None or run.focus.is_scouting or not things(argument.value):
        return argument
    value = argument.value
    if isinstance(node, ast.Name) and (found := assignments.cut_before(run, node)):
        place, _, value = found
        rebindings.append((place, value, _count_writes(value)))
    return Argument(run.through(run.cut("expression", run.site(node)), value), argument.site)


def _spread(run: Run, mapping: Argument, arguments: Arguments) -> None:
    assert mapping.site is not None
    table = mapping.value
    if type(table) is not Table:
        table = mappings.copy(run, table, mapping.site)
    for key in sequences.keys(table):
        arguments.keywords[str(key)] = Argument(table.slots[key])
    arguments.spread = mapping
    if table.copy_of or CONTENTS in table.slots:
        rest: Slots = {CONTENTS: table.slots[CONTENTS]} if CONTENTS in table.slots else {}
        arguments.more_keywords = Argument(Table(rest, table.copy_of), mapping.site)
