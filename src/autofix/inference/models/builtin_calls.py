"""Python's own functions, as far as tensors and layers pass through them."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from autofix.inference import (
    calls,
    instance_checks,
    loops,
    mappings,
    objects,
    operators,
    pipelines,
    sequences,
    truth,
    unknown_calls,
)
from autofix.inference.conditions import ALWAYS, DOUBTFUL
from autofix.inference.joining import MOST_ITEMS, concatenate
from autofix.inference.models import layers, promotion, records, tensor_calls, tensor_methods
from autofix.inference.models.indexing import Slice
from autofix.inference.reading import consumed, deferred, may_hand_back
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.tables.standard_library import ROUNDINGS
from autofix.inference.values import (
    NONE,
    Argument,
    Arguments,
    Bound,
    Class,
    Const,
    DictValue,
    External,
    InstanceValue,
    ListValue,
    Reference,
    SequenceKind,
    Super,
    TupleValue,
    UnionValue,
    Value,
    constant,
    is_natural,
    new_list,
    options,
)
from autofix.semantic.module import Site
from autofix.semantic.scopes import parameters

Handler = Callable[[State, Arguments, Site], Value]

_LONGEST_EXACT_RANGE = 4
_REPEATING = ("itertools.cycle", "itertools.repeat")


def _rows(state: State, arguments: Arguments, site: Site) -> list[TupleValue]:
    return [sequences.items(state, each.value, each.site or site) for each in arguments.positional]


def _first_row(state: State, arguments: Arguments, site: Site) -> TupleValue:
    first = arguments.value(0, "iterable")
    return sequences.items(state, first, site) if first else TupleValue()


def _count(state: State, start: Value, step: Value | None = None) -> Reference:
    count = state.number("int64")
    count.obj.is_natural = is_natural(start) and (step is None or is_natural(step))
    return count


def _last_count(state: State, start: Value, step: Value | None = None) -> Reference:
    state.last_counts.add(count := _count(state, start, step))
    return count


def _counter(state: State, start: Value, step: Value | None) -> TupleValue:
    later = _last_count(state, start, step)
    first = start if type(start) is Const else _count(state, start)
    return TupleValue(tail=[(first, ALWAYS), (later, ALWAYS)], aligned=True)


def _as(
    kind: SequenceKind, handler: Handler, state: State, arguments: Arguments, site: Site
) -> Value:
    result = handler(state, arguments, site)
    return replace(result, kind=kind) if type(result) is TupleValue else result


def _range(state: State, arguments: Arguments, site: Site) -> Value:
    bounds = [constant(argument.value) for argument in arguments.positional]
    numbers = [bound for bound in bounds if type(bound) is int and abs(bound) < 1 << 60]
    if 1 <= len(numbers) == len(bounds) <= 3 and numbers[2:] != [0] and not arguments.more:
        span = range(*numbers)
        is_over_layers = arguments.value(min(len(bounds) - 1, 1)) in state.layer_counts
        if len(span) <= (2 * MOST_ITEMS if is_over_layers else _LONGEST_EXACT_RANGE):
            return TupleValue(tuple(map(Const, span)), names_layers=is_over_layers)
    start = arguments.positional[0].value if len(bounds) > 1 else Const(0)
    return _counter(state, state.number() if arguments.more else start, arguments.value(2))


def _zipped(state: State, seqs: list[TupleValue]) -> TupleValue:
    def items_at(position: int) -> TupleValue:
        return TupleValue(tuple(sequences.item(state, seq, Const(position)) for seq in seqs))

    if lengths := [len(seq.head) for seq in seqs if not seq.tail]:
        return TupleValue(tuple(items_at(position) for position in range(min(lengths))))
    sure = min((len(seq.head) for seq in seqs), default=0)
    later = TupleValue(
        tuple(
            sequences.item(
                state,
                seq if seq.head[sure + 1 :] else TupleValue(tail=seq.tail, aligned=seq.aligned),
                state.number(),
            )
            if (not seq.aligned and len(seq.tail) > 1) or seq.head[sure + 1 :]
            else sequences.item(state, seq, Const(sure + 1))
            for seq in seqs
        )
    )
    return TupleValue(
        tuple(map(items_at, range(sure))), [(items_at(sure), ALWAYS), (later, ALWAYS)], aligned=True
    )


def _zip(state: State, arguments: Arguments, site: Site) -> Value:
    if arguments.more:
        return unknown_calls.function(state, "builtins.Zip", arguments, site)
    return _zipped(state, _rows(state, arguments, site))


def _enumerate(state: State, arguments: Arguments, site: Site) -> Value:
    seq, first = _first_row(state, arguments, site), arguments.value(1, "start") or Const(0)
    start = constant(first)

    def count(position: int) -> Value:
        return Const(start + position) if type(start) is int else _count(state, first)

    head = tuple(TupleValue((count(position), value)) for position, value in enumerate(seq.head))
    if head and not seq.tail:
        state.last_counts.add(head[-1].head[0])
    later = sequences.later_passes(state, seq, 2) if seq.tail else ()
    aligned = seq.aligned or len(seq.tail) == 1
    counts: list[Value] = [*(_count(state, first) for _ in later[1:]), _last_count(state, first)]
    if aligned and len(later) > 1:
        counts[0] = count(len(head))
    elif pipelines.is_pipeline(seq):
        state.early_counts.update(counts[:-1])
    tail = [(TupleValue((n, value)), when) for n, (value, when) in zip(counts, later, strict=False)]
    return TupleValue(head, tail, aligned=aligned, names_layers=seq.names_layers)


def _map(state: State, arguments: Arguments, site: Site) -> Value:
    function = arguments.value(0) or NONE

    def apply(group: Value) -> Value:
        given = sequences.unpack(state, group, len(seqs), site)
        return calls.call(state, function, Arguments([Argument(value) for value in given]), site)

    seqs = _rows(state, arguments.without_first(), site)
    mapped = loops.map_sequence(state, _zipped(state, seqs), apply)
    return deferred(state, mapped, arguments.without_first().values(), site, site.node)


def _passing_on(handler: Handler, state: State, arguments: Arguments, site: Site) -> Value:
    """An iterator over an iterator does not use it up yet."""
    result = handler(state, arguments, site)
    lazy = [a.value for a in arguments.positional if type(a.value) is TupleValue and a.value.lazy]
    return deferred(state, result, lazy, site) if lazy and type(result) is TupleValue else result


def _filter(state: State, arguments: Arguments, site: Site) -> Value:
    seq = sequences.loosened(_first_row(state, arguments.without_first(), site))
    match site.node:
        case ast.Call(_, [ast.Lambda(_, ast.Attribute(ast.Name(), "requires_grad")), _]):
            if all(type(value) is Reference and value.obj.meta.stands_for for value, _ in seq.tail):
                return deferred(state, seq, arguments.values(), site, site.node)
    kept = TupleValue(
        tail=[(value, when | state.conditions.fresh()[0]) for value, when in seq.tail]
    )
    return deferred(state, kept, arguments.values(), site, site.node)


def _chain(state: State, arguments: Arguments, site: Site) -> Value:
    chained = TupleValue()
    for seq in (
        *_rows(state, arguments, site),
        *([sequences.unknown_row(state)] if arguments.more else []),
    ):
        chained = concatenate(chained, seq)
    return chained


def _reversed(state: State, arguments: Arguments, site: Site) -> Value:
    if type(whole := arguments.value(0)) is Reference and whole.obj.kind == "tensor":
        return tensor_calls.apply(state, "flip", arguments, site)
    seq = _first_row(state, arguments, site)
    return sequences.loosened(seq, backwards=True) if seq.tail else TupleValue(seq.head[::-1])


def _listed(state: State, arguments: Arguments, site: Site) -> Value:
    value, statement = arguments.value(0), state.frame.statement
    is_passed_in = type(value) is Reference and value.obj.meta.storage.is_argument
    if is_passed_in and statement and state.site(statement).text.startswith("self."):
        state.log.kept_items.append(site)
    return new_list(_first_row(state, arguments, site))


def _reordered(state: State, arguments: Arguments, site: Site) -> Value:
    return new_list(sequences.loosened(_first_row(state, arguments, site)))


def _set(state: State, arguments: Arguments, site: Site) -> Value:
    return new_list(sequences.loosened(_first_row(state, arguments, site)), is_set=True)


def _iter(state: State, arguments: Arguments, site: Site) -> Value:
    """Kept as an object, so that it can be told from a project's own prefetcher."""
    iterator = state.fresh("other", site)
    iterator.obj.made_by, iterator.obj.held = (
        "builtins.iter",
        [_passing_on(_first_row, state, arguments, site)],
    )
    iterator.obj.slots = {"<items>": iterator.obj.held[0]}
    return iterator


