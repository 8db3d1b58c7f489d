"""Small questions about the form of one node, which need no analysis."""

from __future__ import annotations

import ast

from autofix.semantic.module import Site


def last_name(node: ast.AST | None) -> str:
    """The `name` of `name` or `anything.name`, or an empty string."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def method(node: ast.AST | None) -> str:
    """The name after the dot in `anything.name(...)`, or an empty string."""
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return name
    return ""


def is_super(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super"
    )


def function_around(site: Site) -> ast.FunctionDef | None:
    outer = site.module.ancestors(site.node)
    return next((up for up in outer if isinstance(up, ast.FunctionDef)), None)


def call_on(receiver: Site) -> ast.Call | None:
    """The call `receiver.name(...)`."""
    member = receiver.module.parent(receiver.node)
    call = receiver.module.parent(member) if isinstance(member, ast.Attribute) else None
    return call if isinstance(call, ast.Call) and call.func is member else None


def call_with(argument: Site) -> ast.Call | None:
    """The call that takes the node as an argument, by position or by keyword."""
    call = argument.module.parent(argument.node)
    call = argument.module.parent(call) if isinstance(call, ast.keyword) else call
    return call if isinstance(call, ast.Call) and call.func is not argument.node else None


def operation_on(operand: Site) -> str:
    """The name of the method or function that takes the node, or an empty string."""
    call = call_on(operand) or call_with(operand)
    return last_name(call.func) if call else ""


def subscript_by(index: Site) -> ast.Subscript | None:
    """The subscript in which the node is an index or the bound of a slice."""
    outer = index.module.parent(index.node)
    if isinstance(outer, ast.Tuple | ast.Slice):
        return subscript_by(index.at(outer))
    return outer if isinstance(outer, ast.Subscript) and outer.slice is index.node else None


def is_plain(node: ast.AST) -> bool:
    """Holds for a literal, a name or a dotted name, which can be written twice at no cost."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name | ast.Constant)


def literal(node: ast.AST | None) -> object:
    """The value of a literal, or `...` for any other node."""
    try:
        return ast.literal_eval(node) if isinstance(node, ast.expr) else ...
    except (ValueError, TypeError):
        return ...
