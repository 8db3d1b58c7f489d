"""Lists, tuples and whatever else is iterated or unpacked."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce
from operator import or_

from autofix.inference import layer_tables, pipelines
from autofix.inference.conditions import ALWAYS, DOUBTFUL
from autofix.inference.joining import bounded, concatenate
from autofix.inference.models import indexing, tensor_views
from autofix.inference.models.indexing import Slice
from autofix.inference.reading import consumed, read_all, use_up
from autofix.inference.state import State
from autofix.inference.values import (
    CONTENTS,
    NONE,
    Arguments,
    Const,
    DictValue,
    InstanceValue,
    Layer,
    ListValue,
    Options,
    Reference,
    TupleValue,
    UnionValue,
    Value,
    constant,
    new_list,
    options,
)
from autofix.semantic.module import Site

PICKED = "picked"
"""Marks a Part that chooses among a list's items, which are different tensors."""
BASE_LAYER = "<layer>"
"""The slot of an instance that holds what its `torch.nn` base class built."""
_MOST_PASSES = 4


def contents(value: Value | None) -> TupleValue | None:
    """The items of a tuple, a list or a container of modules."""
    if type(value) is InstanceValue:
        value = value.slots.get(BASE_LAYER)
    if type(value) is ListValue or type(value) is Layer:
        value = value.slots.get(CONTENTS)
    return value if type(value) is TupleValue else None


def unknown_row(state: State) -> TupleValue:
    return TupleValue(tail=[(state.fresh(None), ALWAYS)])


def items(state: State, value: Value, site: Site) -> TupleValue:
    """What iterating over `value` gives."""
    if (seq := contents(value)) is not None:
        if seq.lazy:
            use_up(state, [seq.lazy])
        return consumed(state, seq, site)
    if type(value) is UnionValue:
        seqs = [
            (items(state, v, site), when) for v, when in value.options if constant(v) is not None
        ]
        return contents(state.join(seqs)) or unknown_row(state)
    if type(value) is DictValue:
        named = TupleValue(tuple(Const(key) for key in keys(value)), _other_keys(state, value))
        return layer_tables.in_order(value, 0) or named
    if type(value) is InstanceValue:
        own = state.fresh(None)
        own.obj.meta.storage.is_lost = True  # The object may keep what it hands out.
        return TupleValue(tail=[(own, ALWAYS)])
    if isinstance(text := constant(value), str) and len(text) <= pipelines.MOST_STAGE_NAMES:
        return TupleValue(tuple(map(Const, text)))
    if type(value) is not Reference:
        return unknown_row(state)
    if value.obj.kind == "tensor":
        return tensor_views.pieces(state, value, site, "iteration")
    if value.obj.kind in ("array", "str"):
        return TupleValue(tail=[(indexing.element(state, value, site), ALWAYS)])
    members = [indexing.member(state, value, ("item", (index,)), site) for index in (0, 1)]
    return TupleValue(tail=[(member, ALWAYS) for member in members], aligned=True)


def keys(dictionary: DictValue) -> list[Hashable]:
    return [key for key in dictionary.slots if key != CONTENTS]


def _other_keys(state: State, dictionary: DictValue) -> Options:
    return (
        [(state.fresh("other"), ALWAYS)]
        if dictionary.copy_of or CONTENTS in dictionary.slots
        else []
    )


def pick(value: Value, seq: TupleValue, token: Hashable) -> Value:
    """One of the items that `value` stands for."""
    if type(value) is Reference and not seq.repeats:
        origin = next(ref for ref in value.lineage() if ref.copy_point is None)
        return value.alias(part=((PICKED, origin.obj), token))
    if type(value) is UnionValue:
        return UnionValue([(pick(option, seq, token), when) for option, when in value.options])
    if type(value) is TupleValue and not value.tail:
        return TupleValue(
            tuple(pick(inner, seq, token) for inner in value.head), fields=value.fields
        )
    return value


def subject(ref: Reference) -> Hashable:
    """What a test of this value is about. Two strings that are picked from one list may differ."""
    return (ref.obj, ref.parts) if ref.parts and ref.obj.kind == "str" else ref.obj


