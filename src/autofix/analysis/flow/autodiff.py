"""The bookkeeping of autograd: graph nodes, saved tensors, views and writes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING

from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL, When, consistent
from autofix.analysis.flow.events import Backward, Cut, Form, Read, Save, Write
from autofix.analysis.flow.reading import reachable, read, resume_iterators
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    Argument,
    Base,
    Core,
    Layout,
    Memory,
    Need,
    Part,
    Restriction,
    Step,
    Thing,
    Value,
    things,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes

if TYPE_CHECKING:
    import ast

Operands = Sequence[tuple[Thing, When]]

_MOST_STEPS_LISTED = 3


def need_of(operands: Iterable[tuple[Thing, When]]) -> Need:
    return max((thing.core.base.need for thing, _ in operands), default=Need.NO)


def _need_here(run: Run, operands: Iterable[tuple[Thing, When]]) -> Need:
    """Like `need_of`, but a write on another branch does not count."""
    need = Need.NO
    for thing, when in operands:
        base = thing.core.base
        if base.need <= need or not consistent(run.when | when):
            continue
        if base.need_before is None or any(
            run.conditions.possible(run.when | when | written) for _, written in base.steps
        ):
            need = base.need
        else:
            need = max(need, base.need_before)
    return need


def _when_needed(operands: Operands) -> When:
    """What holds on every path on which one of these needs a gradient."""
    paths = []
    for thing, when in operands:
        base = thing.core.base
        if base.need_before is Need.NO:
            paths += [when | made for _, made in base.steps]
        elif base.need:
            paths.append(when)
    return reduce(and_, paths) & ~DOUBTFUL if paths else ALWAYS


def mark_tensor(value: Value | None) -> None:
    """Its use shows that it is a tensor."""
    for thing, _ in things(value):
        thing.core.kind = "tensor"


def edges(operands: Operands) -> list[tuple[Step, When]]:
    return [
        (step, when | w)
        for thing, when in operands
        if not thing.core.stops_gradient
        for step, w in thing.core.base.steps
    ]


def computed(
    run: Run, operands: Operands, site: Site, at_least: Need = Need.NO, differentiable: bool = True
) -> Base:
    """Reads the operands, and gives the base of a new tensor that is computed from them."""
    tracked = differentiable and run.tracking is not None
    for thing, when in operands:
        read(run, thing, when, site, tracked)
    base = Base(
        Memory(is_kept=run.is_aside),
        max(_need_here(run, operands), at_least) if tracked else Need.NO,
    )
    if base.need:
        gate = ALWAYS if at_least else _when_needed(operands) & ~run.when
        base.steps = [(Step(run.tick(), edges(operands)), (run.tracking or ALWAYS) | gate)]
        base.need_before = Need.NO if gate else None
        base.from_layer = any(thing.core.base.from_layer for thing, _ in operands)
    return base


def save(
    run: Run,
    saved: Argument,
    by: Base,
    site: Site,
    operation: str,
    role: str,
    need: Need,
    extra: When = ALWAYS,
) -> None:
    if not need or not by.steps or run.tracking is None:
        return
    step = by.steps[-1][0]
    for thing, when in things(saved.value):
        when |= run.when | run.tracking | extra
        if consistent(when):
            thing.core.base.saves.append(
                Save(thing, step, when, site, operation, role, need, saved.site, run.callers())
            )


def view(
    run: Run,
    thing: Thing,
    site: Site,
    operation: str,
    layout: Layout | None = None,
    part: Part | None = None,
) -> Thing:
    old = thing.core
    core = Core(old.base, old.kind, site, old.certain, old.dtype, layout=layout or old.layout)
    core.is_view, core.inputs, core.restriction = True, (old,), old.restriction
    core.stops_gradient = old.stops_gradient or run.tracking is None
    if old.restriction is None and run.tracking is None:
        core.restriction = Restriction("no_grad", site, operation, run.tick())
    return Thing(core, thing, parts=(*thing.parts, part) if part else thing.parts)


def note_viewing(run: Run, thing: Thing, site: Site) -> None:
    """Taking a view reads no element, but autograd refuses even that of a stale piece."""
    restriction, writes = thing.core.restriction, thing.core.base.memory.writes
    if restriction and restriction.kind == "pieces" and writes and run.tracking is not None:
        thing.core.base.memory.viewings.append(Read(thing, run.tick(), run.when, site, True))


def perhaps_shared(thing: Thing, base: Base, site: Site) -> Thing:
    """A tensor that autograd takes for a new one, but that may share elements with `thing`."""
    old = thing.core
    base.memory = old.base.memory
    core = Core(base, old.kind, site, old.certain, old.dtype, old.is_scalar, inputs=(old,))
    return Thing(core, thing, parts=thing.parts)


def detached(thing: Thing, site: Site, shares_version: bool) -> Thing:
    old = thing.core.base
    base = Base(old.memory, Need.NO, saves=old.saves if shares_version else [])
    result = perhaps_shared(thing, base, site)
    result.core.layout, result.core.expansion = thing.core.layout, thing.core.expansion
    return result


def write(
    run: Run,
    target: Value,
    site: Site,
    form: Form,
    operation: str,
    operands: Sequence[Argument] = (),
    cut: Cut | None = None,
    index: ast.expr | None = None,
) -> tuple[Value, list[Write]]:
    """Gives the written tensor as it is known after `cut`."""
    given = [pair for operand in operands for pair in things(operand.value)]
    tracked = run.tracking is not None
    for thing, when in (*things(target), *given):
        read(run, thing, when, site, tracked)
    after = run.through(cut, target) if cut else target
    time, writes = run.tick(), []
    for thing, when in things(after):
        if not consistent(run.when | when):
            continue
        core, base = thing.core, thing.core.base
        event = Write(
            thing=thing,
            time=time,
            when=run.when | when,
            site=site,
            form=form,
            operation=operation,
            tracked=tracked,
            need=_need_here(run, [(thing, when)]),
            value_need=_need_here(run, [(other, when | w) for other, w in given]),
            in_forward=run.forward_depth > 0,
            leaf=base.leaf,
            value=operands[0] if operands else None,
            value_from_layer=any(other.core.base.from_layer for other, _ in given),
            widens=any(_widens(core, other.core) for other, _ in given),
            index=index,
            callers=run.callers(),
            function=run.frame.function.node if run.frame.function else run.frame.module.tree,
        )
        if tracked and run.tracking:
            event.when |= run.tracking
        writes.append(event)
        base.memory.writes.append(event)
        # Code that writes the result of a layer from a setting takes it for a new tensor.
        for hidden in () if core.from_setting else base.memory.hidden:
            hidden.core.base.memory.is_lost = True
    recorded: dict[Base, list[Write]] = {}
    for event in writes if tracked else ():
        if (event.need or event.value_need) and not dtypes.is_integral(event.thing.core.dtype):
            recorded.setdefault(event.thing.core.base, []).append(event)
    for base, events in recorded.items():
        _add_step(run, base, events, given)
    run.trace.writes += writes
    if run.iterators:
        resume_iterators(run, writes)
    return after, writes


def _add_step(run: Run, base: Base, writes: list[Write], given: Operands) -> None:
    """One node for all the references through which a line may write to `base`."""
    earlier, gate = base.steps, _when_needed([(writes[0].thing, ALWAYS), *given])
    if not earlier:
        base.need_before = base.need
    elif len(earlier) > _MOST_STEPS_LISTED:
        earlier = [(Step(earlier[-1][0].time, earlier), ALWAYS)]
    step = Step(run.tick(), [*earlier, *edges(given)])
    base.steps = [*earlier, (step, gate | reduce(and_, (event.when for event in writes)))]
    if (need := max(event.value_need for event in writes)) > base.need:
        base.need, base.leaf = need, None


def _widens(target: Core, operand: Core) -> bool:
    return not operand.is_scalar and dtypes.may_widen(target.dtype, operand.dtype)


def backward(run: Run, roots: Value, site: Site, retains_graph: bool) -> None:
    found = edges(reachable(run, [roots], into_objects=False))
    run.trace.backwards.append(Backward(found, run.tick(), run.when, site, retains_graph))
