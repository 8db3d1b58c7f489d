"""Edits for the writes that torch refuses at once: to pieces, to expansions, from an overlap."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Definition, Edit, Facts, Fix, change_call, observed, replace
from autofix.codemod.observed_writes import Chooser
from autofix_codemods.autograd._edits import READ_FIRST, fix_for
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
    if fault.alias and fault.alias.op in ("split", "split_with_sizes", *_SOURCES):
        for place in places(fault.alias, facts)[:1]:
            for edit in _slicing(place, fault.alias.op, facts):
                yield Fix(reason, [place.edit(edit)], keeps_reference=True)


def _slicing(place: Place, operation: str, facts: Facts) -> Iterator[Edit]:
    match call := place.node:
        case ast.Call(ast.Attribute(owner, name)) if name.removesuffix("_with_sizes") in _SOURCES:
            yield change_call(
                call,
                callee=_helper(name.removesuffix("_with_sizes")),
                prepend=[] if facts.about(place.site).callee(call) else [owner],
                rename={"split_size_or_sections": "split_size", "input": "tensor"},
            )
        case ast.Call() if operation != "unbind":
            helper = Definition("as_slices", _ANY_PIECES)
            yield replace(call, Code("$helper($pieces)", helper=helper, pieces=call))
        case _:
            for whole in place.taken_apart():
                yield replace(whole, Code("$helper($whole)", helper=_helper("unbind"), whole=whole))


def expansion_cloned(fault: observed.InPlaceError, facts: Facts) -> Iterator[Fix]:
    """With a clone of the expansion, every reference to it goes on to see the write."""
    for place in places(fault.alias, facts)[:1]:
        if (choice := Chooser(facts.contexts).at_expression(place.site)).is_safe:
            yield fix_for(choice.remedies)


def _helper(name: str) -> Definition:
    return Definition(f"{name}_as_slices", _SOURCES[name])


def source_cloned(written: list[Place]) -> Iterator[Fix]:
    for place in written[:1]:
        node, statement = place.node, place.statement
        if isinstance(node, ast.Call):
            given = observed.arguments(node)
            holders = place.holders()
            sources = [each for each in given if any(h in ast.walk(each) for h in holders)]
            sources = sources or [each for each in given if not isinstance(each, ast.Constant)]
        else:
            sources = [statement.value] if isinstance(statement, ast.Assign | ast.AugAssign) else []
        for source in sources[::-1][:2]:
            yield Fix(READ_FIRST, place.cloning([source]))
