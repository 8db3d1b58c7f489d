"""`torch.nn` layers and containers, what every Module can do, and optimizers."""

from __future__ import annotations

from functools import partial

from autofix.analysis.flow import (
    autodiff,
    calls,
    mappings,
    objects,
    sequences,
    tensor_calls,
    tensor_methods,
    unknown_calls,
    unlisted_layers,
)
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.joining import concatenate
from autofix.analysis.flow.reading import reachable
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    CONTENTS,
    FALSE,
    NONE,
    Argument,
    Arguments,
    Bound,
    Box,
    Either,
    Instance,
    Layer,
    Need,
    Row,
    Table,
    Thing,
    Value,
    constant,
    options,
    things,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes
from autofix.analysis.tensors.layers import (
    LAYERS,
    WEIGHTED_PREFIXES,
)

OPTIMIZER = "optimizer"
_RETURN_SELF = frozenset(
    {"to", "cuda", "cpu", "train", "eval", "type", "share_memory", *dtypes.CASTS}
)
METHODS = _RETURN_SELF | {
    *("parameters", "named_parameters", "modules", "named_modules", "children", "named_children"),
    *("register_buffer", "register_parameter", "add_module", "register_module", "append"),
    *("requires_grad_", "apply", "zero_grad", "forward", "state_dict", "load_state_dict"),
}


def build(run: Run, name: str, arguments: Arguments, site: Site) -> Value:
    layer, first = Layer(name, site, arguments), arguments.value(0)
    if name in ("ModuleDict", "ParameterDict"):
        return mappings.copy(run, first or NONE, site)
    if name in ("ModuleList", "ParameterList"):
        layer.slots[CONTENTS] = sequences.items(run, first, site) if first else Row()
    elif name == "Sequential":
        row = Row(tuple(argument.value for argument in arguments.positional))
        if type(first) is Table:
            row = (
                sequences.contents(mappings.method(run, first, "values", Arguments(), site)) or row
            )
        layer.slots[CONTENTS] = concatenate(row, arguments.more) if arguments.more else row
    elif (name in LAYERS and LAYERS[name].has_weight) or name.startswith(WEIGHTED_PREFIXES):
        plain = FALSE.value in (
            constant(arguments.value(None, k)) for k in ("affine", "elementwise_affine")
        )
        if not plain:
            layer.weight = new_parameter(
                run, site, tensor_calls.dtype_named(arguments.find(None, "dtype"))
            )
    if any(constant(option) is True for option, _ in options(_flag(layer).value)):
        run.trace.idle_layers.add(layer)
    return layer


def new_parameter(run: Run, site: Site, dtype: str | None = None, need: Need = Need.YES) -> Thing:
    thing = run.fresh("tensor", site, need)
    thing.core.dtype, thing.core.base.leaf, thing.core.base.is_state = dtype, site, True
    return thing


def _flag(layer: Layer) -> Argument:
    position = LAYERS[layer.name].inplace_position if layer.name in LAYERS else None
    found = layer.arguments.find(position, "inplace") if position is not None else None
    return (
        Argument(layer.slots["inplace"]) if "inplace" in layer.slots else found or Argument(FALSE)
    )


def call(run: Run, layer: Layer, arguments: Arguments, site: Site) -> Value:
    run.trace.idle_layers.discard(layer)
    first = arguments.find(0, "input")
    if first is None:
        return unknown_calls.model(run, NONE, arguments, site)
    if layer.name == "Identity":
        return first.value
    if layer.name == "Sequential":
        return _call_in_turn(run, sequences.contents(layer) or Row(), first, site)
    if layer.name not in LAYERS:
        return unlisted_layers.call(run, layer, arguments, site)
    operation = LAYERS[layer.name].operation
    keywords = {k: a for k, a in layer.arguments.keywords.items() if k in ("reduction", "reduce")}
    if layer.arguments.more_keywords or (
        layer.name.endswith("Loss")
        and (len(layer.arguments.positional) > 1 or "reduction" in layer.slots)
    ):
        keywords["reduction"] = Argument(run.fresh("str"))
    if operation.startswith("dropout") and constant(layer.arguments.value(0, "p")) == 0:
        return first.value
    if operation.startswith("adaptive") and (size := layer.arguments.find(0, "output_size")):
        keywords["output_size"] = size
    if layer.weight:
        keywords["weight"] = Argument(layer.weight)
    given = Arguments(arguments.positional, {**arguments.keywords, **keywords})
    result = with_flag(run, operation, given, _flag(layer), site, layer)
    for thing, _ in things(result) if layer.weight else ():
        thing.core.base.from_layer = True
    return result


