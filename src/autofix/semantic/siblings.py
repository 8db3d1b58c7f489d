"""Whether a plain import means the module next to the file, as Python 2 let it in a package."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from autofix.semantic.module import Module
from autofix.semantic.references import References
from autofix.semantic.scopes import STAR, bindings

Import = ast.Import | ast.ImportFrom


class Siblings:
    """The files in the folder of one module."""

    def __init__(self, module: Module, references: References) -> None:
        self._module, self._references = module, references
        self._project, self._folder = references.project, module.path.parent

    def imported_by(self, statement: Import) -> str | None:
        """The module that a statement names, if only the file's own folder can supply it."""
        for dotted in _absolute_names(statement):
            if self._is_sibling(dotted.partition(".")[0]) and self._supplies(dotted, statement):
                return dotted if self._is_imported_as_member and not self._is_on_path else None
        return None

    @property
    def has_script(self) -> bool:
        """Whether a file of the folder has a main guard, or no other file names it."""
        guarded = self._project.mentioning("__main__")
        return any(path in guarded or not self._is_named(path) for path in self._members)

    def _is_sibling(self, name: str) -> bool:
        project, folder = self._project, self._folder
        found = None if name in sys.stdlib_module_names else project.submodule(folder, name)
        if found is None or found == self._module.path or not project.module(folder):
            return False
        # A module that imports its own name wraps an installed library.
        if any(each.partition(".")[0] == name for each in self._imports_of(found)):
            return False
        is_elsewhere = any(project.submodule(above, name) for above in folder.parents)
        sets_path = (b"sys.path" in project.code(p) for p in project.mentioning("sys", "path"))
        return not (is_elsewhere or project.mentioning("addsitedir") or any(sets_path))

    def _supplies(self, dotted: str, statement: Import) -> bool:
        """A package's own `datasets.py` lacks what is taken from the library of that name."""
        project = self._project
        if not (found := project.find(self._module.path, dotted, level=1)):
            return False
        if not (sibling := project.module(found)):
            return found.suffix == ".py"  # It does not parse, so it is Python 2 itself.
        if self._module.path in project.translated:
            return True
        defined = bindings(sibling, sibling.tree)
        if not (taken := self._taken(dotted, statement)):
            return not self._imports_explicitly
        return STAR in defined or all(n in defined or project.submodule(found, n) for n in taken)

    def _taken(self, dotted: str, statement: Import) -> set[str]:
        if isinstance(statement, ast.ImportFrom):
            return {alias.name for alias in statement.names} - {STAR}
        local = next(alias.asname or dotted for alias in statement.names if alias.name == dotted)
        users = map(self._module.parent, self._module.occurrences(local.rpartition(".")[2]))
        members = (node for node in users if isinstance(node, ast.Attribute))
        return {node.attr for node in members if ast.unparse(node.value) == local}

    @property
    def _imports_explicitly(self) -> bool:
        """The file reaches its siblings in a way that works, so a plain import means another."""
        statements = self._module.tree.body
        is_relative = any(isinstance(each, ast.ImportFrom) and each.level for each in statements)
        named = self._imports_of(self._module.path)
        return is_relative or any(self._folder.name in each.split(".") for each in named)

    @property
    def _is_imported_as_member(self) -> bool:
        package = self._project.module(self._folder)
        importers = self._references.importers(package).items if package else ()
        is_imported = any(self._folder not in each.module.path.parents for each in importers)
        return is_imported and self._is_named(self._module.path)

    @property
    def _is_on_path(self) -> bool:
        """Whether a file elsewhere imports one of the folder's files as a top-level module."""
        project, folder = self._project, self._folder
        package = project.module(folder)
        ambiguous = sys.stdlib_module_names | {folder.name if package and package.tree.body else ""}
        return any(
            project.find(other, member.stem) in (None, member, folder)
            for member in self._members
            if member.stem not in ambiguous
            for other in project.mentioning(member.stem)
            if folder not in other.parents and member.stem in self._imports_of(other)
        )

    @property
    def _members(self) -> list[Path]:
        return [path for path in self._project.files if path.parent == self._folder]

    def _is_named(self, path: Path) -> bool:
        return path.stem == "__init__" or bool(set(self._project.mentioning(path.stem)) - {path})

    def _imports_of(self, path: Path) -> Iterator[str]:
        if module := self._project.module(path):
            for node in module.imports:
                yield from _absolute_names(node)


def _absolute_names(statement: ast.AST) -> list[str]:
    match statement:
        case ast.ImportFrom(str(dotted), _, 0):
            return [dotted]
        case ast.Import(aliases):
            return [alias.name for alias in aliases]
    return []
