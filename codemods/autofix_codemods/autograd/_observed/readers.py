"""Whether anything goes on to read a tensor through a reference that an edit would cut off.

A run names each reference by its source text, such as `x`, `self.state` or `batch['ids']`.
"""

from __future__ import annotations

import ast

from autofix.codemod import Answer, any_of, can_follow, method, observed
from autofix.codemod.observed_writes import is_read_later
from autofix_codemods.autograd._observed.places import Place

_VIEWS = frozenset("contiguous flatten permute reshape squeeze t transpose unsqueeze view".split())


def misses(kept: str, place: Place) -> Answer:
    """Whether a later read in this frame would miss a write that only `kept` gets."""
    holders = set(place.frame.holders)
    shared = (value.shares_with for value in place.frame.values if value.name in holders)
    names = holders.union(*shared) - {kept}
    if kept and not kept.isidentifier():
        names = {name for name in names if name.isidentifier()}  # The others spell the same slot.
    return any_of(is_read_later(name.partition("[")[0], place.site) for name in sorted(names))


def needs_leaf(kept: str, place: Place) -> bool:
    """Whether its gradient is asked for afterwards, which a copy under that name would not get."""
    module, asked = place.site.module, list[ast.AST]()
    for node in module.occurrences("grad", place.scope):
        if can_follow(place.site.at(node), place.site):
            asked += [node.value] if isinstance(node, ast.Attribute) else []
            if isinstance(call := module.parent(node), ast.Call) and call.func is node:
                asked += [part for each in observed.arguments(call) for part in ast.walk(each)]
    return bool(kept) and kept in map(ast.unparse, asked)


def is_base_read(base: ast.expr, place: Place) -> bool:
    """Whether what a view is cut from here may be read afterwards, also by a caller."""
    match base:
        case ast.Subscript(inner):
            return is_base_read(inner, place)
        case ast.Call(ast.Attribute(inner)) if method(base) in _VIEWS:
            return is_base_read(inner, place)
        case ast.Name(name):
            return place.has_parameter(name) or not is_read_later(name, place.site).is_no
    return isinstance(base, ast.Attribute)


def is_read_elsewhere(fault: observed.InPlaceError, place: Place) -> bool:
    """Whether the run showed a read outside the function that wrote and those that it calls."""
    own = place.frame.path, place.frame.function
    return any(
        all((frame.path, frame.function) != own for frame in read.stack)
        for read in fault.later_reads
    )


def is_returned(name: str, place: Place) -> bool:
    module = place.site.module
    uses = (each for each in module.occurrences(name, place.scope) if isinstance(each, ast.Name))
    is_lambda = isinstance(place.scope, ast.Lambda)
    return any(is_lambda or isinstance(module.statement(use), ast.Return) for use in uses)
