"""Writes through `.data`, which share a tensor's memory but not its version."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.autograd.conflicting_reads import are_apart
from autofix.inference.conditions import UNUSUAL, consistent
from autofix.inference.events import Save, Write
from autofix.inference.values import NeedsGrad, Reference

_MOST_SAVES_EXAMINED = 24


def changed_saves(write: Write) -> Iterator[Save]:
    """Yields the earlier saves of the tensor whose `.data` is written, the latest first."""
    meta = write.ref.obj.meta
    for ref in write.ref.lineage():
        if ref.obj.meta.saves is not meta.saves:
            return
        made, owner = ref.obj.site, ref.parent
        is_data = made and isinstance(made.node, ast.Attribute) and made.node.attr == "data"
        if is_data and owner and owner.obj is not ref.obj:
            break
    else:
        return
    parts = (
        ((owner.obj, way[1]) if type(way) is tuple and way[0] is ref.obj else way, share)
        for way, share in write.ref.parts
    )
    written = Reference(owner.obj, parts=tuple(parts))
    # A line that also ran before the save most likely stores the same again, as a mask does.
    ran = [each.time for each in meta.storage.writes if each.site == write.site]
    earlier = [save for save in owner.obj.meta.saves if save.step.time < min(ran)]
    for save in earlier[: -_MOST_SAVES_EXAMINED - 1 : -1]:
        when = save.when | write.when
        is_needed = save.need >= NeedsGrad.LIKELY and not when & UNUSUAL and consistent(when)
        if is_needed and not are_apart(save.ref, written):
            yield save
