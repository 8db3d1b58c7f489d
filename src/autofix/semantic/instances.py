"""Where an object comes from, through names, attributes, arguments, returns and tables."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeGuard

from autofix.semantic.classes import Classes
from autofix.semantic.defuse import reaching
from autofix.semantic.module import Site
from autofix.semantic.names import Library, Names
from autofix.semantic.project import Project
from autofix.semantic.scopes import Binding
from autofix.semantic.signatures import arguments_of, default_of, returned_by

_RETURN_SELF = frozenset("to cuda cpu eval train half float double bfloat16 requires_grad_".split())
_FACTORIES = frozenset("from_pretrained from_config _from_config from_json_file from_dict".split())
_WRAPPERS = ("DataParallel", "copy.deepcopy", "copy.copy", "torch.compile")
_SEQUENCES = ("nn.ModuleList", "builtins.list", "builtins.tuple", "builtins.reversed")
_MOST_STEPS = 300
# Divided by the size of the project, this is how many files one file may search for callers.
_SHARED_SEARCHES = 40_000


class Instance(NamedTuple):
    cls: Site | Library
    origin: Site
    """The call that makes it, or the parameter whose annotation or place names the class."""


class Instances:
    def __init__(self, project: Project, names: Names, classes: Classes) -> None:
        self._project = project
        self._searched: set[Path] = set()
        self._names = names
        self._classes = classes
        self._active: set[ast.AST] = set()
        self._steps = 0
        self._given: list[Mapping[str, Site]] = []
        self._entered: list[ast.AST] = []
        self._stored: dict[Site, dict[str, list[Site]]] = {}

    def of(self, site: Site) -> list[Instance]:
        """Everything that the expression can be. Empty unless the source shows each class."""
        found: list[Instance] = []
        for source in self.sources(site):
            if not (classes := self.classes_of(source)):
                return []
            found += [Instance(cls, source) for cls in classes]
        return found

    def sources(self, site: Site) -> list[Site]:
        """The expressions and parameters at which following `site` ends. `None` is left out."""
        if site.node in self._active:
            return []
        self._steps = self._steps + 1 if self._active else 0
        if self._steps > _MOST_STEPS:
            return [site]
        self._active.add(site.node)
        try:
            return list(dict.fromkeys(self._follow(site)))
        finally:
            self._active.discard(site.node)

    def classes_of(self, source: Site) -> list[Site | Library]:
        """What one of the `sources` is an instance of. A library function counts as a class."""
        node = source.node
        if isinstance(node, ast.arg):
            if cls := self._receiver_class(source):
                return [cls]
            named = [source.at(node.annotation)] if node.annotation else []
        elif isinstance(node, ast.Call):
            callee = node.func
            if isinstance(callee, ast.Attribute) and callee.attr in _FACTORIES:
                callee = callee.value
            named = self.sources(source.at(callee))
        else:
            return []
        found = [self._names.resolve(each.module, each.node) for each in named]
        known = [each for each in found if _is_class(each)]
        return known if len(known) == len(found) else []

    def _follow(self, site: Site) -> Iterator[Site]:
        match node := site.node:
            case ast.Constant(value=None):
                return
            case ast.IfExp():
                following = [site.at(node.body), site.at(node.orelse)]
            case ast.BoolOp():
                following = [site.at(value) for value in node.values]
            case ast.Name():
                bound = reaching(site.module, node)
                following = [each for b in bound for each in self._bound_to(site, b)]
            case ast.Attribute():
                following = self._attribute(site, node)
            case ast.Subscript():
                following = self._elements(site.at(node.value), node.slice)
            case ast.arg():
                following = self._passed(site, node)
            case ast.Call():
                yield from self._result(site, node)
                return
            case _:
                following = []
        for each in following or [site]:
            yield from [site] if each == site else self.sources(each)

    def _bound_to(self, name: Site, binding: Binding) -> list[Site]:
        if binding.value or isinstance(binding.node, ast.arg):
            return [name.at(binding.value or binding.node)]
        if binding.alias:
            found = self._names.resolve(name.module, name.node)
            return [found if isinstance(found, Site) and isinstance(found.node, ast.expr) else name]
        target, index = binding.node, None
        holder = name.module.parent(target)
        if isinstance(holder, ast.Tuple | ast.List) and isinstance(target, ast.expr):
            index, holder = holder.elts.index(target), name.module.parent(holder)
        match holder, index:
            case (ast.For(iter=ast.Call(ast.Attribute(table, "items"))), 1) | (
                ast.For(iter=ast.Call(ast.Attribute(table, "values"))),
                None,
            ):
                return self._elements(name.at(table), table) or [name]
            case ast.Assign(value=value), int():
                return self._elements(name.at(value), ast.Constant(index)) or [name]
            case ast.For(iter=items) | ast.comprehension(iter=items), None:
                return self._elements(name.at(items)) or [name]
            case ast.For(iter=ast.Call(ast.Name("enumerate"), [items, *_])), 1:
                return self._elements(name.at(items)) or [name]
        return [name]

    def _elements(self, container: Site, key: ast.expr | None = None) -> list[Site]:
        found: list[Site] = []
        for source in self.sources(container):
            match source.node, key:
                case _, ast.Slice():
                    return []
                case ast.Tuple(items) | ast.List(items), ast.Constant(int(at)) if at < len(items):
                    inner = [source.at(items[at])]
                case ast.Tuple(items) | ast.List(items), _:
                    inner = [source.at(item) for item in items]
                case ast.Dict(values=items), ast.expr():
                    inner = [source.at(item) for item in items]
                case ast.ListComp(item) | ast.GeneratorExp(item), _:
                    inner = [source.at(item)]
                case ast.Call(args=[items]), _ if self._callee(source).endswith(_SEQUENCES):
                    inner = self._elements(source.at(items))
                # `accelerator.prepare` and `amp.initialize` give back what they are given.
                case ast.Call(ast.Attribute(attr="prepare" | "initialize"), items), ast.Constant(0):
                    inner = [source.at(item) for item in items[:1]]
                case _:
                    return []
            found += inner or [source]
        return found

    def _attribute(self, site: Site, node: ast.Attribute) -> list[Site]:
        if named := self._names.resolve(site.module, node):
            return [named] if isinstance(named, Site) and isinstance(named.node, ast.expr) else []
        found: list[Site] = []
        for owner in self.of(site.at(node.value)):
            values = self._assigned(owner.cls, node.attr) if isinstance(owner.cls, Site) else []
            # A wrapper for several devices stands for the model that it holds.
            found += values or [site.at(node.value) if node.attr == "module" else site]
        return found

    def _assigned(self, cls: Site, name: str) -> list[Site]:
        """What the nearest class that sets `self.name` assigns to it."""
        for owner in self._classes.own(cls):
            if owner not in self._stored:
                self._stored[owner] = _stored_on_self(owner)
            if values := self._stored[owner].get(name):
                return values
        return []

    def _result(self, site: Site, call: ast.Call) -> list[Site]:
        if isinstance(call.func, ast.Attribute) and call.func.attr in _RETURN_SELF:
            return self.sources(site.at(call.func.value))
        callee = self._names.resolve(site.module, call.func)
        if isinstance(callee, Library) and callee.name.endswith(_WRAPPERS) and call.args:
            return self.sources(site.at(call.args[0]))
        is_method = callee is None and isinstance(call.func, ast.Attribute)
        if is_method:
            callee = self._own_method(site.at(call.func))
        if not (isinstance(callee, Site) and isinstance(callee.node, ast.FunctionDef)):
            return [site]
        if callee.node.decorator_list or not (results := returned_by(callee)):
            return [site]
        self._entered.append(callee.node)
        self._given.append(arguments_of(site, callee.node, skip=is_method))
        try:
            return [source for result in results for source in self.sources(result)]
        finally:
            self._entered.pop()
            self._given.pop()

    def _own_method(self, method: Site) -> Site | None:
        """What `self.name` is, unless it is a module's `forward`, which callers treat as a call."""
        match method.node:
            case ast.Attribute(ast.Name("self"), name) if name != "forward":
                cls = self._classes.around(method)
                return cls and self._classes.member(cls, name)
        return None

    def _passed(self, site: Site, parameter: ast.arg) -> list[Site]:
        """What the callers pass. The parameter itself is among them if some cannot be seen."""
        function = next(up for up in site.module.ancestors(parameter) if hasattr(up, "body"))
        if not isinstance(function, ast.FunctionDef) or self._receiver_class(site):
            return []
        if self._entered and self._entered[-1] is function:
            return [self._given[-1].get(parameter.arg, site)]
        if parameter in (function.args.vararg, function.args.kwarg):
            return []
        is_method = isinstance(site.module.parent(function), ast.ClassDef)
        found = []
        for call in self._calls_of(site.at(function), is_method):
            given = arguments_of(call, function, skip=is_method) if call else {}
            value = call and (given.get(parameter.arg) or default_of(site, function))
            # An annotation says more than an argument of unknown class.
            if (
                value
                and parameter.annotation
                and not all(map(self.classes_of, self.sources(value)))
            ):
                value = None
            found.append(value or site)
        return found

    def _calls_of(self, function: Site, is_method: bool) -> Iterator[Site | None]:
        """None stands for a use that hands it on, or for uses that were not looked for."""
        name, cls = getattr(function.node, "name", ""), self._classes.around(function)
        if cls and is_method and name == "forward":
            return  # A module is called without naming it.
        is_constructor = cls and is_method and name == "__init__"
        if not self._can_search(getattr(cls.node, "name", "") if cls and is_constructor else name):
            yield None
            return
        if cls and is_method and not is_constructor:
            for call in self._classes.references.method_calls(name, function):
                assert isinstance(call.node, ast.Call) and isinstance(call.node.func, ast.Attribute)
                owners = [each.cls for each in self.of(call.at(call.node.func.value))]
                members = [self._classes.member(c, name) for c in owners if isinstance(c, Site)]
                if function in members or not owners:
                    yield call if owners else None
            return
        for use in self._classes.references.to(cls if cls and is_method else function):
            node = use.module.parent(use.node)
            if isinstance(node, ast.Call) and node.func is use.node:
                yield use.at(node)
            elif not (isinstance(node, ast.Call) and _only_asks(node)):
                yield None

    def _can_search(self, name: str) -> bool:
        searched = self._searched.union(self._project.mentioning(name))
        if len(searched) > _SHARED_SEARCHES // self._project.size:
            return False
        self._searched = searched
        return True

    def _receiver_class(self, parameter: Site) -> Site | None:
        match list(parameter.module.ancestors(parameter.node))[:3]:
            case [ast.arguments(args=[first, *_]), ast.FunctionDef(), ast.ClassDef() as cls]:
                return (
                    parameter.at(cls) if first is parameter.node and first.arg == "self" else None
                )
        return None

    def _callee(self, call: Site) -> str:
        return self._names.library_name(call.module, getattr(call.node, "func", call.node)) or ""


def _stored_on_self(cls: Site) -> dict[str, list[Site]]:
    found: dict[str, list[Site]] = {}
    for node in cls.module.statements_on(cls.module.lines_holding(["self."]), cls.node):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == "self":
                    found.setdefault(target.attr, []).append(cls.at(node.value))
    return found


def _only_asks(call: ast.Call) -> bool:
    return getattr(call.func, "id", "") in ("super", "isinstance", "issubclass")


def _is_class(found: object) -> TypeGuard[Site | Library]:
    return isinstance(found, Library) or isinstance(getattr(found, "node", None), ast.ClassDef)
