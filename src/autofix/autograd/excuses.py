"""The reads that may miss a write, because the write never reached them in a working run."""

from __future__ import annotations

import ast

from autofix.autograd.conflicting_reads import Access, Excuse, is_inside, moves_after
from autofix.autograd.hazard import Hazard
from autofix.autograd.leaf_updates import unbinds_parameter
from autofix.inference.events import CopyPoint, Read
from autofix.inference.values import Reference


def copied_by_gpu(point: CopyPoint, write: Access, read: Read) -> bool:
    return moves_after(point, write.ref)


def _beyond_expansion(point: CopyPoint, write: Access, read: Read) -> bool:
    """Excuses a read of the base, since a write to repeated elements never reached it."""
    if write.ref.obj.expansion is None and not is_inside(write.ref, point):
        return False
    return not any(ref.obj.expansion for ref in read.ref.lineage())


def unseen_beyond(point: CopyPoint, write: Access, read: Read) -> bool:
    is_seen = read.site is not None and not read.ref.obj.meta.is_state
    return not is_seen and _beyond_expansion(point, write, read)


def _variables_of(ref: Reference) -> set[CopyPoint]:
    """The points at which a local variable took the tensor or passed it on."""
    points = filter(None, (each.copy_point for each in ref.lineage()))
    return {each for each in points if each.kind == "alias" or isinstance(each.site.node, ast.Name)}


def excuse_for(hazard: Hazard) -> Excuse | None:
    if hazard.kind == "expanded":
        return _beyond_expansion
    if hazard.kind != "leaf":
        return None
    end = next((b.time for b in hazard.log.backwards if b.time > hazard.write.time), None)

    def outlives_the_pass(point: CopyPoint, write: Access, read: Read) -> bool:
        """Excuses a read in a later pass, since autograd never let a pass change its parameters."""
        if not is_inside(write.ref, point):
            return True
        shared = _variables_of(write.ref) & _variables_of(read.ref)
        if not all(unbinds_parameter(each, hazard.write) for each in shared):
            return False  # It reads what this pass made of the parameter.
        if read.site is None:
            return True
        in_this_pass = point in hazard.log.copy_points and point.time <= hazard.write.time
        return not in_this_pass or (end is not None and read.time > end)

    return outlives_the_pass
