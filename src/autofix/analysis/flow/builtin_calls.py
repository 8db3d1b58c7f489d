"""Python's own functions, as far as tensors and layers pass through them."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from autofix.analysis.flow import (
    calls,
    instance_checks,
    layers,
    loops,
    mappings,
    objects,
    operators,
    records,
    sequences,
    truth,
    unknown_calls,
)
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.indexing import Slice
from autofix.analysis.flow.joining import concatenate
from autofix.analysis.flow.reading import consumed, deferred, may_hand_back
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    NONE,
    Argument,
    Arguments,
    Bound,
    Box,
    Class,
    Const,
    Either,
    External,
    Instance,
    Kind,
    Row,
    Super,
    Table,
    Thing,
    Value,
    constant,
    new_list,
    options,
)
from autofix.analysis.module import Site
from autofix.analysis.scopes import parameters

Handler = Callable[[Run, Arguments, Site], Value]

_LONGEST_EXACT_RANGE = 4
_REPEATING = ("itertools.cycle", "itertools.repeat")


def _rows(run: Run, arguments: Arguments, site: Site) -> list[Row]:
    return [sequences.items(run, argument.value, site) for argument in arguments.positional]


def _first_row(run: Run, arguments: Arguments, site: Site) -> Row:
    first = arguments.value(0, "iterable")
    return sequences.items(run, first, site) if first else Row()


def _last_count(run: Run) -> Thing:
    count = run.number("int64")
    run.last_counts.add(count)
    return count


def _counter(run: Run, start: Value) -> Row:
    later = _last_count(run)
    return Row(
        tail=[(start if type(start) is Const else run.number("int64"), ALWAYS), (later, ALWAYS)],
        aligned=True,
    )


def _range(run: Run, arguments: Arguments, site: Site) -> Value:
    bounds = [constant(argument.value) for argument in arguments.positional]
    numbers = [bound for bound in bounds if type(bound) is int and abs(bound) < 1 << 60]
    if 1 <= len(numbers) == len(bounds) <= 3 and numbers[2:] != [0] and not arguments.more:
        span = range(*numbers)
        if len(span) <= _LONGEST_EXACT_RANGE:
            return Row(tuple(map(Const, span)))
    return _counter(run, arguments.positional[0].value if len(bounds) > 1 else Const(0))


def _zipped(run: Run, rows: list[Row]) -> Row:
    def items_at(position: int) -> Row:
        return Row(tuple(sequences.item(run, row, Const(position)) for row in rows))

    if lengths := [len(row.head) for row in rows if not row.tail]:
        return Row(tuple(items_at(position) for position in range(min(lengths))))
    sure = min((len(row.head) for row in rows), default=0)
    later = Row(
        tuple(
            sequences.item(
                run,
                row if row.head[sure + 1 :] else Row(tail=row.tail, aligned=row.aligned),
                run.number(),
            )
            if (not row.aligned and len(row.tail) > 1) or row.head[sure + 1 :]
            else sequences.item(run, row, Const(sure + 1))
            for row in rows
        )
    )
    return Row(
        tuple(map(items_at, range(sure))), [(items_at(sure), ALWAYS), (later, ALWAYS)], aligned=True
    )


def _zip(run: Run, arguments: Arguments, site: Site) -> Value:
    if arguments.more:
        return unknown_calls.function(run, "builtins.Zip", arguments, site)
    return _zipped(run, _rows(run, arguments, site))


def _enumerate(run: Run, arguments: Arguments, site: Site) -> Value:
    row, start = _first_row(run, arguments, site), constant(arguments.value(1, "start") or Const(0))

    def count(position: int) -> Value:
        return Const(start + position) if type(start) is int else run.number("int64")

    head = tuple(Row((count(position), value)) for position, value in enumerate(row.head))
    if head and not row.tail:
        run.last_counts.add(head[-1].head[0])
    later = sequences.later_passes(run, row, 2) if row.tail else ()
    aligned = row.aligned or len(row.tail) == 1
    counts: list[Value] = [*(run.number("int64") for _ in later[1:]), _last_count(run)]
    if aligned and len(later) > 1:
        counts[0] = count(len(head))
    tail = [(Row((n, value)), when) for n, (value, when) in zip(counts, later, strict=False)]
    return Row(head, tail, aligned=aligned)


def _map(run: Run, arguments: Arguments, site: Site) -> Value:
    function = arguments.value(0) or NONE

    def apply(group: Value) -> Value:
        given = sequences.unpack(run, group, len(rows), site)
        return calls.call(run, function, Arguments([Argument(value) for value in given]), site)

    rows = _rows(run, arguments.without_first(), site)
    mapped = loops.map_row(run, _zipped(run, rows), apply)
    return deferred(run, mapped, arguments.without_first().values(), site, site.node)


def _passing_on(handler: Handler, run: Run, arguments: Arguments, site: Site) -> Value:
    """An iterator over an iterator does not use it up yet."""
    result = handler(run, arguments, site)
    lazy = [a.value for a in arguments.positional if type(a.value) is Row and a.value.lazy]
    return deferred(run, result, lazy, site) if lazy and type(result) is Row else result


def _filter(run: Run, arguments: Arguments, site: Site) -> Value:
    row = sequences.loosened(_first_row(run, arguments.without_first(), site))
    kept = Row(tail=[(value, when | run.conditions.fresh()[0]) for value, when in row.tail])
    return deferred(run, kept, arguments.values(), site, site.node)


def _chain(run: Run, arguments: Arguments, site: Site) -> Value:
    chained = Row()
    for row in (
        *_rows(run, arguments, site),
        *([sequences.unknown_row(run)] if arguments.more else []),
    ):
        chained = concatenate(chained, row)
    return chained


def _reversed(run: Run, arguments: Arguments, site: Site) -> Value:
    row = _first_row(run, arguments, site)
    return sequences.loosened(row, backwards=True) if row.tail else Row(row.head[::-1])


def _listed(run: Run, arguments: Arguments, site: Site) -> Value:
    value, statement = arguments.value(0), run.frame.statement
    is_passed_in = type(value) is Thing and value.core.base.memory.is_argument
    if is_passed_in and statement and run.site(statement).text.startswith("self."):
        run.trace.kept_items.append(site)
    return new_list(_first_row(run, arguments, site))


def _reordered(run: Run, arguments: Arguments, site: Site) -> Value:
    return new_list(sequences.loosened(_first_row(run, arguments, site)))


def _iter(run: Run, arguments: Arguments, site: Site) -> Value:
    """Kept as an object, so that it can be told from a project's own prefetcher."""
    iterator = run.fresh("other", site)
    iterator.core.made_by, iterator.core.held = (
        "builtins.iter",
        [_passing_on(_first_row, run, arguments, site)],
    )
    iterator.core.slots = {"<items>": iterator.core.held[0]}
    return iterator


