"""A forgiving tokenizer for UTF-8 text that the running Python's own cannot read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from keyword import iskeyword
from typing import NamedTuple

_TOKEN = re.compile(
    rb"(?:[ \t\f]|\\(?:\r\n?|\n))*"
    rb"(?:(?P<comment>#[^\r\n]*)|(?P<newline>\r\n?|\n)"
    rb"|(?P<string>(?i:[rbu]|[ft]r?|r[bft]|br)?(?:'''|\"\"\"|'|\"))"
    rb"|(?P<word>[\w\x80-\xff]+)|(?P<sign>[=!<>]=|\*\*|.)|\Z)",
    re.DOTALL,
)
_IN_STRING = re.compile(rb"""\\N\{[-\w ]+\}|\\(?:\r\n|[^{}])|[{}'"\r\n]""")
_NOT_LINE_ENDS = bytes(byte if byte in b"\r\n" else 32 for byte in range(256))
_MOST_NESTED_STRINGS = 150
OPENERS, CLOSERS = (b"(", b"[", b"{"), (b")", b"]", b"}")


class Token(NamedTuple):
    kind: str
    """`comment`, `newline`, `string`, `word` or `sign`."""
    text: bytes
    start: int
    end: int
    fields: tuple[tuple[int, int], ...] = ()
    """Where the expressions of an f-string or t-string stand."""


EDGE = Token("newline", b"\n", 0, 0)
"""Pads a list of tokens, so that every real one has its neighbours."""


def tokens(data: bytes, at: int = 0, nesting: int = 0) -> Iterator[Token]:
    while (found := _TOKEN.match(data, at)) and (kind := found.lastgroup):
        start, at, fields = found.start(kind), found.end(), list[tuple[int, int]]()
        if kind == "string":
            at = _string_end(data, found[kind], at, fields, nesting)
        yield Token(kind, data[start:at], start, at, tuple(fields))


def code_tokens(data: bytes, at: int = 0, depth: int = 0) -> Iterator[Token]:
    """Yields the tokens but for comments, and for the line ends inside brackets."""
    for token in tokens(data, at):
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
        if token.kind != "comment" and not (token.kind == "newline" and depth > 0):
            yield token


def closing(code: Sequence[Token], opening: int) -> int:
    """Returns the index of the bracket that closes one, or its own if none does."""
    depth = 0
    for index in range(opening, len(code)):
        depth += (code[index].text in OPENERS) - (code[index].text in CLOSERS)
        if not depth:
            return index
    return opening


def ends_a_value(token: Token) -> bool:
    return token.text in CLOSERS or (token.kind == "word" and not iskeyword(token.text.decode()))


def item_end(code: Sequence[Token], index: int) -> Token:
    """Returns the comma, `for`, closing bracket or line end that ends an item in brackets."""
    while code[index].text not in (b",", b"for", *CLOSERS) and code[index].kind != "newline":
        index = (closing(code, index) if code[index].text in OPENERS else index) + 1
    return code[index]


def blank(data: bytes) -> bytes:
    """Replaces all but line ends with spaces, which keeps every position."""
    return data.translate(_NOT_LINE_ENDS)


def _string_end(
    data: bytes, opening: bytes, at: int, fields: list[tuple[int, int]], nesting: int
) -> int:
    prefix = opening.rstrip(b"'\"").lower()
    quote = opening[len(prefix) :]
    has_fields = (b"f" in prefix or b"t" in prefix) and nesting < _MOST_NESTED_STRINGS
    open_fields = 0
    while found := _IN_STRING.search(data, at):
        sign, at = found[0], found.end()
        if data.startswith(quote, found.start()):
            return found.start() + len(quote)
        if sign in b"\r\n" and len(quote) == 1 and not open_fields:
            return found.start()
        if sign.startswith(b"\\N{") and b"r" in prefix:
            at = found.start() + 2
        elif sign == b"}" and open_fields:
            open_fields -= 1
        elif sign == b"{" and has_fields:
            if not open_fields and data.startswith(b"{", at):
                at += 1
            else:
                fields.append((at, at := _expression_end(data, at, nesting)))
                open_fields += 1
    return len(data)


def _expression_end(data: bytes, at: int, nesting: int) -> int:
    depth = 0
    for token in tokens(data, at, nesting + 1):
        if not depth and token.text in (b"}", b"!", b":", b"="):
            return token.start
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
    return len(data)
