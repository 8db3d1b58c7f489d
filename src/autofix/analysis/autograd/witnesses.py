"""Who would notice if a tensor got memory of its own at a cut.

References made after a cut are inside it, all others outside. An edit at the cut keeps every
number exactly when no write on one side is later read on the other. It also makes the
tensor dense, after which a `contiguous` or a `reshape` inside no longer copies.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

from autofix.analysis.flow.events import Cut, Read, Trace, Write
from autofix.analysis.flow.values import Core, Thing

Excuse = Callable[[Cut, Write, Read], bool]


def is_inside(thing: Thing, cut: Cut) -> bool:
    return any(earlier.cut is cut for earlier in thing.lineage())


def _side(thing: Thing, cut: Cut) -> Cut | Core | None:
    """None outside the cut. Inside, a copy that the edit could turn into a view is a side too."""
    copy = None
    for earlier in thing.lineage():
        if earlier.cut is cut:
            has_gaps = earlier.core.layout != "dense" or earlier.core.expansion
            return copy if copy and has_gaps else cut
        if earlier.core.repacked_at:
            copy = earlier.core
    return None


def witnesses(
    trace: Trace, cut: Cut, excuse: Excuse | None = None, only: Sequence[Read] | None = None
) -> Iterator[Read]:
    """`only` are reads to examine instead of those that the trace shows."""
    at_cut = cut.when | trace.asserted
    if not trace.conditions.possible(at_cut):
        at_cut = cut.when  # Our idea of an asserted value may be too narrow.
    for memory in dict.fromkeys(thing.core.base.memory for thing, _ in cut.things):
        given = [read for read in only or () if read.thing.core.base.memory is memory]
        examined = memory.reads if only is None else given
        reads = [(read, _side(read.thing, cut)) for read in examined if read.time > cut.time]
        for write in memory.writes:
            if write.time < cut.time:
                continue
            write_side = _side(write.thing, cut)
            for read, read_side in reads:
                if (
                    read.time > write.time
                    and read_side is not write_side
                    and not (write_side is cut and _is_copied_after(read_side, write))
                    and not _are_apart(read.thing, write.thing)
                    and not (excuse and excuse(cut, write, read))
                    and trace.conditions.possible(at_cut | write.when | read.when)
                ):
                    yield read


def _is_copied_after(side: Cut | Core | None, write: Write) -> bool:
    return isinstance(side, Core) and side.repacked_at > write.time


def _are_apart(one: Thing, other: Thing) -> bool:
    return any(
        way == other_way and _differ(share, other_share)
        for way, share in one.parts
        for other_way, other_share in other.parts
    )


def _differ(one: Hashable, other: Hashable) -> bool:
    if type(one) is range and type(other) is range:
        return one.stop <= other.start or other.stop <= one.start
    return type(one) is int and type(other) is int and one != other and (one < 0) == (other < 0)


def moves_after(cut: Cut, thing: Thing) -> bool:
    """Whether the first move to a device, which copies on a GPU, is between cut and `thing`."""
    moved, is_above = False, False
    for earlier in thing.lineage():
        if earlier.moved and is_above:
            return False
        moved |= earlier.moved is not None
        is_above |= earlier.cut is cut
    return moved and is_above
