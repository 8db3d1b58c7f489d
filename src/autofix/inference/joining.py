"""Joins the values that different paths leave in one place."""

from __future__ import annotations

from collections.abc import Iterable

from autofix.inference.conditions import (
    ALWAYS,
    DOUBTFUL,
    UNUSUAL,
    Conditions,
    PathCondition,
    consistent,
)
from autofix.inference.values import (
    CONTENTS,
    NONE,
    AbstractObject,
    AutogradMeta,
    Const,
    Layer,
    ListValue,
    NeedsGrad,
    Options,
    Reference,
    Storage,
    TupleValue,
    UnionValue,
    Value,
    options,
)

MOST_OPTIONS = 12
MOST_ITEMS = 24
_MOST_HIDDEN = 64


def join(conditions: Conditions, candidates: Options) -> Value:
    if not candidates:
        return NONE
    first = candidates[0][0]
    if all(value is first for value, _ in candidates):
        return first
    grouped: dict[object, tuple[Value, list[PathCondition]]] = {}
    for value, when in candidates:
        for option, inner in options(value):
            if consistent(when | inner):
                key = (type(option.value), option.value) if type(option) is Const else option
                grouped.setdefault(key, (option, []))[1].append(when | inner)
    merged = [(value, conditions.any_of(whens)) for value, whens in grouped.values()]
    seqs = [(value, when) for value, when in merged if type(value) is TupleValue]
    if len(seqs) > 1:
        merged = [pair for pair in merged if type(pair[0]) is not TupleValue]
        joined = _join_sequences(conditions, seqs)
        joined.kind = seqs[0][0].kind if len({seq.kind for seq, _ in seqs}) == 1 else None
        merged.append((joined, conditions.any_of([w for _, w in seqs])))
    if len(merged) > MOST_OPTIONS:
        dropped = merged[MOST_OPTIONS - 1 :]
        forget([pair for pair in dropped if type(pair[0]) is not Reference])
        hidden = [value for value, _ in dropped if type(value) is Reference]
        hidden += [inner for ref in hidden for inner in ref.obj.meta.storage.hidden]
        merged[MOST_OPTIONS - 1 :] = [(_lost(hidden), conditions.any_of([w for _, w in dropped]))]
    if len(merged) > 1:
        return UnionValue(merged)
    return merged[0][0] if merged else first


def _lost(hidden: list[Reference]) -> Reference:
    storage = Storage(is_lost=True, hidden=bounded_hidden(hidden))
    return Reference(AbstractObject(AutogradMeta(storage, NeedsGrad.UNKNOWN), None, None))


def narrow(value: Value, when: PathCondition) -> Value:
    """Drops the options that cannot hold on the current path."""
    if type(value) is not UnionValue:
        return value
    left = [pair for pair in value.options if consistent(pair[1] | when)]
    if len(left) == len(value.options) or not left:
        return value
    # A lone option keeps what is still undecided about it, such as that it is doubtful.
    return left[0][0] if len(left) == 1 and not left[0][1] & ~when else UnionValue(left)


def forget(dropped: Options) -> None:
    for value, _ in dropped:
        for option, _ in options(value):
            if type(option) is Reference:
                option.obj.meta.storage.is_lost = True
            elif type(option) is TupleValue:
                forget([*((item, 0) for item in option.head), *option.tail])
            elif type(option) is ListValue:
                seq = option.slots[CONTENTS]
                assert type(seq) is TupleValue
                forget([(item, 0) for item in seq.head if type(item) is Reference])


def bounded_hidden(references: Iterable[Reference]) -> list[Reference]:
    """Keeps the first references that an unknown value may be. The others count as lost."""
    distinct = list(dict.fromkeys(references))
    for ref in distinct[_MOST_HIDDEN:]:
        ref.obj.meta.storage.is_lost = True
    return distinct[:_MOST_HIDDEN]


def concatenate(one: TupleValue, other: TupleValue) -> TupleValue:
    repeats = one.repeats or other.repeats
    if not one.tail and len(one.head) + len(other.head) <= 2 * MOST_ITEMS:
        return TupleValue(one.head + other.head, other.tail, repeats=repeats)
    tail = [*one.tail, *((item, 0) for item in other.head), *other.tail]
    return TupleValue(one.head, bounded(tail), repeats=repeats)


def bounded(tail: Options) -> Options:
    """Keeps the first and the last items."""
    if len(tail) <= MOST_ITEMS:
        return tail
    half = MOST_ITEMS // 2
    if not any(type(value) is Layer for value, _ in tail[half:-half]):
        forget(tail[half:-half])
        return [*tail[:half], *tail[-half:]]
    forget(tail[half : 1 - half])
    # An unknown layer fills the gap, so that the layers around it do not seem to be neighbours.
    return [*tail[:half], (_lost([]), ALWAYS), *tail[1 - half :]]


def _join_sequences(
    conditions: Conditions, seqs: list[tuple[TupleValue, PathCondition]]
) -> TupleValue:
    length = min(len(seq.head) for seq, _ in seqs)
    head = tuple(join(conditions, [(r.head[i], when) for r, when in seqs]) for i in range(length))
    if all(len(seq.head) == length and len(seq.tail) == 1 for seq, _ in seqs):
        # Each tail stands for any number of items, which two entries side by side would not.
        alike = [(seq.tail[0][0], seq.tail[0][1] | when) for seq, when in seqs]
        present = conditions.any_of([when for _, when in alike])
        if not any(seq.tail[0][1] for seq, _ in seqs):
            present &= DOUBTFUL | UNUSUAL  # Whichever sequence it is, its tail is there.
        repeats = any(seq.repeats for seq, _ in seqs)
        return TupleValue(head, [(join(conditions, alike), present)], seqs[0][0].fields, repeats)
    rests = [[*((item, 0) for item in seq.head[length:]), *seq.tail] for seq, _ in seqs]
    shared = 0
    while all(len(rest) > shared and rest[shared] == rests[0][shared] for rest in rests):
        shared += 1
    tail = rests[0][:shared]
    for rest, (_, when) in zip(rests, seqs, strict=True):
        tail += [(item, inner | when) for item, inner in rest[shared:]]
    return TupleValue(head, bounded(tail), seqs[0][0].fields, any(seq.repeats for seq, _ in seqs))
