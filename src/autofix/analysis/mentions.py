"""Finds where a file names certain library symbols, by text first, since most files name none."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from typing import cast

from autofix.analysis.module import Module, Site
from autofix.analysis.names import Library, Names
from autofix.analysis.project import Project
from autofix.analysis.scopes import STAR, bindings, lookup

Import = ast.Import | ast.ImportFrom
_LAST_WORD = re.compile(r"\w+$")


def imports_from(
    names: Names, module: Module, packages: Collection[str]
) -> Iterator[tuple[Import, dict[ast.alias, str]]]:
    """Each import from one of the top-level packages, with the full name of each of its parts."""
    lines = module.source.lines
    wanted = [
        n for n in module.lines_holding(["import"]) if any(p in lines[n - 1] for p in packages)
    ]
    for node in module.nodes_on(wanted):
        if isinstance(node, ast.ImportFrom) and isinstance(names.origin(module, node), Library):
            yield node, {alias: f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            outside = [
                a for a in node.names if isinstance(names.imported(module, node, a), Library)
            ]
            yield node, {alias: alias.name for alias in outside}


def uses(names: Names, module: Module, symbols: Collection[str]) -> Iterator[tuple[ast.expr, str]]:
    """Each read of a symbol from its owner, as `np.float`, or bare if no import names it."""
    text, top_level = module.source.text, bindings(module, module.tree)
    starred = {getattr(binding.node, "module", None) for binding in top_level.get(STAR, [])}
    lines: set[int] = set()
    bare: set[str] = set()
    for symbol in symbols:
        owner, _, word = symbol.rpartition(".")
        if (owner == "builtins" or owner in starred) and not hasattr(builtins, word):
            bare.add(word)
            lines.update(module.source.line_of(at) for at in _whole(text, word))
        for at in _whole(text, "." + word):
            before = _LAST_WORD.search(text[max(at - 40, 0) : at])
            if before and (
                before[0] == owner.rpartition(".")[2]
                or f"{owner.rpartition('.')[2]} as {before[0]}" in text
                or (
                    (starred or before[0] in top_level)
                    and names.name(module, before[0], module.tree) == Library(owner)
                )
            ):
                lines.add(module.source.line_of(at))
    words = {symbol.rpartition(".")[2] for symbol in symbols}
    for node in module.nodes_on(sorted(lines)):
        found = None
        if isinstance(node, ast.Attribute) and node.attr in words:
            found = isinstance(node.ctx, ast.Load) and attribute_name(names, module, node)
        elif (
            isinstance(node, ast.Name) and node.id in bare and not lookup(module, node.id, node)[1]
        ):
            found = names.library_name(module, node)
        if found and found in symbols and isinstance(node, ast.expr):
            yield node, found


def attribute_name(names: Names, module: Module, node: ast.Attribute) -> str | None:
    """Unlike the name it resolves to, this is None for `compat.float`, which is mended there."""
    owner = names.library_name(module, node.value)
    return owner and f"{owner}.{node.attr}"


def patches(project: Project, names: Names, asking: Module, symbol: str) -> list[Site]:
    """Where the project itself puts a symbol back, as in `np.float = float`."""
    key = ("patches", symbol)
    if key not in asking.memo:
        asking.memo[key] = _patches(project, names, symbol)
    return cast(list[Site], asking.memo[key])


def _patches(project: Project, names: Names, symbol: str) -> list[Site]:
    word = symbol.rpartition(".")[2]
    store = re.compile(rf"\.{word}[ \t]*=(?!=)".encode())
    found = []
    for path in project.mentioning(word):
        if store.search(project.read(path)) and (module := project.module(path)):
            for node in module.nodes_on(module.lines_holding([f".{word}"])):
                is_store = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if is_store and names.library_name(module, node) == symbol:
                    found.append(Site(module, node))
    return found


def _whole(text: str, needle: str) -> Iterator[int]:
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        after = text[at + len(needle) : at + len(needle) + 1]
        if not (after.isalnum() or after == "_"):
            yield at
