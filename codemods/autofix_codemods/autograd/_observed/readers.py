"""Whether anything goes on to read a tensor through a reference that an edit would cut off."""

from __future__ import annotations

import ast

from autofix.codemod import method, observed
from autofix_codemods.autograd._observed.places import DESCRIBE, Place

_VIEWS = frozenset("contiguous flatten permute reshape squeeze t transpose unsqueeze view".split())


def _names_of(place: Place) -> set[str]:
    """What the frame calls the tensor's memory, within the statement and elsewhere."""
    holders = set(place.frame.holders)
    shared = (value.shares_with for value in place.frame.values if value.name in holders)
    return holders.union(*shared)


def misses(kept: str, place: Place) -> bool:
    """Whether a later read in this frame would miss a write that only `kept` gets."""
    names = _names_of(place) - {kept}
    if kept and not kept.isidentifier():
        names = {name for name in names if name.isidentifier()}  # The others spell the same slot.
    return any(is_read_later(name, place) for name in names)


def is_read_later(text: str, place: Place) -> bool:
    """Whether the tensor that `text` stands for in this frame can be read after the operation."""
    name = text.partition("[")[0]
    if not name.isidentifier():
        return True  # An attribute outlives the call.
    module, statement = place.site.module, place.statement
    mentions = [n for n in ast.walk(place.scope) if isinstance(n, ast.Name) and n.id == name]
    stores = [n for n in mentions if isinstance(n.ctx, ast.Store)]
    if not stores and name not in parameters(place.scope):
        return True  # So does a global.
    if isinstance(statement, ast.Assign) and any(module.statement(n) is statement for n in stores):
        mentions = [n for n in mentions if module.statement(n) is statement]
    else:
        loops = [up for up in module.ancestors(statement) if isinstance(up, ast.For | ast.While)]
        if loops and not any(loops[0] in module.ancestors(n) for n in stores):
            return True
    end = _end(place.node)
    later = [n for n in mentions if _end(n) > end and _reads_values(n, place)]
    rebound = _rebinding(name, place)
    return any(rebound is None or _end(n) <= _end(rebound) for n in later)


def needs_leaf(text: str, place: Place) -> bool:
    """Whether its gradient is asked for afterwards, which a copy under that name would not get."""
    for node in ast.walk(place.scope):
        match node:
            case ast.Attribute(owner, "grad"):
                asked: list[ast.AST] = [owner]
            case ast.Call(callee) if ast.unparse(callee).rpartition(".")[2] == "grad":
                asked = [part for each in observed.arguments(node) for part in ast.walk(each)]
            case _:
                continue
        if text and _end(node) > _end(place.node) and text in map(ast.unparse, asked):
            return True
    return False


def is_base_read(base: ast.expr, place: Place) -> bool:
    """Whether what a view is cut from here is read afterwards, or may be by a caller."""
    while isinstance(base, ast.Subscript) or method(base) in _VIEWS:
        base = getattr(base, "func", base).value  # type: ignore[union-attr]
    if not isinstance(base, ast.Name | ast.Attribute):
        return False
    text = ast.unparse(base)
    return text in parameters(place.scope) or is_read_later(text, place)


def is_read_elsewhere(fault: observed.InPlaceError, place: Place) -> bool:
    """The run showed a read outside the function that wrote, and what this calls."""
    own = place.frame.path, place.frame.function
    return any(
        all((frame.path, frame.function) != own for frame in read.stack)
        for read in fault.later_reads
    )


def is_returned(name: str, place: Place) -> bool:
    scope = place.scope
    results = [n.value for n in ast.walk(scope) if isinstance(n, ast.Return) and n.value]
    results += [scope.body] if isinstance(scope, ast.Lambda) else []
    return any(getattr(n, "id", None) == name for each in results for n in ast.walk(each))


def parameters(scope: ast.AST) -> set[str]:
    parameters = getattr(scope, "args", None)
    return {n.arg for n in ast.walk(parameters) if isinstance(n, ast.arg)} if parameters else set()


def _reads_values(name: ast.Name, place: Place) -> bool:
    parent = place.site.module.parent(name)
    if isinstance(name.ctx, ast.Store):
        return isinstance(parent, ast.AugAssign)
    return getattr(parent, "attr", "") not in DESCRIBE


def _rebinding(name: str, place: Place) -> ast.stmt | None:
    block = place.site.module.block(place.statement)
    for later in block[block.index(place.statement) + 1 :]:
        if isinstance(later, ast.Assign) and name in map(ast.unparse, later.targets):
            return later
    return None


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
