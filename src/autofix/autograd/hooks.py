"""The forward hooks that keep a module's input or output, and so see later writes to it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autofix.autograd.escapes import Escapes, is_method
from autofix.autograd.picked_layers import is_picked, is_sweep
from autofix.autograd.wrappers import held
from autofix.inference import queries
from autofix.inference.contexts import ContextBuilder
from autofix.inference.events import EventLog, ModuleCall, Read
from autofix.inference.tables.layers import LAYERS
from autofix.inference.values import InstanceValue, Layer, Storage, references
from autofix.semantic.arguments import default_of
from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import last_name, method

_ROLES = {
    "register_forward_hook": ("input", "output"),
    "register_forward_pre_hook": ("input",),
    "register_module_forward_hook": ("input", "output"),
    "register_module_forward_pre_hook": ("input",),
}


@dataclass(frozen=True)
class Hook:
    site: Site
    kept: frozenset[str]
    """Which of `input` and `output` it may keep."""
    hooked: Site | None = None
    """The expression for the module that gets it. None if every module may."""
    made_at: frozenset[Site | None] = frozenset()
    """Where the hooked layers are built, or their classes. None stands for an unknown one."""


class Hooks:
    def __init__(self, builder: ContextBuilder, classes: Classes) -> None:
        self._builder, self._classes = builder, classes
        self._hooks: list[Hook] | None = None

    def reads(self, log: EventLog, storages: Sequence[Storage]) -> Iterator[Read]:
        """Yields a read, after all other events, of what each hook keeps of these storages."""
        for hook in self._keeping(log.root):
            for call in log.module_calls:
                values = [argument.value for argument in call.inputs if "input" in hook.kept]
                values += [call.output] if "output" in hook.kept else []
                paths = {ref: when for value in values for ref, when in references(value)}
                for ref in held(values, storages):
                    if self._may_see(hook, call):
                        yield Read(ref, sys.maxsize, call.when | paths.get(ref, 0), hook.site)

    def may_keep_input(self, site: Site, log: EventLog) -> bool:
        calls = [call for call in log.module_calls if call.site == site]
        hooks = (hook for hook in self._keeping(site) if "input" in hook.kept)
        return any(self._may_see(hook, call) for hook in hooks for call in calls)

    def _may_see(self, hook: Hook, call: ModuleCall) -> bool:
        callee, hooked = call.callee, hook.hooked
        if hooked is None:
            return True
        if hook.made_at and None not in hook.made_at:
            if type(callee) is Layer:
                return callee.site in hook.made_at
            if type(callee) is InstanceValue:
                return Site(callee.of.module, callee.of.node) in hook.made_at
        if type(callee) is Layer and callee.name not in (_tested_classes(hooked) or [callee.name]):
            return False
        if not isinstance(hooked.node, ast.Attribute):
            return is_sweep(hooked) or not is_picked(call.site, self._classes).is_no
        # In `self.target = layers[name]`, the attribute is not the layer's own name.
        if is_of_self(hooked.node) and not is_picked(call.site, self._classes).is_no:
            return True
        if type(callee) is Layer and callee.site == call.site:
            built = call.site.module.statement(call.site.node)
            return bool(call.site.module.occurrences(hooked.node.attr, built))
        return method(call.site.node) in (hooked.node.attr, "")

    def _keeping(self, near: Site) -> list[Hook]:
        if self._hooks is None:
            found = (hook for name in _ROLES for hook in self._registered(name, near))
            self._hooks = [hook for hook in found if hook.kept]
        return self._hooks

    def _registered(self, name: str, near: Site) -> Iterator[Hook]:
        mentions, roles = self._classes.references.named(name, near), _ROLES[name]
        if not mentions.is_complete:
            yield Hook(near, frozenset(roles))
        for mention in mentions:
            call = mention.module.parent(mention.node)
            if not isinstance(call, ast.Call) or call.func is not mention.node:
                continue
            site = mention.at(call)
            given = [*call.args, *(keyword.value for keyword in call.keywords)][:1]
            functions = [found for each in given for found in self._functions(site.at(each), 2)]
            functions = [each for each in functions if len(_required(each)) > len(roles)]
            kept = frozenset(role for each in functions for role in self._kept(each, roles))
            kept = kept if functions else frozenset(roles)
            match call.func:
                case ast.Attribute(ast.Attribute(attr="module")):
                    yield Hook(site, kept)
                case ast.Attribute(hooked) if kept and not name.startswith("register_module"):
                    yield Hook(site, kept, site.at(hooked), self._made_at(site.at(hooked)))
                case _:
                    yield Hook(site, kept)

    def _made_at(self, hooked: Site) -> frozenset[Site | None]:
        inferred = queries.value_of(self._builder, hooked, follow_callers=True, thorough=True)
        return frozenset(
            each.made_at if each.kind == "instance" or (each.kind and each.made_by) else None
            for each in inferred.possibilities
        )

    def _functions(self, hook: Site, depth: int) -> Iterator[Site]:
        """Every function that the expression holds or names, and those defined inside them."""
        for part in ast.walk(hook.node):
            if isinstance(part, ast.Lambda):
                yield hook.at(part)
            found = self._classes.names.resolve(hook.module, part)
            named = [found] if isinstance(found, Site) else []
            if isinstance(part, ast.Attribute) and not named:
                near = hook.module.occurrences(part.attr)
                named = [hook.at(node) for node in near if isinstance(node, FunctionNode)]
            for each in named:
                if isinstance(each.node, FunctionNode | ast.ClassDef):
                    inner = map(each.at, ast.walk(each.node))
                    yield from (n for n in inner if isinstance(n.node, FunctionNode | ast.Lambda))
                elif depth:
                    yield from self._functions(each, depth - 1)

    def _kept(self, function: Site, roles: tuple[str, ...]) -> Sequence[str]:
        is_kept = [
            Escapes(self._classes, trusts_layers=False).of_variable(each).may_be_stored
            for each in _required(function)[1:]
        ]
        if len(is_kept) == len(roles):
            return [role for role, keeps in zip(roles, is_kept, strict=True) if keeps]
        return roles if any(is_kept) else ()


def _required(function: Site) -> list[Site]:
    node = function.node
    assert isinstance(node, FunctionNode | ast.Lambda)
    given = node.args.args[is_method(function) :]
    return [function.at(each) for each in given if not default_of(each, node)]


def _tested_classes(hooked: Site) -> set[str]:
    """The layers in an `if isinstance(layer, nn.Conv2d):` right around the registration."""
    statement = hooked.module.statement(hooked.node)
    match hooked.module.parent(statement):
        case ast.If(ast.Call(ast.Name("isinstance"), [tested, classes]), body) if statement in body:
            names = set(map(last_name, classes.elts if type(classes) is ast.Tuple else [classes]))
            if ast.dump(tested) == ast.dump(hooked.node) and names <= LAYERS.keys():
                return names
    return set()
