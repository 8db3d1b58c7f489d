"""The backward slice of an expression: what it is computed from within its file."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from autofix.semantic.answers import Found
from autofix.semantic.defuse import DefUse
from autofix.semantic.module import Site

Operands = Callable[[Site], Iterable[ast.AST]]
_MOST_EXPRESSIONS = 200


def every_operand(site: Site) -> Iterable[ast.AST]:
    for child in ast.iter_child_nodes(site.node):
        if isinstance(child, ast.expr):
            yield child
        elif isinstance(child, ast.keyword):
            yield child.value
        elif isinstance(child, ast.comprehension):
            yield child.iter


def backward_slice(start: Site, defuse: DefUse, operands: Operands = every_operand) -> Found[Site]:
    """The expression, its operands and the definitions of its variables, and theirs in turn."""
    seen, found = {start.node}, [start]
    for site in found:
        if len(found) > _MOST_EXPRESSIONS:
            return Found(tuple(found), f"`{start.text}` is computed in too many steps")
        for node in operands(site):
            if node not in seen:
                seen.add(node)
                found.append(Site(site.module, node))
        for earlier in defuse.inputs(site) if isinstance(site.node, ast.Name) else ():
            if earlier.node not in seen:
                seen.add(earlier.node)
                found.append(earlier)
    return Found(tuple(found))
