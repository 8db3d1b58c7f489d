"""Models an optimizer's step, and the weights of the models whose code is not followed."""

from __future__ import annotations

import re

from autofix.inference import autodiff, truth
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


def unknown_step(state: State, arguments: Arguments, site: Site) -> None:
    """Handles `step` on an unknown object, which may be an optimizer or a gradient scaler."""
    given = [option for value in arguments.values() for option, _ in options(value)]
    for optimizer in (each for each in given if type(each) is Layer):
        step(state, optimizer, site)
    is_scaled = "scaler" in site.text.lower() and any(type(each) is Reference for each in given)
    if state.log.backwards and (is_scaled or not given) and "sched" not in site.text.lower():
        state.log.steps.append(Step(site, None, state.tick(), state.when))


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
    if not state.focus.follows_steps or not _may_have_weights(state, model):
        return
    weights = layers.any_parameter(state, model, site)
    weights.obj.meta.uses += tuple(node for node, _ in by.graph_nodes)
    need = autodiff.need_of(reachable(state, arguments.values(), into_objects=False))
    # Only a second layer saves its weights if the input needs no gradient.
    doubt = ALWAYS if need >= NeedsGrad.LIKELY else DOUBTFUL
    autodiff.save(state, Argument(weights), by, site, "the model", "weight", by.need, doubt)