def _next(run: Run, arguments: Arguments, site: Site) -> Value:
    source = arguments.value(0) or NONE
    if type(source) is Thing and source.core.slots and "<items>" in source.core.slots:
        source = source.core.slots["<items>"]
    if row := sequences.contents(source):
        consumed(run, row, site)
    if row and any(
        (type(v) is Thing and v.core.kind) or type(v) is not Thing
        for v in (*row.head, *(v for v, _ in row.tail))
    ):
        return sequences.item(run, row, run.number())
    result = run.fresh(None, site)
    result.core.base.memory.is_lost = type(source) is Thing and source.core.made_by in _REPEATING
    return result


def _slice(run: Run, arguments: Arguments, site: Site) -> Value:
    bounds = [None if constant(a.value) is None else a.value for a in arguments.positional]
    lower, upper, step = (*([None] * (len(bounds) == 1)), *bounds, None, None, None)[:3]
    return Slice(lower, upper, step)


def _dict(run: Run, arguments: Arguments, site: Site) -> Value:
    table = Table({})
    mappings.method(run, table, "update", arguments, site)
    return table


def _len(run: Run, arguments: Arguments, site: Site) -> Value:
    value = arguments.value(0) or NONE
    row = sequences.contents(value)
    if row and not row.tail and (type(value) is Row or not run.open_loops):
        return Const(len(row.head))
    key = (value.core if type(value) is Thing else row or value, "len")
    return run.memo.setdefault(key, run.number("int64"))


def _sum(run: Run, arguments: Arguments, site: Site) -> Value:
    row, total = _first_row(run, arguments, site), arguments.value(1, "start") or Const(0)
    run.open_loops += bool(row.tail)
    for value in (*row.head, *(value for value, _ in row.tail)):
        total = operators.binary(run, ast.Add(), Argument(total), Argument(value), site)
    run.open_loops -= bool(row.tail)
    return total


def _extreme(run: Run, arguments: Arguments, site: Site) -> Value:
    found = {kind for argument in arguments.positional for kind in operators.kinds(argument.value)}
    is_number = "number" in found and "tensor" not in found
    result = unknown_calls.result_of(
        run, arguments.values(), site, kind="number" if is_number else None
    )
    return result if is_number else may_hand_back(run, result, arguments.values())


def _plain(kind: Kind, dtype: str | None, run: Run, arguments: Arguments, site: Site) -> Value:
    result = unknown_calls.result_of(run, arguments.values(), site, kind=kind)
    result.core.dtype = dtype
    return result


