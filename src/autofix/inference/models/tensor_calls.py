"""Applies a row of the operation table to described operands."""

from __future__ import annotations

from itertools import zip_longest

from autofix.inference import autodiff
from autofix.inference.conditions import ALWAYS, DOUBTFUL, TRAINING, PathCondition
from autofix.inference.events import CopyPoint, Form, Use, Write
from autofix.inference.models import promotion, ranks, tensor_views
from autofix.inference.reading import reachable, read_all
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import (
    LABEL_ROLES,
    OPERATIONS,
    POSITIONS,
    RANKS,
    RESULT,
    SAME_DTYPE_OPERANDS,
    SEVERAL_RESULTS,
    TAKE_SIZES,
    UNLISTED_DTYPES,
    Operation,
)
from autofix.inference.values import (
    AbstractObject,
    Argument,
    Arguments,
    AutogradMeta,
    Const,
    Kind,
    NeedsGrad,
    Reference,
    TupleValue,
    Value,
    constant,
    references,
)
from autofix.semantic.module import Site

Bound = dict[str, Argument]

_MAY_BE_NUMBERS = frozenset({"other", "exponent", "value", "src", "min", "max", "dim", "p"})
_TAKE_CLASSES = ("cross_entropy", "nll_loss", "multi_margin_loss", "multilabel_margin_loss")
_NUMBERS_INDEX = ("one_hot", "bincount")
_AUTOCAST_LOWERS = ("linear", "conv", "matmul", "mm", "bmm")


def bind(operation: Operation, arguments: Arguments) -> Bound:
    bound = dict(zip(operation.parameters, arguments.positional, strict=False))
    bound.update(arguments.keywords)
    if "axis" in bound:
        bound["dim"] = bound["axis"]
    if "input" in bound and operation.parameters[0] == "indices":
        bound["indices"] = bound.pop("input")
    return bound


def apply(
    state: State, name: str, arguments: Arguments, site: Site, is_torch: bool = True
) -> Value:
    """`is_torch` is false for operators and methods that other types have too."""
    operation = OPERATIONS[name]
    bound = bind(operation, arguments)
    first = bound.get(operation.parameters[0])
    if first is None:
        return unlisted(state, arguments, site)
    if is_torch:
        for parameter in operation.parameters:
            if parameter in bound and _takes_only_tensors(operation, parameter):
                autodiff.mark_tensor(bound[parameter].value)
    if operation.result in tensor_views.RESULTS:
        return state.each(
            first.value, lambda v: tensor_views.make(state, operation, v, arguments, site)
        )
    if operation.result == "with indices":
        return _with_indices(state, operation, bound, arguments, site, is_torch)
    result = _compute(state, operation, bound, arguments, site, is_torch)
    if operation.result == "dropped":
        return state.each(first.value, lambda value: _dropped(value, result, site))
    return result


def _takes_only_tensors(operation: Operation, parameter: str) -> bool:
    if parameter in _MAY_BE_NUMBERS or parameter == "tensors":
        return False
    if parameter == operation.parameters[0]:
        return operation.dtype != "promoted" or parameter == "condition"
    return parameter in LABEL_ROLES or any(parameter == saved for saved, _ in operation.saves)


def _dropped(value: Value, result: Reference, site: Site) -> Value:
    if type(value) is not Reference:
        return result
    made = result.obj.meta
    meta = AutogradMeta(made.storage, made.need, made.graph_nodes, from_layer=made.from_layer)
    return autodiff.perhaps_shared(value, meta, site)


