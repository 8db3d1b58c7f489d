"""Executes assignments, and the in-place writes that look like them."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from autofix.inference import expressions, objects, operators, sequences, subscripts
from autofix.inference.events import CopyPoint
from autofix.inference.joining import narrow
from autofix.inference.models import indexing, tensor_calls
from autofix.inference.models.indexing import Index, Slice
from autofix.inference.state import State
from autofix.inference.values import (
    CONTENTS,
    NONE,
    Argument,
    Arguments,
    Const,
    InstanceValue,
    Layer,
    ListValue,
    Reference,
    Slots,
    TupleValue,
    Value,
    constant,
    new_list,
    options,
    references,
)
from autofix.semantic.module import Site

Place = tuple[Slots, Hashable]


def assign(state: State, target: ast.expr, value: Value, source: Site | None = None) -> None:
    if type(target) is ast.Name:
        state.store(objects.home_of(state, target.id), target.id, value)
    elif isinstance(target, ast.Tuple | ast.List):
        _unpack(state, target.elts, value, source or state.site(target))
    elif isinstance(target, ast.Attribute):
        owner = expressions.evaluate(state, target.value)
        objects.set_attribute(state, owner, target.attr, value, state.site(target))
    elif isinstance(target, ast.Subscript):
        isolate(state, target.value)
        owner = expressions.evaluate(state, target.value)
        index = expressions.index(state, target.slice)
        site = state.site(state.frame.statement or target)
        state.each(
            owner, lambda one: subscripts.store(state, one, index, Argument(value, source), site)
        )


def _unpack(state: State, targets: list[ast.expr], value: Value, site: Site) -> None:
    stars = [index for index, target in enumerate(targets) if isinstance(target, ast.Starred)]
    if stars:
        seq, star, after = (
            sequences.items(state, value, site),
            stars[0],
            len(targets) - stars[0] - 1,
        )
        middle = sequences.sliced(seq, Slice(Const(star), Const(-after) if after else None, None))
        parts = [sequences.item(state, seq, Const(i)) for i in (*range(star), *range(-after, 0))]
        parts.insert(star, new_list(middle))
    else:
        parts = list(sequences.unpack(state, value, len(targets), site))
    for target, part in zip(targets, parts, strict=True):
        assign(state, target.value if isinstance(target, ast.Starred) else target, part)


def place_of(state: State, node: ast.expr) -> Place | None:
    """Finds the variable or attribute that `node = ...` would rebind, if `node` reads it."""
    if isinstance(node, ast.Name):
        slots = objects.home_of(state, node.id)
        return (slots, node.id) if node.id in slots else None
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        owner = objects.variable(state, node.value.id)
        if type(owner) is InstanceValue and node.attr in owner.slots:
            return owner.slots, node.attr
    return None


def copy_point_before(state: State, node: ast.expr) -> tuple[Place, CopyPoint, Value] | None:
    """Gives what `node` would hold if `node = node.clone()` stood before this statement."""
    place = place_of(state, node) if state.frame.statement and state.focus.notes_copies else None
    if place is None or not references(value := narrow(place[0][place[1]], state.when)):
        return None
    point = state.copy_point("before", state.site(node))
    point.statement_time = state.frame.statement_time
    return place, point, state.through(point, value)


def isolate(state: State, node: ast.expr) -> None:
    """Notes that the variable behind a written expression could be cloned first."""
    while place_of(state, node) is None or (
        isinstance(node, ast.Name) and type(objects.variable(state, node.id)) is InstanceValue
    ):
        if isinstance(node, ast.Call):
            node = node.func
        if not isinstance(node, ast.Attribute | ast.Subscript):
            return
        node = node.value
    if found := copy_point_before(state, node):
        (slots, key), _, value = found
        state.store(slots, key, value)


def augment(state: State, statement: ast.AugAssign) -> None:
    target, site = statement.target, state.site(statement)
    if isinstance(target, ast.Subscript):
        isolate(state, target.value)
        owner = expressions.evaluate(state, target.value)
        index = expressions.index(state, target.slice)
        value = expressions.argument(state, statement.value)
        point = state.copy_point("augmented", site)
        state.each(owner, lambda one: _augment_item(state, statement, one, index, value, point))
        return
    current = expressions.argument(state, target)
    value = expressions.argument(state, statement.value)
    point = state.copy_point("augmented", site)
    assign(state, target, _updated(state, statement, current, value, point))


def _updated(
    state: State,
    statement: ast.AugAssign,
    current: Argument,
    value: Argument,
    point: CopyPoint | None,
) -> Value:
    site, given = state.site(statement), operators.kinds(value.value)
    is_number_like = not given or not given <= {"str", "sequence"}

    def update(old: Value) -> Value:
        if type(old) is ListValue or type(old) is Layer:
            if isinstance(statement.op, ast.Add):
                sequences.extend(state, old, sequences.items(state, value.value, site))
            else:
                seq = sequences.loosened(sequences.contents(old) or TupleValue())
                state.store(old.slots, CONTENTS, TupleValue(tail=seq.tail, repeats=True))
            return old
        if references(old) and is_number_like and not isinstance(statement.op, ast.MatMult):
            arguments = Arguments([Argument(old, current.site), value])
            name = operators.NAMES[type(statement.op)]
            return tensor_calls.in_place(state, name, arguments, site, "augmented", point)[0]
        if type(old) is InstanceValue:
            state.escaped.append(value.value)
        if point and state.focus.notes_copies and not references(old):
            state.through(point, old)
        return operators.binary(state, statement.op, Argument(old, current.site), value, site)

    if all(references(option) for option, _ in options(current.value)):
        return update(current.value)
    return state.each(current.value, update)


def _augment_item(
    state: State,
    statement: ast.AugAssign,
    owner: Value,
    index: Index,
    value: Argument,
    point: CopyPoint,
) -> Value:
    site, at = state.site(statement), state.site(statement.target)
    current = Argument(subscripts.load(state, owner, index, at))
    if type(owner) is Reference and indexing.is_array_index(owner, index):
        if indexing.selects(index):
            new = operators.binary(state, statement.op, current, value, site)
            subscripts.write(state, owner, index, Argument(new), site, "index_put")
        else:
            # `x[i] = x[i] + y` would still write in place, so this is no copy point.
            first = len(state.log.writes)
            _updated(state, statement, current, value, None)
            for event in state.log.writes[first:]:
                event.index = index.node
        return NONE
    seq, key = sequences.contents(owner), index.only
    is_sure = type(owner) is not Reference or isinstance(constant(key), str)
    new = _updated(
        state, statement, current, value, point if is_sure and not (seq and seq.repeats) else None
    )
    if type(owner) is ListValue and seq and key and (seq.tail or type(constant(key)) is not int):
        # Whichever position it was, the list now holds the result there.
        head = tuple(_after_update(state, point, item, current.value) for item in seq.head)
        tail = [(_after_update(state, point, item, current.value), when) for item, when in seq.tail]
        state.store(
            owner.slots, CONTENTS, TupleValue(head, tail, repeats=seq.repeats, aligned=seq.aligned)
        )
        subscripts.remember(state, owner, key, new)
    else:
        subscripts.store(state, owner, index, Argument(new), site)
    return NONE


def _after_update(state: State, point: CopyPoint, item: Value, updated: Value) -> Value:
    objs = {ref.obj for ref, _ in references(updated)}
    return state.through(point, item) if any(t.obj in objs for t, _ in references(item)) else item


def rebind_after_methods(state: State, call: ast.Call, result: Value) -> None:
    """`x.add_(y)` alone on a line could become `x = x.add(y)`."""
    node: ast.expr = call
    while (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr.endswith("_")
    ):
        node = node.func.value
    if node is not call and references(result) and (place := place_of(state, node)):
        old = {ref.obj for ref, _ in references(place[0][place[1]])}
        if all(ref.obj in old for ref, _ in references(result)) and len(options(result)) == len(
            references(result)
        ):
            state.store(*place, result)
            for ref, _ in references(result):
                for earlier in ref.lineage():
                    if earlier.copy_point and earlier.copy_point.statement is state.frame.statement:
                        earlier.copy_point.rebinds = node
