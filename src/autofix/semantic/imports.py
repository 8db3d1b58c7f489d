"""What a file imports and takes from libraries, and which of the project's files it leads to."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from autofix.semantic.module import Import, Module
from autofix.semantic.names import Library, Names
from autofix.semantic.project import Project
from autofix.semantic.scopes import lookup

_RUN_UNASKED = ("__init__", "conftest", "sitecustomize", "usercustomize")
_IMPORT_BY_NAME = (b"import_module", b"__import__", b"runpy")


def imports_from(
    names: Names, module: Module, packages: Collection[str]
) -> Iterator[tuple[Import, dict[ast.alias, str]]]:
    """Yields each import from one of the top-level packages, with the full names of its parts."""
    for node in module.imports:
        owner = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        parts = {alias: owner + alias.name for alias in node.names}
        if not any(name.partition(".")[0] in packages for name in parts.values()):
            continue
        if isinstance(node, ast.Import):
            outside = (a for a in parts if isinstance(names.imported(module, node, a), Library))
            yield node, {alias: alias.name for alias in outside}
        elif isinstance(names.origin(module, node), Library):
            yield node, parts


def uses(names: Names, module: Module, symbols: Collection[str]) -> Iterator[tuple[ast.expr, str]]:
    """Yields each read of a symbol from its owner, as `np.float`, or bare if no import names it."""
    parts = [symbol.rpartition(".") for symbol in symbols if "." in symbol]
    dotted = {word for owner, _, word in parts if owner != "builtins"}
    bare = {word for owner, _, word in parts if owner == "builtins" or module.has_star_import}
    bare.difference_update(vars(builtins))
    texts = [*bare, *(f".{word}" for word in dotted), *["getattr("] * bool(dotted)]
    for node in module.nodes_on(module.lines_holding(texts)):
        match node:
            case ast.Attribute(_, word, ast.Load()) if word in dotted:
                name = attribute_name(names, module, node)
            case ast.Name(word) if word in bare and not lookup(module, word, node)[1]:
                name = names.library_name(module, node)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(word))]) if word in dotted:
                name = f"{names.library_name(module, owner)}.{word}"
            case _:
                continue
        if name and name in symbols:
            yield node, name


def attribute_name(names: Names, module: Module, node: ast.Attribute) -> str | None:
    """Names an attribute of a library. For `compat.float`, which is mended there, it gives None."""
    owner = names.library_name(module, node.value)
    return owner and f"{owner}.{node.attr}"


def may_run_with(project: Project, one: Module, other: Module) -> bool:
    """Whether both may run: `one` may be imported, or is a script that leads to `other`."""
    stem = one.path.stem
    imported = re.compile(
        rf"""\b(?:import|from)\b(?:.*|\s*\([^)]*)\b{re.escape(stem)}\b""".encode()
    )
    if stem in _RUN_UNASKED or any(
        imported.search(project.code(path)) for path in project.mentioning(stem) if path != one.path
    ):
        return True
    return leads_to(project, one, other)


def leads_to(project: Project, one: Module, other: Module) -> bool:
    """Whether importing `one` may import `other`."""
    seen, waiting = {one.path}, [one]
    while waiting:
        module = waiting.pop()
        if module.path == other.path or not module.words.isdisjoint(_IMPORT_BY_NAME):
            return True
        for path in imported_paths(project, module):
            if (found := project.module(path)) and found.path not in seen:
                seen.add(found.path)
                waiting.append(found)
    return False


def imported_paths(project: Project, module: Module) -> Iterator[Path]:
    """Yields the project's files and package folders that a file's imports name."""
    for node in module.imports:
        owner, level = (node.module, node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
        for alias in node.names:
            parts = f"{owner or ''}.{alias.name}".strip(".").split(".")
            for end in range(1, len(parts) + 1):
                if path := project.find(module.path, ".".join(parts[:end]), level):
                    yield path


def loaded_as(project: Project, module: Module, importers: Collection[Module]) -> str | None:
    """The full name under which the importers load a module. None if they do not show one."""
    home, found = module.import_path, set[str]()
    for importer in importers:
        for node in importer.imports:
            owner = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            spellings = [owner[:-1], *(owner + alias.name for alias in node.names)]
            if not getattr(node, "level", 0):
                found.update(s for s in spellings if s and project.find(importer.path, s) == home)
    if importers and not found:
        parts, folder = [home.stem], home.parent
        while project.submodule(folder, "__init__") or len(parts) == 1:
            parts, folder = [folder.name, *parts], folder.parent
        found.add(".".join(parts))
    return found.pop() if len(found) == 1 else None
