"""Edits for the writes that torch refuses at once: to pieces, to leaves, and from an overlap."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Definition,
    Facts,
    Fix,
    Symbol,
    change_call,
    observed,
    put_under,
    replace,
    safe,
    unsafe,
)
from autofix_codemods.autograd._observed.places import Place, places
from autofix_codemods.autograd._observed.writes import Ways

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


def as_slices(fault: observed.Fault, facts: Facts) -> Iterator[Fix]:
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


def for_leaf(
    fault: observed.Fault, write: observed.Access, written: list[Place], facts: Facts
) -> Iterator[Fix]:
    """An update belongs under `no_grad`. A computation that starts from the leaf needs a copy."""
    if not written:
        return
    place, ways = written[0], Ways(fault, write, written, facts)
    statement = place.statement
    targets = getattr(statement, "targets", None)
    is_store = bool(targets) and all(isinstance(each, ast.Subscript) for each in targets or ())
    stands_alone = is_store or isinstance(statement, ast.AugAssign | ast.Expr)
    # A whole model may hide behind a call, and must not lose its gradients.
    is_small = not write.in_library or write.stack[-2].in_project
    named = [value for value in place.frame.values if value.name not in place.frame.holders]
    text = ast.unparse(statement)
    values = write.operands[1:] or [value for value in named if value.name in text]
    takes_gradient = any(value.requires_grad for value in values) and ".grad" not in text
    in_forward = any(frame.function == "forward" for frame in write.stack) and not write.in_hook
    no_grad = put_under([statement], Code("$no_grad()", no_grad=Symbol("torch.no_grad")))
    is_update = stands_alone and is_small and not takes_gradient
    if is_update and not in_forward:
        reason = "the same values are stored, and no gradient can pass through this write"
        yield safe(reason, place.edit(no_grad))
    elif is_update and not any(name.isidentifier() for name in place.frame.holders):
        assumption = "the stored parameter is meant to change, with no gradient through this line"
        yield unsafe(f"assumes that {assumption}", place.edit(no_grad))
    else:
        # Autograd never let a pass change its leaves, so no later pass can rely on the write.
        for fix in [*ways.shown_safe(), *ways.unread(), *ways.assumed()]:
            if is_update and not isinstance(place.scope, ast.Lambda):
                yield unsafe("assumes that the leaf is not meant to change", *fix.edits)
            else:
                yield safe("the result is the same, and a leaf cannot take it", *fix.edits)
