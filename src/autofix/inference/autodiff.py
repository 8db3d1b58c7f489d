"""Models the bookkeeping of autograd: graph nodes, saved tensors, views and writes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING

from autofix.inference.conditions import ALWAYS, DOUBTFUL, PathCondition, consistent
from autofix.inference.declarations import is_parameter
from autofix.inference.events import Backward, CopyPoint, Form, Read, Save, Step, Write
from autofix.inference.reading import reachable, read, resume_iterators
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.values import (
    AbstractObject,
    Argument,
    AutogradMeta,
    GraphNode,
    Layout,
    NeedsGrad,
    Part,
    Reference,
    Restriction,
    Storage,
    Value,
    references,
)
from autofix.semantic.module import Site

if TYPE_CHECKING:
    import ast

Operands = Sequence[tuple[Reference, PathCondition]]

_MOST_NODES_LISTED = 3


def need_of(operands: Iterable[tuple[Reference, PathCondition]]) -> NeedsGrad:
    return max((ref.obj.meta.need for ref, _ in operands), default=NeedsGrad.NO)


def _need_here(state: State, operands: Iterable[tuple[Reference, PathCondition]]) -> NeedsGrad:
    """Works like `need_of`, but a write on another branch does not count."""
    need = NeedsGrad.NO
    for ref, when in operands:
        meta = ref.obj.meta
        if meta.need <= need or not consistent(state.when | when):
            continue
        if meta.need_before is None or any(
            state.conditions.possible(state.when | when | written)
            for _, written in meta.graph_nodes
        ):
            need = meta.need
        else:
            need = max(need, meta.need_before)
    return need


def _when_needed(operands: Operands) -> PathCondition:
    """Gives what holds on every path on which an operand needs a gradient."""
    paths = []
    for ref, when in operands:
        meta = ref.obj.meta
        if meta.need_before is NeedsGrad.NO:
            paths += [when | made for _, made in meta.graph_nodes]
        elif meta.need:
            paths.append(when)
    return reduce(and_, paths) & ~DOUBTFUL if paths else ALWAYS


def mark_tensor(value: Value | None) -> None:
    """Notes that the use of a value shows it to be a tensor."""
    for ref, _ in references(value):
        ref.obj.kind = "tensor"


def edges(operands: Operands) -> list[tuple[GraphNode, PathCondition]]:
    return [
        (step, when | w)
        for ref, when in operands
        if not ref.obj.stops_gradient
        for step, w in ref.obj.meta.graph_nodes
    ]


def computed(
    state: State,
    operands: Operands,
    site: Site,
    at_least: NeedsGrad = NeedsGrad.NO,
    differentiable: bool = True,
) -> AutogradMeta:
    """Reads the operands, and gives the metadata of a tensor that is computed from them."""
    tracked = differentiable and state.tracking is not None
    for ref, when in operands:
        read(state, ref, when, site, tracked)
    meta = AutogradMeta(
        Storage(is_kept=state.is_aside),
        max(_need_here(state, operands), at_least) if tracked else NeedsGrad.NO,
    )
    if meta.need:
        gate = ALWAYS if at_least else _when_needed(operands) & ~state.when
        meta.graph_nodes = [
            (GraphNode(state.tick(), edges(operands)), (state.tracking or ALWAYS) | gate)
        ]
        meta.need_before = NeedsGrad.NO if gate else None
        meta.from_layer = any(ref.obj.meta.from_layer for ref, _ in operands)
        for ref, _ in operands if state.focus.follows_steps else ():
            if ref.obj.meta.need and not ref.obj.meta.graph_nodes:
                ref.obj.meta.uses += (meta.graph_nodes[0][0],)
                if ref.obj.meta.leaf:
                    state.log.used_weights.setdefault(ref.obj.meta, ref)
    return meta


def save(
    state: State,
    saved: Argument,
    by: AutogradMeta,
    site: Site,
    operation: str,
    role: str,
    need: NeedsGrad,
    extra: PathCondition = ALWAYS,
) -> None:
    if not need or not by.graph_nodes or state.tracking is None:
        return
    step = by.graph_nodes[-1][0]
    for ref, when in references(saved.value):
        when |= state.when | state.tracking | extra
        if consistent(when):
            made = Save(ref, step, when, site, operation, role, need, saved.site, state.callers())
            made.branch = state.when
            ref.obj.meta.saves.append(made)


def view(
    state: State,
    ref: Reference,
    site: Site,
    operation: str,
    layout: Layout | None = None,
    part: Part | None = None,
) -> Reference:
    old = ref.obj
    obj = AbstractObject(
        old.meta, old.kind, site, old.certain, old.dtype, layout=layout or old.layout
    )
    obj.is_view, obj.inputs, obj.restriction = True, (old,), old.restriction
    obj.categories = old.categories
    obj.stops_gradient = old.stops_gradient or state.tracking is None
    if old.restriction is None and state.tracking is None:
        obj.restriction = Restriction("no_grad", site, operation, state.tick())
    return Reference(obj, ref, parts=(*ref.parts, part) if part else ref.parts)


def note_viewing(state: State, ref: Reference, site: Site) -> None:
    """Taking a view reads no element, but autograd refuses even that of a stale piece."""
    restriction, writes = ref.obj.restriction, ref.obj.meta.storage.writes
    if restriction and restriction.kind == "pieces" and writes and state.tracking is not None:
        ref.obj.meta.storage.viewings.append(Read(ref, state.tick(), state.when, site, True))


def perhaps_shared(ref: Reference, meta: AutogradMeta, site: Site) -> Reference:
    """Makes a tensor that is new to autograd, but may share elements with an existing one."""
    old = ref.obj
    meta.storage = old.meta.storage
    obj = AbstractObject(meta, old.kind, site, old.certain, old.dtype, old.rank, old.categories)
    obj.inputs = (old,)
    return Reference(obj, ref, parts=ref.parts)


def detached(ref: Reference, site: Site, shares_version: bool) -> Reference:
    old = ref.obj.meta
    meta = AutogradMeta(old.storage, NeedsGrad.NO, saves=old.saves if shares_version else [])
    result = perhaps_shared(ref, meta, site)
    result.obj.layout, result.obj.expansion = ref.obj.layout, ref.obj.expansion
    return result


def write(
    state: State,
    target: Value,
    site: Site,
    form: Form,
    operation: str,
    operands: Sequence[Argument] = (),
    point: CopyPoint | None = None,
    index: ast.expr | None = None,
) -> tuple[Value, list[Write]]:
    """Records a write, and gives the references to the tensor that have passed `point`."""
    given = [pair for operand in operands for pair in references(operand.value)]
    tracked = state.tracking is not None
    if tracked and state.frame.watched and (state.focus.is_cheap_pass or state.focus.notes_copies):
        for ref, _ in references(target):
            _recognise_parameter(state, ref)
    for ref, when in (*references(target), *given):
        read(state, ref, when, site, tracked)
    after = state.through(point, target) if point else target
    time, writes = state.tick(), []
    for ref, when in references(after):
        if not consistent(state.when | when):
            continue
        obj, meta = ref.obj, ref.obj.meta
        event = Write(
            ref=ref,
            time=time,
            when=state.when | when,
            site=site,
            form=form,
            operation=operation,
            tracked=tracked,
            need=_need_here(state, [(ref, when)]),
            value_need=_need_here(state, [(other, when | w) for other, w in given]),
            in_forward=state.forward_depth > 0,
            leaf=meta.leaf,
            value=operands[0] if operands else None,
            value_from_layer=any(other.obj.meta.from_layer for other, _ in given),
            widens=any(_widens(obj, other.obj) for other, _ in given),
            index=index,
            callers=state.callers(),
            skipped_calls=meta.storage.skipped_calls,
            other_choices=state.conditions.choices & ~state.when,
            function=state.frame.function.node if state.frame.function else state.frame.module.tree,
        )
        if tracked and state.tracking:
            event.when |= state.tracking
        writes.append(event)
        meta.storage.writes.append(event)
        # Code that writes the result of a layer from a setting takes it for a new tensor.
        for hidden in () if obj.from_setting else meta.storage.hidden:
            hidden.obj.meta.storage.is_lost = True
    recorded: dict[AutogradMeta, list[Write]] = {}
    for event in writes if tracked else ():
        if (event.need or event.value_need) and not dtypes.is_integral(event.ref.obj.dtype):
            recorded.setdefault(event.ref.obj.meta, []).append(event)
    for meta, events in recorded.items():
        _add_node(state, meta, events, given)
    state.log.writes += writes
    for event in writes if form != "step" and not tracked and state.log.backwards else ():
        if event.ref.obj.meta.stands_for:
            # A write to each item of `parameters()` is a step by hand.
            state.log.steps.append(Step(site, event.ref.obj.meta, state.tick(), state.when))
            update_weights(state, state.log.steps[-1], event.ref)
    if state.iterators:
        resume_iterators(state, writes)
    return after, writes


def note_maker(state: State, result: Value, model: Value | None) -> None:
    for ref, _ in references(result) if state.focus.is_cheap_pass else ():
        state.log.makers.update((node, model) for node, _ in ref.obj.meta.graph_nodes)


def update_weights(state: State, event: Step, parameter: Reference) -> None:
    """Records the writes of a step to the saved weights that a parameter stands for."""
    meta = parameter.obj.meta
    weights = [parameter] if meta.leaf or meta.stands_for else []
    if meta.stands_for:
        meta.stands_for(weights.append)
    for weight in dict.fromkeys(weights):
        if weight.obj.meta.need and weight.obj.meta.saves:
            event.writes += write(state, weight, event.site, "step", "step")[1]


def _recognise_parameter(state: State, ref: Reference) -> None:
    """An attribute of an unknown object is a leaf if the project makes it a parameter."""
    meta = ref.obj.meta
    if meta.need != NeedsGrad.UNKNOWN or meta.graph_nodes:
        return
    first = [each.obj for each in ref.lineage() if each.obj.meta is meta][-1]
    if first.site and is_parameter(first.site, state.classes):
        meta.need, meta.leaf, meta.is_state = NeedsGrad.LIKELY, first.site, True
        first.kind = "tensor"


def _add_node(state: State, meta: AutogradMeta, writes: list[Write], given: Operands) -> None:
    """Adds one graph node for all the references through which a line may write to a tensor."""
    earlier, gate = meta.graph_nodes, _when_needed([(writes[0].ref, ALWAYS), *given])
    if not earlier:
        meta.need_before = meta.need
    elif len(earlier) > _MOST_NODES_LISTED:
        earlier = [(GraphNode(earlier[-1][0].time, earlier), ALWAYS)]
    step = GraphNode(state.tick(), [*earlier, *edges(given)])
    meta.graph_nodes = [*earlier, (step, gate | reduce(and_, (event.when for event in writes)))]
    if (need := max(event.value_need for event in writes)) > meta.need:
        meta.need, meta.leaf = need, None


def _widens(target: AbstractObject, operand: AbstractObject) -> bool:
    return not operand.is_scalar and dtypes.may_widen(target.dtype, operand.dtype)


def backward(state: State, roots: Value, site: Site, retains_graph: bool) -> None:
    losses = reachable(state, [roots], into_objects=False)
    event = Backward(edges(losses), state.tick(), state.when, site, retains_graph)
    event.is_given = need_of(losses) == NeedsGrad.UNKNOWN
    state.log.backwards.append(event)