def _compute(
    state: State,
    operation: Operation,
    bound: Bound,
    arguments: Arguments,
    site: Site,
    is_torch: bool,
) -> Reference:
    operands = reachable(state, arguments.values(), into_objects=False)
    sources = operands
    if operation.name in TAKE_SIZES and (first := bound.get(operation.parameters[0])):
        read_all(state, [each for each in arguments.values() if each is not first.value], site)
        sources = reachable(state, [first.value], into_objects=False)
    meta = autodiff.computed(state, sources, site, differentiable=operation.differentiable)
    kinds = {ref.obj.kind for ref, _ in operands}
    kind: Kind | None = "tensor" if is_torch or "tensor" in kinds else None
    if kind is None and "array" in kinds:
        kind, meta.need = "array", NeedsGrad.NO
    obj = AbstractObject(meta, kind, site, certain=kind is not None)
    deciding = [bound[p].value for p in _deciding(operation) if p in bound]
    # A number is an input only as long as a caller may yet show its dtype.
    obj.inputs = [
        *(
            v.obj
            for v in deciding
            if type(v) is Reference and v.obj.kind == "number" and not v.obj.dtype
        ),
        *(ref.obj for ref, _ in reachable(state, deciding, into_objects=False)),
    ]
    _element(state, operation, deciding, bound, kind == "array").give_to(obj)
    obj.rank = _rank(operation, bound, arguments, kind == "tensor")
    if kind == "array":
        obj.certain = all(source.certain for source in obj.inputs)
        obj.sizes = (
            operands[0][0].obj.sizes
            if len(operands) == 1
            and RANKS.get(operation.name) == "broadcast"
            and obj.rank == operands[0][0].obj.rank
            else ()
        )
    elif operation.name in POSITIONS and operation.dtype == "int64":
        obj.made_by = f"torch.{operation.name}"
    if dtypes.is_integral(obj.dtype):
        meta.need, meta.graph_nodes = NeedsGrad.NO, ()
    result = Reference(obj)
    _note_saves(state, operation, bound, result, site)
    return result


def _rank(operation: Operation, bound: Bound, arguments: Arguments, is_tensor: bool) -> int | None:
    name, rule = operation.name, RANKS.get(operation.name)
    if name.endswith(("_loss", "_div", "entropy", "_logits")):
        return 0 if _reduces_loss(bound, arguments) else None
    # NumPy gives `dot` and `repeat` other meanings.
    if arguments.more or arguments.more_keywords or (name in ("dot", "repeat") and not is_tensor):
        return None
    if rule == "sizes":
        return ranks.count([each.value for each in arguments.positional[1:]]) or None
    named = {parameter: each.value for parameter, each in bound.items()}
    if rule == "reduced" and (extra := arguments.positional[len(operation.parameters) :]):
        # After `dim`, some take `unbiased` and others `keepdim`.
        named["keepdim"] = (
            extra[0].value if name not in ("var", "std") and is_tensor else TupleValue()
        )
    if name in ("var", "std") and type(constant(named.get("dim"))) is bool:
        del named["dim"]
    return ranks.under(rule, [named[p] for p in operation.parameters if p in named], named)


def _reduces_loss(bound: Bound, arguments: Arguments) -> bool:
    if arguments.more_keywords or len(arguments.positional) > 3:
        return False
    reduction = constant(bound["reduction"].value) if "reduction" in bound else "mean"
    reduces = constant(bound["reduce"].value) if "reduce" in bound else True
    return reduction not in ("none", ...) and reduces in (True, None)


def _deciding(operation: Operation) -> tuple[str, ...]:
    if operation.dtype in ("promoted", "floating", "bool"):
        return tuple(p for p in operation.parameters if p != "condition")
    return ("weight",) if "weight" in operation.parameters[:2] else operation.parameters[:1]


def _element(
    state: State, operation: Operation, deciding: list[Value], bound: Bound, is_numpy: bool
) -> promotion.Element:
    if "dtype" in bound and constant(bound["dtype"].value) is not None:
        return promotion.exactly(promotion.dtype_named(bound["dtype"]))
    if state.autocast and operation.name.startswith(_AUTOCAST_LOWERS):
        return promotion.exactly(state.autocast)
    rule = operation.dtype
    if "rounding_mode" in bound:
        rule = "promoted"
    elif is_numpy and operation.name == "div":
        rule = "divided"
    elif is_numpy and operation.name == "matmul" and "other" in bound:
        deciding = [*deciding, bound["other"].value]
    return promotion.of(deciding, rule, is_numpy=is_numpy)


