"""Finds the reads that would notice if a tensor got storage of its own at a copy point.

References made after a copy point are inside it, and all others outside. A copy there keeps every
number exactly when no write on one side is later read on the other. It also makes the tensor
dense, after which a `contiguous` or a `reshape` inside no longer copies.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache

from autofix.inference.events import CopyPoint, EventLog, Read, Write
from autofix.inference.values import AbstractObject, Reference, Storage

Access = Read | Write
"""An access that may write. A read counts where its code is not followed."""
Side = CopyPoint | AbstractObject | None
Excuse = Callable[[CopyPoint, Access, Read], bool]
"""Whether a read that misses a write does no harm."""


def is_inside(ref: Reference, point: CopyPoint) -> bool:
    return any(earlier.copy_point is point for earlier in ref.lineage())


def storages_at(points: Iterable[CopyPoint]) -> list[Storage]:
    return list(dict.fromkeys(ref.obj.meta.storage for at in points for ref, _ in at.references))


class _Sides:
    """Tells which side of a point a reference is on: None, the point, or a later copy."""

    def __init__(self, point: CopyPoint) -> None:
        self._known: dict[Reference | None, tuple[Side, bool]] = {None: (None, False)}
        """Each reference's side, and whether the tensor at the point had gaps."""
        for ref, _ in point.references:
            self._known[ref] = point, bool(ref.obj.layout != "dense" or ref.obj.expansion)

    def of(self, ref: Reference) -> Side:
        new, (side, has_gaps) = [], self._known[None]
        for each in ref.lineage():
            if each in self._known:
                side, has_gaps = self._known[each]
                break
            new.append(each)
        for each in reversed(new):
            if has_gaps and each.obj.repacked_at and isinstance(side, CopyPoint):
                side = each.obj
            self._known[each] = side, has_gaps
        return side


def conflicting_reads(
    log: EventLog,
    point: CopyPoint,
    writes: Sequence[Access],
    reads: Sequence[Read],
    excuse: Excuse | None = None,
) -> Iterator[tuple[Access, Read]]:
    """Yields each read that would miss one of the writes, with that write."""
    if not (writes := [each for each in writes if each.time >= point.time]):
        return
    first, at_point = min(each.time for each in writes), point.when | log.asserted
    if not log.conditions.possible(at_point):
        at_point = point.when  # The inferred value in an assertion may be too narrow.
    side_of = _Sides(point).of
    later = [(read, side_of(read.ref)) for read in reads if read.time > first]
    across = cache(lambda side: [pair for pair in later if pair[1] is not side])
    for write in writes if later else ():
        write_side = side_of(write.ref)
        for read, read_side in across(write_side):
            if (
                read.time > write.time
                and read.ref.obj.meta.storage is write.ref.obj.meta.storage
                and not (write_side is point and _is_copied_after(read_side, write))
                and not are_apart(read.ref, write.ref)
                and not (excuse and excuse(point, write, read))
                and log.conditions.possible(at_point | write.when | read.when)
            ):
                yield write, read


def _is_copied_after(side: Side, write: Access) -> bool:
    return isinstance(side, AbstractObject) and side.repacked_at > write.time


def are_apart(one: Reference, other: Reference) -> bool:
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
    """Whether the first move to a device, which copies on a GPU, is between the point and `ref`."""
    moved, is_above = False, False
    for earlier in ref.lineage():
        if earlier.moved and is_above:
            return False
        moved |= earlier.moved is not None
        is_above |= earlier.copy_point is point
    return moved and is_above
