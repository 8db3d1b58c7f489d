"""Applies a row of the operation table to described operands."""

from __future__ import annotations

from functools import reduce

from autofix.analysis.flow import autodiff, tensor_views
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL, TRAINING, When
from autofix.analysis.flow.events import Cut, Form, Use, Write
from autofix.analysis.flow.reading import reachable
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    Argument,
    Arguments,
    Base,
    Const,
    Core,
    External,
    Kind,
    Need,
    Row,
    Thing,
    Value,
    constant,
    options,
    things,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes
from autofix.analysis.tensors.operations import LABEL_ROLES, OPERATIONS, RESULT, Operation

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


def apply(run: Run, name: str, arguments: Arguments, site: Site, is_torch: bool = True) -> Value:
    """`is_torch` is false for operators and methods that other types have too."""
    operation = OPERATIONS[name]
    bound = bind(operation, arguments)
    first = bound.get(operation.parameters[0])
    if first is None:
        return unlisted(run, arguments, site)
    if is_torch:
        for parameter in operation.parameters:
            if parameter in bound and _takes_only_tensors(operation, parameter):
                autodiff.mark_tensor(bound[parameter].value)
    if operation.result in tensor_views.RESULTS:
        return run.each(
            first.value, lambda v: tensor_views.make(run, operation, v, arguments, site)
        )
    if operation.result == "with indices":
        return _with_indices(run, operation, bound, arguments, site, is_torch)
    result = _compute(run, operation, bound, arguments, site, is_torch)
    if operation.result == "dropped":
        return run.each(first.value, lambda value: _dropped(value, result, site))
    return result


def _takes_only_tensors(operation: Operation, parameter: str) -> bool:
    if parameter in _MAY_BE_NUMBERS or parameter == "tensors":
        return False
    if parameter == operation.parameters[0]:
        return operation.dtype != "promoted" or parameter == "condition"
    return parameter in LABEL_ROLES or any(parameter == saved for saved, _ in operation.saves)


def _dropped(value: Value, result: Thing, site: Site) -> Value:
    if type(value) is not Thing:
        return result
    made = result.core.base
    base = Base(made.memory, made.need, made.steps, from_layer=made.from_layer)
    return autodiff.perhaps_shared(value, base, site)


def _compute(
    run: Run, operation: Operation, bound: Bound, arguments: Arguments, site: Site, is_torch: bool
) -> Thing:
    operands = reachable(run, arguments.values(), into_objects=False)
    base = autodiff.computed(run, operands, site, differentiable=operation.differentiable)
    kinds = {thing.core.kind for thing, _ in operands}
    kind: Kind | None = "tensor" if is_torch or "tensor" in kinds else None
    if kind is None and "array" in kinds:
        kind, base.need = "array", Need.NO
    core = Core(base, kind, site, certain=kind is not None)
    deciding = [bound[p].value for p in _deciding(operation) if p in bound]
    sources = reachable(run, deciding, into_objects=False)
    core.dtype = dtype_named(bound.get("dtype")) or _dtype(run, operation, deciding, sources, bound)
    core.inputs = [thing.core for thing, _ in sources]
    if operation.reduces:
        core.is_scalar = "dim" not in bound and not arguments.more_keywords
    elif operation.name.endswith(("_loss", "_div", "entropy", "_logits")):
        core.is_scalar = _reduces_loss(bound, arguments)
    elif operation.parameters[0] == "input" and operation.name not in ("repeat", "tile"):
        core.is_scalar = bool(operands) and all(thing.core.is_scalar for thing, _ in operands)
    if dtypes.is_integral(core.dtype):
        base.need, base.steps = Need.NO, ()
    result = Thing(core)
    _note_saves(run, operation, bound, result, site)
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
    run: Run, operation: Operation, deciding: list[Value], sources: autodiff.Operands, bound: Bound
) -> str | None:
    if operation.dtype in ("bool", "int64"):
        return operation.dtype
    if run.autocast and operation.name.startswith(_AUTOCAST_LOWERS):
        return run.autocast
    shaped = [thing.core.dtype for thing, _ in sources if not thing.core.is_scalar]
    scalars = [thing.core.dtype for thing, _ in sources if thing.core.is_scalar]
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
        if type(option) is Const or (type(option) is Thing and option.core.kind == "number")
    ]


def number_dtype(value: Value) -> str | None:
    if type(value) is Thing:
        return value.core.dtype
    return _SCALAR_DTYPES.get(type(constant(value)))


def dtype_named(argument: Argument | None) -> str | None:
    """The dtype that an argument such as `torch.long` or `x.dtype` stands for."""
    value = argument.value if argument else None
    if type(value) is External:
        return dtypes.named(value.name)
    if type(value) is Const and isinstance(value.value, str):
        return dtypes.named(value.value)
    return value.core.dtype if type(value) is Thing and value.core.kind == "dtype" else None


