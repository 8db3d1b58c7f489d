"""The reads of a variable that get a value, and whether they surely fail if it is the wrong one."""

import ast

from autofix.codemod import Facts

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_EXITS = (ast.Return, ast.Raise)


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
    kinds = (ast.ClassDef, *(() if isinstance(target, ast.Attribute) else _FUNCTIONS))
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
        and _can_follow(node, statement, facts)
    ]


def _last_line_before_binding(statement: ast.stmt) -> int:
    return statement.lineno if hasattr(statement, "body") else statement.end_lineno or 0


def _is_shadowed(node: ast.expr, scope: ast.AST, facts: Facts) -> bool:
    """An inner function may have a variable of its own by that name."""
    if not isinstance(node, ast.Name):
        return False
    scopes = (ast.ClassDef, *_FUNCTIONS)
    inner = (up for up in facts.ancestors(node) if isinstance(up, scopes))
    return next(inner, scope) is not scope


def _can_follow(use: ast.AST, statement: ast.stmt, facts: Facts) -> bool:
    """It is not in the other branch of an `if`, nor after a block that leaves the function."""
    around = {use, *facts.ancestors(use)}
    inner: ast.AST = statement
    for outer in facts.ancestors(statement):
        if isinstance(inner, ast.stmt):
            block = facts.module.block(inner)
            if not around.isdisjoint(block):
                return True
            if isinstance(block[-1], _EXITS) or (isinstance(outer, ast.If) and outer in around):
                return False
        inner = outer
    return False


def is_sure(use: ast.expr, value: ast.expr, facts: Facts) -> bool:
    """The use gets this very value, and nothing around it expects it to fail."""
    if use is value:
        return True
    above_value, above_use = list(facts.ancestors(value)), list(facts.ancestors(use))
    guards = [up for up in above_use if up not in above_value]
    is_one_choice = any(
        isinstance(up, ast.If | ast.Try) for up in above_value if up not in above_use
    )
    for guard in guards:
        match guard:
            case ast.If(test) | ast.IfExp(test) | ast.BoolOp(_, [test, *_]) if (
                test is not use and test not in above_use
            ):
                if is_one_choice or _tests_type(test, use):
                    return False
            case ast.Try(handlers=handlers) if any(map(_catches_misuse, handlers)):
                return False
            case ast.With(items) if any(map(_expects_failure, items)):
                return False
    return True


def _tests_type(test: ast.expr, use: ast.expr) -> bool:
    text, name = ast.unparse(test), ast.unparse(use)
    return any(f"{probe}({name}" in text for probe in ("isinstance", "hasattr", "type"))


def _catches_misuse(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else ""
    return "TypeError" in caught or "AttributeError" in caught


def _expects_failure(item: ast.withitem) -> bool:
    text = ast.unparse(getattr(item.context_expr, "func", item.context_expr)).lower()
    return "raises" in text or "suppress" in text
