"""A parsed file, and cheap ways to reach the few nodes that matter in it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar, cast

from autofix.source.file import SourceFile, position
from autofix.source.words import code_of, words_in

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom
_WORD_CHARACTER = re.compile(r"\w")
_last_line = attrgetter("end_lineno")
_NEVER_SEARCHED = frozenset({"ctx", "op", "ops", "attr", "arg", "type_comment", "type_ignores"})
_LEAVES = frozenset({ast.Name, ast.Constant, ast.alias, ast.MatchSingleton})
_SIMPLE_STATEMENTS = frozenset({ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Assert})
_Function = TypeVar("_Function", bound=Callable[..., object])
BLOCKS = ("body", "orelse", "finalbody")


class Module:
    def __init__(self, source: SourceFile, tree: ast.Module, code: bytes | None = None) -> None:
        self.code = SourceFile(Path(), code_of(source) if code is None else code, "utf-8")
        """The source with blanks for its prose. Searches read this, so comments never count."""
        self.source = source
        self.path: Path = source.path
        self.tree = tree
        self.memo: dict[object, object] = {}
        """For results that depend on this file alone."""
        self._named_on: dict[tuple[str, ast.AST | None], list[int]] = {}
        self._occurrences: dict[tuple[str, ast.AST | None], list[ast.AST]] = {}
        self._parts: dict[ast.AST, list[ast.AST]] = {}
        self._parents: dict[ast.AST, ast.AST] = dict.fromkeys(tree.body, tree)

    @property
    def import_path(self) -> Path:
        """What an import of the file names: the file, or the folder of an `__init__.py`."""
        return self.path.parent if self.path.name == "__init__.py" else self.path

    @cached_property
    def words(self) -> set[bytes]:
        return words_in(self.code.data)

    @cached_property
    def has_star_import(self) -> bool:
        return b"import *" in self.code.data

    @cached_property
    def has_walrus(self) -> bool:
        return b":=" in self.code.data

    @cached_property
    def imports(self) -> list[Import]:
        """The import statements of all scopes, in source order."""
        near = self.nodes_on(self.lines_naming("import"))
        return [node for node in near if isinstance(node, Import)]

    def release(self) -> None:
        """Frees the tree at once, though garbage with cycles may still point here."""
        self.tree, self.imports = ast.Module([], []), []
        for table in (self.memo, self._parents, self._parts, self._named_on, self._occurrences):
            table.clear()

    def lines_matching(self, pattern: re.Pattern[str]) -> list[int]:
        return self.code.lines_of(each.start() for each in pattern.finditer(self.code.text))

    def lines_naming(self, word: str, within: ast.AST | None = None) -> list[int]:
        """Returns the lines, of the file or of one node, with `word` as a whole word."""
        if word.isidentifier() and word.encode() not in self.words:
            return []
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

    def _offsets(self, needle: str, within: ast.AST | None) -> Iterator[int]:
        at, end = -1, len(self.code.text)
        if within is not None and within is not self.tree:
            at = self.code.line_start(first_line(within)) - 1
            end = self.code.line_start(position(within)[2] + 1)
        while (at := self.code.text.find(needle, at + 1, end)) >= 0:
            yield at

    def occurrences(self, word: str, within: ast.AST | None = None) -> list[ast.AST]:
        """Finds a word as a name, attribute, keyword, parameter, definition, import or string."""
        if (found := self._occurrences.get((word, within))) is None:
            near = self.nodes_on(self.lines_naming(word, within), within)
            found = self._occurrences[word, within] = [n for n in near if word in _identifiers(n)]
        return found

    def nodes_on(self, lines: Sequence[int], within: ast.AST | None = None) -> Iterator[ast.AST]:
        """Yields each node that touches one of the sorted `lines`, in preorder."""
        parents, last = self._parents, lines[-1] if lines else 0
        stack: list[Any] = [within or self.tree] if lines else []
        while stack:
            node = stack.pop()
            if type(node) in _SIMPLE_STATEMENTS and node.lineno == node.end_lineno:
                yield from self._parts.get(node) or self._take_apart(node)
                continue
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

    def _take_apart(self, statement: ast.stmt) -> list[ast.AST]:
        """Lists a statement's nodes in preorder. The list is kept, as many rules see one line."""
        found = self._parts[statement] = []
        stack: list[ast.AST] = [statement]
        while stack:
            found.append(node := stack.pop())
            for name in _CHILD_FIELDS[type(node)]:
                field = getattr(node, name, None)
                for child in reversed(field) if type(field) is list else (field,):
                    if isinstance(child, ast.AST):
                        self._parents[child] = node
                        stack.append(child)
        return found

    def statements_on(self, lines: Sequence[int], within: ast.AST) -> Iterator[ast.stmt]:
        """Yields the statements on the sorted `lines`, a compound one if its header is on one."""
        for node in self.nodes_on(lines, within):
            if isinstance(node, ast.stmt) and node is not within:
                body = vars(node).get("body")
                last = max(node.lineno, body[0].lineno - 1) if body else position(node)[2]
                if bisect_left(lines, node.lineno) < bisect_right(lines, last):
                    yield node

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
        """Yields the enclosing nodes, from the parent outwards."""
        known = self._parents.get
        while (parent := known(node) or self.parent(node)) is not None:
            yield parent
            node = parent

    def statement(self, node: ast.AST) -> ast.stmt:
        """Returns the innermost statement that holds `node`, or is it."""
        return next(n for n in (node, *self.ancestors(node)) if isinstance(n, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """Returns the statement and its siblings."""
        parent = self.parent(statement)
        blocks: list[list[ast.stmt]] = [getattr(parent, name, []) for name in BLOCKS]
        return [each for each in blocks if each and position(each[0]) <= position(statement)][-1]


def per_file(function: _Function) -> _Function:
    """Keeps the results of a function of a module and of positional keys, in that module."""

    @wraps(function)
    def kept(module: Module, *keys: Hashable) -> object:
        if (found := module.memo.get(key := (function, keys))) is None:
            found = module.memo[key] = function(module, *keys)
        return found

    return cast(_Function, kept)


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
    """The fields of each node type that hold nodes, in reverse order for a stack."""

    def __missing__(self, kind: type[ast.AST]) -> tuple[str, ...]:
        fields = () if kind in _LEAVES else kind._fields[::-1]
        return self.setdefault(kind, tuple(f for f in fields if f not in _NEVER_SEARCHED))


_CHILD_FIELDS = _ChildFields()


def _statements_on(block: list[Any], lines: Sequence[int]) -> list[ast.stmt]:
    """Finds the statements on the lines by bisection, as nearly all lie between them."""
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
    """Returns the line that a node starts on, counting its decorators."""
    decorators = getattr(node, "decorator_list", None)
    line: int = (decorators[0] if decorators else node).__dict__["lineno"]
    return line
