"""The hook that drops the call which undid gym's setup of logging."""

import ast
from dataclasses import replace as changed

from autofix.codemod import Facts, Finding, Fix, LibraryCall, remove_statement


def drop_call(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    statement = facts.parent(use.call)
    is_qualified = isinstance(use.call.func, ast.Attribute)
    if not (use.is_direct and is_qualified and isinstance(statement, ast.Expr)):
        return finding
    reason = "gym no longer sets up logging, so there is nothing to undo"
    fix = Fix(reason, [remove_statement(statement)], needs="gym 0.10")
    return changed(finding, fix=fix, advice="")
