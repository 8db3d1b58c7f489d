"""The forward hooks that keep a module's input or output, and so see later writes to it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from autofix.autograd.escapes import KEEP_NO_REFERENCE, loads
from autofix.autograd.picked_layers import PickedLayers, is_sweep
from autofix.autograd.syntax import callee_name
from autofix.inference import queries
from autofix.inference.contexts import ContextBuilder
from autofix.inference.events import EventLog, ModuleCall, Read
from autofix.inference.tables.layers import LAYERS
from autofix.inference.values import (
    InstanceValue,
    Layer,
    Storage,
    TupleValue,
    Value,
    options,
    references,
)
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.project import Project

_REGISTERS = (
    *("register_forward_hook", "register_forward_pre_hook"),
    *("register_module_forward_hook", "register_module_forward_pre_hook"),
)


@dataclass(frozen=True)
class Hook:
    site: Site
    keeps_input: bool
    keeps_output: bool
    attribute: str | None
    """What the hooked module is called in its parent. None if it could be any."""
    layers: frozenset[str]
    """The only `torch.nn` classes that get it, if the source shows that."""
    made_at: frozenset[Site | None]
    """Where the hooked layers are built, or their classes. None stands for an unknown one."""
    is_sweep: bool
    """It goes on many modules, and not on those that are picked for it."""

    def may_see(self, call: ModuleCall, picked: PickedLayers) -> bool:
        callee = call.callee
        if self.made_at and None not in self.made_at:
            if type(callee) is Layer:
                return callee.site in self.made_at
            if type(callee) is InstanceValue:
                return Site(callee.of.module, callee.of.node) in self.made_at
        if self.layers and type(callee) is Layer and callee.name not in self.layers:
            return False
        if self.attribute is None:
            return self.is_sweep or picked.include(call)
        # As in `self.target = layers[name]`, where the attribute is not the layer's own name.
        if ast.unparse(self.site.node).startswith(f"self.{self.attribute}.") and picked.include(
            call
        ):
            return True
        if type(callee) is Layer and callee.site == call.site:
            built = call.site.module.statement(call.site.node)
            return self.attribute in call.site.module.source.segment(built)
        return getattr(getattr(call.site.node, "func", None), "attr", None) in (
            self.attribute,
            None,
        )


class Hooks:
    def __init__(self, project: Project, builder: ContextBuilder) -> None:
        self._project = project
        self._builder = builder
        self._picked = PickedLayers(project)

    def reads(self, log: EventLog, storages: Sequence[Storage]) -> list[Read]:
        """What a hook has kept can be read at any later time."""
        return [
            Read(ref, sys.maxsize, call.when | when, hook.site)
            for hook in self._keeping
            for call in log.module_calls
            for value in _kept(hook, call)
            for ref, when in references(value)
            if ref.obj.meta.storage in storages and hook.may_see(call, self._picked)
        ]

    def sees_input(self, site: Site, log: EventLog) -> bool:
        calls = [call for call in log.module_calls if call.site == site]
        hooks = (hook for hook in self._keeping if hook.keeps_input)
        return any(hook.may_see(call, self._picked) for hook in hooks for call in calls)

    @cached_property
    def _keeping(self) -> list[Hook]:
        paths = {path for word in _REGISTERS for path in self._project.mentioning(word)}
        found = [
            self._hook(module, node)
            for module in filter(None, map(self._project.module, sorted(paths)))
            for node in module.nodes_on(module.lines_holding(_REGISTERS))
            if isinstance(node, ast.Call) and callee_name(node) in _REGISTERS
        ]
        return [hook for hook in found if hook.keeps_input or hook.keeps_output]

    def _hook(self, module: Module, call: ast.Call) -> Hook:
        given = [*call.args, *(keyword.value for keyword in call.keywords)][:1]
        roles = ("input",) if "_pre_" in callee_name(call) else ("input", "output")
        functions = [found for each in given for found in self._functions(module, each, 2)]
        functions = [each for each in functions if len(_required(each)) > len(roles)]
        kept = {role for each in functions for role in _kept_roles(each, roles)}
        kept = kept if functions else set(roles)
        attribute = getattr(getattr(call.func, "value", None), "attr", None)
        is_any = attribute == "module" or callee_name(call).startswith("register_module")
        return Hook(
            Site(module, call),
            "input" in kept,
            "output" in kept,
            None if is_any else attribute,
            _tested_classes(module, call),
            self._hooked(module, call) if kept and not is_any else frozenset(),
            is_any or is_sweep(module, call),
        )

    def _hooked(self, module: Module, call: ast.Call) -> frozenset[Site | None]:
        receiver = Site(module, getattr(call.func, "value", call))
        inferred = queries.value_of(self._builder, receiver, follow_callers=True, thorough=True)
        return frozenset(
            each.made_at if each.kind == "instance" or (each.kind and each.made_by) else None
            for each in inferred.possibilities
        )

    def _functions(self, module: Module, hook: ast.AST, depth: int) -> Iterator[Site]:
        """Every function that the expression holds or names, and those defined inside them."""
        for part in ast.walk(hook):
            if isinstance(part, ast.Lambda):
                yield Site(module, part)
            if not isinstance(part, ast.Name | ast.Attribute):
                continue
            found = self._builder.names.resolve(module, part)
            named = [found] if isinstance(found, Site) else []
            if isinstance(part, ast.Attribute) and not named:
                near = module.nodes_on(module.lines_holding([f"def {part.attr}("]))
                named = [Site(module, n) for n in near if getattr(n, "name", "") == part.attr]
            for each in named:
                if isinstance(each.node, FunctionNode | ast.ClassDef):
                    inner = ast.walk(each.node)
                    yield from (
                        each.at(n) for n in inner if isinstance(n, FunctionNode | ast.Lambda)
                    )
                elif depth:
                    yield from self._functions(each.module, each.node, depth - 1)


def _kept(hook: Hook, call: ModuleCall) -> list[Value]:
    values = [argument.value for argument in call.inputs if hook.keeps_input]
    values += [call.output] if hook.keeps_output else []
    seqs = [
        option for value in values for option, _ in options(value) if type(option) is TupleValue
    ]
    return [*values, *(item for seq in seqs for item in seq.head)]


def _required(function: Site) -> list[str]:
    signature = function.node.__dict__["args"]
    names = [each.arg for each in signature.args[: len(signature.args) - len(signature.defaults)]]
    is_method = isinstance(function.module.parent(function.node), ast.ClassDef)
    return names[is_method:]


def _kept_roles(function: Site, roles: tuple[str, ...]) -> list[str]:
    names = _required(function)[1:]
    if len(names) == len(roles):
        return [r for r, name in zip(roles, names, strict=True) if _keeps(function, name, set())]
    return list(roles) if any(_keeps(function, name, set()) for name in names) else []


def _keeps(function: Site, name: str, seen: set[str]) -> bool:
    seen.add(name)
    return any(_escapes(function, use, seen) for use in loads(function, name))


def _escapes(function: Site, node: ast.AST, seen: set[str]) -> bool:
    """Follows a reference outwards until it is copied, dropped or stored."""
    for outer in function.module.ancestors(node):
        if isinstance(outer, ast.BinOp | ast.UnaryOp | ast.Compare | ast.FormattedValue):
            return False
        if node in (getattr(outer, "slice", None), getattr(outer, "test", None)):
            return False
        if isinstance(outer, ast.Attribute) and outer.attr in KEEP_NO_REFERENCE:
            return outer.attr == "type"
        if isinstance(outer, ast.Call) and node is not outer.func:
            if callee_name(outer) in KEEP_NO_REFERENCE - {"add"}:
                return False
            if callee_name(outer) not in ("list", "tuple", "zip", "enumerate"):
                return True
        if isinstance(outer, ast.Assign | ast.AnnAssign | ast.For):
            targets = getattr(outer, "targets", None) or [outer.__dict__["target"]]
            parts = [part for target in targets for part in getattr(target, "elts", [target])]
            return node not in targets and any(_stays(function, part, seen) for part in parts)
        if isinstance(outer, ast.stmt) or outer is function.node:
            return isinstance(outer, ast.AugAssign) and isinstance(node, ast.List | ast.Tuple)
        node = outer
    return False


def _stays(function: Site, target: ast.expr, seen: set[str]) -> bool:
    if not isinstance(target, ast.Name):
        return True
    shared = (n for n in ast.walk(function.node) if isinstance(n, ast.Global | ast.Nonlocal))
    if any(target.id in each.names for each in shared):
        return True
    return target.id not in seen and _keeps(function, target.id, seen)


def _tested_classes(module: Module, call: ast.Call) -> frozenset[str]:
    """From `if isinstance(layer, nn.Conv2d):` right around the registration."""
    statement = module.statement(call)
    match module.parent(statement):
        case ast.If(ast.Call(ast.Name("isinstance"), [tested, classes]), body) if statement in body:
            each = getattr(classes, "elts", [classes])
            names = frozenset(getattr(n, "attr", None) or getattr(n, "id", "") for n in each)
            is_hooked = ast.unparse(tested) == ast.unparse(getattr(call.func, "value", call))
            return names if is_hooked and names <= LAYERS.keys() else frozenset()
    return frozenset()
