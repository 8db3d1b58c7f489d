"""A parsed file, and cheap ways to reach the few nodes that matter in it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from autofix.source.file import SourceFile, position

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_WORD_CHARACTER = re.compile(r"\w")
_last_line = attrgetter("end_lineno")
BLOCKS = ("body", "orelse", "finalbody")
_WORD_BYTES = bytes(c if chr(c).isalnum() or c == ord("_") or c > 127 else 32 for c in range(256))


def words_in(data: bytes) -> set[bytes]:
    return set(data.translate(_WORD_BYTES).split())


class Module:
    def __init__(self, source: SourceFile, tree: ast.Module, words: bytes | None = None) -> None:
        """`words` are the distinct words of the file, if known, with spaces between."""
        self._words = words
        self.source = source
        self.path: Path = source.path
        self.tree = tree
        self.memo: dict[object, object] = {}
        """For results that depend on this file alone."""
        self._named_on: dict[str, list[int]] = {}
        self._parents: dict[ast.AST, ast.AST] = dict.fromkeys(tree.body, tree)

    @cached_property
    def words(self) -> set[bytes]:
        return words_in(self.source.data) if self._words is None else set(self._words.split())

    def release(self) -> None:
        """Frees the tree at once, though dead traces, which are cycles, still point here."""
        self.tree = ast.Module([], [])
        self.memo.clear()
        self._parents.clear()

    def lines_matching(self, pattern: re.Pattern[str]) -> list[int]:
        source = self.source
        return sorted({source.line_of(found.start()) for found in pattern.finditer(source.text)})

    def lines_naming(self, word: str) -> list[int]:
        """The lines that hold `word` as a whole word, in code or in text."""
        if word not in self._named_on:
            source, text, at = self.source, self.source.text, -1
            lines = self._named_on[word] = []
            while (at := text.find(word, at + 1)) >= 0:
                around = text[at - 1 : at] + text[at + len(word) : at + len(word) + 1]
                if not _WORD_CHARACTER.search(around):
                    lines.append(source.line_of(at))
        return self._named_on[word]

    def lines_holding(self, texts: Iterable[str]) -> list[int]:
        source, lines = self.source, set()
        for text in texts:
            offset = -1
            while (offset := source.text.find(text, offset + 1)) >= 0:
                lines.add(source.line_of(offset))
        return sorted(lines)

    def nodes_on(self, lines: Sequence[int], within: ast.AST | None = None) -> Iterator[ast.AST]:
        """Every node that touches one of the sorted `lines`, parents first, in source order."""
        parents = self._parents
        stack: list[ast.AST] = [within or self.tree] if lines else []
        while stack:
            node = stack.pop()
            yield node
            children: list[ast.AST] = []
            fields = node.__dict__
            for name in node._fields:
                field = fields.get(name)
                if type(field) is not list:
                    if isinstance(field, ast.AST) and _touches(field, lines):
                        children.append(field)
                elif field and isinstance(field[0], ast.stmt):
                    children += _statements_on(field, lines)
                else:
                    children += [c for c in field if isinstance(c, ast.AST) and _touches(c, lines)]
            for child in reversed(children):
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
        if node is not self.tree and node not in self._parents:
            located = next((part for part in ast.walk(node) if hasattr(part, "lineno")), node)
            for _ in self.nodes_on([position(located)[0]]):
                pass
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """From the parent outwards."""
        while (parent := self.parent(node)) is not None:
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


@dataclass(frozen=True, slots=True)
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


def _touches(node: ast.AST, lines: Sequence[int]) -> bool:
    fields = node.__dict__
    if "end_lineno" not in fields:
        return bool(node._fields)
    index = bisect_left(lines, fields["lineno"])
    return index < len(lines) and lines[index] <= fields["end_lineno"]


def _statements_on(block: list[ast.stmt], lines: Sequence[int]) -> Iterator[ast.stmt]:
    """Leaps over the statements between the lines, which are nearly all of them."""
    at = index = 0
    while at < len(block):
        index = bisect_left(lines, first_line(block[at]), index)
        if index == len(lines):
            return
        if lines[index] <= _last_line(block[at]):
            yield block[at]
            at += 1
        else:
            at = bisect_left(block, lines[index], at + 1, key=_last_line)


def first_line(node: ast.AST) -> int:
    """The line a node starts on, counting its decorators."""
    decorators = getattr(node, "decorator_list", None)
    line: int = (decorators[0] if decorators else node).__dict__["lineno"]
    return line
