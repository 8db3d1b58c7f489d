"""Decides whether autograd refuses one write of one run, and why."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import wraps
from typing import TypeVar, cast

from autofix.autograd import data_writes, expansions, modes, overlap
from autofix.autograd.fault import FaultKind
from autofix.autograd.graph import has_one_path, paths, reaches
from autofix.inference.conditions import (
    DOUBTFUL,
    EVALUATING,
    UNUSUAL,
    PathCondition,
    consistent,
)
from autofix.inference.events import Backward, EventLog, Read, Save, Write
from autofix.inference.sequences import PICKED
from autofix.inference.tables.operations import LABEL_ROLES, RESULT
from autofix.inference.values import GraphNode, NeedsGrad, Reference, Storage, references
from autofix.semantic.module import Site

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
_MOST_SAVES_EXAMINED = 24
_STALE: dict[str, FaultKind] = {"pieces": "stale pieces", "no_grad": "stale view"}


@dataclass(eq=False)
class Hazard:
    kind: FaultKind
    log: EventLog
    write: Write
    cause: Site
    operation: str
    is_certain: bool
    saves: list[Save] = field(default_factory=list)
    """The saved tensors that a later backward needs."""
    backward: Site | None = None
    conflicting_read: Site | None = None
    is_at_inference: bool = False
    """It lies on a branch that looks as if only inference takes it."""
    is_backward_doubtful: bool = False


def _once_a_log(compute: Callable[[EventLog, K], V]) -> Callable[[EventLog, K], V]:
    @wraps(compute)
    def cached(log: EventLog, key: K) -> V:
        if (compute, key) not in log.memo:
            log.memo[compute, key] = compute(log, key)
        return cast(V, log.memo[compute, key])

    return cached


def is_tensor(ref: Reference) -> bool:
    meta = ref.obj.meta
    return any(each.obj.kind == "tensor" for each in ref.lineage() if each.obj.meta is meta)


@_once_a_log
def hazard_of(log: EventLog, write: Write) -> Hazard | None:
    if write.when & UNUSUAL or not log.conditions.possible(write.when):
        return None
    if not is_tensor(write.ref) and write.need < NeedsGrad.LIKELY:
        return None
    found = _at_the_write(log, write) or _at_backward(log, write) or _stale(log, write)
    return found or _on_repeats(log, write) or _through_data(log, write)


def _at_the_write(log: EventLog, write: Write) -> Hazard | None:
    obj, is_plain = write.ref.obj, not write.when & DOUBTFUL and is_tensor(write.ref)

    def found(kind: FaultKind, cause: Site, operation: str, is_certain: bool = True) -> Hazard:
        return Hazard(kind, log, write, cause, operation, is_certain and is_plain)

    if is_tensor(write.ref):
        if (
            (is_wrong := overlap.with_source(write)) is not None
            and write.value
            and write.value.site
        ):
            return found("overlap", write.value.site, "", is_wrong)
        if selected := overlap.with_selection(write):
            return found("overlap", selected, "")
        if obj.expansion and expansions.is_refused(write):
            is_shown = not expansions.is_one_item(write, log)
            return found("expanded", obj.expansion[0], "expand", is_shown)
    if not write.tracked or (write.operation == "unknown" and not is_tensor(write.ref)):
        return None
    if write.leaf and write.need >= NeedsGrad.LIKELY:
        frozen = [when for when in obj.meta.frozen_when if consistent(when | write.when)]
        if any(not when & ~write.when for when in frozen) or (frozen and not obj.meta.is_state):
            return None
        return found("leaf", write.leaf, "", is_certain=not frozen)
    restriction = obj.restriction
    if restriction and max(write.need, write.value_need) >= NeedsGrad.LIKELY:
        if _collects_inputs(write):
            return None
        # That a `forward` is trained does not show that its argument needs a gradient.
        is_guess = (
            obj.meta.storage.is_argument
            and write.need < NeedsGrad.YES
            and not write.value_from_layer
            and write.value_need < NeedsGrad.YES
        )
        if restriction.kind != "no_grad" or is_tensor(write.ref):
            return found(restriction.kind, restriction.site, restriction.operation, not is_guess)
    return None


def _collects_inputs(write: Write) -> bool:
    """Whether a tensor with no gradient takes only an unseen caller's data, as a batch does."""
    writes = [each for each in write.ref.obj.meta.storage.writes if each.time <= write.time]
    is_fresh = writes[0].need == NeedsGrad.NO and any(each.value_need for each in writes)
    return is_fresh and all(
        each.operation == "copy" and meta.storage.is_argument and meta.need < NeedsGrad.YES
        for each in writes
        if each.value and each.value_need >= NeedsGrad.LIKELY
        for meta in (ref.obj.meta for ref, _ in references(each.value.value))
    )


