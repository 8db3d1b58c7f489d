"""Loads and stores `owner[index]` for every kind of owner."""

from __future__ import annotations

import ast

from autofix.inference import autodiff, calls, mappings, objects, operators, sequences
from autofix.inference.conditions import UNUSUAL
from autofix.inference.joining import concatenate, narrow
from autofix.inference.models import indexing
from autofix.inference.models.indexing import Index, Slice
from autofix.inference.state import State
from autofix.inference.values import (
    CONTENTS,
    NONE,
    Argument,
    Arguments,
    DictValue,
    External,
    InstanceValue,
    Layer,
    ListValue,
    Reference,
    TupleValue,
    UnionValue,
    Value,
    constant,
    new_list,
)
from autofix.semantic.module import Site


def load(state: State, owner: Value, index: Index, site: Site) -> Value:
    key = index.only or TupleValue(tuple(axis.value for axis in index.axes))
    if type(owner) is Reference:
        if owner.obj.kind == "str":
            return state.fresh("str")
        if indexing.is_array_index(owner, index):
            return indexing.load(state, owner, index, site)
        return narrow(indexing.member(state, owner, ("item", index.token), site), state.when)
    if type(owner) is UnionValue:
        present = [pair for pair in owner.options if constant(pair[0]) is not None]
        found = [(load(state, option, index, site), when) for option, when in present]
        return state.join(found) if found else state.fresh(None, site)
    if type(owner) is DictValue:
        return narrow(mappings.lookup(state, owner, key, site), state.when)
    if type(owner) is InstanceValue and objects.class_member(state, owner.of, "__getitem__"):
        method = objects.attribute(state, owner, "__getitem__", site)
        return calls.call(state, method, Arguments([Argument(key)]), site)
    if type(owner) is InstanceValue:
        calls.finish_building(state, owner)
    if (seq := sequences.contents(owner)) is not None:
        if type(key) is not Slice:
            return narrow(_item(state, seq, key), state.when)
        part = sequences.sliced(seq, key)
        if type(owner) is Layer:
            return Layer(owner.name, owner.site, owner.arguments, {CONTENTS: part})
        return part if type(owner) is TupleValue else new_list(part)
    if type(owner) is InstanceValue:
        return objects.attribute(state, owner, str(constant(key)), site)
    if type(owner) is External:
        return state.memo.setdefault((owner.name, index.token), state.fresh(None, site))
    return state.fresh("str" if isinstance(constant(owner), str) else None, site)


def remember(state: State, owner: Value, key: Value, value: Value) -> None:
    """Notes what a list holds at a computed position, until its contents next change."""
    if type(owner) is ListValue and type(key) is Reference and key.obj.kind == "number":
        state.last_stores[owner.slots[CONTENTS], key] = value


def _item(state: State, seq: TupleValue, key: Value) -> Value:
    """One number may stand for several positions, so an edit still respects the other items."""
    any_item = sequences.item(state, seq, key)
    if (stored := state.last_stores.get((seq, key))) is None:
        return any_item
    same, other = state.conditions.named((seq, key))
    return state.join([(stored, same), (any_item, other | UNUSUAL)])


def store(state: State, owner: Value, index: Index, value: Argument, site: Site) -> Value:
    key = index.only or TupleValue(tuple(axis.value for axis in index.axes))
    if type(owner) is DictValue:
        mappings.store(state, owner, key, value.value, index.node)
    elif type(owner) is ListValue and type(key) is Slice:
        more = sequences.items(state, value.value, site)
        seq = concatenate(sequences.contents(owner) or TupleValue(), more)
        state.store(owner.slots, CONTENTS, more if key.is_whole else sequences.loosened(seq))
    elif type(owner) is ListValue or type(owner) is Layer:
        sequences.replace_item(state, owner, key, value.value)
        remember(state, owner, key, value.value)
    elif type(owner) is InstanceValue:
        objects.set_attribute(state, owner, str(constant(key)), value.value, site)
        state.escaped.append(value.value)
    elif type(owner) is Reference and indexing.is_array_index(owner, index):
        write(state, owner, index, value, site, "copy")
        made = owner.obj.site if owner.obj.kind == "array" else None
        if made and "object" in made.module.source.segment(made.node):
            state.escaped.append(value.value)  # An array of objects keeps the tensor itself.
    elif type(owner) is Reference and owner.obj.kind is None:
        if not isinstance(constant(key), str):
            # It may be a tensor after all, which only a caller can show.
            _, writes = autodiff.write(state, owner, site, "store", "unknown", index=index.node)
            for event in writes:
                event.may_be_tensor = operators.kinds(key) <= {"number"} and operators.kinds(
                    value.value
                ) <= {"number", "tensor", None}
        if owner.obj.slots is None:
            owner.obj.slots = {}
        state.store(owner.obj.slots, ("item", index.token), value.value)
    elif type(owner) is not Reference:
        state.escaped.append(value.value)
    return NONE


def write(
    state: State, owner: Reference, index: Index, value: Argument, site: Site, name: str
) -> None:
    selects = indexing.selects(index)
    target = owner if selects else indexing.basic_view(state, owner, index, site)
    if not selects:
        # The subscript itself makes no view that could be refused later.
        target.obj.restriction = owner.obj.restriction
    node = index.node if isinstance(index.node, ast.expr) else None
    operation = name if not selects else "index_put" if indexing.surely_selects(index) else "item"
    _, writes = autodiff.write(state, target, site, "store", operation, [value], index=node)
    if writes and selects:
        indexing.save_selectors(state, index, owner.obj.meta, site)
