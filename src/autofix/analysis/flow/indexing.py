"""Subscripts of something that is, or may be, a tensor."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import dataclass

from autofix.analysis.flow import autodiff, tensor_calls, tensor_views
from autofix.analysis.flow.conditions import ALWAYS
from autofix.analysis.flow.reading import reachable
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    Argument,
    Base,
    Box,
    Const,
    Core,
    Layout,
    Memory,
    Need,
    Part,
    Row,
    Thing,
    Value,
    constant,
    options,
)
from autofix.analysis.module import Site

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
    return value.core if type(value) is Thing else value


def is_array_index(thing: Thing, index: Index) -> bool:
    """On something unknown, `x[0]` and `x[key]` may as well take an item of a container."""
    if thing.core.kind in ("tensor", "array"):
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
        if type(option) is Thing and option.core.kind is None:
            verdicts.add(True if option.core.dtype == "bool" else None)
        elif type(option) is Thing and option.core.kind in ("tensor", "array"):
            is_number = option.core.is_scalar or (
                option.core.is_view
                and option.core.dtype != "bool"
                and option.core.restriction is not None
            )
            verdicts.add(None if is_number else True)
        else:
            verdicts.add(type(option) in (Box, Row))
    return verdicts.pop() if len(verdicts) == 1 else None


def load(run: Run, thing: Thing, index: Index, site: Site) -> Thing:
    verdicts = [_selects(axis.value) for axis in index.axes]
    if True in verdicts:
        operands = [(thing, ALWAYS), *reachable(run, [a.value for a in index.axes], False)]
        old = thing.core
        base = autodiff.computed(run, operands, site)
        base.need = min(base.need, old.base.need)
        save_selectors(run, index, base, site)
        return Thing(Core(base, old.kind, site, old.certain, old.dtype, inputs=(old,)))
    if None in verdicts:
        for axis in index.axes:
            tensor_calls.note_use(run, "indices", axis.value, site)
        return tensor_views.probable_copy(run, thing, site)
    autodiff.note_viewing(run, thing, site)
    for axis in () if run.focus.is_scouting else index.axes:
        if type(axis.value) is Slice:
            for bound in filter(None, (axis.value.lower, axis.value.upper)):
                tensor_calls.note_use(run, "indices", bound, site)
    return basic_view(run, thing, index, site)


def save_selectors(run: Run, index: Index, base: Base, site: Site) -> None:
    for axis in index.axes:
        if _selects(axis.value) is not False:
            is_mask = any(
                type(o) is Thing and o.core.dtype in ("bool", "uint8")
                for o, _ in options(axis.value)
            )
            role = "mask" if is_mask else "indices"
            tensor_calls.note_use(run, role, axis.value, site)
            if _selects(axis.value):
                autodiff.save(run, axis, base, site, "indexing", role, base.need)


def selects(index: Index) -> bool:
    return any(_selects(axis.value) is not False for axis in index.axes)


def basic_view(run: Run, thing: Thing, index: Index, site: Site) -> Thing:
    old = thing.core
    result = autodiff.view(run, thing, site, "indexing", _layout(old, index))
    result.parts += _parts(old, index)
    if old.expansion and (axis := old.expansion[1]) is not None:
        leading = [each.value for each in index.axes[: axis + 1]]
        keeps = all(type(value) is Slice and value.is_whole for value in leading)
        if keeps or (constant(leading[0]) is ... and type(leading[0]) is Const and axis == 0):
            result.core.expansion = old.expansion
    return result


def _layout(old: Core, index: Index) -> Layout:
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


def _parts(old: Core, index: Index) -> tuple[Part, ...]:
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


def member(run: Run, thing: Thing, key: Hashable, site: Site) -> Value:
    """An attribute or item of something unknown. Asking twice gives the same answer."""
    core = thing.core
    if core.slots and key in core.slots:
        return core.slots[key]
    if core.members is None:
        core.members = {}
    if key not in core.members:
        outer = core.base
        memory = Memory(
            outer.memory.is_argument, outer.memory.is_kept, skipped_calls=outer.memory.skipped_calls
        )
        memory.hidden = outer.memory.hidden
        need = outer.need if outer.steps or outer.need < Need.LIKELY else Need.UNKNOWN
        base = Base(memory, need, outer.steps, from_layer=outer.from_layer)
        inner = Core(base, None, site, from_setting=core.from_setting)
        if key in _PARAMETER_NAMES and core.kind is None and not outer.steps:
            base.need, base.leaf, base.is_state = Need.LIKELY, site, True
        core.members[key] = Thing(inner)
    return core.members[key]


def keep(thing: Thing, value: Value) -> None:
    """Something unknown was handed `value` to store."""
    thing.core.held = [*thing.core.held, value]
