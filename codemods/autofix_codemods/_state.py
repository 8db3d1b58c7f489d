"""What other functions store in an attribute or a global, which one function's trace misses."""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts
from autofix_codemods._written import function_around, last_name


def later_values(node: ast.expr, facts: Facts, depth: int = 3) -> Iterator[ast.expr]:
    """The right-hand sides that update the state which `node` is computed from."""
    sources: list[ast.expr] = []
    match node:
        case ast.BinOp(left, _, right):
            sources = [left, right]
        case ast.UnaryOp(_, inner) | ast.Subscript(inner):
            sources = [inner]
        case ast.Attribute(_, name):
            yield from _updates(node, name, facts)
        case ast.Name(name):
            yield from _updates(node, name, facts)
            sources = facts.assigned_values(node) if depth else []
            depth -= 1
    for source in sources:
        yield from later_values(source, facts, depth)


def _updates(node: ast.expr, name: str, facts: Facts) -> Iterator[ast.expr]:
    module = facts.module
    near = list(module.statements_on(module.lines_naming(name), module.tree))
    sharing = {
        function_around(facts.site(each))
        for each in near
        if isinstance(each, ast.Global | ast.Nonlocal) and name in each.names
    }
    for statement in near:
        if not isinstance(statement, ast.Assign | ast.AugAssign):
            continue
        function = function_around(facts.site(statement))
        is_attribute = isinstance(node, ast.Attribute)
        is_update = getattr(function, "name", "") != "__init__" if is_attribute else False
        for target in getattr(statement, "targets", None) or [getattr(statement, "target", node)]:
            for part in getattr(target, "elts", [target]):
                stored = part.value if isinstance(part, ast.Subscript) else part
                if type(stored) is type(node) and last_name(stored) == name:
                    if is_update or function in sharing:
                        yield statement.value
                elif ast.unparse(part) == f"{ast.unparse(node)}.data":
                    yield statement.value