def item(state: State, seq: TupleValue, index: Value) -> Value:
    position, token = constant(index), indexing.identity(index)
    if type(position) is int:
        if -len(seq.head) <= position < len(seq.head) and (position >= 0 or not seq.tail):
            return seq.head[position]
        if position == -1 and seq.tail and not seq.aligned:
            return _last(state, seq)
        if position >= 0 and seq.aligned and position - len(seq.head) < len(seq.tail):
            found = seq.tail[position - len(seq.head)][0]
            return pick(found, seq, token) if found is seq.tail[-1][0] else found
        at = position - len(seq.head)
        if 0 <= at < _in_place(seq) and pipelines.is_layer(seq.tail[at][0]):
            return seq.tail[at][0]
    head = () if type(position) is int and position >= 0 else seq.head
    tail = seq.tail[-1:] if seq.aligned and not _holds_writes(seq) else seq.tail
    candidates = pipelines.without_activations([*((value, ALWAYS) for value in head), *tail])
    sides = state.conditions.exclusive(len(candidates))
    picked = [(pick(v, seq, token), w | s) for (v, w), s in zip(candidates, sides, strict=False)]
    return state.join(picked) if picked else state.fresh(None)


def _in_place(seq: TupleValue) -> int:
    """How many items of the tail come together, as those of one loop do, and so in that order."""
    if seq.aligned or len(seq.tail) < 2 or not (first := seq.tail[0][1]):
        return 0
    return next((at for at, (_, when) in enumerate(seq.tail) if when != first), len(seq.tail))


def _holds_writes(seq: TupleValue) -> bool:
    return any(type(v) is Reference and v.obj.meta.storage.writes for v, _ in seq.tail)


def _last(state: State, seq: TupleValue) -> Value:
    candidates, none_later = [], ALWAYS
    for value, when in [*((value, ALWAYS) for value in seq.head[-1:]), *seq.tail][::-1]:
        candidates.append(
            (
                pick(value, seq, -1) if len(seq.tail) == 1 and not when and not seq.head else value,
                when | none_later,
            )
        )
        if not when & ~state.when:
            break
        none_later |= state.conditions.negation(when)
    return state.join(candidates)


def sliced(seq: TupleValue, bounds: Slice) -> TupleValue:
    given = [constant(bound or NONE) for bound in (bounds.lower, bounds.upper, bounds.step)]
    known = [bound for bound in given if bound is None or type(bound) is int]
    if len(known) == 3 and known[2] != 0:
        lower, upper, step = known
        if not seq.tail:
            return TupleValue(seq.head[lower:upper:step], repeats=seq.repeats)
        if step is None and (lower or 0) >= 0:
            if upper is None:
                aligned = seq.aligned and (lower or 0) <= len(seq.head)
                dropped = max(0, (lower or 0) - len(seq.head))
                tail = seq.tail[dropped:] if dropped < _in_place(seq) else seq.tail
                return TupleValue(seq.head[lower:], tail, repeats=seq.repeats, aligned=aligned)
            if 0 <= upper <= len(seq.head):
                return TupleValue(seq.head[lower:upper], repeats=seq.repeats)
            if not lower and upper < 0 and pipelines.ends_in_layers(seq, 1 - upper):
                return TupleValue(seq.head, seq.tail[:upper], repeats=seq.repeats)
    return loosened(seq, backwards=given[2] == -1)


def loosened(seq: TupleValue, backwards: bool = False) -> TupleValue:
    """The same items at positions that are not known."""
    tail = [*((value, ALWAYS) for value in seq.head), *seq.tail]
    return TupleValue(tail=bounded(tail[::-1] if backwards else tail), repeats=seq.repeats)


def later_passes(state: State, seq: TupleValue, count: int, in_order: bool = True) -> Options:
    """What a loop of unknown length is run with, beyond the head: about `count` items."""
    if len(seq.tail) == 1:
        value, when = seq.tail[0]
        return [(pick(value, seq, len(seq.head) + index), when) for index in range(count)]
    if seq.aligned:
        return seq.tail[-count:]
    if len(seq.tail) <= _MOST_PASSES or (in_order and pipelines.is_pipeline(seq)):
        return seq.tail
    return [(item(state, TupleValue(tail=seq.tail), state.number()), ALWAYS) for _ in range(count)]


