"""Adds to an attribute the values that subclasses and other code give it."""

from __future__ import annotations

import ast
from typing import cast

from autofix.inference import objects, sequences
from autofix.inference.callers import name_of, unit_of
from autofix.inference.conditions import ALWAYS, UNUSUAL
from autofix.inference.state import State
from autofix.inference.values import (
    Const,
    Function,
    InstanceValue,
    ListValue,
    Reference,
    TupleValue,
    Value,
    constant,
    options,
)
from autofix.semantic.answers import Found
from autofix.semantic.module import Site
from autofix.semantic.references import is_change, is_of_self
from autofix.semantic.syntax import last_name

_TESTS = (ast.If, ast.IfExp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.For, ast.comprehension)
_MOST_OVERRIDES = 6


def with_overrides(state: State, instance: InstanceValue, name: str, member: Value) -> Value:
    """A member of the class, or what a subclass or an assignment puts in its place."""
    if (key := (instance, name)) in state.memo:
        return state.memo[key]
    of, classes, heirs = instance.of, state.classes, _subclasses(state, instance)
    cls = Site(of.module, of.node)
    own = classes.member(cls, name)
    overriding = [heir for heir in heirs if classes.member(heir, name) != own]
    found, inherits = [], ALWAYS
    for heir in overriding[:_MOST_OVERRIDES]:
        subclass = objects.class_of(state, heir.module, cast(ast.ClassDef, heir.node))
        is_heir, is_another = state.conditions.equals(instance, heir)
        found.append((objects.class_member(state, subclass, name) or member, is_heir))
        inherits |= is_another
    members = state.join([(member, inherits), *found])
    is_known = heirs.is_complete and len(overriding) <= _MOST_OVERRIDES
    if type(member) is Function and own and not state.focus.is_cheap_pass:
        is_known = is_known or (hasattr(own.node, "name") and classes.references.is_unique(own))
        is_property = "property" in objects.decorator_names(member.node)
        is_known = is_known and (is_property or not _is_changed(state, instance, name, cls))
    state.memo[key] = members if is_known else _or_unknown(state, members)
    return state.memo[key]


def add_other_stores(state: State, instance: InstanceValue) -> None:
    """An unseen caller's object may hold other layers or functions than the constructor stored."""
    cls = Site(instance.of.module, instance.of.node)
    for key, value in () if instance.is_exact else instance.slots.items():
        name, is_function = str(key), any(type(each) is Function for each, _ in options(value))
        if is_function:
            # A store on one branch leaves the method of that name on the other.
            is_changed = state.classes.member(cls, name) or _is_changed(state, instance, name, cls)
        else:
            # The stores of tensors and numbers are added to a finished answer, in `updates`.
            is_data = type(value) in (Reference, Const)
            is_changed = not is_data and _is_stored_by_heir(state, instance, name)
        if is_changed:
            instance.slots[key] = _or_unknown(state, value)


def is_layer_of_heir(state: State, instance: InstanceValue, name: str, use: Site) -> bool:
    """Whether a module calls an attribute that it leaves to its subclasses to provide."""
    seeks_faults = state.focus.is_cheap_pass or state.focus.notes_copies
    call = use.node if isinstance(use.node, ast.Call) else use.module.parent(use.node)
    is_called = isinstance(call, ast.Call) and last_name(call.func) == name
    is_layer = seeks_faults and is_called and instance.of.is_module
    return is_layer and _is_stored_by_heir(state, instance, name)


def _subclasses(state: State, instance: InstanceValue) -> Found[Site]:
    cls = Site(instance.of.module, instance.of.node)
    return Found() if instance.is_exact else state.classes.subclasses(cls)


def _is_stored_by_heir(state: State, instance: InstanceValue, name: str) -> bool:
    return any(
        is_of_self(node) and is_change(heir.module, node)
        for heir in _subclasses(state, instance)
        for node in heir.module.occurrences(name, heir.node)
    )


def _or_unknown(state: State, value: Value) -> Value:
    return state.join([(value, ALWAYS), (state.argument(), UNUSUAL | state.conditions.fresh()[0])])


def as_tested(state: State, owner: Value, name: str, value: Value, site: Site) -> Value:
    """Adds an unknown option, as an edit must respect the branch that a change switches on."""
    seq = sequences.contents(value) or TupleValue()
    is_fixed = type(value) is Const or (type(value) is ListValue and not seq.head and not seq.tail)
    function = state.frame.function.node if state.frame.function else None
    if (
        not is_fixed
        or state.focus.is_cheap_pass
        or getattr(function, "name", "") == "__init__"
        or not (type(constant(value)) is bool or isinstance(site.module.parent(site.node), _TESTS))
    ):
        return value
    key = (owner, name, value)
    if key not in state.memo:
        is_changed = _is_changed(state, owner, name, site)
        state.memo[key] = _or_unknown(state, value) if is_changed else value
    return state.memo[key]


def _is_changed(state: State, owner: Value, name: str, site: Site) -> bool:
    """Whether a method other than the constructor changes the attribute, or any other code does."""
    lineage = owner.of.lineage if type(owner) is InstanceValue else ()
    return (
        any(
            is_of_self(node)
            and is_change(of.module, node)
            and name_of(unit_of(Site(of.module, node)).node) != "__init__"
            for of in lineage
            for node in of.module.occurrences(name, of.node)
        )
        or (type(owner) is InstanceValue and _is_stored_by_heir(state, owner, name))
        or not state.classes.references.is_changed_from_outside(name, site).is_no
    )