def with_flag(
    run: Run, operation: str, arguments: Arguments, flag: Argument, site: Site, layer: Layer | None
) -> Value:
    """An operation that works in place if `flag` is shown to be true."""

    def under(setting: Value) -> Value:
        if constant(setting) is not True or not arguments.positional:
            return tensor_calls.apply(run, operation, arguments, site)
        autodiff.mark_tensor(arguments.value(0))
        cut = run.cut("flag", flag.site) if flag.site else None
        target = Arguments(arguments.positional[:1])
        result, writes = tensor_calls.in_place(run, operation, target, site, "flag", cut)
        for event in writes:
            event.layer = layer
        if cut:
            cut.in_sequential = (
                layer is not None and site == layer.site and target.positional[0].site is None
            )
        return result

    is_ever_set = any(constant(option) is True for option, _ in options(flag.value))
    return run.each(flag.value, under) if is_ever_set else under(FALSE)


def _call_in_turn(run: Run, row: Row, current: Argument, site: Site) -> Value:
    def step(layer: Value) -> Value:
        return calls.call(
            run, layer, Arguments([current]), layer.site if type(layer) is Layer else site
        )

    for layer, when in [*((layer, ALWAYS) for layer in row.head), *row.tail]:
        present = Either([(option, when | inner) for option, inner in options(layer)])
        sides = [(w, partial(step, option)) for option, w in present.options]
        if when & ~run.when:
            unchanged = current.value
            sides.append(
                (
                    run.conditions.negation(when & ~run.when),
                    partial(run.join, [(unchanged, ALWAYS)]),
                )
            )
        current = Argument(run.branch(sides) or current.value)
    return current.value


def attribute(run: Run, layer: Layer, name: str, site: Site) -> Value:
    if name in layer.slots:
        return layer.slots[name]
    if name == "training":
        return objects.IS_TRAINING
    if name in METHODS or name in ("step", "extend", "insert"):
        return Bound(layer, name)
    if name == "module":
        return layer
    if layer.weight and name == "weight":
        return layer.weight
    key = (layer, name)
    if key not in run.memo:
        if layer.weight and ("weight" in name or "bias" in name):
            other = new_parameter(
                run, layer.site, layer.weight.core.dtype, layer.weight.core.base.need
            )
            other.core.certain, other.core.base.leaf = False, layer.weight.core.base.leaf
            other.core.base.memory.is_kept = True
            run.memo[key] = other
        else:
            run.memo[key] = run.fresh(None, site)
    return run.memo[key]


def weights(run: Run, owner: Value, build_idle: bool) -> list[Thing]:
    found, seen, pending = [], set[Value](), [owner]
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if type(value) is Thing and value.core.base.is_state and value.core.base.leaf:
            found.append(value)
        elif type(value) is Instance and value.of.is_module:
            if build_idle:
                calls.finish_building(run, value)
            pending += value.slots.values()
        elif type(value) is Layer and value.name != OPTIMIZER:
            found += [value.weight] if value.weight else []
            pending += [*value.slots.values(), run.memo.get((value, "bias"), NONE)]
        elif type(value) is Table:
            pending += value.slots.values()
        elif type(value) is Row:
            pending += [*value.head, *(item for item, _ in value.tail)]
        elif type(value) is Either:
            pending += [option for option, _ in value.options]
    return found


def _any_parameter(run: Run, owner: Value, site: Site) -> Thing:
    key = (owner.core if type(owner) is Thing else owner, "parameters")
    if key not in run.memo:
        needs = [weight.core.base.need for weight in weights(run, owner, False)]
        thing = new_parameter(run, site, need=max(needs, default=Need.LIKELY))
        thing.core.base.stands_for = partial(weights, run, owner)
        thing.core.base.memory.is_argument = (
            type(owner) is Thing and owner.core.base.memory.is_argument
        )
        run.memo[key] = thing
    found = run.memo[key]
    assert type(found) is Thing
    return found


