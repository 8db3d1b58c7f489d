"""The backward slice of an expression: what it is computed from within its file."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from autofix.semantic.answers import Found
from autofix.semantic.defuse import DefUse, assigned_value, reaching
from autofix.semantic.module import Site

Operands = Callable[[Site], Iterable[ast.AST]]
_MOST_EXPRESSIONS = 200


def every_operand(site: Site) -> Iterable[ast.AST]:
    for child in ast.iter_child_nodes(site.node):
        match child:
            case ast.keyword(_, part) | ast.comprehension(_, part) | (ast.expr() as part):
                yield part


def backward_slice(start: Site, defuse: DefUse, operands: Operands = every_operand) -> Found[Site]:
    """The expression, its operands and the definitions of its variables, and theirs in turn."""
    found = {start: None}
    for site in (pending := [start]):
        if len(found) > _MOST_EXPRESSIONS:
            return Found(tuple(found), f"`{start.text}` is computed in too many steps")
        earlier = list(map(site.at, operands(site)))
        if isinstance(site.node, ast.Name):
            earlier += defuse.definitions(site)
            for binding in reaching(site.module, site.node):
                target = site.at(binding.node)
                earlier += filter(None, [assigned_whole(target)])
                if isinstance(site.module.parent(binding.node), ast.AugAssign):
                    earlier.append(target)
        pending += [each for each in dict.fromkeys(earlier) if each not in found]
        found.update(dict.fromkeys(earlier))
    return Found(tuple(found))


def assigned_whole(target: Site) -> Site | None:
    """The expression that gives a target its value, updates it, or has its value as an item."""
    match outer := target.module.parent(target.node):
        case ast.Tuple(ctx=ast.Store()):
            return assigned_value(target) or assigned_whole(target.at(outer))
        case (
            ast.Assign(value=value)
            | ast.AugAssign(value=value)
            | ast.For(iter=value)
            | ast.comprehension(iter=value)
        ) if value is not target.node:
            return target.at(value)
    return None
