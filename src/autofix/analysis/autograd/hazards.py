"""Whether autograd refuses one write of one trace, and why."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from autofix.analysis.autograd import overlap
from autofix.analysis.autograd.fault import FaultKind
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL, EVALUATING, UNUSUAL, When, consistent
from autofix.analysis.flow.events import Backward, Read, Save, Trace, Write
from autofix.analysis.flow.sequences import PICKED
from autofix.analysis.flow.values import Need, Step, Thing
from autofix.analysis.module import Site
from autofix.analysis.tensors.operations import FILLS_EVERY_REPEAT, LABEL_ROLES, RESULT

_MOST_SAVES_EXAMINED = 24
_MOST_PATHS_FOLLOWED = 2_000
_STALE: dict[str, FaultKind] = {"pieces": "stale pieces", "no_grad": "stale view"}


@dataclass(eq=False)
class Hazard:
    kind: FaultKind
    trace: Trace
    write: Write
    cause: Site
    operation: str
    is_certain: bool
    saves: list[Save] = field(default_factory=list)
    """Those that a later backward needs."""
    backward: Site | None = None
    witness: Site | None = None


def is_tensor(thing: Thing) -> bool:
    base = thing.core.base
    return any(each.core.kind == "tensor" for each in thing.lineage() if each.core.base is base)


def hazard_of(trace: Trace, write: Write) -> Hazard | None:
    if write.when & UNUSUAL or not trace.conditions.possible(write.when):
        return None
    if not is_tensor(write.thing) and write.need < Need.LIKELY:
        return None
    return _at_the_write(trace, write) or _at_backward(trace, write) or _stale(trace, write)


def _at_the_write(trace: Trace, write: Write) -> Hazard | None:
    core, is_plain = write.thing.core, not write.when & DOUBTFUL and is_tensor(write.thing)

    def found(kind: FaultKind, cause: Site, operation: str, is_certain: bool = True) -> Hazard:
        return Hazard(kind, trace, write, cause, operation, is_certain and is_plain)

    if is_tensor(write.thing):
        if (
            (is_wrong := overlap.with_source(write)) is not None
            and write.value
            and write.value.site
        ):
            return found("overlap", write.value.site, "", is_wrong)
        if core.expansion and not _fills(write):
            return found("expanded", core.expansion[0], "expand")
    if not write.tracked or (write.operation == "unknown" and not is_tensor(write.thing)):
        return None
    if write.leaf and write.need >= Need.LIKELY:
        frozen = [when for when in core.base.frozen_when if consistent(when | write.when)]
        if any(not when & ~write.when for when in frozen) or (frozen and not core.base.is_state):
            return None
        return found("leaf", write.leaf, "", is_certain=not frozen)
    restriction = core.restriction
    if restriction and max(write.need, write.value_need) >= Need.LIKELY:
        # That a `forward` is trained does not show that its argument needs a gradient.
        is_guess = (
            core.base.memory.is_argument
            and write.need < Need.YES
            and not write.value_from_layer
            and write.value_need < Need.YES
        )
        if restriction.kind != "no_grad" or is_tensor(write.thing):
            return found(restriction.kind, restriction.site, restriction.operation, not is_guess)
    return None


def _fills(write: Write) -> bool:
    if write.operation in FILLS_EVERY_REPEAT or write.operation in ("normal", "uniform"):
        return True
    value = write.value.value if write.value else None
    return write.form == "store" and not (
        type(value) is Thing and value.core.kind == "tensor" and not value.core.is_scalar
    )


def earlier_saves(trace: Trace, write: Write) -> Iterator[Save]:
    """The saves that this write spoils, whether or not a backward is in sight."""
    saves = [save for save in write.thing.core.base.saves if save.step.time < write.time]
    for save in saves[-_MOST_SAVES_EXAMINED:]:
        when = save.when | write.when
        if not when & UNUSUAL and _is_same_item(save, write) and trace.conditions.possible(when):
            yield save


def _is_same_item(save: Save, write: Write) -> bool:
    """One description may stand for several items of a list, which are different tensors."""
    saved, written = (
        {way: share for way, share in thing.parts if type(way) is tuple and way[0] is PICKED}
        for thing in (save.thing, write.thing)
    )
    return all(written.get(way, share) == share for way, share in saved.items())


def _at_backward(trace: Trace, write: Write) -> Hazard | None:
    needed: list[tuple[Save, Backward, bool]] = []
    for save in earlier_saves(trace, write):
        if save.need >= Need.LIKELY and (found := _backward_through(trace, save, write)):
            is_plain = not (found[1] | save.when | write.when) & DOUBTFUL
            if is_tensor(write.thing) or save.role == RESULT:
                needed.append((save, found[0], is_plain))
    if not needed:
        return None
    needed = [each for each in needed if each[2]] or needed
    save, backward, is_certain = min(needed, key=lambda each: each[0].role != RESULT)
    kind: FaultKind = "saved input"
    if write.form == "step" or (
        write.leaf and any(b.site and b.time < write.time for b in trace.backwards)
    ):
        kind = "step"
    elif save.role == RESULT:
        kind = "saved result"
    elif save.role in LABEL_ROLES.values():
        kind = "saved label"
    saves = [save, *(other for other, _, _ in needed if other is not save)]
    return Hazard(kind, trace, write, save.site, save.operation, is_certain, saves, backward.site)


def _backward_through(trace: Trace, save: Save, write: Write) -> tuple[Backward, When] | None:
    """The backward that runs the saving node after the write, and how doubtful that is."""
    when = save.when | write.when
    if when & EVALUATING:
        return None  # What a module does only outside training is not backpropagated.
    for backward in trace.backwards:
        both = when | backward.when
        if backward.time < save.step.time or both & UNUSUAL or not trace.conditions.possible(both):
            continue
        if backward.site is None and (backward.time < write.time or _is_replaced(trace, backward)):
            continue
        doubt = reaches(backward, save.step, both)
        if doubt is not None and backward.time > write.time:
            if _has_one_path(trace, backward, save.step, both):
                return backward, doubt | backward.when
            continue
        if doubt is not None and not backward.retains_graph:
            return None  # The node is freed, so no later backward can run it in a working program.
    return None


def _has_one_path(trace: Trace, backward: Backward, goal: Step, when: When) -> bool:
    """Whether the edges that lead to `goal` can all exist in one run. If in doubt, they can."""
    seen, pending = set[tuple[Step, When]](), [(s, edge | when) for s, edge in backward.roots]
    while pending and len(seen) < _MOST_PATHS_FOLLOWED:
        step, path = visit = pending.pop()
        if step.time < goal.time or visit in seen or path & UNUSUAL or not consistent(path):
            continue
        if step is goal and trace.conditions.possible(path):
            return True
        seen.add(visit)
        pending += [(earlier, edge | path) for earlier, edge in step.inputs]
    return bool(pending)


def _is_replaced(trace: Trace, assumed: Backward) -> bool:
    """A real backward into that `forward` shows which of its results are trained."""
    return any(
        assumed.since < step.time < assumed.time
        for real in trace.backwards
        if real.site and real.time > assumed.time
        for step in _steps_behind(real, assumed.since, ALWAYS)
    )


def _steps_behind(
    backward: Backward, oldest: int, when: When, barred: When = UNUSUAL
) -> Iterator[Step]:
    seen, pending = set[Step](), list(backward.roots)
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


def reaches(backward: Backward, step: Step, when: When) -> When | None:
    """None if it does not; else DOUBTFUL or nothing."""
    for doubt in (0, DOUBTFUL):
        if step in _steps_behind(backward, step.time, when, (UNUSUAL | DOUBTFUL) & ~doubt):
            return doubt
    return None


def _stale(trace: Trace, write: Write) -> Hazard | None:
    base = write.thing.core.base
    need = max(write.need, write.value_need if write.tracked else Need.NO)
    for read in (*base.memory.reads, *base.memory.viewings, *_uses_of_results(trace, write)):
        restriction, when = read.thing.core.restriction, read.when | write.when
        divided = read.thing.core.base
        if (
            read.tracked
            # A detached tensor shares the version of the one that it came from.
            and divided.saves is base.saves
            and (need if divided is base else divided.need) >= Need.LIKELY
            and restriction is not None
            and restriction.kind in _STALE
            and restriction.time < write.time < read.time
            and is_tensor(read.thing)
            and not when & UNUSUAL
            and trace.conditions.possible(when)
        ):
            is_certain = not when & DOUBTFUL and (write.need == Need.YES or divided.from_layer)
            return Hazard(
                _STALE[restriction.kind],
                trace,
                write,
                restriction.site,
                restriction.operation,
                is_certain,
                witness=read.site,
            )
    return None


def _uses_of_results(trace: Trace, write: Write) -> Iterator[Read]:
    """Where no caller is in sight, a loss is computed from all that a `forward` returns."""
    if write.in_forward and not any(backward.site for backward in trace.backwards):
        for assumed in trace.backwards:
            for thing, when in assumed.results if assumed.since < write.time else ():
                yield Read(thing, assumed.time, assumed.when | when, None, tracked=True)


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