def _getattr(run: Run, arguments: Arguments, site: Site) -> Value:
    owner, name, default = (arguments.value(position) for position in range(3))

    def named(key: Value) -> Value:
        if owner and isinstance(text := constant(key), str):
            found = objects.attribute(run, owner, text, site)
            return (
                found
                if default is None or type(found) is not External
                else run.one_of([found, default])
            )
        unknown = unknown_calls.result_of(run, [], site)
        unknown.core.from_setting = type(owner) is External or (
            type(key) is Thing and key.core.base.memory.is_argument
        )
        unknown.core.held = [owner] if owner else []
        unknown.core.base.is_state = True
        return unknown

    return run.each(name or NONE, named)


def _setattr(run: Run, arguments: Arguments, site: Site) -> Value:
    owner, name, value = (arguments.value(position) or NONE for position in range(3))
    key = constant(name)
    objects.set_attribute(
        run, owner, key if isinstance(key, str) else f"<{run.tick()}>", value, site
    )
    return NONE


def _locals(run: Run, arguments: Arguments, site: Site) -> Value:
    run.escaped += run.frame.variables.values()
    return run.fresh(None, site)


def _hasattr(run: Run, arguments: Arguments, site: Site) -> Value:
    owner, name = arguments.value(0), constant(arguments.value(1))
    if type(owner) is Thing:
        owner.core.type_tested = True
    key = owner.core if type(owner) is Thing else owner
    return truth.as_value(run.conditions.named((key, "has", name)))


def _super(run: Run, arguments: Arguments, site: Site) -> Value:
    frame = run.frame
    while frame.outer and not (
        frame.function and frame.function.owner and frame.function is not frame.outer.function
    ):
        frame = frame.outer
    function = frame.function
    if function and function.owner and (names := parameters(function.node.args)):
        after = arguments.value(0)
        return Super(
            frame.variables.get(names[0].arg, NONE),
            after if type(after) is Class else function.owner,
        )
    return run.fresh(None, site)


def _partial(run: Run, arguments: Arguments, site: Site) -> Value:
    return Bound(arguments.value(0) or NONE, None, arguments.without_first())


def _copy(run: Run, arguments: Arguments, site: Site) -> Value:
    value = arguments.value(0) or NONE
    if type(value) is Table or (type(value) is Thing and value.core.kind is None):
        return mappings.copy(run, value, site)
    if type(value) is Instance:
        run.escaped += value.slots.values()  # The copy keeps them when an attribute is rebound.
    return new_list(row) if type(value) is Box and (row := sequences.contents(value)) else value


def _choice(run: Run, arguments: Arguments, site: Site) -> Value:
    found = sequences.item(run, _first_row(run, arguments, site), run.number())
    return Either([(option, when | DOUBTFUL) for option, when in options(found)])


_BUILTINS: dict[str, Handler] = {
    "range": _range,
    "zip": partial(_passing_on, _zip),
    "enumerate": partial(_passing_on, _enumerate),
    "map": _map,
    "filter": _filter,
    "reversed": _reversed,
    "list": _listed,
    "tuple": _first_row,
    "sorted": _reordered,
    "set": _reordered,
    "iter": _iter,
    "next": _next,
    "dict": _dict,
    "slice": _slice,
    "len": _len,
    "sum": _sum,
    "min": _extreme,
    "max": _extreme,
    "getattr": _getattr,
    "setattr": _setattr,
    "hasattr": _hasattr,
    "locals": _locals,
    "super": _super,
    "isinstance": lambda run, a, site: instance_checks.is_instance(
        run, a.value(0) or NONE, a.value(1) or NONE
    ),
    "bool": lambda run, a, site: truth.as_value(truth.of(run, a.value(0) or NONE)),
    "type": lambda run, a, site: getattr(a.value(0), "of", None) or run.fresh(None, site),
    "int": partial(_plain, "number", "int64"),
    "round": partial(_plain, "number", None),
    "float": partial(_plain, "number", "float32"),
    "str": partial(_plain, "str", None),
    "repr": partial(_plain, "str", None),
}
HANDLERS: dict[str, Handler] = {
    **{f"builtins.{name}": handler for name, handler in _BUILTINS.items()},
    "collections.OrderedDict": _dict,
    "collections.deque": _reordered,
    "collections.namedtuple": lambda run, a, site: records.define(run, a, site),
    "collections.namedtuple()": lambda run, a, site: records.construct(run, a, site),
    "copy.copy": _copy,
    "copy.deepcopy": lambda run, a, site: layers.deep_copy(run, a.value(0) or NONE, site),
    "functools.partial": _partial,
    "itertools.chain": partial(_passing_on, _chain),
    "itertools.count": lambda run, a, site: _counter(run, a.value(0) or Const(0)),
    "random.choice": _choice,
    "typing.cast": lambda run, a, site: a.value(1) or NONE,
}
