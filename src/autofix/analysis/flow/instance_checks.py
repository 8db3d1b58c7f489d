"""`isinstance`, as far as the source decides it."""

from __future__ import annotations

from functools import partial

from autofix.analysis.flow import (
    sequences,
    truth,
)
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.truth import Truth
from autofix.analysis.flow.values import (
    Box,
    Class,
    Const,
    External,
    Instance,
    Layer,
    Row,
    Table,
    Thing,
    Value,
)

_TENSOR_CLASSES = ("torch.Tensor", "torch.autograd.Variable")
_PLAIN_CLASSES: dict[type[Value], tuple[str, ...]] = {
    Row: ("tuple", "Sequence", "Iterable"),
    Box: ("list", "Sequence", "Iterable"),
    Table: ("dict", "Mapping", "Iterable"),
}


def is_instance(run: Run, value: Value, classes: Value) -> Value:
    row = sequences.contents(classes)
    wanted = [*row.head] if row and not row.tail else [classes]
    return truth.as_value(truth.over_options(run, value, partial(_is_instance, run, wanted)))


def _is_instance(run: Run, wanted: list[Value], value: Value) -> Truth:
    names = [each.name for each in wanted if type(each) is External]
    short = {name.rpartition(".")[2] for name in names}
    is_decidable = all(type(each) in (External, Class) for each in wanted)
    if type(value) is Thing:
        core = value.core
        if core.certain and core.kind == "tensor" and is_decidable and "Parameter" not in short:
            return truth.known(
                any(name in _TENSOR_CLASSES or name.endswith("Tensor") for name in names)
            )
        core.type_tested = True
        return run.conditions.named(
            (core, "is a", *names, *(w for w in wanted if type(w) is Class))
        )
    if type(value) is Instance and is_decidable:
        if any(each in value.of.lineage for each in wanted):
            return truth.YES
        if not names or not value.of.library_bases:
            return truth.NO
    elif (
        type(value) is Layer
        and is_decidable
        and not any(n[0] == "_" or n == "Module" for n in short)
    ):
        return truth.known(value.name in short)
    elif (
        type(value) is Const
        and is_decidable
        and all(n.startswith(("builtins.", "torch.")) for n in names)
    ):
        return truth.known(short & {kind.__name__ for kind in type(value.value).__mro__})
    elif type(value) in _PLAIN_CLASSES and is_decidable:
        if short & set(_PLAIN_CLASSES[type(value)]):
            return truth.YES
        if all(name in _TENSOR_CLASSES for name in names):
            return truth.NO
    return run.conditions.named((value, "is a", *names))
