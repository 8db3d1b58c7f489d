"""`Function.apply` of the project's own autograd Functions."""

from __future__ import annotations

from autofix.analysis.flow import autodiff, calls, objects, unknown_calls
from autofix.analysis.flow.conditions import DOUBTFUL
from autofix.analysis.flow.reading import reachable
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    Argument,
    Arguments,
    Base,
    Class,
    Core,
    Either,
    Function,
    Restriction,
    Row,
    Thing,
    Value,
    things,
)
from autofix.analysis.module import Site


def apply(run: Run, of: Class, arguments: Arguments, site: Site) -> Value:
    forward = objects.class_member(run, of, "forward")
    if type(forward) is not Function:
        return unknown_calls.skipped(run, arguments, site, is_model=False)
    inputs = [pair for value in arguments.values() for pair in things(value)]
    context, tracking, began = run.fresh("other", site), run.tracking, run.tick()
    has_context = objects.class_member(run, of, "setup_context") is None
    run.tracking = None
    result = calls.call_function(
        run, forward, arguments.after(Argument(context)) if has_context else arguments, site
    )
    run.tracking = tracking
    # Backward reads the attributes of the context as they are by then.
    run.escaped += [value for key, value in (context.core.slots or {}).items() if type(key) is str]
    node = autodiff.computed(run, inputs, site)
    if not node.need:
        return result
    dirty = {thing.core.base for thing, _ in _given_to(run, context, "mark_dirty")}
    constant = {thing.core for thing, _ in _given_to(run, context, "mark_non_differentiable")}
    outputs: dict[Core, Thing] = {}

    def output(value: Value) -> Value:
        if type(value) is Row and not value.tail:
            return Row(tuple(run.each(item, output) for item in value.head))
        if type(value) is not Thing or not things(value) or value.core in constant:
            return value
        old = value.core.base
        if old in dirty:
            old.need, old.steps = node.need, node.steps
            return value
        base = Base(old.memory, node.need, node.steps, old.saves, from_layer=node.from_layer)
        made = outputs[value.core] = autodiff.perhaps_shared(value, base, site)
        is_input = any(value.core is thing.core for thing, _ in inputs)
        if is_input or value.core.is_view:
            made.core.kind = "tensor"
            made.core.restriction = Restriction("function", site, of.node.name, began)
        return made

    result = run.each(result, output)
    if type(result) is Either:
        # Which result it gives hangs on its arguments, as with a dropout that is set to 0.
        result = Either(
            [(v, when | DOUBTFUL if _is_restricted(v) else when) for v, when in result.options]
        )
    for thing, when in _given_to(run, context, "save_for_backward"):
        role = "result" if thing.core in outputs else "input"
        autodiff.save(run, Argument(thing), node, site, of.node.name, role, node.need, when)
    return result


def _is_restricted(value: Value) -> bool:
    return type(value) is Thing and value.core.restriction is not None


def _given_to(run: Run, context: Thing, method: str) -> autodiff.Operands:
    given = (context.core.slots or {}).get(("given", method))
    return reachable(run, [given], into_objects=False) if given else []
