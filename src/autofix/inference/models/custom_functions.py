"""`Function.apply` of the project's own autograd Functions."""

from __future__ import annotations

from autofix.inference import autodiff, calls, objects, unknown_calls
from autofix.inference.conditions import DOUBTFUL
from autofix.inference.reading import reachable
from autofix.inference.state import State
from autofix.inference.values import (
    AbstractObject,
    Argument,
    Arguments,
    AutogradMeta,
    Class,
    Function,
    Reference,
    Restriction,
    TupleValue,
    UnionValue,
    Value,
    references,
)
from autofix.semantic.module import Site


def apply(state: State, of: Class, arguments: Arguments, site: Site) -> Value:
    forward = objects.class_member(state, of, "forward")
    if type(forward) is not Function:
        return unknown_calls.skipped(state, arguments, site, is_model=False, uses_arguments=True)
    inputs = [pair for value in arguments.values() for pair in references(value)]
    context, tracking, began = state.fresh("other", site), state.tracking, state.tick()
    has_context = objects.class_member(state, of, "setup_context") is None
    state.tracking = None
    result = calls.call_function(
        state, forward, arguments.after(Argument(context)) if has_context else arguments, site
    )
    state.tracking = tracking
    # Backward reads the attributes of the context as they are by then.
    state.escaped += [value for key, value in (context.obj.slots or {}).items() if type(key) is str]
    node = autodiff.computed(state, inputs, site)
    if not node.need:
        return result
    dirty = {ref.obj.meta for ref, _ in _given_to(state, context, "mark_dirty")}
    constant = {ref.obj for ref, _ in _given_to(state, context, "mark_non_differentiable")}
    outputs: dict[AbstractObject, Reference] = {}

    def output(value: Value) -> Value:
        if type(value) is TupleValue and not value.tail:
            return TupleValue(tuple(state.each(item, output) for item in value.head))
        if type(value) is not Reference or not references(value) or value.obj in constant:
            return value
        old = value.obj.meta
        if old in dirty:
            old.need, old.graph_nodes = node.need, node.graph_nodes
            outputs[value.obj] = value
            return value
        meta = AutogradMeta(
            old.storage, node.need, node.graph_nodes, old.saves, from_layer=node.from_layer
        )
        made = outputs[value.obj] = autodiff.perhaps_shared(value, meta, site)
        is_input = any(value.obj is ref.obj for ref, _ in inputs)
        if is_input or value.obj.is_view:
            made.obj.kind = "tensor"
            made.obj.restriction = Restriction("function", site, of.node.name, began)
        return made

    result = state.each(result, output)
    if type(result) is UnionValue:
        # Which result it gives hangs on its arguments, as with a dropout that is set to 0.
        result = UnionValue(
            [(v, when | DOUBTFUL if _is_restricted(v) else when) for v, when in result.options]
        )
    for ref, when in _given_to(state, context, "save_for_backward"):
        role = "result" if ref.obj in outputs else "input"
        autodiff.save(state, Argument(ref), node, site, of.node.name, role, node.need, when)
    return result


def _is_restricted(value: Value) -> bool:
    return type(value) is Reference and value.obj.restriction is not None


def _given_to(state: State, context: Reference, method: str) -> autodiff.Operands:
    given = (context.obj.slots or {}).get(("given", method))
    return reachable(state, [given], into_objects=False) if given else []
