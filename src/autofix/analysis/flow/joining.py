"""Merging the values that different paths leave in one place."""

from __future__ import annotations

from autofix.analysis.flow.conditions import DOUBTFUL, UNUSUAL, Conditions, When, consistent
from autofix.analysis.flow.values import (
    CONTENTS,
    NONE,
    Base,
    Box,
    Const,
    Core,
    Either,
    Memory,
    Need,
    Options,
    Row,
    Thing,
    Value,
    options,
)

MOST_OPTIONS = 12
MOST_ITEMS = 24


def join(conditions: Conditions, candidates: Options) -> Value:
    if not candidates:
        return NONE
    first = candidates[0][0]
    if all(value is first for value, _ in candidates):
        return first
    grouped: dict[object, tuple[Value, list[When]]] = {}
    for value, when in candidates:
        for option, inner in options(value):
            if consistent(when | inner):
                key = (type(option.value), option.value) if type(option) is Const else option
                grouped.setdefault(key, (option, []))[1].append(when | inner)
    merged = [(value, conditions.any_of(whens)) for value, whens in grouped.values()]
    rows = [(value, when) for value, when in merged if type(value) is Row]
    if len(rows) > 1:
        merged = [pair for pair in merged if type(pair[0]) is not Row]
        merged.append((_join_rows(conditions, rows), conditions.any_of([w for _, w in rows])))
    if len(merged) > MOST_OPTIONS:
        dropped = merged[MOST_OPTIONS - 1 :]
        forget([pair for pair in dropped if type(pair[0]) is not Thing])
        hidden = [value for value, _ in dropped if type(value) is Thing]
        hidden += [inner for thing in hidden for inner in thing.core.base.memory.hidden]
        memory = Memory(is_lost=True, hidden=list(dict.fromkeys(hidden)))
        unknown = Thing(Core(Base(memory, Need.UNKNOWN), None, None))
        merged[MOST_OPTIONS - 1 :] = [(unknown, conditions.any_of([w for _, w in dropped]))]
    if len(merged) > 1:
        return Either(merged)
    return merged[0][0] if merged else first


def narrow(value: Value, when: When) -> Value:
    """Drops the options that cannot hold on the current path."""
    if type(value) is not Either:
        return value
    left = [pair for pair in value.options if consistent(pair[1] | when)]
    if len(left) == len(value.options) or not left:
        return value
    # A lone option keeps what is still undecided about it, such as that it is doubtful.
    return left[0][0] if len(left) == 1 and not left[0][1] & ~when else Either(left)


def forget(dropped: Options) -> None:
    for value, _ in dropped:
        for option, _ in options(value):
            if type(option) is Thing:
                option.core.base.memory.is_lost = True
            elif type(option) is Row:
                forget([*((item, 0) for item in option.head), *option.tail])
            elif type(option) is Box:
                row = option.slots[CONTENTS]
                assert type(row) is Row
                forget([(item, 0) for item in row.head if type(item) is Thing])


def concatenate(one: Row, other: Row) -> Row:
    repeats = one.repeats or other.repeats
    if not one.tail and len(one.head) + len(other.head) <= 2 * MOST_ITEMS:
        return Row(one.head + other.head, other.tail, repeats=repeats)
    tail = [*one.tail, *((item, 0) for item in other.head), *other.tail]
    return Row(one.head, bounded(tail), repeats=repeats)


def bounded(tail: Options) -> Options:
    """Keeps the first and the last items."""
    if len(tail) <= MOST_ITEMS:
        return tail
    half = MOST_ITEMS // 2
    forget(tail[half:-half])
    return [*tail[:half], *tail[-half:]]


def _join_rows(conditions: Conditions, rows: list[tuple[Row, When]]) -> Row:
    length = min(len(row.head) for row, _ in rows)
    head = tuple(join(conditions, [(r.head[i], when) for r, when in rows]) for i in range(length))
    if all(len(row.head) == length and len(row.tail) == 1 for row, _ in rows):
        # Each tail stands for any number of items, which two entries side by side would not.
        alike = [(row.tail[0][0], row.tail[0][1] | when) for row, when in rows]
        present = conditions.any_of([when for _, when in alike])
        if not any(row.tail[0][1] for row, _ in rows):
            present &= DOUBTFUL | UNUSUAL  # Whichever row it is, its tail is there.
        repeats = any(row.repeats for row, _ in rows)
        return Row(head, [(join(conditions, alike), present)], rows[0][0].fields, repeats)
    rests = [[*((item, 0) for item in row.head[length:]), *row.tail] for row, _ in rows]
    shared = 0
    while all(len(rest) > shared and rest[shared] == rests[0][shared] for rest in rests):
        shared += 1
    tail = rests[0][:shared]
    for rest, (_, when) in zip(rests, rows, strict=True):
        tail += [(item, inner | when) for item, inner in rest[shared:]]
    return Row(head, bounded(tail), rows[0][0].fields, any(row.repeats for row, _ in rows))
