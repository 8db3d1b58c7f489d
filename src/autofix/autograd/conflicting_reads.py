"""Who would notice if a tensor got memory of its own at a cut.

References made after a cut are inside it, all others outside. An edit at the cut keeps every
number exactly when no write on one side is later read on the other. It also makes the
tensor dense, after which a `contiguous` or a `reshape` inside no longer copies.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

from autofix.inference.events import CopyPoint, EventLog, Read, Write
from autofix.inference.values import AbstractObject, Reference

Excuse = Callable[[CopyPoint, Write, Read], bool]


def is_inside(ref: Reference, point: CopyPoint) -> bool:
    return any(earlier.copy_point is point for earlier in ref.lineage())


def _side(ref: Reference, point: CopyPoint) -> CopyPoint | AbstractObject | None:
    """None outside the cut. Inside, a copy that the edit could turn into a view is a side too."""
    copy = None
    for earlier in ref.lineage():
        if earlier.copy_point is point:
            has_gaps = earlier.obj.layout != "dense" or earlier.obj.expansion
            return copy if copy and has_gaps else point
        if earlier.obj.repacked_at:
            copy = earlier.obj
    return None


def conflicting_reads(
    log: EventLog,
    point: CopyPoint,
    excuse: Excuse | None = None,
    only: Sequence[Read] | None = None,
) -> Iterator[Read]:
    """`only` are reads to examine instead of those that the trace shows."""
    at_cut = point.when | log.asserted
    if not log.conditions.possible(at_cut):
        at_cut = point.when  # Our idea of an asserted value may be too narrow.
    for storage in dict.fromkeys(ref.obj.meta.storage for ref, _ in point.references):
        given = [read for read in only or () if read.ref.obj.meta.storage is storage]
        examined = storage.reads if only is None else given
        reads = [(read, _side(read.ref, point)) for read in examined if read.time > point.time]
        for write in storage.writes:
            if write.time < point.time:
                continue
            write_side = _side(write.ref, point)
            for read, read_side in reads:
                if (
                    read.time > write.time
                    and read_side is not write_side
                    and not (write_side is point and _is_copied_after(read_side, write))
                    and not _are_apart(read.ref, write.ref)
                    and not (excuse and excuse(point, write, read))
                    and log.conditions.possible(at_cut | write.when | read.when)
                ):
                    yield read


def _is_copied_after(side: CopyPoint | AbstractObject | None, write: Write) -> bool:
    return isinstance(side, AbstractObject) and side.repacked_at > write.time


def _are_apart(one: Reference, other: Reference) -> bool:
    return any(
        way == other_way and _differ(share, other_share)
        for way, share in one.parts
        for other_way, other_share in other.parts
    )


def _differ(one: Hashable, other: Hashable) -> bool:
    if type(one) is range and type(other) is range:
        return one.stop <= other.start or other.stop <= one.start
    return type(one) is int and type(other) is int and one != other and (one < 0) == (other < 0)


def moves_after(point: CopyPoint, ref: Reference) -> bool:
    """Whether the first move to a device, which copies on a GPU, is between cut and `thing`."""
    moved, is_above = False, False
    for earlier in ref.lineage():
        if earlier.moved and is_above:
            return False
        moved |= earlier.moved is not None
        is_above |= earlier.copy_point is point
    return moved and is_above
