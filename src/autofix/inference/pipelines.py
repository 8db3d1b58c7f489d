"""Recognises sequences of layers, in which it matters which item follows which."""

from __future__ import annotations

from collections.abc import Sequence

from autofix.inference.conditions import UNUSUAL
from autofix.inference.values import (
    InstanceValue,
    Layer,
    Options,
    TupleValue,
    Value,
    constant,
    options,
)

MOST_STAGE_NAMES = 8


def is_layer(value: Value) -> bool:
    """Whether a value may be a module, or a tuple that holds one."""
    return any(
        type(each) is Layer
        or (type(each) is InstanceValue and each.of.is_module)
        or (type(each) is TupleValue and any(map(is_layer, each.head)))
        for each, _ in options(value)
    )


def is_pipeline(seq: TupleValue) -> bool:
    """Whether the items are layers or their names, of which each feeds the next in order."""
    found = [*seq.head, *(value for value, _ in seq.tail)]
    if seq.names_layers or (len(found) <= MOST_STAGE_NAMES and any(map(_is_name, found))):
        return True
    return any(map(is_layer, found))


def _is_name(value: Value) -> bool:
    parts = value.head if type(value) is TupleValue else (value,)
    return any(isinstance(constant(part), str) for part in parts)


def without_activations(candidates: Options) -> Options:
    """Among other layers, an activation is not taken to be the one at an unknown position."""
    if not is_mixed([value for value, _ in candidates]):
        return candidates
    return [(value, when | UNUSUAL if _is_bare(value) else when) for value, when in candidates]


def is_mixed(values: Sequence[Value]) -> bool:
    """Whether activations and their like stand between other layers."""
    return any(map(_is_bare, values)) and any(is_layer(v) and not _is_bare(v) for v in values)


def _is_bare(value: Value) -> bool:
    return type(value) is Layer and not (value.weight or value.slots or value.name == "Identity")


def ends_in_layers(seq: TupleValue, count: int) -> bool:
    """Whether the last items are layers that come together, as those of one loop do."""
    last = seq.tail[-count:]
    is_together = not seq.aligned and len(last) == count and len({when for _, when in last}) == 1
    return is_together and all(is_layer(value) for value, _ in last)
