"""Python's own parser and compiler, within limits that are the same on every release."""

from __future__ import annotations

import ast
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

MOST_LEVELS = 2_500
"""Of the syntax tree. LibCST overflows the C stack at about three times as many."""
_FRAMES_PER_LEVEL = 6
TOO_DEEP = (
    f"nested too deeply: the limits are {MOST_LEVELS:,} operators or `elif`s in a chain, "
    "200 brackets and 99 indents"
)
_PARSER_LIMITS = ("too many nested", "too many levels of indentation", "parser stack overflow")


class Unreadable(Exception):
    """The file cannot be analysed. The message says why."""


@contextmanager
def deep_stack() -> Iterator[None]:
    """Raises the recursion limit far enough for any tree that is within the limits."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, MOST_LEVELS * _FRAMES_PER_LEVEL + 1_000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def parse(code: bytes | str) -> ast.Module:
    """Raises SyntaxError or Unreadable."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(code)
    except SyntaxError as problem:
        if any(words in problem.msg for words in _PARSER_LIMITS):
            raise Unreadable(TOO_DEEP) from problem
        raise
    except RecursionError as problem:
        raise Unreadable(TOO_DEEP) from problem
    except MemoryError as problem:  # Which is also how the parser says that its stack is full.
        raise Unreadable(f"too large for the memory at hand, or {TOO_DEEP}") from problem
    except (ValueError, LookupError) as problem:
        raise Unreadable(str(problem)) from problem


def is_about_encoding(problem: SyntaxError) -> bool:
    return "encod" in problem.msg or "decode" in problem.msg


def compiles(code: bytes | str, allows_await: bool = False) -> bool:
    """Whether code compiles. Unlike parsing, that rejects a keyword which is passed twice."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if allows_await else 0
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(code, "<edited>", "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
        return False
    return True


def check_depth(tree: ast.Module, line_starts: Sequence[int]) -> None:
    """Raises Unreadable. A level takes a character at least, so short nodes need no visit."""
    level: list[ast.AST] = [tree]
    for room in range(MOST_LEVELS + 20, 0, -1):
        level = [
            child
            for node in level
            for field in vars(node).values()
            for child in (field if type(field) is list else (field,))
            if isinstance(child, ast.AST)
            and (
                (last := getattr(child, "end_lineno", None)) is None
                or line_starts[last] - line_starts[vars(child)["lineno"] - 1] >= room
            )
        ]
        if not level:
            return
    raise Unreadable(TOO_DEEP)
