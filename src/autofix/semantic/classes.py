"""Class hierarchies across files: ancestors, members, subclasses and the places that name one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.names import Library, Names
from autofix.semantic.project import Project
from autofix.semantic.scopes import bindings

Ancestor = Site | Library | None
"""None stands for a class that the source does not show."""

_ADD_NOTHING = ("builtins.object", "typing.", "abc.", "collections.abc.")


class Classes:
    """A class is the Site of its definition."""

    def __init__(self, project: Project, names: Names) -> None:
        self.project = project
        self.names = names
        self._orders: dict[Site, list[Ancestor]] = {}
        self._calls: dict[str, list[Site]] = {}
        self._references: dict[Site, list[Site]] = {}

    def bases(self, cls: Site) -> Iterator[Ancestor]:
        for base in getattr(cls.node, "bases", ()):
            generic = base.value if isinstance(base, ast.Subscript) else base
            found = self.names.resolve(cls.module, generic)
            if isinstance(found, Library):
                if not found.name.startswith(_ADD_NOTHING):
                    yield found
            elif isinstance(found, Site) and isinstance(found.node, ast.ClassDef) and found != cls:
                yield found
            else:
                yield None

    def order(self, cls: Site) -> list[Ancestor]:
        """The class and its ancestors, in the order in which Python looks for a member."""
        if cls not in self._orders:
            self._orders[cls] = [None]  # What a class that inherits from itself finds.
            found: list[Ancestor] = [cls]
            for base in self.bases(cls):
                found += self.order(base) if isinstance(base, Site) else [base]
            # An ancestor that is reached twice comes after all its subclasses.
            self._orders[cls] = list(dict.fromkeys(reversed(found)))[::-1]
        return self._orders[cls]

    def own(self, cls: Site) -> list[Site]:
        """The class, and those of its ancestors that the project defines."""
        return [each for each in self.order(cls) if isinstance(each, Site)]

    def library_bases(self, cls: Site | Library) -> list[str]:
        """The names of the classes outside the project that `cls` is or extends."""
        order = self.order(cls) if isinstance(cls, Site) else [cls]
        return [each.name for each in order if isinstance(each, Library)]

    def member(self, cls: Site, name: str, after: Site | None = None) -> Site | None:
        """The project's method of that name, or the value of its class attribute.

        `after` starts the search where `super()` in that class would.
        """
        owners = self.own(cls)
        for owner in owners[owners.index(after) + 1 if after in owners else 0 :]:
            if found := self.declared(owner, name):
                return found
        return None

    @staticmethod
    def declared(cls: Site, name: str) -> Site | None:
        """As `member`, without inheritance."""
        bound = bindings(cls.module, cls.node).get(name)
        return cls.at(bound[-1].value or bound[-1].node) if bound else None

    @staticmethod
    def around(site: Site) -> Site | None:
        outer = (up for up in site.module.ancestors(site.node) if isinstance(up, ast.ClassDef))
        return next(map(site.at, outer), None)

    def subclasses(self, cls: Site) -> list[Site]:
        """Direct and indirect."""
        found = [cls]
        for known in found:
            for use in self.references(known):
                parent = use.module.parent(use.node)
                is_base = isinstance(parent, ast.ClassDef) and use.node in parent.bases
                if parent and is_base and use.at(parent) not in found:
                    found.append(use.at(parent))
        return found[1:]

    def references(self, definition: Site) -> list[Site]:
        """The expressions in the project that name a class or a function."""
        if definition not in self._references:
            self._references[definition] = list(self._find_references(definition))
        return self._references[definition]

    def method_calls(self, name: str) -> list[Site]:
        """The project's calls of `anything.name(...)`."""
        if name not in self._calls:
            self._calls[name] = list(self._find_calls(name))
        return self._calls[name]

    def _find_calls(self, name: str) -> Iterator[Site]:
        for path in self.project.mentioning(name):
            is_called = f".{name}(".encode() in self.project.code(path)
            if is_called and (module := self.project.module(path)):
                for node in module.nodes_on(module.lines_naming(name)):
                    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == name:
                        yield Site(module, node)

    def _find_references(self, definition: Site) -> Iterator[Site]:
        assert isinstance(definition.node, ast.ClassDef | FunctionNode)
        name = definition.node.name
        for path in self.project.mentioning(name):
            if not (module := self.project.module(path)):
                continue
            words = [name]
            for word in words:
                for node in module.nodes_on(module.lines_naming(word)):
                    if isinstance(node, ast.alias) and node.name == name:
                        words += [node.asname] if node.asname and node.asname not in words else []
                    elif (getattr(node, "id", None) or getattr(node, "attr", None)) == word and (
                        self.names.resolve(module, node) == definition
                    ):
                        yield Site(module, node)
