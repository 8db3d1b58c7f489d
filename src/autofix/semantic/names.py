"""What a name or dotted name refers to, through imports, aliases and re-exports."""

from __future__ import annotations

import ast
import builtins
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.project import Project
from autofix.semantic.scopes import STAR, Binding, bindings, is_rebound, lookup

_LONGEST_CHAIN = 12
_STAR_FROM_OUTSIDE = re.compile(rb"from (?!\.\w)\S+ import \*")
_PYTHON_2_BUILTINS = frozenset(
    {"basestring", "cmp", "execfile", "intern", "long", "raw_input", "reduce", "reload"}
    | {"StandardError", "unichr", "unicode", "xrange"}
)


@dataclass(frozen=True, slots=True)
class Library:
    """Something outside the project, as `numpy.float` or `builtins.len`."""

    name: str


@dataclass(frozen=True, slots=True)
class ProjectModule:
    path: Path
    """A file or a package folder."""


Referent = Library | ProjectModule | Site
"""A Site is the project's own function or class, or the expression that a name is assigned."""


class Names:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._imported: dict[tuple[ast.alias, str], Referent | None] = {}
        self._meanings: dict[tuple[ast.AST, str], Referent | None] = {}
        self.binds: Callable[[Module, ast.AST], bool] = lambda module, node: True
        """Whether a binding takes effect on some target release. The guards supply it."""

    @property
    def project(self) -> Project:
        return self._project

    def module_of(self, owner: ProjectModule) -> Module | None:
        return self._project.module(owner.path)

    @staticmethod
    def is_builtin(name: str) -> bool:
        return hasattr(builtins, name.split(".")[1])

    def resolve(self, module: Module, node: ast.AST, depth: int = 0) -> Referent | None:
        """None where the source does not show one answer."""
        attributes = []
        while not isinstance(node, ast.Name):
            if not (step := _member_access(node)):
                return None
            node = step[0]
            attributes.append(step[1])
        found = self.name(module, node.id, node, depth)
        for attribute in reversed(attributes):
            found = found and self.member(found, attribute, depth)
        return found

    def library_name(self, module: Module, node: ast.AST) -> str | None:
        found = self.resolve(module, node)
        return found.name if isinstance(found, Library) else None

    def name(self, module: Module, name: str, at: ast.AST, depth: int = 0) -> Referent | None:
        """What `name` would mean if it stood at `at`."""
        if depth:
            return self._name(module, name, at, depth)
        if (key := (at, name)) not in self._meanings:
            self._meanings[key] = self._name(module, name, at, depth)
        return self._meanings[key]

    def _name(self, module: Module, name: str, at: ast.AST, depth: int) -> Referent | None:
        scope, bound = lookup(module, name, at)
        if scope is module.tree and is_rebound(module, name):
            return None
        if bound:
            if bound[0].alias is None:
                return self._agreed(module, bound, depth)
            # The same few imports stand at the root of most names in a file.
            key = (bound[0].alias, name)
            if key not in self._imported:
                is_replaced = self._is_starred_over(module, name, bound[-1].node, depth)
                self._imported[key] = None if is_replaced else self._agreed(module, bound, depth)
            return self._imported[key]
        if found := self._starred(module, name, depth):
            return found
        if hasattr(builtins, name):
            return Library(f"builtins.{name}")
        if name in _PYTHON_2_BUILTINS and STAR not in bindings(module, module.tree):
            return Library(f"builtins.{name}")
        return self._starred_library(module, name)

    def member(self, owner: Referent, name: str, depth: int = 0) -> Referent | None:
        if isinstance(owner, Library):
            return Library(f"{owner.name}.{name}")
        if isinstance(owner, Site) or depth > _LONGEST_CHAIN:
            return None
        submodule = self._project.submodule(owner.path, name)
        if module := self._project.module(owner.path):
            bound = bindings(module, module.tree).get(name, [])
            # `from . import name` in a package's own __init__ names the submodule.
            bound = [b for b in bound if not self._imports_from(module, b, owner, name)]
            if bound:
                return None if is_rebound(module, name) else self._agreed(module, bound, depth + 1)
            if not submodule:
                return self._starred(module, name, depth + 1)
        return ProjectModule(submodule) if submodule else None

    def imported(
        self, module: Module, statement: ast.AST, alias: ast.alias, depth: int = 0
    ) -> Referent | None:
        """What one name of an import statement binds."""
        if isinstance(statement, ast.ImportFrom):
            origin = self.origin(module, statement)
            return origin and self.member(origin, alias.name, depth + 1)
        dotted = alias.name if alias.asname else alias.name.partition(".")[0]
        path = self._project.find(module.path, dotted)
        return ProjectModule(path) if path else Library(dotted)

    def origin(self, module: Module, statement: ast.ImportFrom) -> Library | ProjectModule | None:
        """The module after `from`. None for a relative import that leads nowhere."""
        if path := self._project.find(module.path, statement.module or "", statement.level):
            return ProjectModule(path)
        return None if statement.level else Library(statement.module or "")

    def _imports_from(self, module: Module, binding: Binding, owner: Referent, name: str) -> bool:
        statement, alias = binding.node, binding.alias
        return (
            isinstance(statement, ast.ImportFrom)
            and alias is not None
            and alias.name == name
            and self.origin(module, statement) == owner
        )

    def _agreed(self, module: Module, bound: list[Binding], depth: int) -> Referent | None:
        if depth > _LONGEST_CHAIN:
            return None
        if len(bound) > 1 and any(binding.alias for binding in bound):
            bound = [b for b in bound if self.binds(module, b.node)] or bound
        if len(bound) > 1:
            # What an `except` clause binds is a fallback for what the `try` binds.
            bound = [b for b in bound if not _is_fallback(module, b.node)] or bound
        if all(isinstance(binding.node, FunctionNode | ast.ClassDef) for binding in bound):
            return Site(module, bound[-1].node)
        if len(bound) > 1 and not all(binding.alias for binding in bound):
            return None
        found = {self._bound_to(module, binding, depth) for binding in bound}
        return found.pop() if len(found) == 1 else None

    def _bound_to(self, module: Module, binding: Binding, depth: int) -> Referent | None:
        if binding.alias:
            return self.imported(module, binding.node, binding.alias, depth)
        if binding.value is None:
            return None
        return self.resolve(module, binding.value, depth + 1) or Site(module, binding.value)

    def _is_starred_over(self, module: Module, name: str, statement: ast.AST, depth: int) -> bool:
        """Whether a later star import brings the project's own definition of an imported name."""
        if not isinstance(statement, ast.ImportFrom) or statement.col_offset or statement.level:
            return False
        if STAR not in bindings(module, module.tree) or depth > _LONGEST_CHAIN:
            return False
        if not isinstance(self.origin(module, statement), Library):
            return False
        found = self._starred(module, name, depth, after=statement.lineno)
        return isinstance(found, Site) and isinstance(found.node, FunctionNode | ast.ClassDef)

    def _star_origins(self, module: Module, after: int = 0) -> list[Library | ProjectModule]:
        stars = [binding.node for binding in bindings(module, module.tree).get(STAR, [])]
        stars = [star for star in stars if getattr(star, "lineno", 0) > after]
        origins = (self.origin(module, s) for s in stars[::-1] if isinstance(s, ast.ImportFrom))
        return [origin for origin in origins if origin]

    def _starred(self, module: Module, name: str, depth: int, after: int = 0) -> Referent | None:
        pending, seen = [module], {module.path}
        while pending and not name.startswith("_"):
            importer = pending.pop(0)
            for origin in self._star_origins(importer, after if importer is module else 0):
                if not (isinstance(origin, ProjectModule) and self._may_export(origin.path, name)):
                    continue
                other = self._project.module(origin.path)
                if other and other.path not in seen:
                    if name in bindings(other, other.tree):
                        return self.member(origin, name, depth + 1)
                    seen.add(other.path)
                    pending.append(other)
        return None

    def _may_export(self, path: Path, name: str) -> bool:
        """Told from the text, as a package may star-import thousands of files."""
        data = self._project.code(path if path.suffix == ".py" else path / "__init__.py")
        if name.encode() in data or b"import *" not in data:
            return name.encode() in data
        if path.suffix == ".py" or _STAR_FROM_OUTSIDE.search(data):
            return True
        inside = f"{path}{os.sep}"
        return any(str(each).startswith(inside) for each in self._project.mentioning(name))

    def _starred_library(self, module: Module, name: str) -> Library | None:
        """An otherwise unbound name can only come from a star import, if there is just one."""
        origins = [origin for origin in self._star_origins(module) if isinstance(origin, Library)]
        return Library(f"{origins[0].name}.{name}") if len(origins) == 1 else None


def _member_access(node: ast.AST) -> tuple[ast.expr, str] | None:
    """The owner and the name in `owner.name` or `getattr(owner, "name")`."""
    match node:
        case ast.Attribute(owner, name):
            return owner, name
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name))]):
            return owner, name
    return None


def _is_fallback(module: Module, node: ast.AST) -> bool:
    return any(isinstance(outer, ast.ExceptHandler) for outer in module.ancestors(node))