def _note_saves(
    state: State,
    operation: Operation,
    bound: Bound,
    result: Reference,
    site: Site,
    in_place: bool = False,
) -> None:
    meta = result.obj.meta
    for parameter in operation.parameters:
        if parameter in LABEL_ROLES and parameter in bound:
            is_real = parameter == "target" and operation.name not in _TAKE_CLASSES
            role = "targets" if is_real else LABEL_ROLES[parameter]
            note_use(state, role, bound[parameter].value, site)
    if operation.name in _NUMBERS_INDEX:
        note_use(state, "indices", bound["input"].value, site)
    elif operation.name in SAME_DTYPE_OPERANDS and not state.autocast:
        _note_single_precision(
            state, [bound[p].value for p in operation.parameters[:2] if p in bound], site
        )
    if "output_size" in operation.parameters and not _keeps_positions(bound.get("output_size")):
        return
    for parameter, needed_by in operation.saves if meta.need else ():
        if in_place and parameter in (RESULT, operation.parameters[0]):
            continue
        saved = Argument(result) if parameter == RESULT else bound.get(parameter)
        need = meta.need
        if needed_by:
            need = autodiff.need_of(
                references(bound[needed_by].value) if needed_by in bound else []
            )
        if saved:
            role = LABEL_ROLES.get(parameter) or (
                parameter if parameter in (RESULT, "weight") else "input"
            )
            doubt = _doubt(operation, saved.value)
            autodiff.save(state, saved, meta, site, operation.name, role, need, doubt)


def _note_single_precision(state: State, operands: list[Value], site: Site) -> None:
    """An operand must be float32 if the other one is, as a layer's weight is until it is cast."""
    for one, other in zip(operands, operands[::-1], strict=True):
        if type(other) is Reference and other is not one:
            obj = other.obj
            if obj.dtype == "float32" or (
                obj.meta.is_state and not obj.dtype and obj.categories == dtypes.FLOATS
            ):
                note_use(state, "float32", one, site)


def _keeps_positions(size: Argument | None) -> bool:
    """Average pooling to a single position is a mean, which saves nothing."""
    sizes = (
        () if size is None else size.value.head if type(size.value) is TupleValue else (size.value,)
    )
    return any(constant(each) not in (1, ...) for each in sizes)


def _doubt(operation: Operation, saved: Value) -> PathCondition:
    """These fold the batch axes into one, and so save a copy where the strides forbid that."""
    folds = operation.name in ("matmul", "linear", "instance_norm", "group_norm")
    return (
        DOUBTFUL if folds and any(t.obj.layout == "permuted" for t, _ in references(saved)) else 0
    )


def note_use(state: State, role: str, value: Value, site: Site) -> None:
    state.log.uses += [Use(role, ref.obj, site) for ref, _ in references(value)]


def _with_indices(
    state: State,
    operation: Operation,
    bound: Bound,
    arguments: Arguments,
    site: Site,
    is_torch: bool,
) -> Value:
    second = bound.get("other") or bound.get("dim")
    compares = operation.name in ("max", "min")
    if compares and second and any(t.obj.kind for t, _ in references(second.value)):
        return apply(state, operation.name + "imum", arguments, site, is_torch)
    values = _compute(state, operation, bound, arguments, site, is_torch)
    meta = values.obj.meta
    if operation.reduces and not second:
        autodiff.save(state, bound["input"], meta, site, operation.name, "input", meta.need)
        autodiff.save(state, Argument(values), meta, site, operation.name, RESULT, meta.need)
        return values
    # An unknown second argument is an axis, or else another tensor.
    if values.obj.kind != "tensor" or (
        compares and second and references(second.value) and "dim" not in arguments.keywords
    ):
        values.obj.kind, values.obj.certain, values.obj.rank = None, False, None
        return values
    indices = state.fresh("tensor", site)
    indices.obj.dtype, indices.obj.rank = "int64", values.obj.rank
    indices.obj.made_by = f"torch.{operation.name}"
    autodiff.save(state, Argument(indices), meta, site, operation.name, "indices", meta.need)
    return TupleValue((values, indices), fields=("values", "indices"))


def in_place(
    state: State, name: str, arguments: Arguments, site: Site, form: Form, point: CopyPoint | None
) -> tuple[Value, list[Write]]:
    """The first argument is written to. `name` has no underscore and need not have a row."""
    operation = OPERATIONS.get(name)
    target, others = arguments.positional[0], arguments.without_first()
    bound = bind(operation, arguments) if operation else {}
    given = [*others.positional, *others.keywords.values()]
    labels = [bound[p] for p in LABEL_ROLES if p in bound]
    for label in labels:
        autodiff.mark_tensor(label.value)
    values = [argument for argument in given if not any(argument is label for label in labels)]
    start = state.when
    if operation and operation.result == "dropped":
        state.when |= TRAINING
    # `mul_` saves its argument as it is before the write.
    holder = autodiff.computed(
        state, [p for a in (target, *given) for p in references(a.value)], site
    )
    if operation:
        _note_saves(
            state,
            operation,
            bound,
            Reference(AbstractObject(holder, None, site)),
            site,
            in_place=True,
        )
    after, writes = autodiff.write(state, target.value, site, form, name, values, point)
    state.when = start
    for event in writes:
        meta = event.ref.obj.meta
        if (
            holder.graph_nodes
            and event.tracked
            and meta.graph_nodes
            and meta.graph_nodes[-1][0].time > event.time
        ):
            step = meta.graph_nodes[-1][0]
            step.inputs = [*step.inputs, *holder.graph_nodes]
            if operation and operation.saves_result_in_place:
                when = event.when & ~state.when
                autodiff.save(state, Argument(event.ref), meta, site, name, RESULT, meta.need, when)
    return after, writes


