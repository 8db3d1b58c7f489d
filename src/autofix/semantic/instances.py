"""Points-to analysis: where the object that an expression holds is made, and of which class.

An object is followed backwards through variables, attributes, arguments, results and collections.
Where that cannot go on, the expression that was reached is itself a source, so no possibility is
ever dropped.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autofix.semantic.answers import Found
from autofix.semantic.arguments import bind, default_of, signature_of
from autofix.semantic.callers import calls_among, mentions
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import DefUse, reaching
from autofix.semantic.module import Site
from autofix.semantic.names import Library, Names
from autofix.semantic.project import Project
from autofix.semantic.scopes import Binding, statements
from autofix.semantic.syntax import function_around, is_super, last_name, method

_CONVERSIONS = frozenset("to cuda cpu half float double bfloat16 requires_grad_".split())
_MODES = ("train", "eval")
_FACTORIES = frozenset("from_pretrained from_config _from_config from_json_file from_dict".split())
_WRAPPERS = ("DataParallel", "copy.deepcopy", "copy.copy", "torch.compile")
_SEQUENCES = ("nn.ModuleList", "builtins.list", "builtins.tuple", "builtins.reversed")
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "no_grad", "inference_mode")
_MOST_STEPS = 600
"""A question visits no more expressions than this, and neither do all those inside it together."""
_DEEPEST = 24


class Instance(NamedTuple):
    cls: Site | Library
    origin: Site
    """The call that makes it, or the parameter whose annotation or place names the class."""

    @property
    def is_exact(self) -> bool:
        """False for `self` and an annotated parameter, which may be of a subclass."""
        return isinstance(self.origin.node, ast.Call)


class _Value(NamedTuple):
    """An expression, with the call through which its function was entered, if that is known."""

    site: Site
    entry: _Entry | None = None

    def at(self, node: ast.AST) -> _Value:
        return _Value(self.site.at(node), self.entry)


class _Entry(NamedTuple):
    function: ast.FunctionDef
    call: _Value


class Instances:
    def __init__(
        self, project: Project, names: Names, classes: Classes, *, keeps_wrappers: bool = False
    ) -> None:
        """Unless it `keeps_wrappers`, a `DataParallel` stands for the model that it holds."""
        self._wrappers = _WRAPPERS[keeps_wrappers:]
        self._classes, self._references, self._names = classes, classes.references, names
        self._defuse = DefUse(classes)
        self._sources: dict[Site, list[Site]] = {}
        self._possible: dict[Site, Found[Instance]] = {}
        self._active: set[_Value] = set()
        self._steps = 0
        self._cuts = 0
        """How often a cycle or a budget has ended a search, whose result is then not kept."""

    def possible(self, site: Site) -> Found[Instance]:
        """The objects of a known class that an expression can hold."""
        if site in self._possible:
            return self._possible[site]
        found, missing, cuts = list[Instance](), "", self._cuts
        for source in self.sources(site):
            classes = self.classes_of(source)
            found += [Instance(cls, source) for cls in classes]
            if not classes or any(map(_is_function, classes)):
                missing = f"the source does not show the class of `{source.text}`"
        if self._cuts == cuts:
            self._possible[site] = Found(tuple(found), missing)
        return Found(tuple(found), missing)

    def of(self, site: Site) -> list[Instance]:
        """Everything that an expression can hold. It is empty unless each source names a class."""
        is_shown = all(map(self.classes_of, self.sources(site)))
        return list(self.possible(site)) if is_shown else []

    def sources(self, site: Site) -> list[Site]:
        """The expressions, targets and parameters at which following ends. `None` is left out."""
        if (found := self._sources.get(site)) is None:
            cuts, steps = self._cuts, self._steps
            found = list(dict.fromkeys(each.site for each in self._trace(_Value(site))))
            if not self._active or self._cuts == cuts:
                # A kept answer is free, so the budget does not depend on what was asked before.
                self._sources[site], self._steps = found, steps
        return found

    def results(self, function: Site) -> list[Site]:
        """The sources of what one of the project's functions returns."""
        return [source for each in _returned(function) for source in self.sources(each)]

    def collections(self, source: Site) -> list[Site]:
        """The sources of the collection from which an index or a loop takes one of the sources."""
        taken = _taken_from(source)
        found = self._collections(_Value(source.at(taken[0]))) if taken else []
        return [each.site for each, _ in found]

    def classes_of(self, source: Site) -> list[Site | Library]:
        """What one of the sources is an instance of. A library function counts as a class."""
        match node := source.node:
            case ast.arg("self") if cls := self._class_of_receiver(source):
                return [cls]
            case ast.arg(_, ast.expr() as annotation):
                return self._as_classes([source.at(annotation)])
            case ast.Call(ast.Attribute(parser, "parse_args")):
                parsers = {each.cls for each in self.of(source.at(parser))}
                is_standard = parsers == {Library("argparse.ArgumentParser")}
                return [Library("argparse.Namespace")] if is_standard else []
            case ast.Call(ast.Attribute(owner, name)) if name in _FACTORIES:
                return self._as_classes(self.sources(source.at(owner)))
            case ast.Call():
                return self._as_classes(self.sources(source.at(node.func)))
        return []

    def classes_named(self, site: Site) -> list[Site | Library]:
        """The classes that an expression can stand for. It is empty unless the source shows all."""
        if is_super(site.node):
            return list(filter(None, [self._classes.around(site)]))
        return self._as_classes(self.sources(site))

    def _as_classes(self, named: list[Site]) -> list[Site | Library]:
        found = [self._names.resolve(each.module, each.node) for each in named]
        classes = [
            each
            for each in found
            if isinstance(each, Library)
            or (isinstance(each, Site) and isinstance(each.node, ast.ClassDef))
        ]
        return classes if len(classes) == len(found) else []

    def _trace(self, start: _Value) -> list[_Value]:
        if start in self._active or len(self._active) > _DEEPEST:
            self._cuts += 1
            return [] if start in self._active else [start]
        if not self._active:
            self._steps = 0
        self._active.add(start)
        found, seen, pending = [], {start}, [start]
        for value in pending:
            self._steps += 1
            if isinstance(value.site.node, ast.Constant) and value.site.node.value is None:
                continue
            is_spent = (self._steps if len(self._active) > 1 else len(seen)) > _MOST_STEPS
            self._cuts += is_spent
            following = [value] if is_spent else self._following(value)
            found += [value] if value in following else []
            pending += [each for each in dict.fromkeys(following) if each not in seen]
            seen.update(following)
        self._active.remove(start)
        return found

    def _following(self, value: _Value) -> list[_Value]:
        """Where a value comes from in one step. It is among them itself if some are not seen."""
        site = value.site
        if taken := _taken_from(site):
            return self._items(value, value.at(taken[0]), taken[1])
        match node := site.node:
            case ast.IfExp(_, yes, no):
                return [value.at(yes), value.at(no)]
            case ast.BoolOp(_, operands):
                return [value.at(each) for each in operands]
            case ast.expr() if _is_target(node):
                match site.module.parent(node):
                    case ast.Assign(value=given) | ast.AnnAssign(value=given) if given:
                        return [value.at(given)]
                    case ast.NamedExpr(value=given):
                        return [value.at(given)]
            case ast.Name():
                return [self._bound(value, b) for b in reaching(site.module, node)] or [value]
            case ast.Attribute():
                return self._attribute(value, node)
            case ast.arg():
                return self._arguments(value, node) or [value]
            case ast.Call():
                return self._result(value, node)
        return [value]

    def _bound(self, name: _Value, binding: Binding) -> _Value:
        if binding.alias:
            return self._global(name) or name
        if binding.value or isinstance(binding.node, ast.arg | ast.Name):
            return name.at(binding.value or binding.node)
        return name

    def _global(self, value: _Value) -> _Value | None:
        """What a name from another module is assigned, or itself if it names a definition."""
        found = self._names.resolve(value.site.module, value.site.node)
        if isinstance(found, Site) and isinstance(found.node, ast.expr):
            return _Value(found)
        return value if found else None

    def _items(self, item: _Value, whole: _Value, key: ast.expr | None) -> list[_Value]:
        """What an index or, without a key, a loop takes from a collection."""
        found: list[_Value] = []
        for each, keeps_order in self._collections(whole):
            index = key if keeps_order else None
            match each.site.node, index:
                case ast.Tuple(items) | ast.List(items), _ if not _is_target(each.site.node):
                    found += map(each.at, _at_position(items, index))
                case ast.Dict(keys, items), ast.expr() as index if None not in keys:
                    pairs = zip(keys, items, strict=True)
                    found += [each.at(v) for k, v in pairs if _may_be_equal(k, index)]
                case ast.ListComp(element) | ast.GeneratorExp(element), _:
                    found.append(each.at(element))
                # `accelerator.prepare` and `amp.initialize` give back what they are given.
                case ast.Call(ast.Attribute(attr="prepare" | "initialize"), items), ast.Constant(0):
                    found += map(each.at, items[:1])
                case _:
                    found.append(item)
                    continue
            if not isinstance(each.site.node, ast.Tuple):
                later = self._added(each.site, index if type(each.site.node) is ast.Dict else None)
                found += [_Value(added) if added else item for added in later]
        return found or [item]

    def _collections(self, whole: _Value, depth: int = 0) -> list[tuple[_Value, bool]]:
        """The collections behind slices and copies, each with whether positions are kept."""
        found = []
        for each in self._trace(whole):
            match each.site.node:
                case ast.Subscript(inner, ast.Slice()) if depth < 4:
                    pass
                case ast.Call(_, [inner]) if depth < 4 and self._calls(each.site, _SEQUENCES):
                    pass
                case _:
                    found.append((each, depth == 0))
                    continue
            found += self._collections(each.at(inner), depth + 1)
        return found

    def _added(self, collection: Site, key: ast.expr | None) -> Iterator[Site | None]:
        """What is later put into a list or a dict. None stands for items that are not shown."""
        while (outer := collection.module.parent(collection.node)) and self._calls(
            collection.at(outer), _SEQUENCES
        ):
            collection = collection.at(outer)
        reads = self._defuse.readers(collection)
        match outer:
            case ast.Assign([ast.Name(name)]) if not reads.is_complete:
                reads = self._references.named(name, collection)
        if not reads.is_complete:
            yield None
        for read in reads:
            use = read.module.parent(read.node)
            match use, use and read.module.parent(use):
                case ast.Subscript(whole, index, ast.Store()) as target, _ if whole is read.node:
                    yield from [read.at(target)] * (not key or _may_be_equal(index, key))
                case ast.Attribute(attr="append" | "insert"), ast.Call(_, [*_, added]):
                    yield read.at(added)
                case ast.Attribute(attr="extend" | "update" | "setdefault") | ast.AugAssign(), _:
                    yield None

    def _attribute(self, value: _Value, node: ast.Attribute) -> list[_Value]:
        if named := self._global(value):
            return [named]
        owners = self.possible(value.site.at(node.value))
        # A wrapper for several devices stands for the model that it holds.
        unseen = value.at(node.value) if node.attr == "module" else value
        found = [] if owners.items and owners.is_complete else [unseen]
        for owner in owners:
            family = self.family(owner)
            stores = [store for cls in family for store in self.stores(cls, node.attr)]
            found += [*map(_Value, stores), *([] if stores and family.is_complete else [unseen])]
        if not owners.items:
            return found
        outside = self._references.attributes(node.attr, ast.Store, value.site, of_self=False)
        found += [_Value(store) for store in outside if self._may_store_on(store, owners)]
        return found if outside.is_complete else [*found, value]

    def family(self, owner: Instance) -> Found[Site]:
        """The project's classes whose methods may run on the object."""
        if isinstance(owner.cls, Library):
            return Found()
        if owner.is_exact:
            return Found(tuple(self._classes.own(owner.cls)))
        return self._classes.family(owner.cls)

    def stores(self, cls: Site, name: str) -> Iterator[Site]:
        """Where a class sets an attribute, on `self` or in its body."""
        yield from self._classes.on_self(cls, name, ast.Store)
        declared = self._classes.declared(cls, name)
        if declared and isinstance(declared.node, ast.expr):
            yield declared

    def _may_store_on(self, store: Site, owners: Found[Instance]) -> bool:
        assert isinstance(store.node, ast.Attribute)
        others = self.possible(store.at(store.node.value))
        is_shared = any(self._may_be_same(a, b) for a in owners for b in others)
        return is_shared or not others.is_complete

    def _may_be_same(self, one: Instance, other: Instance) -> bool:
        if one.is_exact and other.is_exact:
            return one == other
        if isinstance(one.cls, Library) and isinstance(other.cls, Library):
            return True
        return any(
            isinstance(a.cls, Site) and b.cls in self._classes.order(a.cls)
            for a, b in ((one, other), (other, one))
        )

    def _result(self, value: _Value, call: ast.Call) -> list[_Value]:
        if call.args and self._calls(value.site, self._wrappers):
            return [value.at(call.args[0])]
        callee, name = self._names.resolve(value.site.module, call.func), method(call)
        if callee or not isinstance(call.func, ast.Attribute):
            return self._entered(callee, value) if isinstance(callee, Site) else [value]
        receiver = value.at(call.func.value)
        if name in _CONVERSIONS:
            return [receiver]
        if name in _MODES:
            owners = self.possible(receiver.site)
            return [receiver if all(map(self._is_module, owners)) else value]
        # Callers treat `forward` as a call of the module, and a factory as one of the class.
        if name == "forward" or name in _FACTORIES:
            return [value]
        if not self._references.definitions(name, value.site, assigned=False).items:
            return [value]
        methods = self._methods(receiver.site, name)
        found = [result for each in methods for result in self._entered(each, value)]
        return found if found and methods.is_complete else [*found, value]

    def _is_module(self, instance: Instance) -> bool:
        return any(
            name.startswith(("torch.", "torchvision.", "transformers.")) and "Trainer" not in name
            for name in self._classes.library_bases(instance.cls)
        )

    def _methods(self, receiver: Site, name: str) -> Found[Site]:
        """The project's methods that `receiver.name` can be. It is incomplete if others can."""
        found: list[Site | None] = []
        if is_super(receiver.node):
            cls = self._classes.around(receiver)
            found.append(cls and self._classes.member(cls, name, after=cls))
        elif isinstance(named := self._names.resolve(receiver.module, receiver.node), Site) and (
            isinstance(named.node, ast.ClassDef)
        ):
            found.append(self._classes.member(named, name))
        else:
            owners = self.possible(receiver)
            found += [] if owners.is_complete else [None]
            for owner in owners:
                cls = owner.cls if isinstance(owner.cls, Site) else None
                heirs = self._classes.subclasses(cls) if cls and not owner.is_exact else Found()
                found += [each and self._classes.member(each, name) for each in (cls, *heirs)]
                found += [] if heirs.is_complete else [None]
        missing = f"`{name}` may be another method" if None in found else ""
        return Found(tuple(dict.fromkeys(filter(None, found))), missing)

    def _entered(self, function: Site, call: _Value) -> list[_Value]:
        if not isinstance(function.node, ast.FunctionDef) or _is_wrapped(function.node):
            return [call]
        outer = call.entry
        while outer and outer.function is not function.node:
            outer = outer.call.entry
        entry = None if outer else _Entry(function.node, call)
        return [_Value(each, entry) for each in _returned(function)] or [call]

    def _arguments(self, value: _Value, parameter: ast.arg) -> list[_Value]:
        """What the callers pass for a parameter."""
        site = value.site
        function = site.module.parent(site.module.parent(parameter) or parameter)
        if not isinstance(function, ast.FunctionDef) or self._class_of_receiver(site):
            return []
        if parameter in (function.args.vararg, function.args.kwarg):
            return []
        if value.entry and value.entry.function is function:
            calls, found = [value.entry.call], []
        else:
            shown = self._callers(site.at(function))
            calls = list(map(_Value, shown))
            found = [] if shown.is_complete and not _is_wrapped(function) else [value]
        for call in calls:
            given = self._argument(call, site, function)
            # An annotation says more than an argument of unknown class.
            if given and parameter.annotation and not self.possible(given.site).is_complete:
                given = None if self.classes_of(site) else given
            found.append(given or value)
        return found

    def _argument(self, call: _Value, parameter: Site, function: ast.FunctionDef) -> _Value | None:
        assert isinstance(call.site.node, ast.Call) and isinstance(parameter.node, ast.arg)
        name, node = parameter.node.arg, call.site.node
        is_method = isinstance(parameter.module.parent(function), ast.ClassDef)
        has_receiver = is_method and "staticmethod" not in map(last_name, function.decorator_list)
        if is_method and node.args and isinstance(node.args[0], ast.Name):
            has_receiver &= node.args[0].id != "self" or not self._is_on_class(call.site)
        if (given := bind(node, signature_of(function, bound=has_receiver))) is None:
            return None
        if name in given:
            return call.at(given[name])
        default = default_of(parameter.node, function) if given.omits(name) else None
        return _Value(parameter.at(default)) if default else None

    def _is_on_class(self, call: Site) -> bool:
        """Whether a method is taken from its class, as in `Base.__init__(self)`."""
        match call.node:
            case ast.Call(ast.Attribute(owner)):
                found = self._names.resolve(call.module, owner)
                return isinstance(found, Site) and isinstance(found.node, ast.ClassDef)
        return False

    def _callers(self, function: Site) -> Found[Site]:
        name, outer = vars(function.node)["name"], function.module.parent(function.node)
        if not isinstance(outer, ast.ClassDef):
            return calls_among(mentions(function, self._classes))
        if name == "forward":
            return Found((), "`forward` is called without its name")
        if name != "__init__":
            uses = mentions(function, self._classes)
            return calls_among(uses.where(lambda use: self._may_name(use, function)))
        heirs, found = self._classes.subclasses(cls := function.at(outer)), list[Found[Site]]()
        for each in (cls, *heirs):
            if self._classes.member(each, name) == function:
                found += [mentions(each, self._classes), self._as_cls(each)]
            elif each != cls:
                named = each.module.occurrences(name, each.node)
                uses = Found(tuple(each.at(n) for n in named if isinstance(n, ast.Attribute)))
                found.append(uses.where(lambda use: self._may_name(use, function)))
        missing = max(each.missing for each in (heirs, *found))
        return calls_among(Found(tuple(use for each in found for use in each), missing))

    def _as_cls(self, cls: Site) -> Found[Site]:
        """Where the class's own and inherited class methods call `cls`."""
        named = (
            c.at(n) for c in self._classes.own(cls) for n in c.module.occurrences("cls", c.node)
        )
        callees = (n for n in named if getattr(n.module.parent(n.node), "func", None) is n.node)
        return Found(tuple(each for each in callees if _is_in_class_method(each)))

    def _may_name(self, use: Site, function: Site) -> bool:
        assert isinstance(use.node, ast.Attribute)
        receiver = use.at(use.node.value)
        methods = self._methods(receiver, use.node.attr)
        return function in methods.items or not (
            methods.is_complete or is_super(receiver.node) or self.possible(receiver).is_complete
        )

    def _class_of_receiver(self, parameter: Site) -> Site | None:
        function = function_around(parameter)
        first = function.args.args[:1] if function else []
        cls = function and parameter.module.parent(function)
        is_receiver = any(each is parameter.node and each.arg == "self" for each in first)
        return parameter.at(cls) if is_receiver and isinstance(cls, ast.ClassDef) else None

    def _calls(self, site: Site, endings: tuple[str, ...]) -> bool:
        if not isinstance(site.node, ast.Call):
            return False
        return (self._names.library_name(site.module, site.node.func) or "").endswith(endings)


