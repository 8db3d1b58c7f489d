"""Dicts of layers. They keep the order of their entries, and their keys stay apart."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable

from autofix.inference import pipelines, sequences
from autofix.inference.conditions import ALWAYS, DOUBTFUL, UNUSUAL, PathCondition
from autofix.inference.joining import concatenate
from autofix.inference.state import State
from autofix.inference.values import (
    CONTENTS,
    Const,
    DictValue,
    InstanceValue,
    Layer,
    Options,
    Reference,
    TupleValue,
    Value,
    constant,
    options,
)

_VARYING = re.compile(r"%[-\d.]*[a-z]|\{[^{}]*\}|\d")


def note_entry(
    state: State,
    table: DictValue,
    key: Value,
    value: Value,
    node: ast.AST | None,
    when: PathCondition,
) -> None:
    if pipelines.is_layer(value):
        entry = TupleValue((key, value, Const(_stem(key, node))))
        more = TupleValue(tail=[(entry, when)]) if when else TupleValue((entry,))
        state.store(table.order, CONTENTS, concatenate(_recorded(table), more))


def copy_order(state: State, table: DictValue, source: DictValue) -> None:
    if _listed(more := _recorded(source)):
        state.store(table.order, CONTENTS, concatenate(_recorded(table), more))


def in_order(table: DictValue, *parts: int) -> TupleValue | None:
    """The keys (0), the layers (1) or both, if the dict holds just the layers that were noted."""
    if not (noted := _entries(table)):
        return None
    picked = [
        (TupleValue(tuple(each[i] for i in parts)) if parts[1:] else each[parts[0]], when)
        for each, when in noted
    ]
    sure = len(_recorded(table).head)
    head = tuple(value for value, _ in picked[:sure])
    return TupleValue(head, picked[sure:], kind="view", names_layers=True)


def lookup(state: State, table: DictValue, key: Value, node: ast.AST | None) -> Value | None:
    """The layers that a computed key may take. An edit respects those of another stem too."""
    noted = [each for each, _ in _entries(table)]
    for stored, layer, _ in noted:
        if stored is key:
            return layer
    stem = _stem(key, node)
    alike = [layer for _, layer, other in noted if stem and constant(other) == stem]
    if alike:
        doubt = DOUBTFUL if len({_maker(each) for each in alike}) > 1 else ALWAYS
        layers = [*alike, *(layer for _, layer, _ in noted if layer not in alike)]
        sides = zip(layers, state.conditions.exclusive(len(layers)), strict=True)
        return state.join([(v, when | (doubt if v in alike else UNUSUAL)) for v, when in sides])
    if noted and type(key) is Reference and CONTENTS not in table.slots:
        tested = sequences.subject(key)
        named = [
            (v, state.conditions.equals(tested, k)[0] | DOUBTFUL) for k, v in table.slots.items()
        ]
        return state.join(named) if len(named) > 1 else None
    return None


def _recorded(table: DictValue) -> TupleValue:
    return sequences.contents(table.order[CONTENTS]) or TupleValue()


def _entries(table: DictValue) -> list[tuple[tuple[Value, ...], PathCondition]]:
    """Each key with its layer and its stem. There are none if the dict changed in another way."""
    listed = _listed(_recorded(table))
    noted = [(each.head, when) for each, when in listed if type(each) is TupleValue]
    if not noted or table.copy_of:
        return []
    held = [table.slots[key] for key in sequences.keys(table)]
    held += [value for value, _ in _listed(sequences.contents(table.slots.get(CONTENTS)))]
    is_whole = _leaves(held) == _leaves([entry[1] for entry, _ in noted])
    return noted if is_whole else []


def _listed(seq: TupleValue | None) -> Options:
    return [*((value, ALWAYS) for value in seq.head), *seq.tail] if seq else []


def _leaves(values: list[Value]) -> set[Value]:
    return {each for value in values for each, _ in options(value)}


def _maker(layer: Value) -> Hashable:
    if type(layer) is Layer:
        return layer.site
    return layer.of if type(layer) is InstanceValue else layer


def _stem(key: Value, node: ast.AST | None) -> str:
    """What is written out in a key, without its numbers: `conv` for `f"conv{i}"` and `"conv2"`."""
    if type(key) is TupleValue:
        return "".join(_stem(part, None) for part in key.head)
    return _VARYING.sub("", text if isinstance(text := constant(key), str) else _written(node))


def _written(node: ast.AST | None) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_written, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _written(left) + _written(right)
        case ast.BinOp(template, ast.Mod()) | ast.Call(ast.Attribute(template, "format")):
            return _written(template)
    return ""
