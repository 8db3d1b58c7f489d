"""Finds the views that autograd refuses to use after a write to their base."""

from __future__ import annotations

from autofix.autograd.fault import FaultKind
from autofix.autograd.hazard import Hazard, is_tensor, once_a_log
from autofix.inference.conditions import (
    DOUBTFUL,
    UNUSUAL,
)
from autofix.inference.events import EventLog, Read, Write
from autofix.inference.values import NeedsGrad, Storage, references

_STALE: dict[str, FaultKind] = {"pieces": "stale pieces", "no_grad": "stale view"}


def stale_read(log: EventLog, write: Write) -> Hazard | None:
    meta = write.ref.obj.meta
    need = max(write.need, write.value_need if write.tracked else NeedsGrad.NO)
    returned = _returned_pieces(log, meta.storage) if write.in_forward else ()
    results = (read for since, read in returned if since < write.time)
    for read in (*_reads_of_pieces(log, meta.storage), *results):
        restriction, when = read.ref.obj.restriction, read.when | write.when
        divided = read.ref.obj.meta
        if (
            # A detached tensor shares the version of the one that it came from.
            divided.saves is meta.saves
            and (need if divided is meta else divided.need) >= NeedsGrad.LIKELY
            and restriction is not None
            and restriction.time < write.time < read.time
            and is_tensor(read.ref)
            and not collects_inputs(write)
            and not when & UNUSUAL
            and log.conditions.possible(when)
        ):
            is_certain = not when & DOUBTFUL and (write.need == NeedsGrad.YES or divided.from_layer)
            return Hazard(
                _STALE[restriction.kind],
                log,
                write,
                restriction.site,
                restriction.operation,
                is_certain,
                conflicting_read=read.site,
            )
    return None


def collects_inputs(write: Write) -> bool:
    """Whether a tensor with no gradient takes only an unseen caller's data, as a batch does."""
    writes = [each for each in write.ref.obj.meta.storage.writes if each.time <= write.time]
    is_fresh = writes[0].need == NeedsGrad.NO and any(each.value_need for each in writes)
    return is_fresh and all(
        each.operation == "copy" and meta.storage.is_argument and meta.need < NeedsGrad.YES
        for each in writes
        if each.value and each.value_need >= NeedsGrad.LIKELY
        for meta in (ref.obj.meta for ref, _ in references(each.value.value))
    )


@once_a_log
def _reads_of_pieces(log: EventLog, storage: Storage) -> list[Read]:
    return [read for read in (*storage.reads, *storage.viewings) if _can_be_stale(read)]


def _can_be_stale(read: Read) -> bool:
    restriction = read.ref.obj.restriction
    return read.tracked and restriction is not None and restriction.kind in _STALE


@once_a_log
def _returned_pieces(log: EventLog, storage: Storage) -> list[tuple[int, Read]]:
    """Where no caller is in sight, a loss is computed from all that a `forward` returns."""
    if any(backward.site for backward in log.backwards):
        return []
    reads = (
        (assumed.since, Read(ref, assumed.time, assumed.when | when, None, tracked=True))
        for assumed in log.backwards
        for ref, when in assumed.results
        if ref.obj.meta.storage is storage
    )
    return [(since, read) for since, read in reads if _can_be_stale(read)]
