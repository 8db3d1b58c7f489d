"""NumPy's functions, and the methods of its arrays. A NumPy scalar is an array of rank 0."""

from __future__ import annotations

from collections.abc import Hashable

from autofix.inference import unknown_calls
from autofix.inference.conditions import ALWAYS
from autofix.inference.models import promotion, ranks
from autofix.inference.reading import may_hand_back, reachable, read
from autofix.inference.state import State
from autofix.inference.tables import arrays, dtypes
from autofix.inference.values import (
    NONE,
    AbstractObject,
    Argument,
    Arguments,
    ListValue,
    Reference,
    TupleValue,
    Value,
    constant,
    size_key,
)
from autofix.semantic.module import Site

_OPERANDS = ("a", "b", "c", "step")
_SPELLINGS = {
    **dict.fromkeys(("size", "newshape"), "shape"),
    **dict.fromkeys(("fill_value", "low", "loc", "start"), "a"),
    **dict.fromkeys(("a_min", "min", "high", "scale", "stop"), "b"),
    **dict.fromkeys(("a_max", "max"), "c"),
}
_CHANGE_THE_RESULT = frozenset(
    "out ndmin subok like retstep return_index return_inverse return_counts".split()
)


def call(state: State, dotted: str, arguments: Arguments, site: Site) -> Value:
    name, first = dotted.removeprefix("numpy."), arguments.value(0)
    result = unknown_calls.result_of(state, arguments.values(), site, kind="array")
    obj = result.obj
    # A function without a row may give anything, but most give an array.
    obj.made_by, obj.certain = dotted, False
    if name in ("where", "nonzero") and len(arguments.values()) == 1 and not arguments.more:
        obj.dtype, obj.rank, obj.certain = "int64", 1, True
        return TupleValue(tail=[(result, ALWAYS)])
    if name == "dtype":
        obj.kind, obj.certain = "dtype", True
        obj.dtype = promotion.dtype_named(arguments.find(0, "dtype"))
    elif dtype := dtypes.named(dotted):
        obj.dtype, obj.rank, obj.certain = dtype, ranks.of(first), True
        obj.cast_from = [ref.obj for ref, _ in reachable(state, arguments.values(), False)]
        if name in ("int", "float", "complex"):
            obj.kind, obj.dtype = "number", dtypes.DEFAULT[dtypes.CATEGORY[dtype]]
    elif name in arrays.FUNCTIONS:
        _describe(state, obj, name, arguments)
    else:
        obj.dtype = promotion.dtype_named(arguments.find(None, "dtype"))
    if name in ("asarray", "asanyarray") and type(first) is Reference:
        obj.meta.storage, result.parent = first.obj.meta.storage, first
    elif first and name in arrays.VIEWS:
        may_hand_back(state, result, [first])
    return result


def method(state: State, ref: Reference, name: str, arguments: Arguments, site: Site) -> Value:
    if ref.obj.made_by == "numpy.random.RandomState":
        return call(state, f"numpy.random.{name}", arguments, site)
    read(state, ref, ALWAYS, site)
    if name in ("tolist", "tobytes", "tostring"):
        return state.fresh("other")
    result = unknown_calls.result_of(state, arguments.values(), site, kind="array")
    result.obj.certain = False
    if name in arrays.METHODS:
        _describe(state, result.obj, name, arguments.after(Argument(ref)))
    return result


def _describe(state: State, obj: AbstractObject, name: str, arguments: Arguments) -> None:
    row = arrays.FUNCTIONS[name]
    named = {p: given.value for p, given in zip(row.parameters, arguments.positional, strict=False)}
    for keyword, given in arguments.keywords.items():
        named[keyword if keyword in row.parameters else _SPELLINGS.get(keyword, keyword)] = (
            given.value
        )
    operands = [named[each] for each in _OPERANDS if each in named]
    sources = [ref.obj for ref, _ in reachable(state, operands, into_objects=False)]
    numbers = [v.obj for v in operands if type(v) is Reference and v.obj.kind == "number"]
    is_plain = not (arguments.more or arguments.more_keywords or named.keys() & _CHANGE_THE_RESULT)
    is_plain &= row.rank != "reduced" or len(arguments.positional) <= len(row.parameters)
    is_plain &= not any(map(_is_one_object, operands))
    if "dtype" in named and constant(named["dtype"]) is not None:
        obj.dtype, obj.cast_from = promotion.dtype_named(Argument(named["dtype"])), sources
        if obj.dtype is None:
            return  # Its items may be records or any objects.
    else:
        obj.inputs = [*numbers, *sources]
        if is_plain:
            # These first make an array of a number, which then counts as one.
            converted = {"dot": 2, "outer": 2, "clip": 1}.get(name, 0)
            deciding = [*(TupleValue((v,)) for v in operands[:converted]), *operands[converted:]]
            promotion.of(deciding, row.dtype, is_numpy=True).give_to(obj)
    # Most functions give a tensor, a table or a masked array back as one.
    is_ours = all(each.kind != "tensor" and each.certain for each in (*sources, *numbers))
    obj.certain = is_plain and (
        is_ours or name in arrays.CONVERSIONS or _is_sized_draw(name, named)
    )
    if is_plain:
        _measure(obj, name, operands, named, arguments)
    if obj.rank == 0 and name.startswith("random.") and name != "random.choice":
        obj.kind, obj.dtype = "number", dtypes.DEFAULT.get(obj.dtype_categories)


def _is_one_object(value: Value) -> bool:
    """NumPy does not look into a set, an iterator or a view of a dict."""
    if type(value) is TupleValue:
        return value.kind not in ("tuple", "range")
    return type(value) is ListValue and value.is_set


def _is_sized_draw(name: str, named: dict[str, Value]) -> bool:
    return name.startswith("random.") and "shape" in named


def _measure(
    obj: AbstractObject,
    name: str,
    operands: list[Value],
    named: dict[str, Value],
    arguments: Arguments,
) -> None:
    row = arrays.FUNCTIONS[name]
    if "*" in row.parameters:
        obj.sizes = tuple(size_key(each.value) for each in arguments.positional)
        obj.rank = len(obj.sizes)
    elif constant(shape := named.get("shape", NONE)) is not None:
        obj.rank, obj.sizes = (
            ranks.count([shape]),
            tuple(map(size_key, ranks.listed([shape]) or ())),
        )
    elif row.rank == "sizes":
        # Without a size, a random draw has the shape of its parameters.
        is_single = name == "random.choice" or not operands
        obj.rank = 0 if is_single else ranks.under("broadcast", operands, {})
    elif name in ("linspace", "logspace"):
        obj.rank = ranks.shifted(ranks.under("broadcast", operands, {}), 1)
    elif name != "unique" or len(arguments.values()) == 1:
        condition = [named["condition"]] if "condition" in named else []
        obj.rank = ranks.under(row.rank, [*operands, *condition], named)
    if name in ("array", "asarray", "stack") and len(arguments.values()) == 1:
        obj.sizes = _lengths(operands[0]) if operands and obj.rank else ()


def _lengths(value: Value) -> tuple[Hashable, ...]:
    """The sizes of nested lists, as far as their lengths show."""
    if (seq := ranks.as_sequence(value)) and seq.head and not seq.tail:
        return (len(seq.head), *_lengths(seq.head[0]))
    return value.obj.sizes if type(value) is Reference else ()
