"""Class hierarchies across files: ancestors, subclasses, members and their uses."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.semantic.answers import Found
from autofix.semantic.module import Module, Site
from autofix.semantic.names import Library
from autofix.semantic.references import References, is_access, is_of_self
from autofix.semantic.scopes import bindings, scopes_around

Ancestor = Site | Library | None
"""None stands for a class that the source does not show."""

_MOST_SUBCLASSES = 24
_ADD_NOTHING = ("builtins.object", "typing.", "abc.", "collections.abc.")


class Classes:
    """A class is the Site of its definition."""

    def __init__(self, references: References) -> None:
        self.references = references
        self.project, self.names = references.project, references.names
        self._orders: dict[Site, list[Ancestor]] = {}
        self._subclasses: dict[Site, Found[Site]] = {}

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
    def defined_in(module: Module) -> list[Site]:
        """The classes of a file, at any depth."""
        named = module.nodes_on(module.lines_naming("class"))
        return [Site(module, node) for node in named if isinstance(node, ast.ClassDef)]

    @staticmethod
    def around(site: Site) -> Site | None:
        outer = (up for up in site.module.ancestors(site.node) if isinstance(up, ast.ClassDef))
        return next(map(site.at, outer), None)

    @staticmethod
    def on_self(cls: Site, name: str, use: type[ast.expr_context]) -> list[Site]:
        """The loads, or the stores, of `self.name` within one class."""
        named = filter(is_of_self, cls.module.occurrences(name, cls.node))
        return [cls.at(node) for node in named if is_access(cls.module, node, use)]

    def subclasses(self, cls: Site) -> Found[Site]:
        """The direct and indirect subclasses."""
        if cls in self._subclasses:
            return self._subclasses[cls]
        found, missing = [cls], ""
        for known in found:
            if len(found) > _MOST_SUBCLASSES:
                missing = f"more than {_MOST_SUBCLASSES} classes are related"
                break
            uses = self.references.to(known, as_base=True, enough=2 * _MOST_SUBCLASSES)
            missing = missing or uses.missing
            for use in uses:
                parent = use.module.parent(use.node)
                is_base = isinstance(parent, ast.ClassDef) and use.node in parent.bases
                if parent and is_base and use.at(parent) not in found:
                    found.append(use.at(parent))
        return self._subclasses.setdefault(cls, Found(tuple(found[1:]), missing))

    def family(self, cls: Site) -> Found[Site]:
        """The project's classes whose methods may run with an instance of `cls` as `self`."""
        heirs = self.subclasses(cls)
        related = dict.fromkeys(each for heir in (cls, *heirs) for each in self.own(heir))
        return Found(tuple(related), heirs.missing)

    def accesses(self, attribute: Site, use: type[ast.expr_context]) -> Found[Site]:
        """The loads, or the stores, that may concern the same attribute of the same object.

        Any `other.name` may. `self.name` does only in a related class, as does a class attribute.
        """
        assert isinstance(attribute.node, ast.Attribute)
        name, cls = attribute.node.attr, self.around(attribute)
        if cls is None or not is_of_self(attribute.node):
            return self.references.attributes(name, use, attribute)
        family = self.family(cls)
        inside = [
            each.at(node)
            for each in family
            for node in each.module.occurrences(name, each.node)
            if (is_of_self(node) and is_access(each.module, node, use))
            or (use is ast.Store and _is_class_attribute(each.at(node), each))
        ]
        outside = self.references.attributes(name, use, attribute, of_self=False)
        return Found((*inside, *outside), family.missing or outside.missing)


def _is_class_attribute(site: Site, cls: Site) -> bool:
    is_stored = isinstance(site.node, ast.Name) and isinstance(site.node.ctx, ast.Store)
    return is_stored and next(scopes_around(site.module, site.node)) is cls.node
