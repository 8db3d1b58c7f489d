"""Tells Python 3.14's `except A, B:` from Python 2's `except A, e:`, which look alike."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from autofix.source.scanning import CLOSERS, OPENERS, Token

_CLASS_NAME = re.compile(rb"\w+(?:Error|Exception|Warning|Interrupt|Exit|Timeout)")
_DEFINING = (b"import", b"class")


def bare_lists(code: Sequence[Token]) -> Iterator[tuple[Token, Sequence[Token]]]:
    """Yields each `except` with a comma outside brackets, and its tokens outside brackets."""
    keyword, header, depth = None, list[Token](), 0
    for token in code:
        if token.text == b"except":
            keyword, header, depth = token, [], 0
        elif keyword and not depth and (token.text == b":" or token.kind == "newline"):
            if any(each.text == b"," for each in header):
                yield keyword, header
            keyword = None
        elif keyword:
            depth -= token.text in CLOSERS
            header += [] if depth else [token]
            depth += token.text in OPENERS


def reads_as_python_2(
    lists: Sequence[tuple[Token, Sequence[Token]]], code: Sequence[Token]
) -> bool:
    """Whether one of them ends in what looks like a variable, and not like an exception."""
    rests = [b"".join(token.text for token in header).split(b",")[1:] for _, header in lists]
    if not rests or any(len(rest) > 1 or not rest[0] for rest in rests):
        return False
    defined = set(_defined_names(code))
    return not all(_is_exception(rest[0], defined) for rest in rests)


def _is_exception(text: bytes, defined: set[bytes]) -> bool:
    first, name = text.partition(b".")[0], text.rpartition(b".")[2]
    if text.endswith(b")"):  # A call, or Python 2's `except IOError, (number, message)`.
        return not text.startswith(b"(")
    if _CLASS_NAME.fullmatch(name) or (first != name and name[:1].isupper()):
        return True
    builtin = getattr(builtins, name.decode(), None)
    is_builtin = isinstance(builtin, type) and issubclass(builtin, BaseException)
    return is_builtin or (first in defined and len(text) > 1)


def _defined_names(code: Sequence[Token]) -> Iterator[bytes]:
    """Yields the names that are imported, are classes, or are assigned and capitalised."""
    is_defining = False
    for token, following in pairwise(code):
        is_defining = token.text in _DEFINING or (is_defining and token.kind != "newline")
        if is_defining or (following.text == b"=" and token.text.lstrip(b"_")[:1].isupper()):
            yield token.text
