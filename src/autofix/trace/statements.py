"""Relates lines to the statements that hold them, and finds the lines that an edit changed."""

from __future__ import annotations

import ast
import difflib
import warnings


def statement_spans(source: bytes) -> dict[int, range]:
    """For each line that runs, the lines of its statement; of a compound one, of its header."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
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
    blocks = ast.stmt | ast.ExceptHandler | ast.match_case
    header = [child for child in ast.iter_child_nodes(node) if not isinstance(child, blocks)]
    ends = [getattr(part, "end_lineno", 0) for child in header for part in ast.walk(child)]
    return max([node.lineno, *ends])


def changed_lines(before: bytes, after: bytes) -> list[int]:
    """Numbered as in `after`."""
    matcher = difflib.SequenceMatcher(None, before.splitlines(), after.splitlines())
    return [
        index + 1
        for tag, _, _, start, end in matcher.get_opcodes()
        if tag != "equal"
        for index in range(start, end)
    ]
