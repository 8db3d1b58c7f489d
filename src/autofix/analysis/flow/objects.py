"""Variables, the project's classes, and attributes of all kinds of value."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from autofix.analysis.flow import calls, expressions, indexing, layers, sequences, tensor_methods
from autofix.analysis.flow.conditions import EVALUATING, TRAINING
from autofix.analysis.flow.joining import narrow
from autofix.analysis.flow.run import Frame, Run
from autofix.analysis.flow.values import (
    FALSE,
    TRUE,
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
    Namespace,
    Row,
    Slots,
    Super,
    Table,
    Thing,
    Value,
    constant,
    options,
)
from autofix.analysis.module import FunctionNode, Module, Site
from autofix.analysis.names import Library, ProjectModule, Referent
from autofix.analysis.scopes import bindings, lookup
from autofix.analysis.tensors.operations import OPERATIONS

IS_TRAINING = Either([(TRUE, TRAINING), (FALSE, EVALUATING)])


def variable(run: Run, name: str) -> Value:
    frame: Frame | None = run.frame
    outermost = run.frame
    while frame is not None:
        if name in frame.variables:
            return narrow(frame.variables[name], run.when)
        outermost, frame = frame, frame.outer
    module = outermost.module
    if name in run.globals.get(module, ()):
        return narrow(run.globals[module][name], run.when)
    function = outermost.function
    if (
        function
        and function.node.col_offset
        and not (function.owner and not function.owner.node.col_offset)
    ):
        # A nested function that is traced on its own knows only its outer imports and definitions.
        scope, bound = lookup(module, name, function.node)
        if scope is not module.tree:
            is_static = all(
                b.alias or isinstance(b.node, FunctionNode | ast.ClassDef) for b in bound
            )
            found = run.names.name(module, name, function.node) if is_static else None
            return run.memo.setdefault((scope, name), from_referent(run, found))
    key = (module, name)
    if key not in run.memo:
        run.memo[key] = from_referent(run, run.names.name(module, name, module.tree))
    return run.memo[key]


def home_of(run: Run, name: str) -> Slots:
    """Where an assignment to `name` goes."""
    frame = run.frame
    return frame.shared_names.get(name, frame.variables) if frame.shared_names else frame.variables


def from_referent(run: Run, referent: Referent | None) -> Value:
    if isinstance(referent, Library):
        return External(referent.name)
    if isinstance(referent, ProjectModule):
        return Namespace(referent)
    if referent is None:
        return run.argument()
    node = referent.node
    if isinstance(node, FunctionNode):
        return Function(referent.module, node)
    if isinstance(node, ast.ClassDef):
        return class_of(run, referent.module, node)
    if node not in run.memo:
        run.memo[node] = run.argument()  # A definition that refers to itself stops here.
        with calls.aside(run, Frame(referent.module, None, {})):
            value = expressions.evaluate(run, cast(ast.expr, node))
        if type(value) is Thing:
            value.core.base.memory.is_argument = True
        # A module-level list or dict may be filled anywhere, as a registry is.
        if type(value) is Table and not value.slots:
            value.copy_of = run.argument()
        if type(value) is not Box or (sequences.contents(value) or Row()).head:
            run.memo[node] = value
    return run.memo[node]


def class_of(run: Run, module: Module, node: ast.ClassDef, closure: Frame | None = None) -> Class:
    if node in run.classes:
        return run.classes[node]
    made = run.classes[node] = Class(module, node, closure)
    inherited: list[Class] = []
    for expression in node.bases:
        base = run.names.resolve(
            module,
            getattr(expression, "value", expression)
            if isinstance(expression, ast.Subscript)
            else expression,
        )
        if isinstance(base, Site) and isinstance(base.node, ast.ClassDef):
            parent = class_of(run, base.module, base.node)
            inherited = [each for each in inherited if each not in parent.lineage] + parent.lineage
            made.library_bases += parent.library_bases
        elif base != Library("builtins.object"):
            made.library_bases.append(base.name if isinstance(base, Library) else "")
    made.lineage = [made, *inherited]
    names = made.library_bases
    made.is_function = any(name.startswith("torch.autograd") for name in names)
    made.is_module = not made.is_function and (
        any(name.startswith(("torch.nn.", "torch.jit.")) for name in names)
        or (bool(names) and any("forward" in bindings(c.module, c.node) for c in made.lineage))
    )
    return made


def class_member(run: Run, of: Class, name: str, after: Class | None = None) -> Value | None:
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
            return class_of(run, owner.module, bound[-1].node)
        if bound[-1].value is None:
            return run.fresh(None)
        aliased = bound[-1].value
        if isinstance(aliased, ast.Name) and aliased.id != name and len(run.stack) < 40:
            target = bindings(owner.module, owner.node).get(aliased.id, [])
            if target and isinstance(target[-1].node, FunctionNode):
                return class_member(run, owner, aliased.id)
        return from_referent(run, Site(owner.module, aliased))
    return None


def decorator_names(node: FunctionNode | ast.Lambda) -> Iterator[str]:
    for decorator in getattr(node, "decorator_list", ()):
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        yield getattr(named, "attr", None) or getattr(named, "id", "")


def _bound_member(run: Run, found: Value, receiver: Value, of: Class, site: Site) -> Value:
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
        return calls.call(run, method, Arguments(), site)
    return method


def attribute(run: Run, owner: Value, name: str, site: Site) -> Value:
    if type(owner) is External:
        return External(f"{owner.name}.{name}")
    if type(owner) is Instance:
        return _instance_attribute(run, owner, name, site)
    if type(owner) is Thing:
        if name == "training":
            return narrow(IS_TRAINING, run.when)
        found = (
            tensor_methods.attribute(run, owner, name, site)
            if owner.core.kind in (None, "tensor", "array")
            else None
        )
        if not found and owner.core.kind == "tensor" and name.rstrip("_") in OPERATIONS:
            run.escaped.append(owner)  # A bound method holds its tensor.
        return found or narrow(indexing.member(run, owner, name, site), run.when)
    if type(owner) is Either:
        present = [pair for pair in owner.options if constant(pair[0]) is not None]
        found_all = [(attribute(run, option, name, site), when) for option, when in present]
        return run.join(found_all) if found_all else run.fresh(None, site)
    if type(owner) is Namespace:
        key = (owner.referent, name)
        if key not in run.memo:
            run.memo[key] = from_referent(
                run, run.names.member(cast(Referent, owner.referent), name)
            )
        return run.memo[key]
    if type(owner) is Layer:
        return layers.attribute(run, owner, name, site)
    if type(owner) is Class:
        found = class_member(run, owner, name)
        return _bound_member(run, found, owner, owner, site) if found else Bound(owner, name)
    if type(owner) is Super and type(of := getattr(owner.receiver, "of", owner.receiver)) is Class:
        found = class_member(run, of, name, owner.after)
        return _bound_member(run, found, owner.receiver, of, site) if found else Bound(owner, name)
    if type(owner) is Row and name in owner.fields:
        return owner.head[owner.fields.index(name)]
    if type(owner) is Table and name in owner.slots:
        return owner.slots[name]
    if type(owner) in (Box, Table, Const) or (type(owner) is Row and owner.fields):
        return Bound(owner, name)
    return run.fresh(None, site)


def _instance_attribute(run: Run, instance: Instance, name: str, site: Site) -> Value:
    if name == "training" and instance.of.is_module:
        # Also where it is assigned, as in `self.training |= self.export`.
        return narrow(IS_TRAINING, run.when)
    calls.finish_building(run, instance)
    if name in instance.slots:
        return narrow(instance.slots[name], run.when)
    if found := class_member(run, instance.of, name):
        # A class-level None is a placeholder that someone may have replaced.
        if constant(found) is not None:
            return _bound_member(run, found, instance, instance.of, site)
    elif name == "__class__":
        return instance.of
    elif instance.of.is_module:
        if name == "module":
            return instance
        layer = instance.slots.get(sequences.BASE_LAYER)
        if type(layer) is Layer and name in ("weight", "bias"):
            return layers.attribute(run, layer, name, site)
        if name in layers.METHODS:
            return Bound(instance, name)
    if name not in instance.unknown:
        unknown = instance.unknown[name] = run.fresh(None, site)
        unknown.core.base.memory.is_kept = True
        unknown.core.base.is_state = True
    return instance.unknown[name]


def _has_setter(of: Class, name: str) -> bool:
    bound = (b for owner in of.lineage for b in bindings(owner.module, owner.node).get(name, ()))
    return any(isinstance(binding.node, FunctionNode) for binding in bound)


def set_attribute(run: Run, owner: Value, name: str, value: Value, site: Site) -> None:
    candidates = options(owner)
    for target, when in candidates:
        slots = None
        if type(target) is Instance:
            calls.finish_building(run, target)
            slots = target.slots
            if not run.is_aside and not run.focus.is_scouting and _has_setter(target.of, name):
                run.escaped.append(value)
        elif type(target) is Layer or type(target) is Table:
            slots = target.slots
        elif type(target) is Thing:
            if name == "requires_grad":
                tensor_methods.set_requires_grad(run, target, value, site)
                continue
            if target.core.kind == "tensor" and name not in ("data", "grad"):
                run.escaped.append(target)  # A copy would not have the attribute.
            elif name in ("data", "grad"):
                run.escaped.append(value)  # The tensor shares its memory from now on.
            if target.core.slots is None:
                target.core.slots = {}
            slots = target.core.slots
        if slots is None:
            run.escaped.append(value)
        else:
            old = slots.get(name) if len(candidates) > 1 else None
            kept = [(old, run.conditions.negation(when))] if old else []
            run.store(slots, name, run.join([(value, when), *kept]))
