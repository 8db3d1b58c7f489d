"""Evaluates a call expression, and notes where a clone could be put around it."""

from __future__ import annotations

import ast

from autofix.inference import (
    assignments,
    calls,
    expressions,
    mappings,
    objects,
    sequences,
    unknown_calls,
)
from autofix.inference.events import OpenCall
from autofix.inference.joining import concatenate
from autofix.inference.models import tensor_methods
from autofix.inference.state import State
from autofix.inference.tables.operations import RARE_WRITES, RESULT
from autofix.inference.values import (
    CONTENTS,
    Argument,
    Arguments,
    DictValue,
    External,
    Function,
    InstanceValue,
    Layer,
    Reference,
    Slots,
    TupleValue,
    Value,
    options,
    references,
)
from autofix.semantic.module import Site

_Rebinding = tuple["assignments.Place", Value, int]


def evaluate(state: State, node: ast.Call) -> Value:
    site, function, start = state.site(node), node.func, state.time
    rebindings: list[_Rebinding] = []
    if isinstance(function, ast.Attribute):
        name = function.attr
        if tensor_methods.is_write(name):
            assignments.isolate(state, function.value)
        receiver = expressions.argument(state, function.value)
        may_write = not references(receiver.value) and (
            type(receiver.value) is not External or _writes(node, name)
        )
        arguments = _arguments(
            state, node, rebindings if may_write or _is_guessed(state, name) else None
        )
        if tensor_methods.is_write(name) and len(references(receiver.value)) == len(
            options(receiver.value)
        ):
            result = _write_or_unknown(state, receiver, name, arguments, site)
        else:
            result = state.each(
                receiver.value,
                lambda one: method(state, Argument(one, receiver.site), name, arguments, site),
            )
        if state.focus.notes_copies and getattr(function.value, "id", "") == "self":
            state.log.open_calls.append(OpenCall(site, None, arguments, result, state.when))
    else:
        callee = expressions.evaluate(state, function)
        may_write = type(callee) is not External or _writes(node, callee.name)
        result = calls.call(
            state, callee, _arguments(state, node, rebindings if may_write else None), site
        )
    for (slots, key), value, writes in rebindings:
        if _count_writes(value) > writes:
            state.store(slots, key, value)
    if any(_was_saved_as_result(ref, start) for ref, _ in references(result)):
        return state.through(state.copy_point("expression", site), result)
    if state.focus.notes_copies:
        state.log.unmarked_results.add(node)
    return result


def _is_guessed(state: State, name: str) -> bool:
    return any(name == known for known, _ in state.focus.by_name)


def _writes(node: ast.Call, name: str) -> bool:
    return name.endswith("_") or any(keyword.arg == "inplace" for keyword in node.keywords)


def _write_or_unknown(
    state: State, receiver: Argument, name: str, arguments: Arguments, site: Site
) -> Value:
    if tensor_methods.is_known_write(name) or (
        name[:-1] in RARE_WRITES and any(t.obj.kind for t, _ in references(receiver.value))
    ):
        return tensor_methods.write_method(state, receiver, name, arguments, site)
    return unknown_calls.method(state, receiver.value, name, arguments, site)


def _was_saved_as_result(ref: Reference, since: int) -> bool:
    saves = ref.obj.meta.saves
    return bool(saves) and saves[-1].role == RESULT and saves[-1].step.time > since


def _count_writes(value: Value) -> int:
    return sum(len(ref.obj.meta.storage.writes) for ref, _ in references(value))


def method(state: State, receiver: Argument, name: str, arguments: Arguments, site: Site) -> Value:
    owner = receiver.value
    if type(owner) is not Reference:
        return calls.call(state, objects.attribute(state, owner, name, site), arguments, site)
    obj = owner.obj
    stored = obj.slots.get(name) if obj.slots else None
    if type(stored) in (Function, Layer, InstanceValue):
        return calls.call(state, stored or owner, arguments, site)
    if obj.kind in (None, "tensor") and tensor_methods.is_write(name):
        return _write_or_unknown(state, receiver, name, arguments, site)
    if obj.kind in (None, "tensor", "array"):
        found = tensor_methods.call(state, receiver, name, arguments, site)
        if found is not None:
            return found
    return unknown_calls.method(state, owner, name, arguments, site)


def _arguments(state: State, node: ast.Call, rebindings: list[_Rebinding] | None) -> Arguments:
    arguments = Arguments()
    for each in node.args:
        if isinstance(each, ast.Starred):
            seq = sequences.items(state, expressions.evaluate(state, each.value), state.site(each))
            if arguments.more is None:
                arguments.positional += map(Argument, seq.head)
                seq = TupleValue(tail=seq.tail, aligned=seq.aligned)
            if seq.head or seq.tail:
                arguments.more = concatenate(arguments.more, seq) if arguments.more else seq
        elif arguments.more:
            arguments.more = concatenate(
                arguments.more, TupleValue((expressions.evaluate(state, each),))
            )
        else:
            arguments.positional.append(_argument(state, each, rebindings))
    for keyword in node.keywords:
        if keyword.arg:
            arguments.keywords[keyword.arg] = _argument(state, keyword.value, rebindings)
        else:
            _spread(state, expressions.argument(state, keyword.value), arguments)
    return arguments


def _argument(state: State, node: ast.expr, rebindings: list[_Rebinding] | None) -> Argument:
    """The variable is rebound only if the callee writes, which keeps joins small."""
    argument = expressions.argument(state, node)
    if rebindings is None or not state.focus.notes_copies or not references(argument.value):
        return argument
    value = argument.value
    if isinstance(node, ast.Name) and (found := assignments.copy_point_before(state, node)):
        place, _, value = found
        rebindings.append((place, value, _count_writes(value)))
    return Argument(
        state.through(state.copy_point("expression", state.site(node)), value), argument.site
    )


def _spread(state: State, mapping: Argument, arguments: Arguments) -> None:
    assert mapping.site is not None
    dictionary = mapping.value
    if type(dictionary) is not DictValue:
        dictionary = mappings.copy(state, dictionary, mapping.site)
    for key in sequences.keys(dictionary):
        arguments.keywords[str(key)] = Argument(dictionary.slots[key])
    arguments.spread = mapping
    if dictionary.copy_of or CONTENTS in dictionary.slots:
        rest: Slots = {CONTENTS: dictionary.slots[CONTENTS]} if CONTENTS in dictionary.slots else {}
        arguments.more_keywords = Argument(DictValue(rest, dictionary.copy_of), mapping.site)
