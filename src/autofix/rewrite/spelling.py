"""How to spell a library symbol at one place in a file, adding an import where none serves."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from itertools import islice, pairwise

from autofix.rewrite.cell_imports import place_in_notebook
from autofix.rewrite.splice import Splice
from autofix.semantic.module import Module, first_line, per_file
from autofix.semantic.names import Library, Names
from autofix.semantic.scopes import STAR, bindings, lookup, scopes_around
from autofix.source.file import position

# `import torch` also loads these packages' submodules; other packages need theirs imported.
_LOAD_THEIR_SUBMODULES = ("torch", "numpy", "torchvision", "os", "transformers")
_LOADED_APART = "torch.utils.tensorboard"
_CUSTOMARY = {"numpy": "np", "pandas": "pd", "matplotlib.pyplot": "plt"}


class Speller:
    def __init__(self, module: Module, names: Names) -> None:
        self._module = module
        self._names = names
        self.imports: list[Splice] = []
        self.spelled: set[str] = set()

    def spell(self, symbol: str, at: ast.AST, home: str | None = None) -> str:
        """Spells a symbol. `home` is the module to import, by default all but its last part."""
        self.spelled.add(symbol)
        home = home or symbol.rpartition(".")[0] or symbol
        if home == "builtins":
            name = symbol.partition(".")[2]
            if self._names.name(self._module, name, at) == Library(symbol):
                return name
        top = home.partition(".")[0]
        is_loaded = home in (symbol.rpartition(".")[0], "torchvision.models") and "._" not in home
        if top in _LOAD_THEIR_SUBMODULES and is_loaded and not home.startswith(_LOADED_APART):
            home = top
        usable = [
            name + symbol[len(meaning) :]
            for name, meaning, loaded in self._imported(at)
            if _within(symbol, meaning) and (_within(loaded, home) or _within(meaning, home))
        ]
        if usable:
            return min(usable, key=lambda spelled: (spelled.count("."), spelled))
        owner, _, name = symbol.rpartition(".")
        star = Library(symbol) == self._names.name(self._module, name, at)
        if star and owner == "numpy" and not lookup(self._module, name, at)[1]:
            return name
        if (short := _CUSTOMARY.get(home)) and not self._module.occurrences(short):
            self.add_import(f"import {home} as {short}", at)
            return short + symbol[len(home) :]
        if self._is_free(top, at):
            self.add_import(f"import {home}", at)
            return symbol
        alias = "_" + home.replace(".", "_")
        while lookup(self._module, alias, at)[1]:
            alias += "_"
        self.add_import(f"import {home} as {alias}", at)
        return alias + symbol[len(home) :]

    def add_import(self, statement: str, at: ast.AST) -> None:
        source = self._module.source
        top = statement.split()[1].partition(".")[0]
        if source.cells or source.is_exported:
            line, indent = place_in_notebook(self._module, at, top)
        else:
            line, indent = self._import_line(at, top), ""
        offset, text = source.line_start(line), indent + statement + source.newline
        self.imports.append(Splice(offset, offset, text, shared=True))

    def _is_free(self, name: str, at: ast.AST) -> bool:
        scope, bound = lookup(self._module, name, at)
        return not bound or (
            scope is self._module.tree and self._names.name(self._module, name, at) == Library(name)
        )

    def _imported(self, at: ast.AST) -> Iterator[tuple[str, str, str]]:
        """Yields the name, meaning and loaded module of each import that has run at `at`."""
        module = self._module
        enclosing = {*module.ancestors(at), module.tree}
        scopes = list(scopes_around(module, at))
        for scope in scopes:
            for name, statement, alias in _imports_in(module, scope):
                in_same_branch = module.parent(statement) is scope or any(
                    sibling in enclosing or sibling is at for sibling in module.block(statement)
                )
                in_time = scope is not scopes[0] or position(statement) < position(at)
                in_time &= module.source.shares_names(statement.lineno, position(at)[0])
                if not (in_same_branch and in_time and lookup(module, name, at)[0] is scope):
                    continue
                meaning = self._names.name(module, name, at)
                if isinstance(meaning, Library):
                    plain = isinstance(statement, ast.Import)
                    yield name, meaning.name, alias.name if plain else meaning.name

    def _import_line(self, at: ast.AST, top: str) -> int:
        """Below an opening import of the same package; or else above them all for a standard
        module, and below them all for another.
        """
        body, is_stdlib = self._module.tree.body, top in sys.stdlib_module_names
        top_level = [at, *self._module.ancestors(at)][-2]
        index = int(ast.get_docstring(self._module.tree, clean=False) is not None)
        while getattr(body[index], "module", None) == "__future__":
            index += 1
        first = index
        for statement, following in pairwise(islice(body, first, None)):
            if statement is top_level or not isinstance(statement, ast.Import | ast.ImportFrom):
                break
            is_kin = isinstance(statement, ast.Import) and statement.names[0].name == top
            if is_kin and position(statement)[2] < first_line(following):
                return position(statement)[2] + 1
        while (
            not is_stdlib
            and body[index] is not top_level
            and isinstance(body[index], ast.Import | ast.ImportFrom)
        ):
            index += 1
        if index > first and position(body[index - 1])[2] < first_line(body[index]):
            return position(body[index - 1])[2] + 1
        return first_line(body[first])


@per_file
def _imports_in(module: Module, scope: ast.AST) -> list[tuple[str, ast.stmt, ast.alias]]:
    return [
        (name, binding.node, binding.alias)
        for name, bound in bindings(module, scope).items()
        for binding in bound
        if binding.alias and name != STAR and isinstance(binding.node, ast.stmt)
    ]


def _within(name: str, outer: str) -> bool:
    return name == outer or name.startswith(outer + ".")
