"""What shows that a file was written for Python 2, or that it cannot have been."""

import ast
import re

from autofix.codemod import Facts

MARK = "# Translated from Python 2"
_ONLY_PYTHON_3 = (b"super().", b' f"', b'(f"', b") -> ", b" f'", b"(f'")


def was_translated(facts: Facts) -> bool:
    """It had Python 2 syntax when this run began."""
    return facts.module.path in facts.project.translated


def says_python2(facts: Facts) -> bool:
    data = facts.module.source.data
    if data.startswith(b"#!") and b"python2" in data.partition(b"\n")[0]:
        return True
    mark = MARK.encode()
    return mark in data and bool(re.search(rb"(?m)^(?:\xef\xbb\xbf)?" + mark, data))


def may_be_python2(facts: Facts) -> bool:
    """Much Python 2 parses today, so all that can be seen is that nothing rules it out."""
    memo, data = facts.module.memo, facts.module.source.data
    if may_be_python2 not in memo:
        memo[may_be_python2] = was_translated(facts) or not any(s in data for s in _ONLY_PYTHON_3)
    return bool(memo[may_be_python2])


def may_be_guarded(use: ast.AST, facts: Facts) -> str:
    """A file that serves both Pythons may tell them apart in a way that we cannot follow."""
    knows_both = not facts.module.words.isdisjoint([b"PY2", b"PY3", b"version_info", b"six"])
    is_chosen = any(
        isinstance(up, ast.If | ast.IfExp) and not _is_main(up) for up in facts.ancestors(use)
    )
    return "Python 3 runs this branch" if knows_both and is_chosen else ""


def _is_main(branch: ast.If | ast.IfExp) -> bool:
    return "__main__" in ast.unparse(branch.test)


def uses_of(value: ast.expr, facts: Facts) -> list[ast.expr]:
    """The expression, or the reads that surely get it from the variable that it is bound to."""
    match facts.parent(value):
        case ast.Assign([ast.Name() | ast.Attribute(ast.Name("self")) as target]):
            pass
        case ast.withitem(_, ast.Name() as target):
            pass
        case _:
            return [value]
    statement, text = facts.module.statement(value), ast.unparse(target)
    kinds = ast.ClassDef if isinstance(target, ast.Attribute) else ast.FunctionDef
    scope = next((up for up in facts.ancestors(value) if isinstance(up, kinds)), facts.module.tree)
    named = [
        node
        for node in facts.module.nodes_on(facts.module.lines_naming(text), scope)
        if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) == text
    ]
    named = [node for node in named if node is not target and not _is_shadowed(node, scope, facts)]
    rebound = [
        facts.module.statement(node)
        for node in named
        if isinstance(node.ctx, ast.Store) and not isinstance(facts.parent(node), ast.AugAssign)
    ]
    if isinstance(target, ast.Attribute):
        return [] if rebound else list(named)
    later = [each for each in rebound if each.lineno > statement.lineno]
    last = min((_last_line_before_binding(each) for each in later), default=None)
    return [
        node
        for node in named
        if (value.end_lineno or 0) < node.lineno <= (last or node.lineno)
        and (isinstance(node.ctx, ast.Load) or isinstance(facts.parent(node), ast.AugAssign))
    ]


def _last_line_before_binding(statement: ast.stmt) -> int:
    return statement.lineno if hasattr(statement, "body") else statement.end_lineno or 0


def _is_shadowed(node: ast.expr, scope: ast.AST, facts: Facts) -> bool:
    """An inner function may have a variable of its own by that name."""
    if not isinstance(node, ast.Name):
        return False
    inner = (up for up in facts.ancestors(node) if isinstance(up, ast.FunctionDef | ast.Lambda))
    return next(inner, scope) is not scope
