"""Widens the lines that a codemod changes to whole statements, each of which parses alone."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autofix.engine.own.alignment import Rewrite
from autofix.semantic.module import Module
from autofix.source.file import SourceFile, Unreadable

_OPENING = r"(?m)^([ \t]*)(?:async )?(if|elif|else|for|while|try|except|finally|with|def|class)\b"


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
        return words(self.old) - words(self.new)

    @cached_property
    def words_added(self) -> set[str]:
        return words(self.new) - words(self.old)

    @cached_property
    def lines_removed(self) -> set[str]:
        return _code_lines(self.old) - _code_lines(self.new)

    @cached_property
    def lines_added(self) -> set[str]:
        return _code_lines(self.new) - _code_lines(self.old)

    @cached_property
    def swaps_statements(self) -> bool:
        """Whole statements for whole statements, at one depth."""
        indents = {text[: len(text) - len(text.lstrip())] for text in (self.old, self.new)}
        return len(indents) == 1 and bool(_statements(self.old) and _statements(self.new))

    @cached_property
    def reshapes(self) -> bool:
        """Whether it opens or closes a block that reaches beyond it."""
        if None not in (_statements(self.old), _statements(self.new)):
            return bool(self.old.strip() and self.new.strip()) and not self.swaps_statements
        return re.findall(_OPENING, self.old) != re.findall(_OPENING, self.new)

    @cached_property
    def is_import(self) -> bool:
        old, new = imports_in(self.old), imports_in(self.new)
        return old is not None and new is not None and bool(old or new)


def places_of(module: Module, rewrites: Sequence[Rewrite]) -> list[Place]:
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
        # What is added after the last line may have to give that line its end.
        if groups and first < groups[-1][1] + (first == len(module.source.lines)):
            first, _, earlier = groups.pop()
            members = [*earlier, rewrite]
        groups.append((first, stop, members))
    return groups


def _continued_lines(tree: ast.Module) -> Iterator[int]:
    """Yields the lines, counted from 0, that continue a statement or a header."""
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
    # The common case needs no look at the whole file.
    if place.swaps_statements:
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


def imports_in(text: str) -> list[ast.stmt] | None:
    """Returns the imports in a text, or None if it holds anything else."""
    found = _statements(text)
    is_pure = all(isinstance(each, ast.Import | ast.ImportFrom) for each in found or ())
    return found if is_pure else None


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _code_lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if re.search(r"\w", line.partition("#")[0])}
