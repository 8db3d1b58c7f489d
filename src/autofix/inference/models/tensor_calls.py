"""Applies a row of the operation table to described operands."""

from __future__ import annotations

from functools import reduce

from autofix.inference import autodiff
from autofix.inference.conditions import ALWAYS, DOUBTFUL, TRAINING, PathCondition
from autofix.inference.events import CopyPoint, Form, Use, Write
from autofix.inference.models import tensor_views
from autofix.inference.reading import reachable
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import LABEL_ROLES, OPERATIONS, RESULT, Operation
from autofix.inference.values import (
    AbstractObject,
    Argument,
    Arguments,
    AutogradMeta,
    Const,
    External,
    Kind,
    NeedsGrad,
    Reference,
    TupleValue,
    Value,
    constant,
    options,
    references,
)
from autofix.semantic.module import Site

Bound = dict[str, Argument]

_SCALAR_DTYPES = {bool: "bool", int: "int64", float: "float32"}
_MAY_BE_NUMBERS = frozenset({"other", "exponent", "value", "src", "min", "max", "dim", "p"})
_TAKE_CLASSES = ("cross_entropy", "nll_loss")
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
    meta = autodiff.computed(state, operands, site, differentiable=operation.differentiable)
    kinds = {ref.obj.kind for ref, _ in operands}
    kind: Kind | None = "tensor" if is_torch or "tensor" in kinds else None
    if kind is None and "array" in kinds:
        kind, meta.need = "array", NeedsGrad.NO
    obj = AbstractObject(meta, kind, site, certain=kind is not None)
    deciding = [bound[p].value for p in _deciding(operation) if p in bound]
    sources = reachable(state, deciding, into_objects=False)
    obj.dtype = dtype_named(bound.get("dtype")) or _dtype(
        state, operation, deciding, sources, bound
    )
    obj.inputs = [ref.obj for ref, _ in sources]
    if operation.reduces:
        obj.is_scalar = "dim" not in bound and not arguments.more_keywords
    elif operation.name.endswith(("_loss", "_div", "entropy", "_logits")):
        obj.is_scalar = _reduces_loss(bound, arguments)
    elif operation.parameters[0] == "input" and operation.name not in ("repeat", "tile"):
        obj.is_scalar = bool(operands) and all(ref.obj.is_scalar for ref, _ in operands)
    if dtypes.is_integral(obj.dtype):
        meta.need, meta.graph_nodes = NeedsGrad.NO, ()
    result = Reference(obj)
    _note_saves(state, operation, bound, result, site)
    return result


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


def _dtype(
    state: State,
    operation: Operation,
    deciding: list[Value],
    sources: autodiff.Operands,
    bound: Bound,
) -> str | None:
    if operation.dtype in ("bool", "int64"):
        return operation.dtype
    if state.autocast and operation.name.startswith(_AUTOCAST_LOWERS):
        return state.autocast
    shaped = [ref.obj.dtype for ref, _ in sources if not ref.obj.is_scalar]
    scalars = [ref.obj.dtype for ref, _ in sources if ref.obj.is_scalar]
    if any(len(options(value)) > 1 for value in deciding) and len({*shaped, *scalars}) > 1:
        return None
    dtype = reduce(dtypes.promote, shaped or scalars or [None])
    for scalar in (*scalars, *(found for value in deciding for found in _number_dtypes(value))):
        dtype = dtypes.with_scalar(dtype, scalar)
    if operation.dtype == "summed" and dtypes.is_integral(dtype):
        return "int64"
    if operation.dtype == "floating" and dtypes.is_integral(dtype):
        return dtype if "rounding_mode" in bound else "float32"
    return dtype


def _number_dtypes(value: Value) -> list[str | None]:
    return [
        number_dtype(option)
        for option, _ in options(value)
        if type(option) is Const or (type(option) is Reference and option.obj.kind == "number")
    ]


def number_dtype(value: Value) -> str | None:
    if type(value) is Reference:
        return value.obj.dtype
    return _SCALAR_DTYPES.get(type(constant(value)))


def dtype_named(argument: Argument | None) -> str | None:
    """The dtype that an argument such as `torch.long` or `x.dtype` stands for."""
    value = argument.value if argument else None
    if type(value) is External:
        return dtypes.named(value.name)
    if type(value) is Const and isinstance(value.value, str):
        return dtypes.named(value.value)
    return value.obj.dtype if type(value) is Reference and value.obj.kind == "dtype" else None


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
    if operation.reduces and second and any(t.obj.kind for t, _ in references(second.value)):
        return apply(state, operation.name + "imum", arguments, site, is_torch)
    values = _compute(state, operation, bound, arguments, site, is_torch)
    meta = values.obj.meta
    if operation.reduces and not second:
        autodiff.save(state, bound["input"], meta, site, operation.name, "input", meta.need)
        autodiff.save(state, Argument(values), meta, site, operation.name, RESULT, meta.need)
        return values
    # An unknown second argument is an axis, or else another tensor.
    if values.obj.kind != "tensor" or (
        second and references(second.value) and "dim" not in arguments.keywords
    ):
        values.obj.kind, values.obj.certain = None, False
        return values
    indices = state.fresh("tensor", site)
    indices.obj.dtype = "int64"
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


def einsum(state: State, arguments: Arguments, site: Site) -> Value:
    operands = [a for a in arguments.positional if references(a.value)]
    result = unlisted(state, arguments, site)
    result.obj.kind, result.obj.certain = "tensor", True
    meta = result.obj.meta
    if len(operands) == 1 and type(operands[0].value) is Reference:
        return autodiff.perhaps_shared(operands[0].value, meta, site)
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
