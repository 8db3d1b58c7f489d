"""Edits for the writes that torch refuses at once: to pieces, and from an overlap."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Definition,
    Facts,
    Fix,
    change_call,
    observed,
    replace,
    safe,
)
from autofix_codemods.autograd._observed.places import Place, places

_SLICES = '''\
def {name}_as_slices(tensor, {size}, dim=0):
    """Like `{name}`, but the pieces may be written in place."""
    start, slices = 0, []
    for piece in tensor.{name}({size}, dim):
        slices.append(tensor.narrow(dim, start, piece.size(dim)))
        start += piece.size(dim)
    return tuple(slices)
'''
_SELECTIONS = '''\
def unbind_as_slices(tensor, dim=0):
    """Like `unbind`, but the pieces may be written in place."""
    return tuple(tensor.select(dim, index) for index in range(tensor.size(dim)))
'''
_ANY_PIECES = '''\
def as_slices(pieces):
    """The same views, each made by a call of its own, so that it may be written in place."""
    return tuple(
        piece._base.as_strided(piece.size(), piece.stride(), piece.storage_offset())
        for piece in pieces
    )
'''
_SOURCES = {
    "chunk": _SLICES.format(name="chunk", size="chunks"),
    "split": _SLICES.format(name="split", size="split_size"),
    "unbind": _SELECTIONS,
}


def as_slices(fault: observed.InPlaceError, facts: Facts) -> Iterator[Fix]:
    """Slices share memory with their base as the pieces did, and old releases saw no more."""
    reason = "the slices are the same views, so the whole tensor still sees the write"
    if fault.alias is None or fault.alias.op not in ("split", "split_with_sizes", *_SOURCES):
        return
    for place in places(fault.alias, facts)[:1]:
        call = place.node
        if isinstance(call, ast.Call) and isinstance(method := call.func, ast.Attribute):
            name = method.attr.removesuffix("_with_sizes")
            if name in _SOURCES:
                is_method = facts.names.library_name(place.site.module, method) is None
                edit = change_call(
                    call,
                    callee=_helper(name),
                    prepend=[method.value] * is_method,
                    rename={"split_size_or_sections": "split_size", "input": "tensor"},
                )
                yield safe(reason, place.edit(edit))
                continue
        if isinstance(call, ast.Call) and fault.alias.op != "unbind":
            helper = Definition("as_slices", _ANY_PIECES)
            yield safe(
                reason, place.edit(replace(call, Code("$f($pieces)", f=helper, pieces=call)))
            )
            continue
        for iterated in place.taken_apart():
            slices = Code("$helper($tensor)", helper=_helper("unbind"), tensor=iterated)
            yield safe(reason, place.edit(replace(iterated, slices)))


def _helper(name: str) -> Definition:
    return Definition(f"{name}_as_slices", _SOURCES[name])


def source_cloned(written: list[Place]) -> Iterator[Fix]:
    for place in written[:1]:
        node, statement = place.node, place.statement
        if isinstance(node, ast.Call):
            given = observed.arguments(node)
            holders = place.holders()
            sources = [each for each in given if any(h in ast.walk(each) for h in holders)]
            sources = (sources or [each for each in given if not isinstance(each, ast.Constant)])[
                ::-1
            ]
        else:
            sources = [statement.value] if isinstance(statement, ast.Assign | ast.AugAssign) else []
        for source in sources[:2]:
            reason = "the source is read in full before the target changes"
            yield safe(reason, *place.cloning([source]))
