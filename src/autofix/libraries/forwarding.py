"""What one of the project's functions does with the arguments that it takes by `*` and `**`."""

from __future__ import annotations

import ast
from itertools import islice
from typing import NamedTuple

from autofix.rules.facts import Facts
from autofix.semantic.answers import Answer, proven
from autofix.semantic.module import Module, Site, per_file
from autofix.semantic.syntax import call_on, method


class Forwarding(NamedTuple):
    calls: list[ast.Call]
    """Those that get the keywords by `**`."""
    taken: set[str]
    """The keywords that the function or one of its decorators may use itself."""
    is_plain: Answer
    """Whether all other keywords only go on to those calls."""


def forwarding(function: Site, keywords: ast.arg, facts: Facts) -> Forwarding:
    node = function.node
    assert isinstance(node, ast.FunctionDef)
    reads = facts.defuse.reads_of(function.at(keywords))
    spreads = {read: spread for read in reads if (spread := _spread_into(read))}
    taken = {each.arg for each in (*node.args.args, *node.args.kwonlyargs)}
    taken |= _strings_in(function.module, node)
    for written in node.decorator_list if spreads else ():
        named = written.func if isinstance(written, ast.Call) else written
        if isinstance(decorator := facts.names.resolve(function.module, named), Site):
            taken |= _strings_in(decorator.module, decorator.node)
            taken |= {each.arg for each in ast.walk(decorator.node) if isinstance(each, ast.arg)}
    is_plain = all(read in spreads or _is_looked_into(read) for read in reads)
    return Forwarding([*spreads.values()], taken, proven(is_plain))


def passes_only_its_args(function: Site, passed: tuple[ast.expr, ...], facts: Facts) -> bool:
    """Whether the positional arguments of a call of the function all go on, in their places."""
    match function.node, passed:
        case ast.FunctionDef(_, takes), [ast.Starred(value)] if takes.vararg:
            is_method = isinstance(function.module.parent(function.node), ast.ClassDef)
            reads = [read.node for read in facts.defuse.reads_of(function.at(takes.vararg))]
            return len(takes.posonlyargs + takes.args) == is_method and reads == [value]
    return False


def _spread_into(read: Site) -> ast.Call | None:
    match list(islice(read.module.ancestors(read.node), 2)):
        case [ast.keyword(None), ast.Call() as call]:
            return call
    return None


def _is_looked_into(read: Site) -> bool:
    """Whether the use concerns one key, which it spells out."""
    match read.module.parent(read.node), call_on(read):
        case ast.Subscript(_, key) | ast.Compare(key), _:
            return isinstance(key, ast.Constant)
        case _, ast.Call(_, [ast.Constant(), *_]) as call:
            return method(call) in ("get", "pop", "setdefault")
    return False


@per_file
def _strings_in(module: Module, function: ast.AST) -> set[str]:
    values = (each.value for each in ast.walk(function) if isinstance(each, ast.Constant))
    return {each for each in values if isinstance(each, str)}
