"""Lists, tuples and whatever else is iterated or unpacked."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce
from operator import or_

from autofix.analysis.flow import indexing, tensor_views
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.indexing import Slice
from autofix.analysis.flow.joining import bounded, concatenate
from autofix.analysis.flow.reading import consumed, read_all, use_up
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    CONTENTS,
    NONE,
    Arguments,
    Box,
    Const,
    Either,
    Instance,
    Layer,
    Options,
    Row,
    Table,
    Thing,
    Value,
    constant,
    new_list,
    options,
)
from autofix.analysis.module import Site

PICKED = "picked"
"""Marks a Part that chooses among a list's items, which are different tensors."""
BASE_LAYER = "<layer>"
"""The slot of an instance that holds what its `torch.nn` base class built."""
_MOST_PASSES = 4


def contents(value: Value | None) -> Row | None:
    """The items of a tuple, a list or a container of modules."""
    if type(value) is Instance:
        value = value.slots.get(BASE_LAYER)
    if type(value) is Box or type(value) is Layer:
        value = value.slots.get(CONTENTS)
    return value if type(value) is Row else None


def unknown_row(run: Run) -> Row:
    return Row(tail=[(run.fresh(None), ALWAYS)])


def items(run: Run, value: Value, site: Site) -> Row:
    """What iterating over `value` gives."""
    if (row := contents(value)) is not None:
        if row.lazy:
            use_up(run, [row.lazy])
        return consumed(run, row, site)
    if type(value) is Either:
        rows = [(items(run, v, site), when) for v, when in value.options if constant(v) is not None]
        return contents(run.join(rows)) or unknown_row(run)
    if type(value) is Table:
        return Row(tuple(Const(key) for key in keys(value)), _other_keys(run, value))
    if type(value) is Instance:
        own = run.fresh(None)
        own.core.base.memory.is_lost = True  # The object may keep what it hands out.
        return Row(tail=[(own, ALWAYS)])
    if type(value) is not Thing:
        return unknown_row(run)
    if value.core.kind == "tensor":
        return tensor_views.pieces(run, value, site, "iteration")
    if value.core.kind in ("array", "str"):
        return Row(tail=[(run.fresh(value.core.kind, site), ALWAYS)])
    members = [indexing.member(run, value, ("item", (index,)), site) for index in (0, 1)]
    return Row(tail=[(member, ALWAYS) for member in members], aligned=True)


def keys(table: Table) -> list[Hashable]:
    return [key for key in table.slots if key != CONTENTS]


def _other_keys(run: Run, table: Table) -> Options:
    return [(run.fresh("other"), ALWAYS)] if table.copy_of or CONTENTS in table.slots else []


def pick(value: Value, row: Row, token: Hashable) -> Value:
    """One of the items that `value` stands for."""
    if type(value) is Thing and not row.repeats:
        origin = next(thing for thing in value.lineage() if thing.cut is None)
        return value.alias(part=((PICKED, origin.core), token))
    if type(value) is Either:
        return Either([(pick(option, row, token), when) for option, when in value.options])
    if type(value) is Row and not value.tail:
        return Row(tuple(pick(inner, row, token) for inner in value.head), fields=value.fields)
    return value


def item(run: Run, row: Row, index: Value) -> Value:
    position, token = constant(index), indexing.identity(index)
    if type(position) is int:
        if -len(row.head) <= position < len(row.head) and (position >= 0 or not row.tail):
            return row.head[position]
        if position == -1 and row.tail and not row.aligned:
            return _last(run, row)
        if position >= 0 and row.aligned and position - len(row.head) < len(row.tail):
            found = row.tail[position - len(row.head)][0]
            return pick(found, row, token) if found is row.tail[-1][0] else found
    head = () if type(position) is int and position >= 0 else row.head
    tail = row.tail[-1:] if row.aligned and not _holds_writes(row) else row.tail
    candidates = [*((value, ALWAYS) for value in head), *tail]
    sides = run.conditions.exclusive(len(candidates))
    picked = [(pick(v, row, token), w | s) for (v, w), s in zip(candidates, sides, strict=False)]
    return run.join(picked) if picked else run.fresh(None)


def _in_place(row: Row) -> int:
    """How many items of the tail come together, as those of one loop do, and so in that order."""
    if row.aligned or len(row.tail) < 2 or not (first := row.tail[0][1]):
        return 0
    return next((at for at, (_, when) in enumerate(row.tail) if when != first), len(row.tail))


def _holds_writes(row: Row) -> bool:
    return any(type(v) is Thing and v.core.base.memory.writes for v, _ in row.tail)


def _last(run: Run, row: Row) -> Value:
    candidates, none_later = [], ALWAYS
    for value, when in [*((value, ALWAYS) for value in row.head[-1:]), *row.tail][::-1]:
        candidates.append(
            (
                pick(value, row, -1) if len(row.tail) == 1 and not when and not row.head else value,
                when | none_later,
            )
        )
        if not when & ~run.when:
            break
        none_later |= run.conditions.negation(when)
    return run.join(candidates)


