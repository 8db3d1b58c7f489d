"""Looks up variables, the project's classes, and the attributes of all kinds of value."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from autofix.inference import calls, changed_attributes, expressions, sequences, setup_methods
from autofix.inference.conditions import EVALUATING, TRAINING
from autofix.inference.joining import narrow
from autofix.inference.models import indexing, layers, tensor_methods
from autofix.inference.state import Frame, State
from autofix.inference.tables.operations import OPERATIONS
from autofix.inference.values import (
    FALSE,
    TRUE,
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
    Namespace,
    Reference,
    Slots,
    Super,
    TupleValue,
    UnionValue,
    Value,
    constant,
    external,
    options,
)
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.names import Library, ProjectModule, Referent
from autofix.semantic.scopes import bindings, lookup

_MOST_NAMES = 32
IS_TRAINING = UnionValue([(TRUE, TRAINING), (FALSE, EVALUATING)])


def variable(state: State, name: str) -> Value:
    frame: Frame | None = state.frame
    outermost = state.frame
    while frame is not None:
        if name in frame.variables:
            return narrow(frame.variables[name], state.when)
        outermost, frame = frame, frame.outer
    module = outermost.module
    if name in state.globals.get(module, ()):
        return narrow(state.globals[module][name], state.when)
    function = outermost.function
    if (
        function
        and function.node.col_offset
        and not (function.owner and not function.owner.node.col_offset)
    ):
        # A nested function that is run on its own knows only its outer imports and definitions.
        scope, bound = lookup(module, name, function.node)
        if scope is not module.tree:
            is_static = all(
                b.alias or isinstance(b.node, FunctionNode | ast.ClassDef) for b in bound
            )
            found = state.names.name(module, name, function.node) if is_static else None
            return state.memo.setdefault((scope, name), from_referent(state, found))
    key = (module, name)
    if key not in state.memo:
        state.memo[key] = from_referent(state, state.names.name(module, name, module.tree))
    return state.memo[key]


def home_of(state: State, name: str) -> Slots:
    """Gives the variables among which an assignment to `name` stores."""
    frame = state.frame
    return frame.shared_names.get(name, frame.variables) if frame.shared_names else frame.variables


def from_referent(state: State, referent: Referent | None) -> Value:
    if isinstance(referent, Library):
        return external(referent.name)
    if isinstance(referent, ProjectModule):
        return Namespace(referent)
    if referent is None:
        return state.argument()
    node = referent.node
    if isinstance(node, FunctionNode):
        return Function(referent.module, node)
    if isinstance(node, ast.ClassDef):
        return class_of(state, referent.module, node)
    if node not in state.memo:
        state.memo[node] = state.argument()  # A definition that refers to itself stops here.
        if _is_registry(referent):
            return state.memo[node]
        with calls.aside(state, Frame(referent.module, None, {})):
            value = expressions.evaluate(state, cast(ast.expr, node))
        if type(value) is Reference:
            value.obj.meta.storage.is_argument = True
        # A module-level list or dict may be filled anywhere, as a registry is.
        if type(value) is DictValue and not value.slots:
            value.copy_of = state.argument()
        if type(value) is not ListValue or (sequences.contents(value) or TupleValue()).head:
            state.memo[node] = value
    return state.memo[node]


def _is_registry(value: Site) -> bool:
    """Whether a global names so many things that loading them all would show only a lost union."""
    memo, key = value.module.memo, (_is_registry, value.node)
    if key not in memo:
        names = {part.id for part in ast.walk(value.node) if isinstance(part, ast.Name)}
        memo[key] = len(names) > _MOST_NAMES
    return bool(memo[key])


def class_of(
    state: State, module: Module, node: ast.ClassDef, closure: Frame | None = None
) -> Class:
    if node in state.class_values:
        return state.class_values[node]
    made = state.class_values[node] = Class(module, node, closure)
    for each in state.classes.order(Site(module, node)):
        if isinstance(each, Site):
            made.lineage.append(class_of(state, each.module, cast(ast.ClassDef, each.node)))
        else:
            made.library_bases.append(each.name if each else "")
    names = made.library_bases
    made.is_function = any(name.startswith("torch.autograd") for name in names)
    made.is_module = not made.is_function and (
        any(name.startswith(("torch.nn.", "torch.jit.")) for name in names)
        or (bool(names) and any("forward" in bindings(c.module, c.node) for c in made.lineage))
    )
    return made


def class_member(state: State, of: Class, name: str, after: Class | None = None) -> Value | None:
    start = of.lineage.index(after) + 1 if after in of.lineage else 0
    for owner in of.lineage[start:]:
        bound = bindings(owner.module, owner.node).get(name)
        if not bound:
            continue
        defined = [b.node for b in bound if isinstance(b.node, FunctionNode)]
        if defined:
            getters = [node for node in defined if "setter" not in decorator_names(node)]
            return Function(owner.module, (getters or defined)[-1], owner.closure, owner)
        if isinstance(bound[-1].node, ast.ClassDef):
            return class_of(state, owner.module, bound[-1].node)
        if bound[-1].value is None:
            return state.fresh(None)
        aliased = bound[-1].value
        if isinstance(aliased, ast.Name) and aliased.id != name and len(state.stack) < 40:
            target = bindings(owner.module, owner.node).get(aliased.id, [])
            if target and isinstance(target[-1].node, FunctionNode):
                return class_member(state, owner, aliased.id)
        return from_referent(state, Site(owner.module, aliased))
    return None


def decorator_names(node: FunctionNode | ast.Lambda) -> Iterator[str]:
    for decorator in getattr(node, "decorator_list", ()):
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        yield getattr(named, "attr", None) or getattr(named, "id", "")


def _bound_member(state: State, found: Value, receiver: Value, of: Class, site: Site) -> Value:
    if type(found) is not Function or found.owner is None:
        return found
    decorators = (
        set(decorator_names(found.node)) if getattr(found.node, "decorator_list", None) else set()
    )
    if "staticmethod" in decorators:
        return found
    if "classmethod" in decorators:
        return replace(found, receiver=of)
    if type(receiver) is Class:
        return found
    method = replace(found, receiver=receiver)
    if decorators & {"property", "cached_property"}:
        return calls.call(state, method, Arguments(), site)
    return method


def attribute(state: State, owner: Value, name: str, site: Site) -> Value:
    if type(owner) is External:
        return external(f"{owner.name}.{name}")
    if type(owner) is InstanceValue:
        return _instance_attribute(state, owner, name, site)
    if type(owner) is Reference:
        if name == "training":
            return narrow(IS_TRAINING, state.when)
        found = (
            tensor_methods.attribute(state, owner, name, site)
            if owner.obj.kind in (None, "tensor", "array")
            else None
        )
        if not found and owner.obj.kind == "tensor" and name.rstrip("_") in OPERATIONS:
            state.escaped.append(owner)  # A bound method holds its tensor.
        return found or narrow(indexing.member(state, owner, name, site), state.when)
    if type(owner) is UnionValue:
        present = [pair for pair in owner.options if constant(pair[0]) is not None]
        found_all = [(attribute(state, option, name, site), when) for option, when in present]
        return state.join(found_all) if found_all else state.fresh(None, site)
    if type(owner) is Namespace:
        key = (owner.referent, name)
        if key not in state.memo:
            state.memo[key] = from_referent(
                state, state.names.member(cast(Referent, owner.referent), name)
            )
        return state.memo[key]
    if type(owner) is Layer:
        return layers.attribute(state, owner, name, site)
    if type(owner) is Class:
        found = class_member(state, owner, name)
        return _bound_member(state, found, owner, owner, site) if found else Bound(owner, name)
    if type(owner) is Super and type(of := getattr(owner.receiver, "of", owner.receiver)) is Class:
        found = class_member(state, of, name, owner.after)
        return (
            _bound_member(state, found, owner.receiver, of, site) if found else Bound(owner, name)
        )
    if type(owner) is TupleValue and name in owner.fields:
        return owner.head[owner.fields.index(name)]
    if type(owner) is DictValue and name in owner.slots:
        return owner.slots[name]
    if constant(owner) is None and type(site.module.parent(site.node)) is ast.Subscript:
        # None has no such attribute, so the owner is a placeholder that other code replaces.
        member = state.fresh(None, site)
        member.obj.meta.storage.is_kept = True
        return member
    if type(owner) in (ListValue, DictValue, Const) or (type(owner) is TupleValue and owner.fields):
        return Bound(owner, name)
    return state.fresh(None, site)


def _instance_attribute(state: State, instance: InstanceValue, name: str, site: Site) -> Value:
    if name == "training" and instance.of.is_module:
        # Also where it is assigned, as in `self.training |= self.export`.
        return narrow(IS_TRAINING, state.when)
    if instance.pending and not _is_plain_method(state, instance, name):
        calls.finish_building(state, instance)
    if not state.is_aside:
        setup_methods.supply(state, instance, name)
    if name in instance.slots:
        return narrow(instance.slots[name], state.when)
    if found := class_member(state, instance.of, name):
        # A class-level None is a placeholder that someone may have replaced.
        if constant(found) is not None:
            members = changed_attributes.with_overrides(state, instance, name, found)
            return state.each(
                narrow(members, state.when),
                lambda member: _bound_member(state, member, instance, instance.of, site),
            )
    elif name == "__class__":
        return instance.of
    elif name == "manual_backward":
        return Bound(instance, name)
    elif name == "step" and (optimizer := instance.slots.get(sequences.BASE_LAYER)):
        return Bound(optimizer, name)
    elif instance.of.is_module:
        if name == "module":
            return instance
        layer = instance.slots.get(sequences.BASE_LAYER)
        if type(layer) is Layer and name in ("weight", "bias"):
            return layers.attribute(state, layer, name, site)
        if name in layers.METHODS:
            return Bound(instance, name)
    if name not in instance.unknown:
        unknown = instance.unknown[name] = state.fresh(None, site)
        unknown.obj.meta.storage.is_kept = True
        unknown.obj.meta.is_state = True
        unknown.obj.from_setting = changed_attributes.is_layer_of_heir(state, instance, name, site)
    return instance.unknown[name]


def _is_plain_method(state: State, instance: InstanceValue, name: str) -> bool:
    """Whether a name means the same method before and after the constructor has run."""
    lineage = instance.of.lineage
    is_method = _has_method(instance.of, name) or (instance.of.is_module and name in layers.PUT_OFF)
    mentions = (node for of in lineage for node in of.module.occurrences(name, of.node))
    return is_method and not any(type(getattr(node, "ctx", None)) is ast.Store for node in mentions)


def _has_method(of: Class, name: str) -> bool:
    bound = (b for owner in of.lineage for b in bindings(owner.module, owner.node).get(name, ()))
    return any(isinstance(binding.node, FunctionNode) for binding in bound)


def set_attribute(state: State, owner: Value, name: str, value: Value, site: Site) -> None:
    candidates = options(owner)
    for target, when in candidates:
        slots = None
        if type(target) is InstanceValue:
            calls.finish_building(state, target)
            slots = target.slots
            if not state.is_aside and state.focus.notes_copies and _has_method(target.of, name):
                state.escaped.append(value)
        elif type(target) is Layer or type(target) is DictValue:
            slots = target.slots
        elif type(target) is Reference:
            if name == "requires_grad":
                tensor_methods.set_requires_grad(state, target, value, site)
                continue
            tensor_methods.note_store(target.obj, name, value)
            if target.obj.kind == "tensor" and name not in ("data", "grad"):
                state.escaped.append(target)  # A copy would not have the attribute.
            elif name in ("data", "grad"):
                state.escaped.append(value)  # The tensor shares its memory from now on.
            if target.obj.slots is None:
                target.obj.slots = {}
            slots = target.obj.slots
        if slots is None:
            state.escaped.append(value)
        else:
            old = slots.get(name) if len(candidates) > 1 else None
            kept = [(old, state.conditions.negation(when))] if old else []
            state.store(slots, name, state.join([(value, when), *kept]))
