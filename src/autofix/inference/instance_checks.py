"""Evaluates `isinstance`, as far as the source decides it."""

from __future__ import annotations

from functools import partial

from autofix.inference import sequences, truth
from autofix.inference.state import State
from autofix.inference.truth import Truth
from autofix.inference.values import (
    Class,
    Const,
    DictValue,
    External,
    InstanceValue,
    Layer,
    ListValue,
    Reference,
    TupleValue,
    Value,
)

_TENSOR_CLASSES = ("torch.Tensor", "torch.autograd.Variable")
_PLAIN_CLASSES: dict[type[Value], tuple[str, ...]] = {
    TupleValue: ("tuple", "Sequence", "Iterable"),
    ListValue: ("list", "Sequence", "Iterable"),
    DictValue: ("dict", "Mapping", "Iterable"),
}


def is_instance(state: State, value: Value, classes: Value) -> Value:
    seq = sequences.contents(classes)
    wanted = [*seq.head] if seq and not seq.tail else [classes]
    return truth.as_value(truth.over_options(state, value, partial(_is_instance, state, wanted)))


def _is_instance(state: State, wanted: list[Value], value: Value) -> Truth:
    names = [each.name for each in wanted if type(each) is External]
    short = {name.rpartition(".")[2] for name in names}
    is_decidable = all(type(each) in (External, Class) for each in wanted)
    if type(value) is Reference:
        obj = value.obj
        if obj.certain and obj.kind == "tensor" and is_decidable and "Parameter" not in short:
            return truth.known(
                any(name in _TENSOR_CLASSES or name.endswith("Tensor") for name in names)
            )
        obj.type_tested = True
        return state.conditions.named(
            (obj, "is a", *names, *(w for w in wanted if type(w) is Class))
        )
    if type(value) is InstanceValue and is_decidable:
        if any(each in value.of.lineage for each in wanted):
            return truth.YES
        is_concrete = all(name.startswith(("torch.", "builtins.", "numpy.")) for name in names)
        if not names or (is_concrete and not value.of.library_bases):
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
    return state.conditions.named((value, "is a", *names))
