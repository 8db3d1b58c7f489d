"""Where a value is used near the place that computes it, by the def-use graph."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from autofix.semantic.answers import Answer, Found, proven
from autofix.semantic.control_flow import always_follows, can_follow, running_scope
from autofix.semantic.defuse import DefUse, reaching
from autofix.semantic.module import Site
from autofix.semantic.names import Names
from autofix.semantic.syntax import call_on, call_with

Operators = tuple[type[ast.operator], ...]
_MOST_STEPS = 24
_KEEP_THE_ELEMENTS = frozenset(
    """unsqueeze squeeze view view_as reshape expand expand_as t transpose permute contiguous repeat
    cuda cpu clone detach""".split()
)


def uses(start: Site, defuse: DefUse, through: Operators = ()) -> Found[ast.expr]:
    """The expressions of this file at which a value is consumed, stored or returned.

    The search passes variables, items, views and copies, and also the operators in `through`.
    """
    pending, found, missing = [start], [], ""
    for value in pending:
        if _is_stored_in_attribute(value):
            found.append(value)
            continue
        reads = defuse.readers(value)
        missing = missing or reads.missing
        for read in reads:
            is_renamed = read != value and isinstance(read.module.parent(read.node), ast.Assign)
            carrier = read.node if is_renamed else _carrier(read, through)
            if carrier is None or len(pending) > _MOST_STEPS:
                found.append(read)
            elif read.at(carrier) not in pending:
                pending.append(read.at(carrier))
    if any(each.module is not start.module for each in found):
        missing = f"another file reads `{start.text}`"
    ordered = sorted(dict.fromkeys(found), key=lambda each: each.order)
    nodes = (each.node for each in ordered if each.module is start.module)
    return Found(tuple(node for node in nodes if isinstance(node, ast.expr)), missing)


def is_meant_for(value: Site, ends: Sequence[Site], defuse: DefUse) -> Answer:
    """Whether a value always gets to one of `ends`, or has no other use that could take over.

    The ends are places that the value may get to, in any function.
    """
    scope = running_scope(value)
    ends = [end for end in ends if running_scope(end) is scope or _may_be_called(end, defuse)]
    is_stored = _is_stored_in_attribute(value)
    reads = defuse.readers(value).items if is_stored else [*map(value.at, uses(value, defuse))]
    end_nodes = {end.node for end in ends}
    at_ends = [r for r in reads if not end_nodes.isdisjoint([r.node, *r.module.ancestors(r.node)])]
    if len(reads) in (1, len(at_ends)):
        return proven(bool(ends))
    is_kept = not any(_may_be_replaced(value, read) for read in at_ends)
    elsewhere = (end for end in ends if running_scope(end) is not scope)
    return proven((is_kept and always_follows(ends, value)) or any(map(_always_runs, elsewhere)))


def is_handed_on(use: Site, names: Names) -> bool:
    """Whether a value is returned, stored, or passed to a function outside the libraries."""
    if call := call_with(use):
        return not names.library_name(use.module, call.func)
    keepers = ast.Return | ast.Lambda | ast.Assign | ast.Tuple | ast.Dict
    return isinstance(use.module.parent(use.node), keepers)


def _may_be_called(site: Site, defuse: DefUse) -> bool:
    match running_scope(site):
        case ast.FunctionDef(name) if name != "forward" and not name.startswith("__"):
            return len(defuse.references.named(name, site).items) > 1
    return True


def _may_be_replaced(value: Site, read: Site) -> bool:
    """Whether a later assignment on some path may give the read another value."""
    bound = reaching(read.module, read.node) if isinstance(read.node, ast.Name) else []
    later = [each for each in bound if can_follow(read.at(each.node), value)]
    return len(bound) > 1 and any(each.value is not value.node for each in later)


def _always_runs(site: Site) -> bool:
    match running_scope(site):
        case ast.FunctionDef(body=[first, *_]) | ast.Module([first, *_]):
            return always_follows([site], site.at(first))
    return False


def _is_stored_in_attribute(value: Site) -> bool:
    outer = value.module.parent(value.node)
    targets = outer.targets if isinstance(outer, ast.Assign) else []
    return any(isinstance(target, ast.Attribute) for target in targets)


def _carrier(read: Site, through: Operators) -> ast.expr | None:
    """The expression around a read that passes its elements on."""
    match outer := read.module.parent(read.node):
        case ast.Attribute(_, "data"):
            return outer
        case ast.Attribute(_, name) if name in _KEEP_THE_ELEMENTS:
            return call_on(read)
        case ast.Subscript(owner, _, ast.Load()) if owner is read.node:
            return outer
        case ast.BinOp(op=operator) if isinstance(operator, through):
            return outer
    return None
