"""Subscripts of something that is, or may be, a tensor."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import dataclass

from autofix.inference import autodiff
from autofix.inference.conditions import ALWAYS
from autofix.inference.models import command_line, promotion, ranks, tensor_calls, tensor_views
from autofix.inference.reading import reachable
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.values import (
    AbstractObject,
    Argument,
    AutogradMeta,
    Const,
    Layout,
    ListValue,
    NeedsGrad,
    Part,
    Reference,
    Storage,
    TupleValue,
    Value,
    constant,
    options,
)
from autofix.semantic.module import Site

_PARAMETER_NAMES = frozenset({"weight", "bias"})


@dataclass(slots=True, eq=False)
class Slice(Value):
    lower: Value | None
    upper: Value | None
    step: Value | None

    @property
    def is_whole(self) -> bool:
        return not (self.lower or self.upper or self.step)


@dataclass(slots=True)
class Index:
    """What stands between the brackets."""

    axes: list[Argument]
    node: ast.expr | None = None

    @property
    def only(self) -> Value | None:
        is_tuple = isinstance(self.node, ast.Tuple)
        return self.axes[0].value if len(self.axes) == 1 and not is_tuple else None

    @property
    def token(self) -> Hashable:
        """Equal for two subscripts that are sure to be the same."""
        return tuple(identity(axis.value) for axis in self.axes)


def identity(value: Value | None) -> Hashable:
    if type(value) is Const:
        return value.value
    if type(value) is Slice:
        return identity(value.lower), identity(value.upper), identity(value.step)
    return value.obj if type(value) is Reference else value


def is_array_index(ref: Reference, index: Index) -> bool:
    """On something unknown, `x[0]` and `x[key]` may as well take an item of a container."""
    if ref.obj.kind in ("tensor", "array"):
        return not isinstance(constant(index.only), str)
    if index.only is not None:
        value = index.only
        return type(value) is Slice or constant(value) is None or _selects(value) is True
    return any(
        type(a.value) is Slice or type(a.value) is Const or _selects(a.value) for a in index.axes
    )


def _selects(value: Value) -> bool | None:
    """Whether this is a tensor or list that picks elements, which copies. None if not shown."""
    verdicts = set[bool | None]()
    for option, _ in options(value):
        if type(option) is Reference and option.obj.kind is None:
            verdicts.add(True if option.obj.dtype == "bool" else None)
        elif type(option) is Reference and option.obj.kind in ("tensor", "array"):
            is_number = option.obj.is_scalar or (
                option.obj.is_view
                and option.obj.dtype != "bool"
                and option.obj.restriction is not None
            )
            verdicts.add(None if is_number else True)
        else:
            verdicts.add(type(option) in (ListValue, TupleValue))
    return verdicts.pop() if len(verdicts) == 1 else None


def load(state: State, ref: Reference, index: Index, site: Site) -> Reference:
    verdicts = [_selects(axis.value) for axis in index.axes]
    if True in verdicts:
        operands = [(ref, ALWAYS), *reachable(state, [a.value for a in index.axes], False)]
        old = ref.obj
        meta = autodiff.computed(state, operands, site)
        meta.need = min(meta.need, old.meta.need)
        save_selectors(state, index, meta, site)
        obj = AbstractObject(meta, old.kind, site, old.certain, old.dtype, _rank(old, index))
        obj.categories, obj.inputs = old.categories, (old,)
        return Reference(obj)
    if None in verdicts:
        for axis in index.axes:
            tensor_calls.note_use(state, "indices", axis.value, site)
        return tensor_views.ranked(
            tensor_views.probable_copy(state, ref, site), _rank(ref.obj, index)
        )
    autodiff.note_viewing(state, ref, site)
    for axis in () if state.focus.is_cheap_pass else index.axes:
        if type(axis.value) is Slice:
            for bound in filter(None, (axis.value.lower, axis.value.upper)):
                tensor_calls.note_use(state, "indices", bound, site)
    return basic_view(state, ref, index, site)


def _rank(old: AbstractObject, index: Index) -> int | None:
    if old.rank is None:
        return None
    rank, widest = old.rank, 0
    for value in (axis.value for axis in index.axes):
        if type(value) is Slice or (type(value) is Const and value.value in (None, ...)):
            rank += constant(value) is None
            continue
        axes, element = ranks.of(value), promotion.of([value])
        is_nested = ranks.as_sequence(value) and (type(value) is TupleValue or axes != 1)
        if axes is None or is_nested or element.dtype in (None, "uint8"):
            return None
        is_mask = element.dtype == "bool"
        rank, widest = rank - (axes if is_mask else 1), max(widest, 1 if is_mask else axes)
    return ranks.shifted(rank, widest)


def element(state: State, ref: Reference, site: Site) -> Reference:
    """What iterating over an array or a string gives."""
    old, item = ref.obj, state.fresh(ref.obj.kind, site)
    item.obj.certain = old.certain and (old.kind == "str" or old.dtype_categories != dtypes.ANY)
    item.obj.dtype, item.obj.categories, item.obj.inputs = old.dtype, old.categories, (old,)
    return tensor_views.ranked(item, ranks.shifted(old.rank, -1))


def save_selectors(state: State, index: Index, meta: AutogradMeta, site: Site) -> None:
    for axis in index.axes:
        if _selects(axis.value) is not False:
            is_mask = any(
                type(o) is Reference and o.obj.dtype in ("bool", "uint8")
                for o, _ in options(axis.value)
            )
            role = "mask" if is_mask else "indices"
            tensor_calls.note_use(state, role, axis.value, site)
            if _selects(axis.value):
                autodiff.save(state, axis, meta, site, "indexing", role, meta.need)


def selects(index: Index) -> bool:
    return any(_selects(axis.value) is not False for axis in index.axes)


def surely_selects(index: Index) -> bool:
    return any(_selects(axis.value) for axis in index.axes)


def basic_view(state: State, ref: Reference, index: Index, site: Site) -> Reference:
    old = ref.obj
    result = autodiff.view(state, ref, site, "indexing", _layout(old, index))
    result.parts += _parts(old, index)
    result.obj.rank = _rank(old, index)
    if old.expansion and _keeps_repeats(index, old.expansion[1]):
        result.obj.expansion = old.expansion
    return result


def _keeps_repeats(index: Index, axis: int | None) -> bool:
    """Whether the axis that repeats is taken whole. If it is not known, all must be."""
    leading = [each.value for each in index.axes[: None if axis is None else axis + 1]]
    return all(
        (type(value) is Slice and value.is_whole) or (type(value) is Const and value.value is ...)
        for value in leading
    ) and (axis in (None, 0) or len(index.axes) == 1 or Const not in map(type, leading))


def _layout(old: AbstractObject, index: Index) -> Layout:
    """Whole rows stay dense: integers, then at most one slice without a step."""
    values = [axis.value for axis in index.axes if constant(axis.value) is not None]
    while values and (
        (type(last := values[-1]) is Slice and last.is_whole)
        or (type(last) is Const and last.value is ...)
    ):
        values.pop()
    ranges = [type(v) is Slice or (type(v) is Const and v.value is ...) for v in values]
    stepped = any(type(value) is Slice and value.step for value in values)
    return "strided" if old.layout == "dense" and (stepped or any(ranges[:-1])) else old.layout


def _parts(old: AbstractObject, index: Index) -> tuple[Part, ...]:
    """Constant bounds on an axis let two subscripts of one tensor be told apart."""
    parts: list[Part] = []
    axes = [each.value for each in index.axes if constant(each.value) is not None]
    from_end = False
    for axis, value in enumerate(axes):
        if type(value) is Const and value.value is ...:
            from_end = True
            continue
        division = (old, axis - len(axes) if from_end else axis)
        if type(value) is Slice:
            lower, upper = (
                constant(value.lower or Const(0)),
                constant(value.upper or Const(1 << 62)),
            )
            if type(lower) is int and type(upper) is int and min(lower, upper) >= 0:
                parts.append((division, range(lower, upper)))
        elif type(number := constant(value)) is int and number >= 0:
            parts.append((division, range(number, number + 1)))
    return tuple(parts)


def member(state: State, ref: Reference, key: Hashable, site: Site) -> Value:
    """An attribute or item of something unknown. Asking twice gives the same answer."""
    obj = ref.obj
    if obj.slots and key in obj.slots:
        return obj.slots[key]
    if obj.members is None:
        obj.members = {}
    is_option = obj.made_by == command_line.NAMESPACE and key not in obj.members
    if is_option and (option := command_line.option(state, (obj.site or site).module, str(key))):
        obj.members[key] = option
    if key not in obj.members:
        outer = obj.meta
        storage = Storage(
            outer.storage.is_argument,
            outer.storage.is_kept,
            skipped_calls=outer.storage.skipped_calls,
        )
        storage.hidden = outer.storage.hidden
        need = (
            outer.need if outer.graph_nodes or outer.need < NeedsGrad.LIKELY else NeedsGrad.UNKNOWN
        )
        meta = AutogradMeta(storage, need, outer.graph_nodes, from_layer=outer.from_layer)
        inner = AbstractObject(meta, None, site, from_setting=obj.from_setting)
        if key in _PARAMETER_NAMES and obj.kind is None and not outer.graph_nodes:
            meta.need, meta.leaf, meta.is_state = NeedsGrad.LIKELY, site, True
        obj.members[key] = Reference(inner)
    return obj.members[key]


def keep(ref: Reference, value: Value) -> None:
    """Something unknown was handed `value` to store."""
    ref.obj.held = [*ref.obj.held, value]
