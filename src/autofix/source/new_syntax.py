"""Reads syntax that is newer than the running Python.

Each new form is overwritten with an old one of the same length, so that every position holds.
LibCST, which knows the new forms, judges whether the real text is valid.
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from typing import Any

from autofix.source import parsing
from autofix.source.except_lists import bare_lists, reads_as_python_2
from autofix.source.scanning import (
    CLOSERS,
    EDGE,
    OPENERS,
    Token,
    blank,
    closing,
    code_tokens,
    ends_a_value,
    item_end,
)

_BEFORE_STATEMENT = (b"\n", b"\r", b"\r\n", b";", b":")
_READS_BARE_LISTS = sys.version_info >= (3, 14)
_BARE_LIST = re.compile(rb"\bexcept\b[^(),:]*(?:\([^():]*\)[^(),:]*)?,")
_Restore = Callable[[Any], ast.AST]


def parse_any_release(code: bytes | str, text: str = "") -> ast.Module:
    """Parses bytes that decode to `text`, or a string. Raises SyntaxError or Unreadable."""
    if line := _line_of_python_2(code, text):
        raise SyntaxError("multiple exception types must be parenthesized", ("", line, 1, ""))
    try:
        return parsing.parse(code)
    except SyntaxError as problem:
        if parsing.is_about_encoding(problem):
            raise
        if not (lowered := _Lowered(text or str(code))).text:
            raise
    return lowered.parse()


def soundness(code: bytes | str, text: str = "", allows_await: bool = False) -> int:
    """Returns 3 if this Python compiles it, 2 if a newer one does, 1 if it only parses, else 0."""
    if parsing.compiles(code, allows_await) and not _line_of_python_2(code, text):
        return 3
    try:
        parse_any_release(code, text)
    except (SyntaxError, parsing.Unreadable):
        return 0
    lowered = _Lowered(text or str(code)).text
    return 2 if lowered and parsing.compiles(lowered, allows_await) else 1


def _line_of_python_2(code: bytes | str, text: str) -> int | None:
    """Finds an `except A, e:` that Python 3.14 and later would take for two exceptions."""
    if not _READS_BARE_LISTS:
        return None
    data = (text or (code if isinstance(code, str) else "")).encode("utf-8", "replace")
    if not _BARE_LIST.search(data):
        return None
    if not (lists := list(bare_lists(list(code_tokens(data))))) or _Lowered(data.decode()).text:
        return None
    return len(data[: lists[0][0].end].splitlines())


class _Lowered:
    """A file in old syntax. Its `text` is empty if no new form was found."""

    def __init__(self, text: str) -> None:
        # A byte that is not UTF-8 can only stand in a comment, and `?` is as long.
        self._real = text.encode("utf-8", "replace")
        self._data = bytearray(self._real)
        self._restores: dict[tuple[int, type[ast.AST]], _Restore] = {}
        code = [EDGE, *code_tokens(self._real), EDGE, EDGE, EDGE]
        self._lower_stars(code)
        self._lower_strings(code)
        # Last, as this blanks type parameters, whatever they hold.
        self._lower_statements(code)
        lists = list(bare_lists(code))
        if self._data != self._real or not reads_as_python_2(lists, code):
            self._lower_except_lists(lists)
        self.text = self._data.decode("utf-8", "replace") if self._data != self._real else ""

    def parse(self) -> ast.Module:
        """Raises SyntaxError or Unreadable."""
        tree = parsing.parse(self.text)
        starts = [0, *accumulate(map(len, self._real.splitlines(keepends=True)))]
        parsing.check_depth(tree, starts)
        _judge(self._real.decode())
        for parent in reversed(list(ast.walk(tree))) if self._restores else ():
            for name, value in ast.iter_fields(parent):
                if isinstance(value, list):
                    value[:] = [self._restored(each, starts) for each in value]
                else:
                    setattr(parent, name, self._restored(value, starts))
        return tree

    def _restored(self, node: object, starts: Sequence[int]) -> object:
        if not isinstance(node, ast.expr | ast.ExceptHandler):
            return node
        restore = self._restores.get((starts[node.lineno - 1] + node.col_offset, type(node)))
        return ast.copy_location(restore(node), node) if restore else node

    def _write(self, start: int, end: int, opening: bytes = b"", ending: bytes = b"") -> None:
        middle = blank(self._real[start + len(opening) : end - len(ending)])
        self._data[start:end] = (opening + middle + ending)[: end - start]

    def _lower_statements(self, code: Sequence[Token]) -> None:
        for index in range(1, len(code) - 3):
            before, word, name, after = code[index - 1 : index + 3]
            if word.text in (b"def", b"class") and after.text == b"[":
                end = closing(code, index + 2)
                if code[end + 1].text == b"(":
                    self._write(after.start, code[end + 1].end, b"(")
                else:
                    self._write(after.start, code[end].end, b"(", b")")
            elif before.text not in _BEFORE_STATEMENT:
                continue
            elif word.text == b"type" and name.kind == "word" and after.text in (b"=", b"["):
                last = index + 1 if after.text == b"=" else closing(code, index + 2)
                if code[last + 1].text == b"=" and name.text not in (b"in", b"is", b"if", b"or"):
                    self._write(word.start, code[last].end, b"(" + name.text, b")")
            elif word.text == b"lazy" and name.text in (b"import", b"from"):
                self._write(word.start, name.end, name.text)
            elif word.text == b"except" and name.text == b"*" and sys.version_info < (3, 11):
                self._write(name.start, name.end)

    def _lower_stars(self, code: Sequence[Token]) -> None:
        """Lowers `[*a for a in b]`, and before Python 3.11 `a[*b]` and `*args: *Ts`."""
        is_old = sys.version_info < (3, 11)
        in_subscript = [False]
        for index in range(1, len(code) - 3):
            before, token = code[index - 1], code[index]
            if token.text in OPENERS:
                in_subscript.append(token.text == b"[" and ends_a_value(before))
            elif token.text in CLOSERS and len(in_subscript) > 1:
                in_subscript.pop()
            elif (
                token.text == b"**" and before.text == b"{" and item_end(code, index).text == b"for"
            ):
                self._write(token.start, token.end, b"0:")
            elif token.text == b"*" and (
                (is_old and in_subscript[-1] and before.text in (b"[", b","))
                or (is_old and before.text == b":" and code[index - 3].text == b"*")
                or (before.text in OPENERS and item_end(code, index).text == b"for")
            ):
                self._write(token.start, token.end, b"+")
                self._restores[token.start, ast.UnaryOp] = _starred

    def _lower_strings(self, code: Sequence[Token]) -> None:
        """Lowers `f"a{x}b{y}"` to `[_ (x) (y)]`, so that the code in it is still analysed."""
        waiting = [code]
        while waiting:
            for is_string, run in groupby(waiting.pop(), lambda token: token.kind == "string"):
                if not is_string or not _is_new(strings := list(run)):
                    continue
                self._write(strings[0].start, strings[-1].end, b"[_", b"]")
                self._restores[strings[0].start, ast.List] = _joined
                for start, end in (field for string in strings for field in string.fields):
                    expression = self._real[start:end]
                    self._write(start - 1, min(end + 1, len(self._real)), b"(" + expression, b")")
                    waiting.append(list(code_tokens(self._real[:end], start, depth=1)))

    def _lower_except_lists(self, lists: Sequence[tuple[Token, Sequence[Token]]]) -> None:
        for keyword, header in lists:
            for comma in (token for token in header if token.text == b","):
                self._write(comma.start, comma.end, b" " if comma is header[-1] else b"|")
            self._restores[keyword.start, ast.ExceptHandler] = _with_tuple


def _is_new(strings: Sequence[Token]) -> bool:
    if any(re.match(rb"(?i)r?t", string.text) for string in strings):
        return True
    try:
        for string in strings:
            if string.fields:
                parsing.parse(string.text)
    except SyntaxError:
        return True
    return False


def _starred(node: ast.UnaryOp) -> ast.AST:
    return ast.Starred(node.operand, ast.Load())


def _joined(node: ast.List) -> ast.AST:
    values, rest = list[ast.expr](), node.elts[0]
    while isinstance(rest, ast.Call):
        values[:0], rest = rest.args, rest.func
    return ast.JoinedStr([ast.copy_location(ast.FormattedValue(v, -1), node) for v in values])


def _with_tuple(handler: ast.ExceptHandler) -> ast.AST:
    assert handler.type
    items, rest = list[ast.expr](), handler.type
    while isinstance(rest, ast.BinOp) and isinstance(rest.op, ast.BitOr):
        items[:0], rest = [rest.right], rest.left
    handler.type = ast.copy_location(ast.Tuple([rest, *items], ast.Load()), handler.type)
    return handler


def _judge(text: str) -> None:
    import libcst

    try:
        with parsing.deep_stack():
            libcst.parse_module(text)
    except libcst.ParserSyntaxError as problem:
        raise SyntaxError("invalid syntax", ("", problem.raw_line, 1, "")) from problem
    except libcst.CSTLogicError:
        pass  # The grammar took it. LibCST's own nodes cannot join two t-strings.
    except libcst.CSTValidationError as problem:
        raise SyntaxError(str(problem)) from problem
