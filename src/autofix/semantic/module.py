"""A parsed file, and cheap ways to reach the few nodes that matter in it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

from autofix.semantic.patterns import AnyOf, Pattern
from autofix.source.cells import MARK
from autofix.source.file import SourceFile, position
from autofix.source.prose import without_prose

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom
_WORD_CHARACTER = re.compile(r"\w")
_WALRUS = re.compile(rb"=(?<=:=)")
_BEFORE_A_CELL = re.compile(b"(?=%s)" % MARK)
_last_line = attrgetter("end_lineno")
_NEVER_SEARCHED = frozenset({"ctx", "op", "ops", "attr", "arg", "type_comment", "type_ignores"})
_LEAVES = frozenset({ast.Name, ast.Constant, ast.alias, ast.MatchSingleton})
BLOCKS = ("body", "orelse", "finalbody")
_WORD_BYTES = bytes(c if chr(c).isalnum() or c == ord("_") or c > 127 else 32 for c in range(256))


def words_in(data: bytes) -> set[bytes]:
    return set(data.removeprefix(BOM_UTF8).translate(_WORD_BYTES).split())


def code_of(source: SourceFile) -> bytes:
    """The file in UTF-8, with blanks for comments and docstrings. Nodes keep their positions."""
    if source.cells:  # An unclosed string in one cell must not reach into the next.
        return b"".join(map(without_prose, _BEFORE_A_CELL.split(source.data)))
    return without_prose(source.text.encode("utf-8", "surrogateescape"))


class Module:
    def __init__(self, source: SourceFile, tree: ast.Module, code: bytes | None = None) -> None:
        self.code = SourceFile(Path(), code_of(source) if code is None else code, "utf-8")
        """The source with blanks for its prose. Searches read this, so comments never count."""
        self.source = source
        self.path: Path = source.path
        self.tree = tree
        self.memo: dict[object, object] = {}
        """For results that depend on this file alone."""
        self._found_at: dict[tuple[str, ast.AST | None], list[int]] = {}
        self._named_on: dict[tuple[str, ast.AST | None], list[int]] = {}
        self._occurrences: dict[tuple[str, ast.AST | None], list[ast.AST]] = {}
        self._parents: dict[ast.AST, ast.AST] = dict.fromkeys(tree.body, tree)

    @cached_property
    def words(self) -> set[bytes]:
        return words_in(self.code.data)

    @cached_property
    def has_star_import(self) -> bool:
        return b"import *" in self.code.data

    @cached_property
    def has_walrus(self) -> bool:
        return bool(_WALRUS.search(self.code.data))

    @cached_property
    def imports(self) -> list[Import]:
        """The import statements of all scopes, in source order."""
        near = self.nodes_on(self.lines_naming("import"))
        return [node for node in near if isinstance(node, Import)]

    def release(self) -> None:
        """Frees the tree at once, though dead traces, which are cycles, still point here."""
        self.tree, self.imports = ast.Module([], []), []
        for table in (self.memo, self._parents, self._found_at, self._named_on, self._occurrences):
            table.clear()

    def lines_matching(self, pattern: Pattern) -> list[int]:
        patterns = pattern.alternatives if isinstance(pattern, AnyOf) else [pattern]
        text = self.code.text
        return self.code.lines_of(at.start() for each in patterns for at in each.finditer(text))

    def lines_naming(self, word: str, within: ast.AST | None = None) -> list[int]:
        """The lines, of the file or of one node, with `word` as a whole word."""
        if (found := self._named_on.get((word, within))) is None:
            text, size = self.code.text, len(word)
            found = self._named_on[word, within] = self.code.lines_of(
                at
                for at in self._offsets(word, within)
                if not _WORD_CHARACTER.search(text[at - 1 : at] + text[at + size : at + size + 1])
            )
        return found

    def lines_holding(self, texts: Iterable[str], within: ast.AST | None = None) -> list[int]:
        return self.code.lines_of(at for text in texts for at in self._offsets(text, within))

    def _offsets(self, needle: str, within: ast.AST | None) -> list[int]:
        if (found := self._found_at.get((needle, within))) is None:
            found = self._found_at[needle, within] = []
            source = self.code
            at, end = -1, len(source.text)
            if within is not None and within is not self.tree:
                at = source.line_start(first_line(within)) - 1
                end = source.line_start(position(within)[2] + 1)
            while (at := source.text.find(needle, at + 1, end)) >= 0:
                found.append(at)
        return found

    def occurrences(self, word: str, within: ast.AST | None = None) -> list[ast.AST]:
        """Each name, attribute, keyword, parameter, definition, import or string of that word."""
        if (found := self._occurrences.get((word, within))) is None:
            near = self.nodes_on(self.lines_naming(word, within), within)
            found = self._occurrences[word, within] = [n for n in near if word in _identifiers(n)]
        return found

    def nodes_on(self, lines: Sequence[int], within: ast.AST | None = None) -> Iterator[ast.AST]:
        """Every node that touches one of the sorted `lines`, parents first, in source order."""
        parents, last = self._parents, lines[-1] if lines else 0
        stack: list[Any] = [within or self.tree] if lines else []
        while stack:
            node = stack.pop()
            yield node
            for name in _CHILD_FIELDS[type(node)]:
                field = getattr(node, name, None)
                if not field:
                    continue
                if type(field) is not list:
                    field = (field,)
                elif name in BLOCKS:
                    for child in reversed(_statements_on(field, lines)):
                        parents[child] = node
                        stack.append(child)
                    continue
                for child in reversed(field):
                    first = getattr(child, "lineno", None)
                    if (
                        isinstance(child, ast.AST)
                        if first is None
                        else first <= last and lines[bisect_left(lines, first)] <= child.end_lineno
                    ):
                        parents[child] = node
                        stack.append(child)

    def statements_on(self, lines: Sequence[int], within: ast.AST) -> list[ast.stmt]:
        """The statements on the sorted `lines`; a compound one only if its header is on one."""
        found: list[ast.stmt] = []
        stack = [within] if lines else []
        while stack:
            node = stack.pop()
            fields = node.__dict__
            if isinstance(node, ast.stmt) and node is not within:
                body = fields.get("body")
                index = bisect_left(lines, node.lineno)
                if not body or (
                    index < len(lines) and lines[index] <= max(node.lineno, body[0].lineno - 1)
                ):
                    found.append(node)
            children: list[ast.AST] = []
            for name in ("body", "handlers", "cases", "orelse", "finalbody"):
                if block := fields.get(name):
                    children += (
                        _statements_on(block, lines) if isinstance(block[0], ast.stmt) else block
                    )
            for child in reversed(children):
                self._parents[child] = node
                stack.append(child)
        return found

    def parent(self, node: ast.AST) -> ast.AST | None:
        parents = self._parents
        if node not in parents and node is not self.tree:
            located = node
            if not hasattr(node, "lineno"):
                located = next((part for part in ast.walk(node) if hasattr(part, "lineno")), node)
            line = [position(located)[0]]
            for _ in self.nodes_on(line):
                if node in parents:
                    break
        return parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """From the parent outwards."""
        known = self._parents.get
        while (parent := known(node) or self.parent(node)) is not None:
            yield parent
            node = parent

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds `node`, or is it."""
        return next(n for n in (node, *self.ancestors(node)) if isinstance(n, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement and its siblings."""
        parent = self.parent(statement)
        blocks: list[list[ast.stmt]] = [getattr(parent, name, []) for name in BLOCKS]
        return next(block for block in blocks if statement in block)


# Not frozen, only because that would double the cost of making one.
@dataclass(slots=True, unsafe_hash=True)
class Site:
    """A node and the file it is in."""

    module: Module
    node: ast.AST

    @property
    def line(self) -> int:
        return position(self.node)[0]

    @property
    def text(self) -> str:
        """The node's source on one line, shortened for a message."""
        text = " ".join(self.module.source.segment(self.node).split())
        return text if len(text) <= 60 else text[:57] + "..."

    @property
    def order(self) -> tuple[Path, tuple[int, int, int, int]]:
        return self.module.path, position(self.node)

    def at(self, node: ast.AST) -> Site:
        return Site(self.module, node)


class _ChildFields(dict[type[ast.AST], tuple[str, ...]]):
    """The fields that hold nodes. Last first, as a stack wants them."""

    def __missing__(self, kind: type[ast.AST]) -> tuple[str, ...]:
        fields = () if kind in _LEAVES else kind._fields[::-1]
        return self.setdefault(kind, tuple(f for f in fields if f not in _NEVER_SEARCHED))


_CHILD_FIELDS = _ChildFields()


def _statements_on(block: list[Any], lines: Sequence[int]) -> list[ast.stmt]:
    """Leaps over the statements between the lines, which are nearly all of them."""
    found = []
    at, index = 0, bisect_left(lines, first_line(block[0]))
    while index < len(lines):
        at = bisect_left(block, lines[index], at, key=_last_line)
        if at == len(block):
            break
        statement = block[at]
        if lines[index] < statement.lineno:
            index = bisect_left(lines, first_line(statement), index)
            if index == len(lines) or lines[index] > statement.end_lineno:
                continue
        found.append(statement)
        at += 1
    return found


def _identifiers(node: ast.AST) -> tuple[object, ...]:
    match node:
        case ast.Name(word) | ast.Attribute(_, word) | ast.keyword(word) | ast.arg(word):
            return (word,)
        case ast.FunctionDef(word) | ast.AsyncFunctionDef(word) | ast.ClassDef(word):
            return (word,)
        case ast.alias(name, other):
            return (*name.split("."), other)
        case ast.Constant(value):
            return (value,)
    return ()


def first_line(node: ast.AST) -> int:
    """The line a node starts on, counting its decorators."""
    decorators = getattr(node, "decorator_list", None)
    line: int = (decorators[0] if decorators else node).__dict__["lineno"]
    return line