def _on_repeats(log: EventLog, write: Write) -> Hazard | None:
    """A fill of an expansion fails in backward, and without one it reaches every repeat."""
    obj = write.ref.obj
    if not obj.expansion:
        kept = expansions.kept_at(write)
        return Hazard("expanded", log, write, kept, "expand", is_certain=False) if kept else None
    if not is_tensor(write.ref) or not expansions.is_fill(write):
        return None
    is_trained = write.tracked and write.need >= NeedsGrad.LIKELY
    steps = [step for step, _ in obj.meta.graph_nodes if is_trained and step.time > write.time]
    for backward in log.backwards if steps else ():
        when = write.when | backward.when
        if log.conditions.possible(when) and reaches(backward, steps[0], when) is not None:
            cause, is_certain = obj.expansion[0], not when & (DOUBTFUL | UNUSUAL)
            return Hazard("filled", log, write, cause, "expand", is_certain, [], backward.site)
    if expansions.is_masked_fill(write):
        return Hazard("filled", log, write, obj.expansion[0], "expand", is_certain=False)
    return None


def _through_data(log: EventLog, write: Write) -> Hazard | None:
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


def _at_backward(log: EventLog, write: Write) -> Hazard | None:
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


@_once_a_log
def _backwards_of(log: EventLog, node: GraphNode) -> list[Backward]:
    """The backward calls that may run a node, in their order."""
    later = (each for each in log.backwards if each.time > node.time)
    return [b for b in later if (b.site or not _is_replaced(log, b)) and node in paths(b)]


@_once_a_log
def _is_replaced(log: EventLog, assumed: Backward) -> bool:
    """A real backward into that `forward` shows which of its results are trained."""
    return any(
        assumed.since < node.time < assumed.time
        for real in log.backwards
        if real.site and real.time > assumed.time
        for node in paths(real)
    )


@_once_a_log
def _reads_of_pieces(log: EventLog, storage: Storage) -> list[Read]:
    return [read for read in (*storage.reads, *storage.viewings) if _can_be_stale(read)]


def _can_be_stale(read: Read) -> bool:
    restriction = read.ref.obj.restriction
    return read.tracked and restriction is not None and restriction.kind in _STALE


def _stale(log: EventLog, write: Write) -> Hazard | None:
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
            and not _collects_inputs(write)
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


@_once_a_log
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


def subject_of(write: Write) -> str:
    """Names the written tensor as the source does."""
    node = write.site.node
    if isinstance(node, ast.Call):
        is_method = write.form == "method" and isinstance(node.func, ast.Attribute)
        if write.layer is not None and write.layer.site == write.site:
            return "the layer's input"
        node = getattr(node.func, "value", node) if is_method or not node.args else node.args[0]
    elif isinstance(node, ast.AugAssign | ast.AnnAssign):
        node = node.target
    elif isinstance(node, ast.Assign):
        node = next((t for t in node.targets if isinstance(t, ast.Subscript)), node.targets[0])
    if write.index is not None and isinstance(node, ast.Subscript):
        node = node.value
    return f"`{write.site.at(node).text}`"
