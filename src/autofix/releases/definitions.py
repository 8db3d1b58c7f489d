"""Follows a dotted name through a release's imports to its definition. Nothing is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from autofix.releases.exporters import SETS_BY_NAME, Exporters
from autofix.releases.module_text import (
    Bound,
    ModuleText,
    dotted_name,
    live_statements,
    names_bound,
    parsed,
)
from autofix.releases.sources import Sources

Kind = Literal["defined", "module", "outside", "compiled", "missing", "unknown"]


class Place(NamedTuple):
    kind: Kind
    module: str = ""
    """Where it is defined. For a name that is `outside` the release, all of that name."""
    name: str = ""
    """Its name in that module, as `Trainer.fit`."""
    node: ast.stmt | None = None

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


MISSING, UNKNOWN = Place("missing"), Place("unknown")


class Reader:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.modules = frozenset([*sources.modules, *sources.packages, *sources.compiled])
        self._parsed: dict[str, ModuleText | None] = {}
        self._found: dict[tuple[str, str], Place] = {}
        self._asking: set[tuple[str, str]] = set()
        self._exporters = Exporters(sources, self.modules)
        self._cycles = 0

    def text(self, module: str) -> str:
        return self.sources.text(module) or ""

    def is_compiled(self, module: str) -> bool:
        return module in self.modules and self.sources.text(module) is None

    def module(self, name: str) -> ModuleText | None:
        """None for a module that is absent, compiled, or not Python that can be read."""
        if name not in self._parsed:
            text, is_package = self.sources.text(name), name in self.sources.packages
            self._parsed[name] = None if text is None else parsed(name, text, is_package)
        return self._parsed[name]

    def find(self, dotted: str) -> Place:
        top, *parts = dotted.split(".")
        if top not in self.modules:
            return Place("outside", dotted)
        # A package may hide a submodule behind a function of the same name.
        while len(parts) > 1 and f"{top}.{parts[0]}" in self.modules:
            if self.member(Place("module", top), parts[0]).kind == "defined":
                if (inner := self._walk(Place("module", f"{top}.{parts[0]}"), parts[1:])).node:
                    return inner
                break
            top += "." + parts.pop(0)
        return self._walk(Place("module", top), parts)

    def _walk(self, place: Place, parts: list[str]) -> Place:
        for part in parts:
            place = self.member(place, part)
        return place

    def member(self, owner: Place, name: str) -> Place:
        """An attribute of a module or a class."""
        if owner.kind == "module":
            return self._in_module(owner.module, name)
        if owner.kind == "outside":
            return Place("outside", f"{owner.module}.{name}")
        if isinstance(owner.node, ast.ClassDef):
            return self._in_class(owner, name)
        return UNKNOWN if owner.node else owner

    def resolve(self, module: str, expression: ast.expr) -> Place:
        """What a name, or a chain of attributes, means at the top of a module."""
        if not (dotted := dotted_name(expression)):
            return UNKNOWN
        first, *rest = dotted.split(".")
        place = self.global_name(module, first)
        return (
            Place("outside", f"builtins.{dotted}") if place == MISSING else self._walk(place, rest)
        )

    def bases(self, cls: Place) -> list[Place]:
        written = cls.node.bases if isinstance(cls.node, ast.ClassDef) else []
        plain = (each.value if isinstance(each, ast.Subscript) else each for each in written)
        found = (self.resolve(cls.module, each) for each in plain)
        return [UNKNOWN if each == cls else each for each in found]

    def ancestry(self, cls: Place) -> list[Place]:
        """The class and its ancestors. One that is reached twice comes after its subclasses."""
        found = [cls]
        for each in found:
            found += self.bases(each) if len(found) < 200 else []
        return list(dict.fromkeys(reversed(found)))[::-1]

    def _in_class(self, cls: Place, name: str) -> Place:
        for owner in self.ancestry(cls):
            if isinstance(owner.node, ast.ClassDef):
                own = (each for each, _ in live_statements(owner.node.body))
                bound = [each for each in own if name in dict(names_bound(each))]
                if bound:
                    return Place("defined", owner.module, f"{owner.name}.{name}", bound[-1])
                if owner.node.keywords or owner.node.decorator_list:
                    return UNKNOWN
            elif owner.dotted != "builtins.object":
                return UNKNOWN
        is_set_later = f".{name} =" in self.text(cls.module) or "setattr(" in self.text(cls.module)
        return UNKNOWN if hasattr(type, name) or is_set_later else MISSING

    def _in_module(self, module: str, name: str) -> Place:
        found = self.global_name(module, name)
        if found.kind in ("missing", "unknown", "compiled") and f"{module}.{name}" in self.modules:
            return Place("module", f"{module}.{name}")
        text = self.module(module)
        if text and found.kind in ("missing", "unknown") and text.is_open:
            stub = self._stub(module)
            is_listed = (stub or text.declares_its_members) and not name.startswith("_")
            is_unnamed = not (name in stub or re.search(f"[\"']{name}[\"']", text.source.text))
            is_sure = is_listed and is_unnamed and "import *" not in stub
            return next(self._lazy(text, name), found if is_sure else UNKNOWN)
        if text and name in text.deleted:
            inner = f"{module}.{name}"
            return Place("module", inner) if inner in self.modules else MISSING
        return UNKNOWN if found == MISSING and name.startswith("__") else found

    def global_name(self, module: str, name: str) -> Place:
        """What a module's own statements bind a name to."""
        key = module, name
        if key in self._found:
            return self._found[key]
        if key in self._asking:
            self._cycles += 1
            return MISSING
        self._asking.add(key)
        cycles = self._cycles
        try:
            found = self._global_name(module, name)
        finally:
            self._asking.remove(key)
        # An answer that met a cycle holds only for the question that began it.
        if cycles == self._cycles or not self._asking:
            self._found[key] = found
        return found

    def _global_name(self, module: str, name: str) -> Place:
        if not (text := self.module(module)):
            return Place("compiled", module, name) if self.is_compiled(module) else UNKNOWN
        candidates = [*text.bindings.get(name, ()), *text.bindings.get("*", ())]
        # Stars are tried last, as following them all would read most of a large library.
        candidates.sort(key=lambda b: (b.doubt, _is_star(b), -b.statement.lineno))
        fallback = MISSING
        for bound in candidates:
            found = self.bound_to(text, name, bound)
            # Compiled code often has a fallback in Python, and else a mere `None`.
            is_stand_in = (
                fallback.kind == "compiled" and bound.doubt and isinstance(found.node, ast.Assign)
            )
            if found.kind in ("missing", "unknown", "compiled") or is_stand_in:
                fallback = found if fallback == MISSING else fallback
            else:
                return found
        return fallback

    def bound_to(self, text: ModuleText, name: str, bound: Bound) -> Place:
        statement, alias = bound.statement, bound.alias
        if alias and isinstance(statement, ast.ImportFrom):
            origin = self._absolute(text, text.origin(statement))
            if alias.name == "*":
                return self.starred(origin, name)
            return self.member(self._module_place(origin), alias.name)
        if alias:
            return self._module_place(self._absolute(text, alias.name if alias.asname else name))
        if isinstance(statement, ast.Assign) and len(text.bindings[name]) == 1:
            other = self.resolve(text.name, statement.value)
            is_plain = other.kind == "defined" and "." not in other.name
            if is_plain or other.kind in ("module", "compiled"):
                is_whole = all(isinstance(each, ast.Name) for each in statement.targets)
                return other if is_whole else Place("defined", text.name, name, statement)
        return Place("defined", text.name, name, statement)

    def _absolute(self, text: ModuleText, module: str) -> str:
        """Python 2 looked beside the importing module first."""
        package = text.name if text.is_package else text.name.rpartition(".")[0]
        beside = f"{package}.{module}"
        return beside if text.was_python_2 and beside in self.modules else module

    def _module_place(self, name: str) -> Place:
        return Place("module", name) if name in self.modules else self.find(name)

    def starred(self, module: str, name: str) -> Place:
        """What `from module import *` gives under a name."""
        if module not in self.modules:
            # A module of its own that a release in pure Python lacks is named only in dead code.
            is_dead = module.partition(".")[0] in self.modules and not self.sources.compiled
            return MISSING if is_dead and self.sources.archive.endswith(".whl") else UNKNOWN
        if not self._exporters.may_give(module, name):
            return MISSING
        lacking = UNKNOWN if SETS_BY_NAME.search(self.text(module)) else MISSING
        listed = text.exported if (text := self.module(module)) else None
        if listed is not None:
            return self._in_module(module, name) if name in listed else MISSING
        is_hidden = name.startswith("_") and not (text and "__all__" in text.bindings)
        found = MISSING if is_hidden else self.global_name(module, name)
        return lacking if found == MISSING else found

    def _stub(self, package: str) -> str:
        return self.sources.files.get(package.replace(".", "/") + "/__init__.pyi", "")

    def _lazy(self, text: ModuleText, name: str) -> Iterator[Place]:
        """Reads the stub or the tables of a package that loads its members on demand."""
        stub = self._stub(text.name)
        if name in stub and (declared := parsed(text.name, stub, True)):
            imports = (each for each in declared.bindings.get(name, ()) if each.alias)
            yield from (self.bound_to(declared, name, each) for each in imports)
        # A module that stands in for a renamed one forwards its private names too.
        for bound in text.bindings.get("*", ()) if "__getattr__" in text.bindings else ():
            origin = (
                text.origin(bound.statement) if isinstance(bound.statement, ast.ImportFrom) else ""
            )
            is_twin = origin.replace("._", ".") == text.name
            if is_twin and (found := self.global_name(origin, name)).node:
                yield found
        if name not in text.source.text:
            return
        for key, value in _entries(text.tree):
            held = [each.value for each in ast.walk(value) if isinstance(each, ast.Constant)]
            for spelled in [key] if name in held else held if key == name else []:
                for module in (f"{text.name}.{str(spelled).lstrip('.')}", str(spelled)):
                    is_other = module in self.modules and module != text.name
                    if is_other and (found := self.global_name(module, name)) != MISSING:
                        yield found


@lru_cache(maxsize=16)
def reader_of(sources: Sources) -> Reader:
    """One reader serves all questions about a release, so that each module is parsed once."""
    return Reader(sources)


def _is_star(bound: Bound) -> bool:
    return bound.alias is not None and bound.alias.name == "*"


def _entries(tree: ast.Module) -> Iterator[tuple[object, ast.expr]]:
    for node in ast.walk(tree):
        match node:
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                yield from ((key.value, v) for key, v in pairs if isinstance(key, ast.Constant))
            case ast.Assign([ast.Subscript(_, ast.Constant(key))], value):
                yield key, value
            case ast.Call(ast.Attribute(ast.Subscript(_, ast.Constant(key))), [value]):
                yield key, value
