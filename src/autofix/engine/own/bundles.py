"""Sorts a codemod's changes to a file into fixes that can be taken or skipped one by one."""

from __future__ import annotations

import ast
import builtins
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from autofix.engine.own.alignment import Rewrite
from autofix.engine.own.places import Place, imports_in, places_of, words
from autofix.semantic.module import Module
from autofix.source.file import position


@dataclass
class Bundle:
    """Places that only work together."""

    places: list[Place]
    imports: list[Place] = field(default_factory=list)
    """Needed here, and perhaps by other bundles too."""
    is_blocked: bool = False
    """It would break a line that has to stay as it is."""
    dangling: Sequence[str] = ()
    """Names that it leaves undefined, though the result still reads them."""


def bundles(
    module: Module,
    new_tree: ast.Module,
    rewrites: Sequence[Rewrite],
    is_silenced: Callable[[Place], bool],
) -> list[Bundle]:
    """Groups the places that share an added or removed name, a moved line or a changed block."""
    old_names, new_names = _bound(module.tree), _bound(new_tree)
    gone, fresh = old_names - new_names, new_names - old_names
    places = places_of(module, rewrites)
    silenced = {place for place in places if is_silenced(place)}
    still_used = gone & {word for place in silenced for word in place.words_removed}
    places = [
        kept
        for place in places
        for kept in ([place] if place in silenced else _keeping(place, still_used, fresh))
    ]
    gone -= {name for name in still_used if _is_imported(module.tree, name)}
    offered = [p for p in places if p.is_import and p not in silenced]
    shared = [p for p in offered if p.words_added & fresh and not p.words_removed & gone]
    provided = fresh & {word for place in shared for word in place.words_added}

    scopes = _scopes(module.tree)
    moved = {line for place in places for line in place.lines_removed}
    moved &= {line for place in places for line in place.lines_added}
    reshaping = (place for place in places if place.reshapes or place.lines_added & moved)
    reshaped = {scope for place in reshaping for scope in _around(place, scopes)}

    def ties(place: Place) -> set[object]:
        names = place.words_removed & gone | place.words_added & (fresh - provided)
        lines = (place.lines_removed | place.lines_added) & moved
        return {*names, *lines, *(_around(place, scopes) & reshaped)}

    read = {node.id for node in ast.walk(new_tree) if isinstance(node, ast.Name)}
    found, undefined = [], gone & (read - set(dir(builtins)))
    for group in _tied([place for place in places if place not in shared], ties):
        if wanted := [place for place in group if place not in silenced]:
            used = provided & {word for place in wanted for word in words(place.new)}
            imports = [place for place in shared if place.words_added & used]
            dangling = undefined & {word for place in wanted for word in place.words_removed}
            found.append(Bundle(wanted, imports, len(wanted) < len(group), sorted(dangling)))
    needed = provided & {word for p in places if p not in shared for word in words(p.new)}
    return found + [Bundle([place]) for place in shared if not place.words_added & needed]


def _scopes(node: ast.Module | ast.ClassDef) -> list[range]:
    """Returns the lines, counted from 0, of each method and each other top-level statement."""
    inner = (
        _scopes(each)
        if isinstance(each, ast.ClassDef)
        else [range(each.lineno - 1, position(each)[2])]
        for each in node.body
    )
    return [scope for scopes in inner for scope in scopes]


def _around(place: Place, scopes: Sequence[range]) -> set[range]:
    """Returns the scopes that a place touches. An insertion also touches the one before it."""
    first, stop = place.first - (place.first == place.stop), max(place.stop, place.first + 1)
    start = bisect_right(scopes, first, key=lambda scope: scope.stop)
    return set(scopes[start : bisect_left(scopes, stop, key=lambda scope: scope.start)])


def _keeping(place: Place, names: set[str], fresh: set[str]) -> list[Place]:
    """Keeps an import that a silenced line relies on, and puts its successor after it."""
    if not (place.is_import and place.words_removed & names):
        return [place]
    indent, end = place.source.indent(place.first + 1), place.source.newline
    added = [each for each in imports_in(place.new) or () if _bound(each) & fresh]
    text = "".join(f"{indent}{ast.unparse(each)}{end}" for each in added)
    return [Place(place.source, place.stop, place.stop, text)] if text else []


def _tied(places: Sequence[Place], ties: Callable[[Place], set[object]]) -> list[list[Place]]:
    alone, groups = [], list[tuple[set[object], list[Place]]]()
    for place in places:
        if not (names := ties(place)):
            alone.append([place])
            continue
        joined = [group for group in groups if group[0] & names]
        groups = [group for group in groups if not group[0] & names]
        members = [member for _, others in joined for member in others]
        groups.append((names.union(*(tied for tied, _ in joined)), [*members, place]))
    return alone + [sorted(members, key=lambda place: place.first) for _, members in groups]


def _is_imported(tree: ast.Module, name: str) -> bool:
    return any(isinstance(node, ast.alias) and name in _bound(node) for node in ast.walk(tree))


def _bound(tree: ast.AST) -> set[str]:
    """Returns the names and attributes that get a value somewhere."""
    names = set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            names.update((node.asname or node.name).split("."))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.id if isinstance(node, ast.Name) else node.attr)
    return names
