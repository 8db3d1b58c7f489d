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
