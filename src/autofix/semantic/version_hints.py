"""Tells an ordinary condition from one that may be a version check, without resolving names."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from autofix.semantic.module import Module, per_file
from autofix.semantic.scopes import STAR, bindings

_HINTS = ("version", "VERSION", "attr(torch", "attr(np", "attr(Image", "PY2", "PY3")
_PROBES = ("hasattr", "getattr", "callable")
_CONVERSIONS = ("int", "float", "str", "bool", "tuple", "list", "map", "any", "all")


@dataclass(frozen=True)
class VersionHints:
    variables: frozenset[str]
    """Names in any scope that are assigned near a mention of a version."""
    attributes: dict[str, ast.expr]
    """The attributes that are assigned just once, near a mention of a version."""


def may_be_version_check(module: Module, test: ast.expr) -> bool:
    """False if the first thing that the condition reads is an ordinary local value."""
    match test:
        case ast.Name(name):
            names = bindings(module, module.tree)
            if name in names or name in version_hints(module).variables:
                return True
            return STAR in names and (name.isupper() or "ver" in name or "torch" in name)
        case ast.Attribute(ast.Name("self" | "cls"), name):
            return name in version_hints(module).attributes
        case ast.BoolOp(_, parts):
            return any(may_be_version_check(module, part) for part in parts)
    first = _first_read(module, test)
    return first is not None and may_be_version_check(module, first)


def _first_read(module: Module, node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Attribute(first) | ast.Subscript(first) | ast.UnaryOp(_, first):
            return first
        case ast.Compare(left, _, [right, *_]) | ast.BinOp(left, _, right):
            return right if _is_literal(left) else left
        case ast.Call(ast.Name(name), [_, *_] as given) if name in (*_PROBES, *_CONVERSIONS):
            return given[-1 if name == "map" else 0]
        case ast.Call(ast.Attribute(ast.Constant()), [first, *_]):
            return first
        case ast.Call(callee, given):
            is_fixed = all(_is_literal(a) or may_be_version_check(module, a) for a in given)
            return callee if is_fixed else None
        case ast.GeneratorExp(_, loops) | ast.ListComp(_, loops):
            return loops[0].iter
        case ast.Tuple([first, *_]) | ast.List([first, *_]):
            return first
    return None


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant | ast.Tuple | ast.List)


@per_file
def version_hints(module: Module) -> VersionHints:
    variables, attributes = set[str](), dict[str, ast.expr]()
    hints = set(_HINTS)
    # The second round finds what is derived from the first, as `major = parts[0]`.
    for _ in range(2):
        for node in module.nodes_on(module.lines_holding(hints)):
            if isinstance(node, ast.alias):
                variables.add(node.asname or node.name.partition(".")[0])
            elif isinstance(node, ast.Assign) and _mentions(module, node.value, hints):
                for part in (part for target in node.targets for part in ast.walk(target)):
                    if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                        variables.add(part.id)
                target = node.targets[0]
                if isinstance(target, ast.Attribute) and _stores(module, target.attr) == 1:
                    attributes[target.attr] = node.value
        hints = {name for name in variables if len(name) > 2 and "version" not in name}
    if module.lines_holding(["    import ", "\timport "]):
        variables |= {"torch", "sys", "np", "numpy", "torchvision", "six"}
    return VersionHints(frozenset(variables), attributes)


def _stores(module: Module, attribute: str) -> int:
    named = module.occurrences(attribute)
    return sum(isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store) for n in named)


def _mentions(module: Module, node: ast.expr, hints: set[str]) -> bool:
    text = module.code.segment(node)
    return any(hint in text for hint in hints)