def method(run: Run, owner: Value, name: str, arguments: Arguments, site: Site) -> Value:
    """A method that `nn.Module`, a container or an optimizer defines."""
    first, second = arguments.value(0, "name"), arguments.value(1, "tensor")
    if name in ("parameters", "named_parameters"):
        parameter = _any_parameter(run, owner, site)
        return Row(
            tail=[
                (parameter if name == "parameters" else Row((run.fresh("str"), parameter)), ALWAYS)
            ]
        )
    if name in _RETURN_SELF:
        named = (tensor_calls.dtype_named(Argument(value)) for value in arguments.values())
        if dtype := dtypes.CASTS.get(name) or next(filter(None, named), None):
            for weight in weights(run, owner, False):
                weight.core.dtype = dtype
        return owner
    if name == "requires_grad_":
        tensor_methods.set_requires_grad(
            run, _any_parameter(run, owner, site), arguments.value(0, "requires_grad"), site
        )
        return owner
    if name == "apply" and first:
        if not any(type(option) is Thing for option, _ in options(first)):
            calls.call(run, first, Arguments([Argument(run.fresh(None, site))]), site)
            return owner
        return unknown_calls.model(run, owner, arguments, site)
    if name == "step" and type(owner) is Layer:
        return _step(run, owner, site)
    if name == "forward" and type(owner) is Layer:
        return call(run, owner, arguments, site)
    if name == "forward" and type(owner) is Instance:
        return base_method(run, owner, name, arguments, site)
    container = owner.slots.get(sequences.BASE_LAYER) if type(owner) is Instance else owner
    if name in ("append", "extend", "insert", "add_module") and type(container) is Layer:
        sequences.list_method(run, container, name, arguments, site)
    if name.startswith(("register_", "add_module")) and second:
        for thing, _ in things(second):
            thing.core.base.is_state = True
        if isinstance(key := constant(first), str):
            objects.set_attribute(run, owner, key, second, site)
    if name.endswith("children") and (row := sequences.contents(container)) and name == "children":
        return row
    return run.fresh(None, site)


def base_method(run: Run, instance: Instance, name: str, arguments: Arguments, site: Site) -> Value:
    """A method that the instance has from a library class."""
    if name == "__init__":
        for base in instance.of.library_bases:
            if base.startswith("torch.nn.") and (last := base.rpartition(".")[2]) != "Module":
                instance.slots[sequences.BASE_LAYER] = build(run, last, arguments, site)
            elif base.startswith("torch.optim."):
                instance.slots[sequences.BASE_LAYER] = Layer(OPTIMIZER, site, arguments)
        return NONE
    layer = instance.slots.get(sequences.BASE_LAYER)
    if name == "__call__" and objects.class_member(run, instance.of, "forward"):
        return calls.call(run, objects.attribute(run, instance, "forward", site), arguments, site)
    if name in ("forward", "__call__"):
        if type(layer) is Layer:
            return call(run, layer, arguments, site)
        return unknown_calls.model(run, instance, arguments, site)
    if name in METHODS:
        return method(run, instance, name, arguments, site)
    return unknown_calls.method(run, instance, name, arguments, site)


def _step(run: Run, optimizer: Layer, site: Site) -> Value:
    if optimizer.name != OPTIMIZER or not run.trace.backwards:
        return NONE
    groups = optimizer.arguments.value(0, "params") or NONE
    tracking, start, run.tracking = run.tracking, run.when, None
    for thing, when in reachable(run, [groups], into_objects=False):
        base = thing.core.base
        # A filtered list may well leave out the weights that matter.
        run.when = start | (DOUBTFUL if when & ~start else ALWAYS)
        for weight in base.stands_for(False) if base.stands_for else [thing]:
            if weight.core.base.leaf and weight.core.base.saves:
                autodiff.write(run, weight, site, "step", "step")
    run.tracking, run.when = tracking, start
    return NONE


def deep_copy(run: Run, value: Value, site: Site, depth: int = 0) -> Value:
    """A copy has weights of its own, which matters when one of the two is frozen or stepped."""

    def copied(inner: Value) -> Value:
        return deep_copy(run, inner, site, depth + 1) if depth < 12 else inner

    run.work += 1
    if run.work > run.allowance + 2_000:
        return run.fresh(None, site)
    if type(value) is Thing and value.core.kind in (None, "tensor"):
        result = unknown_calls.result_of(run, [value], site)
        old, base = value.core.base, result.core.base
        result.core.kind, result.core.dtype = value.core.kind, value.core.dtype
        base.need, base.leaf, base.is_state, base.steps = (
            old.need if old.leaf or not old.steps else Need.NO,
            old.leaf,
            old.is_state,
            (),
        )
        return result
    if type(value) is Instance:
        twin = Instance(
            value.of,
            run.when,
            {k: copied(v) for k, v in value.slots.items()},
            pending=value.pending,
        )
        run.instances.append(twin)
        return twin
    if type(value) is Layer:
        weight = copied(value.weight) if value.weight else None
        slots = {key: copied(inner) for key, inner in value.slots.items()}
        return Layer(
            value.name,
            value.site,
            value.arguments,
            slots,
            weight if type(weight) is Thing else None,
        )
    if type(value) is Row:
        return Row(
            tuple(map(copied, value.head)),
            [(copied(v), w) for v, w in value.tail],
            aligned=value.aligned,
        )
    if type(value) is Either:
        return Either([(copied(option), when) for option, when in value.options])
    if type(value) is Box:
        return Box({CONTENTS: copied(value.slots[CONTENTS])})
    if type(value) is Table:
        return Table(
            {k: copied(v) for k, v in value.slots.items()}, value.copy_of and run.fresh(None)
        )
    return value