def unpack(state: State, value: Value, count: int, site: Site) -> Sequence[Value]:
    if type(value) is UnionValue:
        fitting = [
            (unpack(state, option, count, site), when)
            for option, when in value.options
            if constant(option) is not None and _may_have_length(contents(option), count)
        ]
        return [
            state.join([(parts[index], when) for parts, when in fitting])
            if fitting
            else state.fresh(None)
            for index in range(count)
        ]
    if type(value) is Reference and value.obj.kind == "tensor":
        return (
            tensor_views.pieces(state, value, site, "iteration", count=count).head
            or [value] * count
        )
    if type(value) is Reference and value.obj.kind is None:
        return [indexing.member(state, value, ("item", (index,)), site) for index in range(count)]
    seq = items(state, value, site)
    together = reduce(or_, (when for _, when in seq.tail), ALWAYS)
    if len(seq.head) + len(seq.tail) == count and state.conditions.possible(together):
        return [*seq.head, *(value for value, _ in seq.tail)]
    return [item(state, seq, Const(index)) for index in range(count)]


def _may_have_length(seq: TupleValue | None, count: int) -> bool:
    return seq is None or len(seq.head) == count or (bool(seq.tail) and len(seq.head) < count)


def replace_item(state: State, holder: ListValue | Layer, index: Value, value: Value) -> None:
    seq, position = contents(holder) or TupleValue(), constant(index)
    if type(position) is int and (
        0 <= position < len(seq.head) or (not seq.tail and -len(seq.head) <= position < 0)
    ):
        head = list(seq.head)
        head[position] = value
        new = TupleValue(tuple(head), seq.tail, repeats=seq.repeats, aligned=seq.aligned)
    elif type(position) is int and 0 <= (at := position - len(seq.head)) < _in_place(seq):
        tail = [*seq.tail[:at], (value, seq.tail[at][1]), *seq.tail[at + 1 :]]
        new = TupleValue(seq.head, tail, repeats=seq.repeats)
    elif position == -1 and len(seq.tail) > 1 and not seq.tail[-1][1] & ~state.when:
        new = TupleValue(seq.head, [*seq.tail[:-1], (value, seq.tail[-1][1])], repeats=seq.repeats)
    else:
        # It may be any position, so each keeps its old item as well.
        loose = loosened(seq)
        new = TupleValue(
            tail=bounded([*loose.tail, (value, state.conditions.fresh()[0] | DOUBTFUL)]),
            repeats=seq.repeats,
        )
    state.store(holder.slots, CONTENTS, new)


def extend(state: State, holder: ListValue | Layer, more: TupleValue) -> None:
    state.store(holder.slots, CONTENTS, concatenate(contents(holder) or TupleValue(), more))


def list_method(
    state: State, holder: ListValue | Layer, name: str, arguments: Arguments, site: Site
) -> Value:
    seq, given = contents(holder) or TupleValue(), arguments.values()
    if name in ("append", "add", "add_module") and given:
        extend(state, holder, TupleValue((given[-1],)))
    elif name in ("extend", "update") and given:
        extend(state, holder, items(state, given[0], site))
    elif name == "insert" and len(given) == 2:
        at_front = constant(given[0]) == 0
        new = concatenate(TupleValue((given[1],)), seq)
        state.store(holder.slots, CONTENTS, new if at_front else loosened(new))
    elif name == "pop":
        index = given[0] if given else Const(-1)
        rest = {-1: Slice(None, Const(-1), None), 0: Slice(Const(1), None, None)}
        position = constant(index)
        left = (
            sliced(seq, rest[position])
            if position in (0, -1) and type(position) is int
            else loosened(seq)
        )
        state.store(holder.slots, CONTENTS, left)
        return item(state, seq, index)
    elif name == "copy":
        return new_list(seq)
    elif name == "clear":
        state.store(holder.slots, CONTENTS, TupleValue())
    else:
        read_all(state, [holder, *given], site)
        state.store(holder.slots, CONTENTS, loosened(seq))
        return state.fresh("other")
    return NONE


def is_sequence(value: Value) -> bool:
    return any(type(option) in (TupleValue, ListValue) for option, _ in options(value))
