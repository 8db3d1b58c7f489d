"""Edits on the saving side. They leave the write as it is, so every alias still sees it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import UNTESTED, YES, Code, Fix, Symbol, observed, put_under
from autofix_codemods.autograd._observed.places import Place

_SAME_VALUES = "backward gets a copy, and every reference still sees the write"
_ONLY_READS = "the library neither writes to this tensor nor keeps it"
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)


def is_torchs_own(fault: observed.InPlaceError) -> bool:
    """Whether the project calls an operation or a layer of torch, not a model that may do more."""
    for frame in reversed(fault.saved.stack if fault.saved else ()):
        if frame.in_project or "torch" not in frame.path.parts:
            return frame.in_project
    return False


def cloned(fault: observed.InPlaceError, saved: list[Place], written: list[Place]) -> Iterator[Fix]:
    if not saved or fault.saved is None:
        return
    place = saved[0]
    node = place.node
    # A copy made around a call that both saves and writes would part nothing.
    if any(place.site == other.site for other in written) and fault.saved.in_library:
        return
    only_reads = {_ONLY_READS: YES if is_torchs_own(fault) else UNTESTED}

    def cloning(nodes: list[ast.expr]) -> Fix:
        return Fix(_SAME_VALUES, place.cloning(nodes), only_reads, keeps_reference=True)

    holders = place.holders()
    is_result = fault.saved.argument == "result"
    if holders and not is_result:
        yield cloning(holders)
        return
    # Inside a library, even a saved input may be what the call goes on to return.
    may_be_result = is_result or not is_torchs_own(fault)
    if may_be_result and isinstance(node, ast.Call | ast.BinOp) and not place.is_discarded:
        yield cloning([node])
    for operand in () if is_result else place.unnamed():
        yield cloning([operand])


def all_cloned(saved: list[Place]) -> Iterator[Fix]:
    """This is the last resort, for a tensor that the project never has in its hands."""
    for place in [each for each in saved if isinstance(each.statement, _SIMPLE)][:1]:
        hooks = Code(
            "$hooks($clone, lambda saved: saved)",
            hooks=Symbol("torch.autograd.graph.saved_tensors_hooks", home="torch"),
            clone=Symbol("torch.clone"),
        )
        reason = "this statement saves copies for backward, which takes more memory"
        edit = place.edit(put_under([place.statement], hooks))
        yield Fix(reason, [edit], needs="torch 1.10", keeps_reference=True)
