"""Finds where a file names certain library symbols, by text first, since most files name none."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from autofix.semantic.module import Module
from autofix.semantic.names import Library, Names
from autofix.semantic.project import Project
from autofix.semantic.scopes import STAR, bindings, lookup

Import = ast.Import | ast.ImportFrom
_AFTER_A_NAME = re.compile(r" *(?:[(),:\]}#\r\n]|$|if |else )")
_RUN_UNASKED = ("__init__", "conftest", "sitecustomize", "usercustomize")
_IMPORT_BY_NAME = (b"import_module", b"__import__", b"runpy")
_GO_ON = ("(", "\\")
_WORD = re.compile(r"\w+")


def imports_from(
    names: Names, module: Module, packages: Collection[str], words: Collection[str] = ()
) -> Iterator[tuple[Import, dict[ast.alias, str]]]:
    """Each import from one of the top-level packages, with the full name of each of its parts.

    If `words` are given, an import that has none of them may be left out.
    """
    lines = module.source.lines
    wanted = [
        n for n in module.lines_holding(["import"]) if any(p in lines[n - 1] for p in packages)
    ]
    if words:
        signs = [*words, *_GO_ON]
        wanted = [n for n in wanted if any(sign in lines[n - 1] for sign in signs)]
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
    text = module.source.text
    stars = bindings(module, module.tree).get(STAR, []) if module.has_star_import else []
    starred = {getattr(binding.node, "module", None) for binding in stars}
    lines: set[int] = set()
    bare: set[str] = set()
    for symbol in symbols:
        owner, _, word = symbol.rpartition(".")
        if not owner:
            continue
        if (owner == "builtins" or owner in starred) and not hasattr(builtins, word):
            bare.add(word)
            found_at = _whole(text, word)
            if owner == "builtins":
                found_at = (at for at in found_at if _looks_like_code(text, at, word))
            lines.update(map(module.source.line_of, found_at))
        verdicts: dict[str, bool] = {}
        for at in _whole(text, "." + word) if owner != "builtins" else ():
            if backwards := _WORD.match(text[max(at - 40, 0) : at][::-1]):
                if (before := backwards[0][::-1]) not in verdicts:
                    verdicts[before] = _may_be(names, module, before, owner, bool(starred))
                if verdicts[before]:
                    lines.add(module.source.line_of(at))
            elif text[at - 1 : at].isspace():  # The owner may end the line before.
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


def may_run_with(project: Project, one: Module, other: Module) -> bool:
    """False if `one` is a script that nothing imports, and whose imports never get to `other`."""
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
    for node in module.nodes_on(module.lines_holding(["import"])):
        for alias in node.names if isinstance(node, Import) else ():
            parts = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
            for end in range(1, len(parts) + 1):
                dotted = ".".join(parts[:end])
                if path := project.find(module.path, dotted, getattr(node, "level", 0)):
                    yield path


def _may_be(names: Names, module: Module, word: str, owner: str, has_stars: bool) -> bool:
    """Whether the word before a dot may stand for the library module `owner`."""
    last = owner.rpartition(".")[2]
    if word == last or f"{last} as {word}" in module.source.text:
        return True
    is_bound = has_stars or word in bindings(module, module.tree)
    return is_bound and names.name(module, word, module.tree) == Library(owner)


def _looks_like_code(text: str, at: int, word: str) -> bool:
    """Words such as `long` and `reduce` stand in many comments."""
    return text[at - 1 : at] in " \t\n([{,=" and bool(_AFTER_A_NAME.match(text, at + len(word)))


def _whole(text: str, needle: str) -> Iterator[int]:
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        after = text[at + len(needle) : at + len(needle) + 1]
        if not (after.isalnum() or after == "_"):
            yield at