def sliced(row: Row, bounds: Slice) -> Row:
    given = [constant(bound or NONE) for bound in (bounds.lower, bounds.upper, bounds.step)]
    known = [bound for bound in given if bound is None or type(bound) is int]
    if len(known) == 3 and known[2] != 0:
        lower, upper, step = known
        if not row.tail:
            return Row(row.head[lower:upper:step], repeats=row.repeats)
        if step is None and (lower or 0) >= 0:
            if upper is None:
                aligned = row.aligned and (lower or 0) <= len(row.head)
                dropped = max(0, (lower or 0) - len(row.head))
                tail = row.tail[dropped:] if dropped < _in_place(row) else row.tail
                return Row(row.head[lower:], tail, repeats=row.repeats, aligned=aligned)
            if 0 <= upper <= len(row.head):
                return Row(row.head[lower:upper], repeats=row.repeats)
    return loosened(row, backwards=given[2] == -1)


def loosened(row: Row, backwards: bool = False) -> Row:
    """The same items at positions that are not known."""
    tail = [*((value, ALWAYS) for value in row.head), *row.tail]
    return Row(tail=bounded(tail[::-1] if backwards else tail), repeats=row.repeats)


def later_passes(run: Run, row: Row, count: int) -> Options:
    """What a loop of unknown length is run with, beyond the head: about `count` items."""
    if len(row.tail) == 1:
        value, when = row.tail[0]
        return [(pick(value, row, len(row.head) + index), when) for index in range(count)]
    if row.aligned:
        return row.tail[-count:]
    if len(row.tail) <= _MOST_PASSES:
        return row.tail
    return [(item(run, Row(tail=row.tail), run.number()), ALWAYS) for _ in range(count)]


def unpack(run: Run, value: Value, count: int, site: Site) -> Sequence[Value]:
    if type(value) is Either:
        fitting = [
            (unpack(run, option, count, site), when)
            for option, when in value.options
            if constant(option) is not None and _may_have_length(contents(option), count)
        ]
        return [
            run.join([(parts[index], when) for parts, when in fitting])
            if fitting
            else run.fresh(None)
            for index in range(count)
        ]
    if type(value) is Thing and value.core.kind == "tensor":
        return (
            tensor_views.pieces(run, value, site, "iteration", count=count).head or [value] * count
        )
    if type(value) is Thing and value.core.kind is None:
        return [indexing.member(run, value, ("item", (index,)), site) for index in range(count)]
    row = items(run, value, site)
    together = reduce(or_, (when for _, when in row.tail), ALWAYS)
    if len(row.head) + len(row.tail) == count and run.conditions.possible(together):
        return [*row.head, *(value for value, _ in row.tail)]
    return [item(run, row, Const(index)) for index in range(count)]


def _may_have_length(row: Row | None, count: int) -> bool:
    return row is None or len(row.head) == count or (bool(row.tail) and len(row.head) < count)


def replace_item(run: Run, holder: Box | Layer, index: Value, value: Value) -> None:
    row, position = contents(holder) or Row(), constant(index)
    if type(position) is int and (
        0 <= position < len(row.head) or (not row.tail and -len(row.head) <= position < 0)
    ):
        head = list(row.head)
        head[position] = value
        new = Row(tuple(head), row.tail, repeats=row.repeats, aligned=row.aligned)
    elif type(position) is int and 0 <= (at := position - len(row.head)) < _in_place(row):
        tail = [*row.tail[:at], (value, row.tail[at][1]), *row.tail[at + 1 :]]
        new = Row(row.head, tail, repeats=row.repeats)
    elif position == -1 and len(row.tail) > 1 and not row.tail[-1][1] & ~run.when:
        new = Row(row.head, [*row.tail[:-1], (value, row.tail[-1][1])], repeats=row.repeats)
    else:
        # It may be any position, so each keeps its old item as well.
        loose = loosened(row)
        new = Row(
            tail=bounded([*loose.tail, (value, run.conditions.fresh()[0] | DOUBTFUL)]),
            repeats=row.repeats,
        )
    run.store(holder.slots, CONTENTS, new)


def extend(run: Run, holder: Box | Layer, more: Row) -> None:
    run.store(holder.slots, CONTENTS, concatenate(contents(holder) or Row(), more))


def list_method(
    run: Run, holder: Box | Layer, name: str, arguments: Arguments, site: Site
) -> Value:
    row, given = contents(holder) or Row(), arguments.values()
    if name in ("append", "add", "add_module") and given:
        extend(run, holder, Row((given[-1],)))
    elif name in ("extend", "update") and given:
        extend(run, holder, items(run, given[0], site))
    elif name == "insert" and len(given) == 2:
        at_front = constant(given[0]) == 0
        new = concatenate(Row((given[1],)), row)
        run.store(holder.slots, CONTENTS, new if at_front else loosened(new))
    elif name == "pop":
        index = given[0] if given else Const(-1)
        rest = {-1: Slice(None, Const(-1), None), 0: Slice(Const(1), None, None)}
        position = constant(index)
        left = (
            sliced(row, rest[position])
            if position in (0, -1) and type(position) is int
            else loosened(row)
        )
        run.store(holder.slots, CONTENTS, left)
        return item(run, row, index)
    elif name == "copy":
        return new_list(row)
    elif name == "clear":
        run.store(holder.slots, CONTENTS, Row())
    else:
        read_all(run, [holder, *given], site)
        run.store(holder.slots, CONTENTS, loosened(row))
        return run.fresh("other")
    return NONE


def is_sequence(value: Value) -> bool:
    return any(type(option) in (Row, Box) for option, _ in options(value))
