"""Code that was written for NumPy 2 may count on what NumPy 2 raises."""

import ast

from autofix.codemod import Facts

_EXPECTING = ("raises", "suppress", "warns")


def is_expected(node: ast.expr, error: str, facts: Facts) -> bool:
    """The code around catches that error from this very statement, or tests for it."""
    statement = facts.module.statement(node)
    text = facts.module.source.segment
    for around in facts.ancestors(node):
        if isinstance(around, ast.Try) and statement in around.body:
            handlers = [h for h in around.handlers if h.type and error in text(h.type)]
            # Beside other work, the handler is ours only if it tries the same again.
            called = text(node.func) if isinstance(node, ast.Call) else None
            retries = called and any(f"{called}(" in text(handler) for handler in handlers)
            if handlers and (len(around.body) == 1 or retries):
                return True
        calls = [item.context_expr for item in getattr(around, "items", ())] or [around]
        for call in calls:
            if (
                isinstance(call, ast.Call)
                and any(word in text(call.func).lower() for word in _EXPECTING)
                and any(error in text(argument) for argument in call.args[:1])
            ):
                return True
    return False
