"""Models an optimizer's step, and the weights of the models whose code is not followed."""

from __future__ import annotations

import re
from typing import cast

from autofix.inference import autodiff, sequences, truth
from autofix.inference.callers import code_matches
from autofix.inference.conditions import ALWAYS, DOUBTFUL, PathCondition
from autofix.inference.events import Step
from autofix.inference.models import layers
from autofix.inference.reading import reachable
from autofix.inference.state import State
from autofix.inference.values import (
    NONE,
    Argument,
    Arguments,
    AutogradMeta,
    InstanceValue,
    Layer,
    NeedsGrad,
    Reference,
    TupleValue,
    Value,
    options,
)
from autofix.semantic.module import Site

_BUILDS_A_PART = re.compile(r"=.*\w\(|append\(|add_module\(")


def step(state: State, optimizer: Layer, site: Site) -> None:
    if optimizer.name != layers.OPTIMIZER or not state.log.backwards:
        return
    event = Step(site, optimizer, state.tick(), state.when)
    state.log.steps.append(event)
    tracking, start, state.tracking = state.tracking, state.when, None
    for group, chosen in options(optimizer.arguments.value(0, "params") or NONE):
        state.when, is_filtered = start, type(group) is not TupleValue or group.lazy is not None
        for ref, when in reachable(state, [group], into_objects=False):
            taken = _doubt(state, ref, when & ~start) if is_filtered else when
            state.when = start | chosen | taken
            autodiff.update_weights(state, event, ref)
    state.tracking, state.when = tracking, start


def _doubt(state: State, parameter: Reference, when: PathCondition) -> PathCondition:
    """A filter may well leave out the weights that matter, unless it takes all the trained ones."""
    flag = state.memo.get((parameter.obj, "requires_grad"))
    is_trained = (truth.of(state, flag)[0] if flag else None) or ALWAYS
    return DOUBTFUL if when & ~is_trained else ALWAYS


def over(state: State, given: list[Value], site: Site) -> Layer | None:
    """The optimizer that unknown code is taken to build, if it is given a model's parameters."""
    if state.focus.follows_steps:
        for value in given:
            if any(ref.obj.meta.stands_for for ref, _ in reachable(state, [value], False)):
                return Layer(layers.OPTIMIZER, site, Arguments([Argument(value)]))
    return None


def _as_optimizer(state: State, value: Value) -> Value:
    if type(value) is InstanceValue:
        return value.slots.get(sequences.BASE_LAYER, value)
    return state.memo.get((value.obj, "optimizer"), value) if type(value) is Reference else value


def unknown_step(state: State, receiver: Value, arguments: Arguments, site: Site) -> None:
    """Handles `step` on an unknown object, which may be an optimizer or a gradient scaler."""
    given = [option for value in arguments.values() for option, _ in options(value)]
    candidates = [_as_optimizer(state, each) for each in given or [receiver]]
    if shown := [each for each in candidates if type(each) is Layer]:
        for optimizer in shown:
            step(state, optimizer, site)
        return
    is_scaled = "scaler" in site.text.lower() and any(type(each) is Reference for each in given)
    if state.log.backwards and (is_scaled or not given) and "sched" not in site.text.lower():
        event = Step(site, None, state.tick(), state.when)
        state.log.steps.append(event)
        tracking, start = state.tracking, state.when
        state.tracking, state.when = None, start | DOUBTFUL
        for weight in list(state.log.used_weights.values()):
            if weight.obj.meta.saves:
                event.writes += autodiff.write(state, weight, site, "step", "step")[1]
        state.tracking, state.when = tracking, start


def _may_have_weights(state: State, model: Value) -> bool:
    """An activation has none, and two networks may well share one."""
    if type(model) is Reference:
        return (model.obj, "parameters") in state.memo or model.obj.made_by is not None
    lineage = model.of.lineage if type(model) is InstanceValue else ()
    built = (state.classes.declared(Site(of.module, of.node), "__init__") for of in lineage)
    return any(each and code_matches(each, _BUILDS_A_PART) for each in built)


def save_weights(
    state: State, model: Value, arguments: Arguments, by: AutogradMeta, site: Site
) -> None:
    """Notes that a model which is not followed saves its weights, for the gradient of its input."""
    if not state.focus.follows_steps:
        return
    if _may_have_weights(state, model):
        weights = layers.any_parameter(state, model, site)
    elif type(model) is Reference:
        # No optimizer is shown to hold these, but an unknown one may.
        key = model.obj, "unheld parameters"
        weights = cast(Reference, state.memo.setdefault(key, layers.new_parameter(state, site)))
    else:
        return
    weights.obj.meta.uses += tuple(node for node, _ in by.graph_nodes)
    state.log.used_weights.setdefault(weights.obj.meta, weights)
    need = autodiff.need_of(reachable(state, arguments.values(), into_objects=False))
    # Only a second layer saves its weights if the input needs no gradient.
    doubt = ALWAYS if need >= NeedsGrad.LIKELY else DOUBTFUL
    autodiff.save(state, Argument(weights), by, site, "the model", "weight", by.need, doubt)
