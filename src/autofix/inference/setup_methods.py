"""Finds the layers and optimizers that an object gets from a method other than its constructor."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from autofix.inference import calls, objects
from autofix.inference.callers import name_of, unit_of
from autofix.inference.conditions import UNUSUAL
from autofix.inference.state import Frame, State
from autofix.inference.values import (
    Const,
    Function,
    InstanceValue,
    Reference,
    Value,
    constant,
    options,
)
from autofix.semantic.classes import Classes
from autofix.semantic.module import Site

_SETS_UP = re.compile(r"(?!__).*(?:build|init|set_?up|create|make|construct|define|configure)")
_ALLOWANCE = 300
_ALLOWANCE_FOR_A_STEP = 1_200


def supply(state: State, instance: InstanceValue, name: str) -> None:
    """Runs the method that builds an attribute which is still missing, or still None."""
    focus = state.focus
    seeks_faults = instance.of.is_module and (focus.is_cheap_pass or focus.notes_copies)
    if not (seeks_faults or focus.follows_steps) or not _is_vacant(instance, name):
        return
    method = _only_builder(state, instance, name)
    if method is None or method.node in state.log.entered or method.node in focus.functions:
        return
    site, before = Site(method.module, method.node), dict(instance.slots)
    frame = Frame(method.module, method, {})
    with calls.aside(state, frame, instance.born):
        state.allowance = state.work + (_ALLOWANCE if seeks_faults else _ALLOWANCE_FOR_A_STEP)
        calls.bind_unknown(state, method, frame, site)
        calls.enter(state, frame, is_trained=False)
    built = dict(instance.slots)
    instance.slots.clear()
    instance.slots.update(before)
    # No call of the method is in sight, so an edit must also respect what was there without it.
    has_run, has_not = state.conditions.named((instance, method.node))
    for key, value in built.items():
        if _is_vacant(instance, str(key)) and _is_part(state, value):
            other = (
                (before[key], has_not) if key in before else (state.argument(), has_not | UNUSUAL)
            )
            instance.slots[key] = state.join([(value, has_run), other])


def _is_vacant(instance: InstanceValue, name: str) -> bool:
    if name not in instance.slots:
        return name not in instance.unknown
    return not instance.is_exact and constant(instance.slots[name]) is None


def _only_builder(state: State, instance: InstanceValue, name: str) -> Function | None:
    """The one method besides the constructor that assigns the attribute, if it sets things up."""
    owners = (Site(of.module, of.node) for of in instance.of.lineage)
    stores = (each for owner in owners for each in Classes.on_self(owner, name, ast.Store))
    methods = {name_of(unit_of(each).node) for each in stores} - {"__init__"}
    if len(methods) != 1 or not _SETS_UP.match(method := methods.pop()):
        return None
    found = objects.class_member(state, instance.of, method)
    return replace(found, receiver=instance) if type(found) is Function else None


def _is_part(state: State, value: Value) -> bool:
    """Tensors, numbers and flags are left out, as they change while the object is used."""
    return any(
        (each.obj, "parameters") in state.memo or (each.obj, "optimizer") in state.memo
        if type(each) is Reference
        else type(each) is not Const
        for each, _ in options(value)
    )