def _next(state: State, arguments: Arguments, site: Site) -> Value:
    source = arguments.value(0) or NONE
    if type(source) is Reference and source.obj.slots and "<items>" in source.obj.slots:
        source = source.obj.slots["<items>"]
    if seq := sequences.contents(source):
        consumed(state, seq, site)
    if seq and any(
        (type(v) is Reference and v.obj.kind) or type(v) is not Reference
        for v in (*seq.head, *(v for v, _ in seq.tail))
    ):
        return sequences.item(state, seq, state.number())
    result = state.fresh(None, site)
    result.obj.meta.storage.is_lost = type(source) is Reference and source.obj.made_by in _REPEATING
    return result


def _slice(state: State, arguments: Arguments, site: Site) -> Value:
    bounds = [None if constant(a.value) is None else a.value for a in arguments.positional]
    lower, upper, step = (*([None] * (len(bounds) == 1)), *bounds, None, None, None)[:3]
    return Slice(lower, upper, step)


def _dict(state: State, arguments: Arguments, site: Site) -> Value:
    dictionary = DictValue({})
    mappings.method(state, dictionary, "update", arguments, site)
    return dictionary


def _len(state: State, arguments: Arguments, site: Site) -> Value:
    value = arguments.value(0) or NONE
    seq = sequences.contents(value)
    if seq and not seq.tail and (type(value) is TupleValue or not state.open_loops):
        length = Const(len(seq.head))
        if pipelines.is_mixed(seq.head):
            state.layer_counts.add(length)
        return length
    key = (value.obj if type(value) is Reference else seq or value, "len")
    return state.memo.setdefault(key, tensor_methods.natural(state))


