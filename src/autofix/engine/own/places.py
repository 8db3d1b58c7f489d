"""Sorts a codemod's changes to a file into fixes that can be taken or skipped one by one."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autofix.analysis.module import Module
from autofix.engine.own.alignment import Rewrite
from autofix.source.file import SourceFile, Unreadable


@dataclass(eq=False)
class Place:
    """Whole statements, or headers of them, and what they become."""

    source: SourceFile
    first: int
    stop: int
    new: str

    @cached_property
    def old(self) -> str:
        return "".join(self.source.lines[self.first : self.stop])

    @cached_property
    def words_removed(self) -> set[str]:
        return _words(self.old) - _words(self.new)

    @cached_property
    def words_added(self) -> set[str]:
        return _words(self.new) - _words(self.old)

    @cached_property
    def is_import(self) -> bool:
        old, new = _imports(self.old), _imports(self.new)
        return old is not None and new is not None and bool(old or new)


@dataclass
class Bundle:
    """Places that only work together."""

    places: list[Place]
    imports: list[Place] = field(default_factory=list)
    """Needed here, and perhaps by other bundles too."""
    is_blocked: bool = False
    """It would break a line that has to stay as it is."""


def bundles(
    module: Module,
    new_tree: ast.Module,
    rewrites: Sequence[Rewrite],
    is_silenced: Callable[[Place], bool],
) -> list[Bundle]:
    old_names, new_names = _bound(module.tree), _bound(new_tree)
    gone, fresh = old_names - new_names, new_names - old_names
    places = _places(module, rewrites)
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

    def ties(place: Place) -> set[str]:
        return place.words_removed & gone | place.words_added & (fresh - provided)

    found = []
    for group in _tied([place for place in places if place not in shared], ties):
        if wanted := [place for place in group if place not in silenced]:
            used = provided & {word for place in wanted for word in _words(place.new)}
            imports = [place for place in shared if place.words_added & used]
            found.append(Bundle(wanted, imports, is_blocked=len(wanted) < len(group)))
    needed = provided & {word for p in places if p not in shared for word in _words(p.new)}
    return found + [Bundle([place]) for place in shared if not place.words_added & needed]


def _keeping(place: Place, names: set[str], fresh: set[str]) -> list[Place]:
    """An import that a silenced line relies on stays, and its successor goes after it."""
    if not (place.is_import and place.words_removed & names):
        return [place]
    indent, end = place.source.indent(place.first + 1), place.source.newline
    added = [each for each in _imports(place.new) or () if _bound(each) & fresh]
    text = "".join(f"{indent}{ast.unparse(each)}{end}" for each in added)
    return [Place(place.source, place.stop, place.stop, text)] if text else []


def _tied(places: Sequence[Place], ties: Callable[[Place], set[str]]) -> list[list[Place]]:
    alone, groups = [], list[tuple[set[str], list[Place]]]()
    for place in places:
        if not (names := ties(place)):
            alone.append([place])
            continue
        joined = [group for group in groups if group[0] & names]
        groups = [group for group in groups if not group[0] & names]
        members = [member for _, others in joined for member in others]
        groups.append((names.union(*(tied for tied, _ in joined)), [*members, place]))
    return alone + [sorted(members, key=lambda place: place.first) for _, members in groups]


def _places(module: Module, rewrites: Sequence[Rewrite]) -> list[Place]:
    """Neighbours are joined until the file parses with just that place changed."""
    source, places = module.source, list[Place]()
    waiting: list[Rewrite] = []
    first = 0
    for start, stop, group in _by_statement(module, rewrites):
        first = first if waiting else start
        waiting += group
        place = _place(source, first, stop, waiting)
        if _parses_alone(place):
            places.append(place)
            waiting = []
    while waiting:
        earlier = places.pop() if places else Place(source, first, first, "")
        waiting.insert(0, Rewrite(earlier.first, earlier.stop, earlier.new))
        place = _place(source, earlier.first, stop, waiting)
        if not places or _parses_alone(place):
            return [*places, place]
    return places


def _by_statement(
    module: Module, rewrites: Sequence[Rewrite]
) -> list[tuple[int, int, list[Rewrite]]]:
    continued = set(_continued_lines(module.tree))
    groups: list[tuple[int, int, list[Rewrite]]] = []
    for rewrite in rewrites:
        first, stop, members = rewrite.first, rewrite.stop, [rewrite]
        while first in continued:
            first -= 1
        while stop in continued:
            stop += 1
        if groups and first < groups[-1][1]:
            first, _, earlier = groups.pop()
            members = [*earlier, rewrite]
        groups.append((first, stop, members))
    return groups


def _continued_lines(tree: ast.Module) -> Iterator[int]:
    """The lines, counted from 0, that go on with a statement or a header from the line before."""
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Match):
            body = getattr(node, "body", None)
            yield from range(node.lineno, body[0].lineno - 1 if body else node.end_lineno or 0)


def _place(source: SourceFile, first: int, stop: int, rewrites: Sequence[Rewrite]) -> Place:
    parts, done = list[str](), first
    for rewrite in rewrites:
        parts += [*source.lines[done : rewrite.first], rewrite.text]
        done = rewrite.stop
    return Place(source, first, stop, "".join(parts + source.lines[done:stop]))


def _parses_alone(place: Place) -> bool:
    indents = {text[: len(text) - len(text.lstrip())] for text in (place.old, place.new)}
    # Statements for statements at one depth, the common case, needs no look at the whole file.
    if len(indents) == 1 and _statements(place.old) and _statements(place.new):
        return True
    lines = place.source.lines
    text = "".join([*lines[: place.first], place.new, *lines[place.stop :]])
    return SourceFile(place.source.path, place.source.encode(text)).is_sound_edit_of(place.source)


def _statements(text: str) -> list[ast.stmt] | None:
    code = textwrap.dedent(re.sub(r"\r\n?", "\n", text)).encode(errors="replace")
    try:
        return SourceFile(Path("place.py"), code).parse().body
    except (SyntaxError, Unreadable):
        return None


def _imports(text: str) -> list[ast.stmt] | None:
    """None if the text holds anything else."""
    found = _statements(text)
    is_pure = all(isinstance(each, ast.Import | ast.ImportFrom) for each in found or ())
    return found if is_pure else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _is_imported(tree: ast.Module, name: str) -> bool:
    return any(isinstance(node, ast.alias) and name in _bound(node) for node in ast.walk(tree))


def _bound(tree: ast.AST) -> set[str]:
    """The names and attributes that get a value somewhere."""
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
