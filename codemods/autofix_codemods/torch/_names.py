"""A plainer edit for one of torch's removed names."""

import ast

from autofix.codemod import Code, Edit, Facts, called, replace_statement


def raise_statement(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    if call and isinstance(statement := facts.parent(call), ast.Expr) and len(call.args) == 2:
        error, cause = call.args
        return replace_statement(statement, Code("raise $a from $b", a=error, b=cause))
    return None
