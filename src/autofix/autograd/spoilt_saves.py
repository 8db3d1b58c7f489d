"""Finds the saved tensors that a write spoils for a later backward."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from autofix.autograd import data_writes, modes
from autofix.autograd.fault import FaultKind
from autofix.autograd.graph import has_one_path, paths, reaches
from autofix.autograd.hazard import Hazard, is_tensor, once_a_log
from autofix.inference.conditions import (
    DOUBTFUL,
    EVALUATING,
    UNUSUAL,
    PathCondition,
    consistent,
)
from autofix.inference.events import Backward, EventLog, Save, Write
from autofix.inference.sequences import PICKED
from autofix.inference.tables.operations import LABEL_ROLES, RESULT
from autofix.inference.values import GraphNode, NeedsGrad

_MOST_SAVES_EXAMINED = 24


def at_backward(log: EventLog, write: Write) -> Hazard | None:
    needed: list[tuple[Save, Backward, bool]] = []
    for save in earlier_saves(write) if log.backwards else ():
        if save.need >= NeedsGrad.LIKELY and (found := _backward_through(log, save, write)):
            is_plain = not (found[1] | save.when | write.when) & DOUBTFUL
            is_shown = not _rests_on_order(save, write)
            # Nobody puts one activation right after another, but a sum may follow any layer.
            if (is_tensor(write.ref) or save.role == RESULT) and (is_shown or not write.layer):
                needed.append((save, found[0], is_plain and is_shown))
    if not needed:
        return None
    needed = [each for each in needed if each[2]] or needed
    save, backward, is_certain = min(needed, key=lambda each: each[0].role != RESULT)
    kind: FaultKind = "saved input"
    if write.form == "step" or (
        write.leaf and any(b.site and b.time < write.time for b in log.backwards)
    ):
        kind = "step"
    elif save.role == RESULT:
        kind = "saved result"
    elif save.role in LABEL_ROLES.values():
        kind = "saved label"
    saves = [save, *(other for other, _, _ in needed if other is not save)]
    hazard = Hazard(kind, log, write, save.site, save.operation, is_certain, saves, backward.site)
    # A second mode that fills in the indices which it has just used is a decoding loop.
    hazard.is_at_inference = modes.is_named_inference(log, save.when | write.when) or (
        kind == "saved label" and modes.is_second_mode(log, write.when)
    )
    hazard.is_certain &= not hazard.is_at_inference
    hazard.is_backward_doubtful = bool(backward.site and backward.when & DOUBTFUL)
    return hazard


def through_data(log: EventLog, write: Write) -> Hazard | None:
    """Autograd does not notice such a write, and computes a gradient from the new values."""
    for save in data_writes.changed_saves(write) if log.backwards else ():
        found = _backward_through(log, save, write)
        if found and not (found[1] | save.when) & DOUBTFUL:
            return Hazard(
                "data", log, write, save.site, save.operation, False, [save], found[0].site
            )
    return None


def earlier_saves(write: Write) -> Iterator[Save]:
    """Yields the saves that this write may spoil, whether or not a backward is in sight."""
    saves = write.ref.obj.meta.saves
    end = bisect_left(saves, write.time, key=lambda save: save.step.time)
    for save in saves[max(end - _MOST_SAVES_EXAMINED, 0) : end]:
        when = save.when | write.when
        is_spoilt = save.step.time < write.time and _is_same_item(save, write)
        if is_spoilt and not when & UNUSUAL and consistent(when):
            yield save


def _is_same_item(save: Save, write: Write) -> bool:
    """One abstract value may stand for several items of a list, which are different tensors."""
    if not (save.ref.parts and write.ref.parts):
        return True
    saved, written = (
        {way: share for way, share in ref.parts if type(way) is tuple and way[0] is PICKED}
        for ref in (save.ref, write.ref)
    )
    return all(written.get(way, share) == share for way, share in saved.items())


def _rests_on_order(save: Save, write: Write) -> bool:
    """Whether the two meet only under some order of stages, which the source does not show."""
    return bool((save.branch | write.when & ~save.when) & write.other_choices)


def _backward_through(
    log: EventLog, save: Save, write: Write
) -> tuple[Backward, PathCondition] | None:
    """Finds the backward that runs the saving node after the write, and how doubtful it is."""
    when = save.when | write.when
    if when & EVALUATING:
        return None  # What a module does only outside training is not backpropagated.
    backwards = _backwards_of(log, save.step)
    for backward in backwards if backwards and backwards[-1].time > write.time else ():
        both = when | backward.when
        if both & UNUSUAL or (backward.site is None and backward.time < write.time):
            continue
        if not log.conditions.possible(both):
            continue
        doubt = reaches(backward, save.step, both)
        if doubt is not None and backward.time > write.time:
            if has_one_path(log, backward, save.step, both):
                return backward, doubt | backward.when
            continue
        if doubt is not None and not backward.retains_graph:
            return None  # The node is freed, so no later backward can run it in a working program.
    return None


@once_a_log
def _backwards_of(log: EventLog, node: GraphNode) -> list[Backward]:
    """The backward calls that may run a node, in their order."""
    later = (each for each in log.backwards if each.time > node.time)
    return [b for b in later if (b.site or not _is_replaced(log, b)) and node in paths(b)]


@once_a_log
def _is_replaced(log: EventLog, assumed: Backward) -> bool:
    """A real backward into that `forward` shows which of its results are trained."""
    return any(
        assumed.since < node.time < assumed.time
        for real in log.backwards
        if real.site and real.time > assumed.time
        for node in paths(real)
    )