def _note_saves(
    run: Run, operation: Operation, bound: Bound, result: Thing, site: Site, in_place: bool = False
) -> None:
    base = result.core.base
    for parameter in operation.parameters:
        if parameter in LABEL_ROLES and parameter in bound:
            is_real = parameter == "target" and operation.name not in _TAKE_CLASSES
            role = "targets" if is_real else LABEL_ROLES[parameter]
            note_use(run, role, bound[parameter].value, site)
    if "output_size" in operation.parameters and not _keeps_positions(bound.get("output_size")):
        return
    for parameter, needed_by in operation.saves if base.need else ():
        if in_place and parameter in (RESULT, operation.parameters[0]):
            continue
        saved = Argument(result) if parameter == RESULT else bound.get(parameter)
        need = base.need
        if needed_by:
            need = autodiff.need_of(things(bound[needed_by].value) if needed_by in bound else [])
        if saved:
            role = LABEL_ROLES.get(parameter) or (
                parameter if parameter in (RESULT, "weight") else "input"
            )
            doubt = _doubt(operation, saved.value)
            autodiff.save(run, saved, base, site, operation.name, role, need, doubt)


def _keeps_positions(size: Argument | None) -> bool:
    """Average pooling to a single position is a mean, which saves nothing."""
    sizes = () if size is None else size.value.head if type(size.value) is Row else (size.value,)
    return any(constant(each) not in (1, ...) for each in sizes)


def _doubt(operation: Operation, saved: Value) -> When:
    """These fold the batch axes into one, and so save a copy where the strides forbid that."""
    folds = operation.name in ("matmul", "linear", "instance_norm", "group_norm")
    return DOUBTFUL if folds and any(t.core.layout == "permuted" for t, _ in things(saved)) else 0


def note_use(run: Run, role: str, value: Value, site: Site) -> None:
    run.trace.uses += [Use(role, thing.core, site) for thing, _ in things(value)]


def _with_indices(
    run: Run, operation: Operation, bound: Bound, arguments: Arguments, site: Site, is_torch: bool
) -> Value:
    second = bound.get("other") or bound.get("dim")
    if operation.reduces and second and any(t.core.kind for t, _ in things(second.value)):
        return apply(run, operation.name + "imum", arguments, site, is_torch)
    values = _compute(run, operation, bound, arguments, site, is_torch)
    base = values.core.base
    if operation.reduces and not second:
        autodiff.save(run, bound["input"], base, site, operation.name, "input", base.need)
        autodiff.save(run, Argument(values), base, site, operation.name, RESULT, base.need)
        return values
    # An unknown second argument is an axis, or else another tensor.
    if values.core.kind != "tensor" or (
        second and things(second.value) and "dim" not in arguments.keywords
    ):
        values.core.kind, values.core.certain = None, False
        return values
    indices = run.fresh("tensor", site)
    indices.core.dtype = "int64"
    autodiff.save(run, Argument(indices), base, site, operation.name, "indices", base.need)
    return Row((values, indices), fields=("values", "indices"))


def in_place(
    run: Run, name: str, arguments: Arguments, site: Site, form: Form, cut: Cut | None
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
    start = run.when
    if operation and operation.result == "dropped":
        run.when |= TRAINING
    # `mul_` saves its argument as it is before the write.
    holder = autodiff.computed(run, [p for a in (target, *given) for p in things(a.value)], site)
    if operation:
        _note_saves(run, operation, bound, Thing(Core(holder, None, site)), site, in_place=True)
    after, writes = autodiff.write(run, target.value, site, form, name, values, cut)
    run.when = start
    for event in writes:
        base = event.thing.core.base
        if holder.steps and event.tracked and base.steps and base.steps[-1][0].time > event.time:
            step = base.steps[-1][0]
            step.inputs = [*step.inputs, *holder.steps]
            if operation and operation.saves_result_in_place:
                when = event.when & ~run.when
                autodiff.save(run, Argument(event.thing), base, site, name, RESULT, base.need, when)
    return after, writes


def unlisted(run: Run, arguments: Arguments, site: Site, at_least: Need = Need.NO) -> Thing:
    """A torch operation without a row: taken to copy, and to save nothing that we know of."""
    operands = reachable(run, arguments.values(), into_objects=False)
    base = autodiff.computed(run, operands, site, at_least)
    if not at_least:
        base.need = min(base.need, Need.LIKELY)
    return Thing(Core(base, None, site))


def einsum(run: Run, arguments: Arguments, site: Site) -> Value:
    operands = [a for a in arguments.positional if things(a.value)]
    result = unlisted(run, arguments, site)
    result.core.kind, result.core.certain = "tensor", True
    base = result.core.base
    if len(operands) == 1 and type(operands[0].value) is Thing:
        return autodiff.perhaps_shared(operands[0].value, base, site)
    for operand in operands:
        others = [
            pair for other in operands if other is not operand for pair in things(other.value)
        ]
        # Operands of two axes go to bmm as they are; others may be copied first.
        terms = str(constant(arguments.value(0))).partition("->")[0].replace(" ", "").split(",")
        doubt = ALWAYS if all(len(term) <= 2 for term in terms) else DOUBTFUL
        autodiff.save(run, operand, base, site, "einsum", "input", autodiff.need_of(others), doubt)
    return result
