"""Whether autograd refuses one write of one trace, and why."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from autofix.autograd import overlap
from autofix.autograd.fault import FaultKind
from autofix.inference.conditions import (
    ALWAYS,
    DOUBTFUL,
    EVALUATING,
    UNUSUAL,
    PathCondition,
    consistent,
)
from autofix.inference.events import Backward, EventLog, Read, Save, Write
from autofix.inference.sequences import PICKED
from autofix.inference.tables.operations import FILLS_EVERY_REPEAT, LABEL_ROLES, RESULT
from autofix.inference.values import GraphNode, NeedsGrad, Reference
from autofix.semantic.module import Site

_MOST_SAVES_EXAMINED = 24
_MOST_PATHS_FOLLOWED = 2_000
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
    """Those that a later backward needs."""
    backward: Site | None = None
    conflicting_read: Site | None = None


def is_tensor(ref: Reference) -> bool:
    meta = ref.obj.meta
    return any(each.obj.kind == "tensor" for each in ref.lineage() if each.obj.meta is meta)


def hazard_of(log: EventLog, write: Write) -> Hazard | None:
    if write.when & UNUSUAL or not log.conditions.possible(write.when):
        return None
    if not is_tensor(write.ref) and write.need < NeedsGrad.LIKELY:
        return None
    return _at_the_write(log, write) or _at_backward(log, write) or _stale(log, write)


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
        if obj.expansion and not _fills(write):
            return found("expanded", obj.expansion[0], "expand")
    if not write.tracked or (write.operation == "unknown" and not is_tensor(write.ref)):
        return None
    if write.leaf and write.need >= NeedsGrad.LIKELY:
        frozen = [when for when in obj.meta.frozen_when if consistent(when | write.when)]
        if any(not when & ~write.when for when in frozen) or (frozen and not obj.meta.is_state):
            return None
        return found("leaf", write.leaf, "", is_certain=not frozen)
    restriction = obj.restriction
    if restriction and max(write.need, write.value_need) >= NeedsGrad.LIKELY:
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


def _fills(write: Write) -> bool:
    if write.operation in FILLS_EVERY_REPEAT or write.operation in ("normal", "uniform"):
        return True
    value = write.value.value if write.value else None
    return write.form == "store" and not (
        type(value) is Reference and value.obj.kind == "tensor" and not value.obj.is_scalar
    )


def earlier_saves(log: EventLog, write: Write) -> Iterator[Save]:
    """The saves that this write spoils, whether or not a backward is in sight."""
    saves = [save for save in write.ref.obj.meta.saves if save.step.time < write.time]
    for save in saves[-_MOST_SAVES_EXAMINED:]:
        when = save.when | write.when
        if not when & UNUSUAL and _is_same_item(save, write) and log.conditions.possible(when):
            yield save


def _is_same_item(save: Save, write: Write) -> bool:
    """One description may stand for several items of a list, which are different tensors."""
    saved, written = (
        {way: share for way, share in ref.parts if type(way) is tuple and way[0] is PICKED}
        for ref in (save.ref, write.ref)
    )
    return all(written.get(way, share) == share for way, share in saved.items())


def _at_backward(log: EventLog, write: Write) -> Hazard | None:
    needed: list[tuple[Save, Backward, bool]] = []
    for save in earlier_saves(log, write):
        if save.need >= NeedsGrad.LIKELY and (found := _backward_through(log, save, write)):
            is_plain = not (found[1] | save.when | write.when) & DOUBTFUL
            if is_tensor(write.ref) or save.role == RESULT:
                needed.append((save, found[0], is_plain))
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
    return Hazard(kind, log, write, save.site, save.operation, is_certain, saves, backward.site)


def _backward_through(
    log: EventLog, save: Save, write: Write
) -> tuple[Backward, PathCondition] | None:
    """The backward that runs the saving node after the write, and how doubtful that is."""
    when = save.when | write.when
    if when & EVALUATING:
        return None  # What a module does only outside training is not backpropagated.
    for backward in log.backwards:
        both = when | backward.when
        if backward.time < save.step.time or both & UNUSUAL or not log.conditions.possible(both):
            continue
        if backward.site is None and (backward.time < write.time or _is_replaced(log, backward)):
            continue
        doubt = reaches(backward, save.step, both)
        if doubt is not None and backward.time > write.time:
            if _has_one_path(log, backward, save.step, both):
                return backward, doubt | backward.when
            continue
        if doubt is not None and not backward.retains_graph:
            return None  # The node is freed, so no later backward can run it in a working program.
    return None


def _has_one_path(log: EventLog, backward: Backward, goal: GraphNode, when: PathCondition) -> bool:
    """Whether the edges that lead to `goal` can all exist in one run. If in doubt, they can."""
    seen, pending = (
        set[tuple[GraphNode, PathCondition]](),
        [(s, edge | when) for s, edge in backward.roots],
    )
    while pending and len(seen) < _MOST_PATHS_FOLLOWED:
        step, path = visit = pending.pop()
        if step.time < goal.time or visit in seen or path & UNUSUAL or not consistent(path):
            continue
        if step is goal and log.conditions.possible(path):
            return True
        seen.add(visit)
        pending += [(earlier, edge | path) for earlier, edge in step.inputs]
    return bool(pending)


def _is_replaced(log: EventLog, assumed: Backward) -> bool:
    """A real backward into that `forward` shows which of its results are trained."""
    return any(
        assumed.since < step.time < assumed.time
        for real in log.backwards
        if real.site and real.time > assumed.time
        for step in _nodes_behind(real, assumed.since, ALWAYS)
    )


def _nodes_behind(
    backward: Backward, oldest: int, when: PathCondition, barred: PathCondition = UNUSUAL
) -> Iterator[GraphNode]:
    seen, pending = set[GraphNode](), list(backward.roots)
    while pending:
        step, edge = pending.pop()
        if (
            step.time >= oldest
            and step not in seen
            and not edge & barred
            and consistent(edge | when)
        ):
            seen.add(step)
            yield step
            pending += step.inputs


def reaches(backward: Backward, step: GraphNode, when: PathCondition) -> PathCondition | None:
    """None if it does not; else DOUBTFUL or nothing."""
    for doubt in (0, DOUBTFUL):
        if step in _nodes_behind(backward, step.time, when, (UNUSUAL | DOUBTFUL) & ~doubt):
            return doubt
    return None


def _stale(log: EventLog, write: Write) -> Hazard | None:
    meta = write.ref.obj.meta
    need = max(write.need, write.value_need if write.tracked else NeedsGrad.NO)
    for read in (*meta.storage.reads, *meta.storage.viewings, *_uses_of_results(log, write)):
        restriction, when = read.ref.obj.restriction, read.when | write.when
        divided = read.ref.obj.meta
        if (
            read.tracked
            # A detached tensor shares the version of the one that it came from.
            and divided.saves is meta.saves
            and (need if divided is meta else divided.need) >= NeedsGrad.LIKELY
            and restriction is not None
            and restriction.kind in _STALE
            and restriction.time < write.time < read.time
            and is_tensor(read.ref)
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


def _uses_of_results(log: EventLog, write: Write) -> Iterator[Read]:
    """Where no caller is in sight, a loss is computed from all that a `forward` returns."""
    if write.in_forward and not any(backward.site for backward in log.backwards):
        for assumed in log.backwards:
            for ref, when in assumed.results if assumed.since < write.time else ():
                yield Read(ref, assumed.time, assumed.when | when, None, tracked=True)


def subject_of(write: Write) -> str:
    """The written tensor as the source names it."""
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
