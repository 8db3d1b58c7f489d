"""Tells an update of a leaf from a computation that starts from one, at an observed write."""

from __future__ import annotations

import ast

from autofix.autograd.observed.frames import FrameSite
from autofix.semantic.defuse import DefUse, reads_after
from autofix.semantic.module import Site
from autofix.semantic.names import Names
from autofix.semantic.syntax import last_name

_LONGEST_CHAIN = 3


def uses_gradient(code: Site, defuse: DefUse, depth: int = _LONGEST_CHAIN) -> bool:
    """Whether code reads a `.grad` or calls `grad`, directly or through its variables."""
    parts = list(ast.walk(code.node))
    if any(map(_is_gradient, parts)):
        return True
    reads = (n for n in parts if depth and isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    made = (each for read in reads for each in defuse.definitions(code.at(read)))
    return any(uses_gradient(each, defuse, depth - 1) for each in made)


def is_used_later(at: FrameSite) -> bool:
    """Whether the leaf is read afterwards, other than by the variable of a loop that updates it."""
    loops = (up for up in at.module.ancestors(at.statement) if isinstance(up, ast.For))
    items = {last_name(node) for loop in loops for node in ast.walk(loop.target)}
    return not all(at.is_read_later(name).is_no for name in set(at.frame.holders) - items)


def may_take_gradient(at: FrameSite, names: Names) -> bool:
    """Whether the written value names a tensor that needs a gradient, or may call a layer."""
    held = {value.name: value for value in at.frame.values}
    for node in (part for source in at.sources() for part in ast.walk(source)):
        if isinstance(node, ast.Call) and not names.library_name(at.module, node.func):
            owner = node.func.value if isinstance(node.func, ast.Attribute) else node.func
            if ast.unparse(owner) not in held:
                return True
        value = held.get(ast.unparse(node))
        if value and value.requires_grad and value.name not in at.frame.holders:
            return True
    return False


def needs_leaf(reference: str, at: FrameSite) -> bool:
    """Whether the leaf must keep this name: an object holds it so, or its gradient is read."""
    return not reference.isidentifier() or any(
        _is_gradient(up)
        for read in reads_after(reference, at.site)
        for up in at.module.ancestors(read.node)
    )


def _is_gradient(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(_, "grad") | ast.Call(ast.Attribute(_, "grad") | ast.Name("grad")):
            return True
    return False
