"""Which of a name's bindings can still hold where it is read."""

from __future__ import annotations

import ast

from autofix.semantic.module import Module
from autofix.semantic.scopes import Binding, lookup, scopes_around
from autofix.source.file import position


def reaching_bindings(module: Module, name: ast.Name) -> list[Binding]:
    scope, bound = lookup(module, name.id, name)
    if len(bound) < 2 or scope is not next(scopes_around(module, name)):
        return bound
    around = list(module.ancestors(name))
    start = position(module.statement(name))[:2]
    earlier = [each for each in bound if position(each.node)[:2] < start]
    last_sure = [each for each in earlier if _always_runs_before(module, each, around)][-1:]
    if last_sure:
        earlier = earlier[earlier.index(last_sure[0]) :]
    # A later binding comes round again in a loop, unless the sure one is in that loop too.
    outside = list(module.ancestors(last_sure[0].node)) if last_sure else []
    loops = {up for up in around if isinstance(up, ast.For | ast.While) and up not in outside}
    later = [each for each in bound if position(each.node)[:2] >= start]
    return earlier + [each for each in later if not loops.isdisjoint(module.ancestors(each.node))]


def _always_runs_before(module: Module, binding: Binding, around: list[ast.AST]) -> bool:
    if isinstance(binding.node, ast.arg):
        return True
    statement = module.statement(binding.node)
    if isinstance(statement, ast.For):
        return statement in around
    while isinstance(outer := module.parent(statement), ast.With) and outer not in around:
        statement = outer
    return any(sibling in around for sibling in module.block(statement))
