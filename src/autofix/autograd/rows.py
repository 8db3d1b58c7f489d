"""Takes the rows of a tensor by index, where iteration would give views that cannot be written."""

from __future__ import annotations

import ast

from autofix.autograd.fault import Remedy
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.names import Names
from autofix.semantic.scopes import lookup
from autofix.semantic.syntax import last_name

PIECES = ("chunk", "split", "split_with_sizes", "unbind")
_ITERATE_THEIR_FIRST = ("builtins.enumerate", "builtins.list", "builtins.tuple")


def as_slices(cause: Site, operation: str, names: Names) -> tuple[Site, Remedy] | None:
    """The tensor that was cut at this place and the edit, if its pieces are iterated."""
    functions = (up for up in cause.module.ancestors(cause.node) if isinstance(up, FunctionNode))
    if any("script" in last_name(each) for up in functions for each in up.decorator_list):
        return None  # TorchScript cannot compile the helpers.
    if operation == "iteration":
        whole = _iterated(cause, names)
        return (whole, by_index(whole)) if whole else None
    match cause.node:
        case ast.Call(ast.Attribute(owner, name), given) if name in PIECES and _is_looped(cause):
            remedy = by_slices(cause, names)
            return (cause.at(remedy.variable or [*given, owner][0]), remedy)
    return None


def _is_looped(pieces: Site) -> bool:
    node = pieces.node
    for outer in pieces.module.ancestors(node):
        if not isinstance(outer, ast.Call) or last_name(outer.func) not in ("enumerate", "zip"):
            return isinstance(outer, ast.For | ast.comprehension) and outer.iter is node
        node = outer
    return False


def by_slices(call: Site, names: Names) -> Remedy:
    """Replaces a call of `split`, `chunk` or `unbind` with one that gives slices."""
    assert isinstance(call.node, ast.Call) and isinstance(call.node.func, ast.Attribute)
    is_function = names.library_name(call.module, call.node.func)
    return Remedy("slices", call, {}, variable=None if is_function else call.node.func.value)


def _iterated(iteration: Site, names: Names) -> Site | None:
    """The expression whose rows the interpreter took at this place."""
    module, node = iteration.module, iteration.node
    match node, module.parent(node):
        case ast.Call(callee, [first, *_]), _ if (
            name := names.library_name(module, callee) or ""
        ).startswith("builtins."):
            is_plain = name in _ITERATE_THEIR_FIRST and not isinstance(first, ast.Starred)
            return iteration.at(first) if is_plain else None
        case _, ast.For(_, whole) | ast.comprehension(_, whole) if whole is node:
            return iteration
        case _, ast.Assign([ast.Tuple() | ast.List()], whole) if whole is node:
            return iteration
        case _, ast.Call(callee) if names.library_name(module, callee) == "builtins.zip":
            return None if isinstance(node, ast.Starred) else iteration
    return None


def by_index(whole: Site) -> Remedy:
    """An index loop where the loop counts already, and else a tuple of slices."""
    match [whole.node, *whole.module.ancestors(whole.node)][:3]:
        case [
            ast.Name(name),
            ast.Call(ast.Name("enumerate"), [_], []) as counting,
            ast.For(ast.Tuple([ast.Name(index), ast.Name(row)]), header) as loop,
        ] if header is counting and len({name, index, row}) == 3:
            if _can_count(whole.at(loop), name):
                return Remedy("index loop", whole.at(loop), {})
    return Remedy("slices of rows", whole, {})


def _can_count(loop: Site, tensor: str) -> bool:
    """Whether the tensor keeps its name through the loop, and the builtins have theirs."""
    module, (scope, bound) = loop.module, lookup(loop.module, tensor, loop.node)
    is_rebound = any(loop.node in module.ancestors(each.node) for each in bound)
    is_shared = any(
        isinstance(node, ast.Global | ast.Nonlocal) and tensor in node.names
        for node in ast.walk(scope)
    )
    is_hidden = any(lookup(module, name, loop.node)[1] for name in ("enumerate", "len", "range"))
    return not (is_rebound or is_shared or is_hidden)