def unlisted(
    state: State, arguments: Arguments, site: Site, at_least: NeedsGrad = NeedsGrad.NO
) -> Reference:
    """A torch operation without a row: taken to copy, and to save nothing that we know of."""
    operands = reachable(state, arguments.values(), into_objects=False)
    meta = autodiff.computed(state, operands, site, at_least)
    if not at_least:
        meta.need = min(meta.need, NeedsGrad.LIKELY)
    return Reference(AbstractObject(meta, None, site))


def unlisted_function(state: State, name: str, arguments: Arguments, site: Site) -> Reference:
    """A function of torch without a row, of which the tables may know the dtype."""
    result = unlisted(state, arguments, site)
    obj, operands = result.obj, [each.value for each in arguments.positional]
    obj.made_by, operands = f"torch.{name}", operands[: 2 if name in ("complex", "polar") else 1]
    rule = UNLISTED_DTYPES.get(name)
    if name in ("stft", "istft") and not arguments.more_keywords:
        flag = constant(arguments.value(None, "return_complex") or Const(None))
        if flag is True:
            rule = "complex"
        elif flag is False or (flag is None and name == "istft" and len(arguments.positional) < 10):
            rule = "magnitude"
    elif rule:
        obj.rank = ranks.under("broadcast", operands, {})
    if rule:
        obj.kind, obj.certain = "tensor", True
        obj.inputs = [ref.obj for value in operands for ref, _ in references(value)]
        promotion.of(operands, rule).give_to(obj)
    return result


def decomposition(state: State, name: str, arguments: Arguments, site: Site) -> TupleValue:
    """An operation with several results. Backward through any of them needs all that it saves."""
    fields, saved = (names.split() for names in SEVERAL_RESULTS[name])
    node = autodiff.computed(state, reachable(state, arguments.values(), into_objects=False), site)
    found = {"input": arguments.find(0, "input")}
    results = tuple(state.fresh("tensor", site, node.need) for _ in fields)
    for field, result in zip(fields, results, strict=True):
        meta, found[field] = result.obj.meta, Argument(result)
        meta.graph_nodes, meta.need_before = node.graph_nodes, node.need_before
        meta.from_layer, result.obj.made_by = node.from_layer, f"torch.{name}"
    for field in saved:
        if argument := found[field]:
            role = "input" if field == "input" else RESULT
            autodiff.save(state, argument, node, site, name, role, node.need)
    return TupleValue(results, fields=tuple(fields))


def einsum(state: State, arguments: Arguments, site: Site) -> Value:
    given, listed = arguments.positional, ranks.as_sequence(arguments.value(1))
    if listed and not listed.tail and (place := given[1].site):
        nodes = getattr(place.node, "elts", ())
        sites = [*map(place.at, nodes)] if len(nodes) == len(listed.head) else []
        given = [Argument(each, at) for each, at in zip_longest(listed.head, sites)]
    operands = [a for a in given if references(a.value)]
    result = unlisted(state, arguments, site)
    result.obj.kind, result.obj.certain = "tensor", True
    meta = result.obj.meta
    if len(operands) == 1 and type(operands[0].value) is Reference:
        return tensor_views.ranked(autodiff.perhaps_shared(operands[0].value, meta, site), None)
    for operand in operands:
        others = [
            pair for other in operands if other is not operand for pair in references(other.value)
        ]
        # Operands of two axes go to bmm as they are; others may be copied first.
        terms = str(constant(arguments.value(0))).partition("->")[0].replace(" ", "").split(",")
        doubt = ALWAYS if all(len(term) <= 2 for term in terms) else DOUBTFUL
        autodiff.save(
            state, operand, meta, site, "einsum", "input", autodiff.need_of(others), doubt
        )
    return result
