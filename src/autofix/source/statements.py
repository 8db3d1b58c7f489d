"""Relates lines to the statements that hold them, and finds the lines that an edit changed."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.source.differences import LineMatcher
from autofix.source.new_syntax import parse_any_release
from autofix.source.parsing import Unreadable

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


def parsed(source: bytes) -> ast.Module | None:
    try:
        return parse_any_release(source, source.decode(errors="replace"))
    except (SyntaxError, Unreadable):
        return None


def scope_at(tree: ast.Module, line: int) -> ast.AST:
    """Returns the innermost function or class whose body holds the line, else the module."""
    around = (
        node
        for node in ast.walk(tree)
        if isinstance(node, _DEFINITIONS) and node.body[0].lineno <= line <= (node.end_lineno or 0)
    )
    return [tree, *around][-1]


def statements_in(block: ast.AST) -> Iterator[ast.stmt]:
    """Yields the statements in source order, but not those of inner functions and classes."""
    for child in ast.iter_child_nodes(block):
        if isinstance(child, _BLOCKS) and not isinstance(child, _DEFINITIONS):
            if isinstance(child, ast.stmt):
                yield child
            yield from statements_in(child)


def own_children(statement: ast.AST) -> Iterator[ast.AST]:
    """Yields the children of a simple statement, or of a compound statement's header."""
    return (child for child in ast.iter_child_nodes(statement) if not isinstance(child, _BLOCKS))


def own_parts(statement: ast.AST) -> Iterator[ast.AST]:
    """Yields those children, and all nodes below them."""
    return (part for child in own_children(statement) for part in ast.walk(child))


def statement_spans(source: bytes) -> dict[int, range]:
    """Maps each line that runs to the lines of its simple statement or of its header."""
    if (tree := parsed(source)) is None:
        return {}
    spans: dict[int, range] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and _runs(node):
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
            span = range(first, _last_line(node) + 1)
            spans.update(dict.fromkeys(span, span))
    return spans


def _runs(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.AnnAssign):
        return node.value is not None
    return not isinstance(node, ast.Global | ast.Nonlocal | ast.Pass)


def _last_line(node: ast.stmt | ast.ExceptHandler) -> int:
    if not hasattr(node, "body") and not isinstance(node, ast.Match):
        return node.end_lineno or node.lineno
    return max([node.lineno, *(getattr(part, "end_lineno", 0) for part in own_parts(node))])


def changed_lines(before: bytes, after: bytes) -> list[int]:
    """Returns the changed lines, numbered as in `after`."""
    matcher = LineMatcher(before.splitlines(), after.splitlines())
    return [
        index + 1
        for tag, _, _, start, end in matcher.get_opcodes()
        if tag != "equal"
        for index in range(start, end)
    ]
