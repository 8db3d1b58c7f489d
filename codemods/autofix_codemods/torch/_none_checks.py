"""The checks with which code prepares for a gradient that is None."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts

_TESTS_GRADIENT = re.compile(
    r"\.grad (?:is|[=!]=) |(?:isinstance|is_tensor|type)\(.*\.grad\b|'grad'"
)


def none_checks(use: ast.AST, after_line: int, facts: Facts) -> Iterator[ast.AST]:
    """The branches, filters and handlers between a line and `use`."""
    inner = use
    for outer in facts.ancestors(use):
        earlier = facts.module.block(inner) if isinstance(inner, ast.stmt) else []
        for node in (*earlier, outer):
            line = getattr(node, "lineno", 0)
            is_between = after_line < line <= use.__dict__["lineno"]
            is_around = node is outer and isinstance(node, ast.Try) and bool(node.handlers)
            if is_between and (is_around or _tests_gradient(node)):
                yield node
        inner = outer


def _tests_gradient(node: ast.AST) -> bool:
    tests = [test for each in getattr(node, "generators", ()) for test in each.ifs]
    if isinstance(node, ast.If | ast.IfExp):
        tests = [node.test]
    elif isinstance(node, ast.BoolOp):
        tests = node.values
    elif isinstance(node, ast.For):
        tests = [node.iter]
    return any(_TESTS_GRADIENT.search(ast.unparse(test)) for test in tests)


def only_skips(check: ast.AST) -> bool:
    """Nothing else is done where the gradient is None."""
    if not isinstance(check, ast.If):
        return isinstance(check, ast.For)
    is_none = re.search(r"\.grad (?:is|==) None", ast.unparse(check.test))
    otherwise = check.body if is_none else check.orelse
    return all(isinstance(statement, ast.Continue | ast.Pass) for statement in otherwise)