def _taken_from(site: Site) -> tuple[ast.expr, ast.expr | None] | None:
    """The collection and the key of an indexed item, or of a target that is unpacked or looped."""
    node = site.node
    if isinstance(node, ast.Subscript) and not _is_target(node):
        return None if isinstance(node.slice, ast.Slice) else (node.value, node.slice)
    match outer := _is_target(node) and site.module.parent(node):
        case ast.For(iter=ast.Call(ast.Attribute(whole, "values")) as any_key):
            return whole, any_key
        case ast.For(iter=whole) | ast.comprehension(iter=whole):
            return whole, None
        case ast.Tuple(targets) | ast.List(targets):
            index = next(at for at, each in enumerate(targets) if each is node)
            match site.module.parent(outer), index:
                case ast.For(iter=ast.Call(ast.Name("enumerate"), [whole, *_])), 1:
                    return whole, None
                case ast.For(iter=ast.Call(ast.Attribute(whole, "items")) as any_key), 1:
                    return whole, any_key
            is_shifted = any(isinstance(each, ast.Starred) for each in targets[:index])
            return outer, None if is_shifted else ast.Constant(index)
    return None


def _is_target(node: ast.AST) -> bool:
    return isinstance(vars(node).get("ctx"), ast.Store)


def _at_position(items: list[ast.expr], index: ast.expr | None) -> list[ast.expr]:
    match index:
        case ast.Constant(int(at)) if not any(isinstance(each, ast.Starred) for each in items):
            return items[at : at + 1]
    return items


def _may_be_equal(one: ast.expr | None, other: ast.expr) -> bool:
    are_literal = isinstance(one, ast.Constant) and isinstance(other, ast.Constant)
    return not are_literal or vars(one)["value"] == vars(other)["value"]


def _returned(function: Site) -> list[Site]:
    body = function.node.body if isinstance(function.node, ast.FunctionDef) else []
    return [function.at(s.value) for s in statements(body) if isinstance(s, ast.Return) and s.value]


def _is_wrapped(function: ast.FunctionDef) -> bool:
    """Whether a decorator may change the function's arguments or its result."""
    named = (each.func if isinstance(each, ast.Call) else each for each in function.decorator_list)
    return any(last_name(each) not in _PLAIN_DECORATORS for each in named)


def _is_in_class_method(site: Site) -> bool:
    function = function_around(site)
    return bool(function and "classmethod" in map(last_name, function.decorator_list))


def _is_function(cls: Site | Library) -> bool:
    if isinstance(cls, Site) or cls.name.startswith("builtins."):
        return False
    return cls.name.rpartition(".")[2].islower()
