"""`torch.nn` layers and containers, and what every Module can do."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from autofix.inference import autodiff, calls, mappings, objects, sequences, unknown_calls
from autofix.inference.conditions import ALWAYS
from autofix.inference.joining import concatenate
from autofix.inference.models import (
    optimizers,
    promotion,
    tensor_calls,
    tensor_methods,
    unlisted_layers,
)
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.tables.layers import LAYERS, WEIGHTED_PREFIXES
from autofix.inference.values import (
    CONTENTS,
    FALSE,
    NONE,
    Argument,
    Arguments,
    Bound,
    DictValue,
    InstanceValue,
    Layer,
    ListValue,
    NeedsGrad,
    Reference,
    TupleValue,
    UnionValue,
    Value,
    WeightAction,
    constant,
    options,
    references,
)
from autofix.semantic.module import Site

OPTIMIZER = "optimizer"
_RETURN_SELF = frozenset(
    {"to", "cuda", "cpu", "train", "eval", "type", "share_memory", *dtypes.CASTS}
)
PUT_OFF = _RETURN_SELF | {
    *("parameters", "named_parameters", "modules", "named_modules", "named_children"),
    *("requires_grad_", "apply", "zero_grad", "state_dict", "load_state_dict"),
}
"""The methods that can be modelled before the constructor has run."""
METHODS = PUT_OFF | {
    *("register_buffer", "register_parameter", "add_module", "register_module", "append"),
    *("children", "forward"),
}


def build(state: State, name: str, arguments: Arguments, site: Site) -> Value:
    layer, first = Layer(name, site, arguments), arguments.value(0)
    if name in ("ModuleDict", "ParameterDict"):
        return mappings.copy(state, first or NONE, site)
    if name in ("ModuleList", "ParameterList"):
        layer.slots[CONTENTS] = sequences.items(state, first, site) if first else TupleValue()
    elif name == "Sequential":
        row = TupleValue(tuple(argument.value for argument in arguments.positional))
        if type(first) is DictValue:
            row = (
                sequences.contents(mappings.method(state, first, "values", Arguments(), site))
                or row
            )
        layer.slots[CONTENTS] = concatenate(row, arguments.more) if arguments.more else row
    elif (name in LAYERS and LAYERS[name].has_weight) or name.startswith(WEIGHTED_PREFIXES):
        plain = FALSE.value in (
            constant(arguments.value(None, k)) for k in ("affine", "elementwise_affine")
        )
        if not plain:
            dtype = arguments.find(None, "dtype")
            layer.weight = new_parameter(state, site, promotion.dtype_named(dtype))
            layer.weight.obj.categories = dtypes.ANY if dtype else dtypes.FLOATS
    if any(constant(option) is True for option, _ in options(_flag(layer).value)):
        state.log.idle_layers.add(layer)
    return layer


def new_parameter(
    state: State, site: Site, dtype: str | None = None, need: NeedsGrad = NeedsGrad.YES
) -> Reference:
    ref = state.fresh("tensor", site, need)
    ref.obj.dtype, ref.obj.meta.leaf, ref.obj.meta.is_state = dtype, site, True
    return ref


def _flag(layer: Layer) -> Argument:
    position = LAYERS[layer.name].inplace_position if layer.name in LAYERS else None
    found = layer.arguments.find(position, "inplace") if position is not None else None
    return (
        Argument(layer.slots["inplace"]) if "inplace" in layer.slots else found or Argument(FALSE)
    )


def call(state: State, layer: Layer, arguments: Arguments, site: Site) -> Value:
    state.log.idle_layers.discard(layer)
    first = arguments.find(0, "input")
    if first is None:
        return unknown_calls.model(state, NONE, arguments, site)
    if layer.name == "Identity":
        return first.value
    if layer.name == "Sequential":
        return _call_in_turn(state, sequences.contents(layer) or TupleValue(), first, site)
    if layer.name not in LAYERS:
        return unlisted_layers.call(state, layer, arguments, site)
    operation = LAYERS[layer.name].operation
    keywords = {k: a for k, a in layer.arguments.keywords.items() if k in ("reduction", "reduce")}
    if layer.arguments.more_keywords or (
        layer.name.endswith("Loss")
        and (len(layer.arguments.positional) > 1 or "reduction" in layer.slots)
    ):
        keywords["reduction"] = Argument(state.fresh("str"))
    if operation.startswith("dropout") and constant(layer.arguments.value(0, "p")) == 0:
        return first.value
    if operation.startswith("adaptive") and (size := layer.arguments.find(0, "output_size")):
        keywords["output_size"] = size
    if layer.weight:
        keywords["weight"] = Argument(layer.weight)
    given = Arguments(arguments.positional, {**arguments.keywords, **keywords})
    result = with_flag(state, operation, given, _flag(layer), site, layer)
    if layer.weight:
        autodiff.note_maker(state, result, layer)
    for ref, _ in references(result) if layer.weight else ():
        ref.obj.meta.from_layer = True
    return result


def with_flag(
    state: State,
    operation: str,
    arguments: Arguments,
    flag: Argument,
    site: Site,
    layer: Layer | None,
) -> Value:
    """An operation that works in place if `flag` is shown to be true."""

    def under(setting: Value) -> Value:
        if constant(setting) is not True or not arguments.positional:
            return tensor_calls.apply(state, operation, arguments, site)
        autodiff.mark_tensor(arguments.value(0))
        point = state.copy_point("flag", flag.site) if flag.site else None
        target = Arguments(arguments.positional[:1])
        result, writes = tensor_calls.in_place(state, operation, target, site, "flag", point)
        for event in writes:
            event.layer = layer
        if point:
            point.in_sequential = (
                layer is not None and site == layer.site and target.positional[0].site is None
            )
        return result

    is_ever_set = any(constant(option) is True for option, _ in options(flag.value))
    return state.each(flag.value, under) if is_ever_set else under(FALSE)


def _call_in_turn(state: State, seq: TupleValue, current: Argument, site: Site) -> Value:
    def step(layer: Value) -> Value:
        return calls.call(
            state, layer, Arguments([current]), layer.site if type(layer) is Layer else site
        )

    for layer, when in [*((layer, ALWAYS) for layer in seq.head), *seq.tail]:
        present = UnionValue([(option, when | inner) for option, inner in options(layer)])
        sides = [(w, partial(step, option)) for option, w in present.options]
        if when & ~state.when:
            unchanged = current.value
            sides.append(
                (
                    state.conditions.negation(when & ~state.when),
                    partial(state.join, [(unchanged, ALWAYS)]),
                )
            )
        current = Argument(state.branch(sides) or current.value)
    return current.value


def attribute(state: State, layer: Layer, name: str, site: Site) -> Value:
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
    if key not in state.memo:
        if layer.weight and ("weight" in name or "bias" in name):
            other = new_parameter(
                state, layer.site, layer.weight.obj.dtype, layer.weight.obj.meta.need
            )
            other.obj.certain, other.obj.meta.leaf = False, layer.weight.obj.meta.leaf
            other.obj.meta.storage.is_kept = True
            state.memo[key] = other
        else:
            state.memo[key] = state.fresh(None, site)
    return state.memo[key]


def for_each_weight(state: State, owner: Value, action: WeightAction) -> None:
    """Applies `action` to the weights, and later to those of submodules that are not yet built."""
    seen, pending = set[Value](), [owner]
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if type(value) is Reference and value.obj.meta.is_state and value.obj.meta.leaf:
            action(value)
        elif type(value) is Reference:
            pending.append(state.memo.get((value.obj, "parameters"), NONE))
        elif type(value) is InstanceValue and value.of.is_module:
            value.once_built += (action,) if value.pending else ()
            pending += [*value.slots.values(), state.memo.get((value, "parameters"), NONE)]
        elif type(value) is Layer and value.name != OPTIMIZER:
            if value.weight:
                action(value.weight)
            pending += [*value.slots.values(), state.memo.get((value, "bias"), NONE)]
        elif type(value) is DictValue:
            pending += value.slots.values()
        elif type(value) is TupleValue:
            pending += [*value.head, *(item for item, _ in value.tail)]
        elif type(value) is UnionValue:
            pending += [option for option, _ in value.options]


def any_parameter(state: State, owner: Value, site: Site) -> Reference:
    """Gives one tensor that stands for all the weights of a model."""
    key = (owner.obj if type(owner) is Reference else owner, "parameters")
    if key not in state.memo:
        needs = list[NeedsGrad]()
        for_each_weight(state, owner, lambda weight: needs.append(weight.obj.meta.need))
        ref = new_parameter(state, site, need=max(needs, default=NeedsGrad.LIKELY))
        ref.obj.meta.stands_for = partial(for_each_weight, state, owner)
        ref.obj.meta.storage.is_argument = (
            type(owner) is Reference and owner.obj.meta.storage.is_argument
        )
        state.memo[key] = ref
    found = state.memo[key]
    assert type(found) is Reference
    return found


def method(state: State, owner: Value, name: str, arguments: Arguments, site: Site) -> Value:
    """A method that `nn.Module`, a container or an optimizer defines."""
    first, second = arguments.value(0, "name"), arguments.value(1, "tensor")
    if name in ("parameters", "named_parameters"):
        parameter = any_parameter(state, owner, site)
        item = parameter if name == "parameters" else TupleValue((state.fresh("str"), parameter))
        return TupleValue(tail=[(item, ALWAYS)], kind="generator")
    if name in _RETURN_SELF:
        named = (promotion.dtype_named(Argument(value)) for value in arguments.values())
        if dtype := dtypes.CASTS.get(name) or next(filter(None, named), None):
            for_each_weight(state, owner, lambda weight: setattr(weight.obj, "dtype", dtype))
        return owner
    if name == "requires_grad_":
        tensor_methods.set_requires_grad(
            state, any_parameter(state, owner, site), arguments.value(0, "requires_grad"), site
        )
        return owner
    if name == "apply" and first:
        if not any(type(option) is Reference for option, _ in options(first)):
            calls.call(state, first, Arguments([Argument(state.fresh(None, site))]), site)
            return owner
        return unknown_calls.model(state, owner, arguments, site)
    if name == "step" and type(owner) is Layer:
        optimizers.step(state, owner, site)
        return NONE
    if name == "manual_backward":
        return unknown_calls.method(state, owner, name, arguments, site)
    if name == "forward" and type(owner) is Layer:
        return call(state, owner, arguments, site)
    if name == "forward" and type(owner) is InstanceValue:
        return base_method(state, owner, name, arguments, site)
    container = owner.slots.get(sequences.BASE_LAYER) if type(owner) is InstanceValue else owner
    if name in ("append", "extend", "insert", "add_module") and type(container) is Layer:
        sequences.list_method(state, container, name, arguments, site)
    if name.startswith(("register_", "add_module")) and second:
        for ref, _ in references(second):
            ref.obj.meta.is_state = True
        if isinstance(key := constant(first), str):
            objects.set_attribute(state, owner, key, second, site)
    if name == "children" and (seq := sequences.contents(container)):
        return replace(seq, kind="generator")
    return state.fresh(None, site)


def base_method(
    state: State, instance: InstanceValue, name: str, arguments: Arguments, site: Site
) -> Value:
    """A method that the instance has from a library class."""
    if name == "__init__":
        for meta in instance.of.library_bases:
            if meta.startswith("torch.nn.") and (last := meta.rpartition(".")[2]) != "Module":
                instance.slots[sequences.BASE_LAYER] = build(state, last, arguments, site)
            elif meta.startswith("torch.optim."):
                instance.slots[sequences.BASE_LAYER] = Layer(OPTIMIZER, site, arguments)
            elif not meta and (optimizer := optimizers.over(state, arguments.values(), site)):
                instance.slots[sequences.BASE_LAYER] = optimizer
        return NONE
    layer = instance.slots.get(sequences.BASE_LAYER)
    if name == "__call__" and objects.class_member(state, instance.of, "forward"):
        return calls.call(
            state, objects.attribute(state, instance, "forward", site), arguments, site
        )
    if name in ("forward", "__call__"):
        if type(layer) is Layer:
            return call(state, layer, arguments, site)
        return unknown_calls.model(state, instance, arguments, site)
    if name in METHODS:
        return method(state, instance, name, arguments, site)
    return unknown_calls.method(state, instance, name, arguments, site)


def deep_copy(state: State, value: Value, site: Site, depth: int = 0) -> Value:
    """A copy has weights of its own, which matters when one of the two is frozen or stepped."""

    def copied(inner: Value) -> Value:
        return deep_copy(state, inner, site, depth + 1) if depth < 12 else inner

    state.work += 1
    if state.work > state.allowance + 2_000:
        return state.fresh(None, site)
    if type(value) is Reference and value.obj.kind in (None, "tensor"):
        result = unknown_calls.result_of(state, [value], site)
        old, meta = value.obj.meta, result.obj.meta
        result.obj.kind, result.obj.rank = value.obj.kind, value.obj.rank
        promotion.of([value]).give_to(result.obj)
        meta.need, meta.leaf, meta.is_state, meta.graph_nodes = (
            old.need if old.leaf or not old.graph_nodes else NeedsGrad.NO,
            old.leaf,
            old.is_state,
            (),
        )
        return result
    if type(value) is InstanceValue:
        twin = InstanceValue(
            value.of,
            state.when,
            {k: copied(v) for k, v in value.slots.items()},
            pending=value.pending,
            once_built=value.once_built,
        )
        state.instances.append(twin)
        return twin
    if type(value) is Layer:
        weight = copied(value.weight) if value.weight else None
        slots = {key: copied(inner) for key, inner in value.slots.items()}
        return Layer(
            value.name,
            value.site,
            value.arguments,
            slots,
            weight if type(weight) is Reference else None,
        )
    if type(value) is TupleValue:
        return TupleValue(
            tuple(map(copied, value.head)),
            [(copied(v), w) for v, w in value.tail],
            aligned=value.aligned,
        )
    if type(value) is UnionValue:
        return UnionValue([(copied(option), when) for option, when in value.options])
    if type(value) is ListValue:
        return ListValue({CONTENTS: copied(value.slots[CONTENTS])}, value.is_set)
    if type(value) is DictValue:
        return DictValue(
            {k: copied(v) for k, v in value.slots.items()}, value.copy_of and state.fresh(None)
        )
    return value