def _sum(state: State, arguments: Arguments, site: Site) -> Value:
    seq, total = _first_row(state, arguments, site), arguments.value(1, "start") or Const(0)
    state.open_loops += bool(seq.tail)
    for value in (*seq.head, *(value for value, _ in seq.tail)):
        total = operators.binary(state, ast.Add(), Argument(total), Argument(value), site)
    state.open_loops -= bool(seq.tail)
    return total


def _extreme(state: State, arguments: Arguments, site: Site) -> Value:
    given = [argument.value for argument in arguments.positional]
    if len(given) == 1 and not arguments.keywords and (seq := sequences.contents(given[0])):
        given = [*seq.head, *(value for value, _ in seq.tail)]
    found = {kind for value in given for kind in operators.kinds(value)}
    is_number = "number" in found and "tensor" not in found
    result = unknown_calls.result_of(
        state, arguments.values(), site, kind="number" if is_number else None
    )
    if not is_number:
        return may_hand_back(state, result, arguments.values())
    element = promotion.either([promotion.of([value]) for value in given])
    number = operators.number_from(state, given, promotion.as_number(element))
    number.obj.certain &= found == {"number"} and not arguments.more
    number.obj.site, number.obj.is_natural = site, all(map(is_natural, given))
    return number


def _rounded(state: State, arguments: Arguments, site: Site) -> Value:
    result = unknown_calls.result_of(state, arguments.values(), site, kind="number")
    given = [argument.value for argument in arguments.positional[:1]]
    if site.module.path in state.names.project.translated:
        result.obj.categories = dtypes.INTEGERS | dtypes.FLOATS
    elif len(arguments.values()) == 1:
        result.obj.dtype = "int64"
    else:
        promotion.as_number(promotion.of(given)).give_to(result.obj)
    return result


def _abs(state: State, arguments: Arguments, site: Site) -> Value:
    value = arguments.value(0) or NONE
    if operators.kinds(value) == {"number"}:
        number = operators.number_from(state, [value], promotion.of([value, Const(0)], "real"))
        number.obj.is_natural = number.obj.dtype == "int64"
        return number
    return tensor_calls.apply(state, "abs", arguments, site, is_torch=False)


def _pow(state: State, arguments: Arguments, site: Site) -> Value:
    if len(arguments.positional) != 2:
        return unknown_calls.function(state, "builtins.pow", arguments, site)
    base, exponent = arguments.positional
    return operators.binary(state, ast.Pow(), base, exponent, site)


def _getattr(state: State, arguments: Arguments, site: Site) -> Value:
    owner, name, default = (arguments.value(position) for position in range(3))

    def named(key: Value) -> Value:
        if type(owner) is External and owner.name == "torch.optim" and type(key) is Reference:
            return External("torch.optim.Optimizer")
        if owner and isinstance(text := constant(key), str):
            found = objects.attribute(state, owner, text, site)
            return (
                found
                if default is None or type(found) is not External
                else state.one_of([found, default])
            )
        unknown = unknown_calls.result_of(state, [], site)
        unknown.obj.from_setting = type(owner) is External or (
            type(key) is Reference and key.obj.meta.storage.is_argument
        )
        unknown.obj.held = [owner] if owner else []
        unknown.obj.meta.is_state = True
        return unknown

    return state.each(name or NONE, named)


def _setattr(state: State, arguments: Arguments, site: Site) -> Value:
    owner, name, value = (arguments.value(position) or NONE for position in range(3))
    key = constant(name)
    objects.set_attribute(
        state, owner, key if isinstance(key, str) else f"<{state.tick()}>", value, site
    )
    return NONE


def _locals(state: State, arguments: Arguments, site: Site) -> Value:
    state.escaped += state.frame.variables.values()
    return state.fresh(None, site)


def _hasattr(state: State, arguments: Arguments, site: Site) -> Value:
    owner, name = arguments.value(0), constant(arguments.value(1))
    if type(owner) is Reference:
        owner.obj.type_tested = True
    key = owner.obj if type(owner) is Reference else owner
    return truth.as_value(state.conditions.named((key, "has", name)))


def _super(state: State, arguments: Arguments, site: Site) -> Value:
    frame = state.frame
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
    return state.fresh(None, site)


def _partial(state: State, arguments: Arguments, site: Site) -> Value:
    return Bound(arguments.value(0) or NONE, None, arguments.without_first())


def _copy(state: State, arguments: Arguments, site: Site) -> Value:
    value = arguments.value(0) or NONE
    if type(value) is DictValue or (type(value) is Reference and value.obj.kind is None):
        return mappings.copy(state, value, site)
    if type(value) is InstanceValue:
        state.escaped += value.slots.values()  # The copy keeps them when an attribute is rebound.
    return (
        new_list(seq, value.is_set)
        if type(value) is ListValue and (seq := sequences.contents(value))
        else value
    )


def _choice(state: State, arguments: Arguments, site: Site) -> Value:
    found = sequences.item(state, _first_row(state, arguments, site), state.number())
    return UnionValue([(option, when | DOUBTFUL) for option, when in options(found)])


_BUILTINS: dict[str, Handler] = {
    "range": partial(_as, "range", _range),
    "zip": partial(_as, "iterator", partial(_passing_on, _zip)),
    "enumerate": partial(_as, "iterator", partial(_passing_on, _enumerate)),
    "map": partial(_as, "iterator", _map),
    "filter": partial(_as, "iterator", _filter),
    "reversed": partial(_as, "iterator", _reversed),
    "list": _listed,
    "tuple": partial(_as, "tuple", _first_row),
    "sorted": _reordered,
    "set": _set,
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
    "isinstance": lambda state, a, site: instance_checks.is_instance(
        state, a.value(0) or NONE, a.value(1) or NONE
    ),
    "bool": lambda state, a, site: truth.as_value(truth.of(state, a.value(0) or NONE)),
    "type": lambda state, a, site: getattr(a.value(0), "of", None) or state.fresh(None, site),
    "abs": _abs,
    "pow": _pow,
}
HANDLERS: dict[str, Handler] = {
    **{f"builtins.{name}": handler for name, handler in _BUILTINS.items()},
    **dict.fromkeys(ROUNDINGS, _rounded),
    "collections.OrderedDict": _dict,
    "collections.deque": _reordered,
    "collections.namedtuple": lambda state, a, site: records.define(state, a, site),
    "collections.namedtuple()": lambda state, a, site: records.construct(state, a, site),
    "copy.copy": _copy,
    "copy.deepcopy": lambda state, a, site: layers.deep_copy(state, a.value(0) or NONE, site),
    "functools.partial": _partial,
    "itertools.chain": partial(_as, "iterator", partial(_passing_on, _chain)),
    "itertools.count": lambda state, a, site: _counter(
        state, a.value(0) or Const(0), a.value(1, "step")
    ),
    "random.choice": _choice,
    "typing.cast": lambda state, a, site: a.value(1) or NONE,
}
