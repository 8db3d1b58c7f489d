"""Operations whose results share, or may share, memory with their input."""

from __future__ import annotations

import re
from collections.abc import Hashable

from autofix.analysis.flow import autodiff, strides
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    CONTENTS,
    Arguments,
    Box,
    Const,
    Core,
    Layout,
    Need,
    Restriction,
    Row,
    Thing,
    Value,
    constant,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes
from autofix.analysis.tensors.operations import Operation

RESULTS = frozenset(
    {"view", "strided", "permuted", "expanded", "reshaped", "pieces", "views", "detached"}
)
_MOST_PIECES = 16


def make(run: Run, operation: Operation, value: Value, arguments: Arguments, site: Site) -> Value:
    if type(value) is not Thing:
        return run.fresh(None, site)
    name, old = operation.name, value.core
    if operation.result == "detached":
        return autodiff.detached(value, site, shares_version=True)
    autodiff.note_viewing(run, value, site)
    if operation.result in ("pieces", "views"):
        return _divided(run, operation, value, arguments, site)
    if name == "reshape" and len(old.sizes) > 1 and old.sizes == _size_keys(arguments):
        return autodiff.view(run, value, site, name)
    if operation.result == "reshaped":
        if not run.focus.is_scouting and _flattens(name, arguments) and strides.reordered_at(old):
            return _repacked(run, value, site)
        return reshaped(run, value, site, name, _keeps_or_splits_axes(name, arguments))
    layouts: dict[str, Layout] = {
        "strided": "strided",
        "permuted": "permuted",
        "expanded": "strided",
    }
    result = autodiff.view(run, value, site, name, layouts.get(operation.result))
    if name == "view":
        result.core.sizes = _size_keys(arguments)
    elif name == "transpose":
        result.core.sizes = _swapped(old.sizes, arguments)
    if operation.result == "expanded":
        sizes = _sizes(arguments) if name == "expand" else None
        repeating = [axis for axis, size in enumerate(sizes or ()) if constant(size) not in (-1, 1)]
        if repeating or sizes is None:
            result.core.expansion = (site, repeating[0] if repeating else None)
    elif old.expansion and (operation.result == "permuted" or name in ("t", "unsqueeze")):
        result.core.expansion = (old.expansion[0], None)
    return result


def _sizes(arguments: Arguments) -> tuple[Value, ...] | None:
    sizes = tuple(argument.value for argument in arguments.positional[1:])
    if len(sizes) == 1 and type(row := _row(sizes[0])) is Row:
        return None if row.tail else row.head
    return None if arguments.more else sizes


def _size_keys(arguments: Arguments) -> tuple[Hashable, ...]:
    sizes = _sizes(arguments) or ()
    return tuple(size.value if type(size) is Const else size for size in sizes)


def _swapped(sizes: tuple[Hashable, ...], arguments: Arguments) -> tuple[Hashable, ...]:
    one, other = constant(arguments.value(1, "dim0")), constant(arguments.value(2, "dim1"))
    axes = range(-len(sizes), len(sizes))
    if type(one) is not int or type(other) is not int or one not in axes or other not in axes:
        return ()
    swapped = list(sizes)
    swapped[one], swapped[other] = sizes[other], sizes[one]
    return tuple(swapped)


def _row(value: Value | None) -> Value | None:
    return value.slots[CONTENTS] if type(value) is Box else value


def _flattens(name: str, arguments: Arguments) -> bool:
    if name == "reshape":
        return _size_keys(arguments) == (-1,)
    return len(arguments.values()) == 1


def _keeps_or_splits_axes(name: str, arguments: Arguments) -> bool:
    """Four or more sizes, as for attention heads, divide an axis, which any strides allow."""
    return name == "reshape" and len(_sizes(arguments) or ()) >= 4


def reshaped(run: Run, thing: Thing, site: Site, name: str, splits_axes: bool) -> Thing:
    core = thing.core
    from_pieces = core.restriction is not None and core.layout == "strided"
    if core.layout == "dense" or (splits_axes and from_pieces):
        return autodiff.view(run, thing, site, name)
    return _repacked(run, thing, site)


def _repacked(run: Run, thing: Thing, site: Site) -> Thing:
    result = probable_copy(run, thing, site)
    result.core.repacked_at = run.tick()
    return result


def probable_copy(run: Run, thing: Thing, site: Site) -> Thing:
    base = autodiff.computed(run, [(thing, ALWAYS)], site)
    return autodiff.perhaps_shared(thing, base, site)


def _divided(run: Run, operation: Operation, thing: Thing, arguments: Arguments, site: Site) -> Row:
    name = operation.name
    count: object = None
    if name != "unbind":
        sections = arguments.value(1, "chunks") or arguments.value(None, "split_size_or_sections")
        if type(row := _row(sections)) is Row and not row.tail and name.startswith("split"):
            count = len(row.head)
        elif name == "chunk":
            count = constant(sections)
    axis = arguments.value(1 if name == "unbind" else 2, "dim")
    is_first_axis = name != "hsplit" and (axis is None or constant(axis) == 0)
    layout: Layout | None = None if is_first_axis else "strided"
    restricted = operation.result == "pieces"
    return pieces(run, thing, site, name, layout, restricted, count if type(count) is int else None)


def pieces(
    run: Run,
    thing: Thing,
    site: Site,
    name: str,
    layout: Layout | None = None,
    restricted: bool = True,
    count: int | None = None,
) -> Row:
    division = object()
    run.trace.divides_parameter |= (
        thing.core.base.leaf is not None and run.tracking is not None and not run.forward_depth
    )
    restriction = Restriction("pieces", site, name, run.tick())

    def piece(index: int | None) -> Thing:
        part = None if index is None else (division, index)
        made = autodiff.view(run, thing, site, name, layout, part)
        if restricted:
            made.core.restriction = restriction
        return made

    if count is not None and count <= _MOST_PIECES:
        return Row(tuple(piece(index) for index in range(count)))
    return Row(tail=[(piece(None), ALWAYS)])


def rearranged(run: Run, thing: Thing, pattern: object, site: Site, repeats: bool) -> Value:
    """einops reshapes, permutes, expands if it repeats, and reshapes again."""
    before, _, after = str(pattern).partition("->")
    axes_before, axes_after = (re.findall(r"[^\W\d]\w*|\.\.\.", side) for side in (before, after))
    merges = bool(re.search(r"\([^)]*\w[^)]*\s[^)]*\w[^)]*\)", after))
    if not isinstance(pattern, str):
        return probable_copy(run, thing, site)
    if repeats:
        if merges:
            return probable_copy(run, thing, site)
        result = autodiff.view(run, thing, site, "repeat", "strided")
        added = [axis for axis, name in enumerate(axes_after) if name not in axes_before]
        result.core.expansion = (site, added[0]) if added else None
        return result
    reorders = axes_before != axes_after
    if merges and (reorders or thing.core.layout != "dense"):
        return _repacked(run, thing, site)
    return autodiff.view(run, thing, site, "rearrange", "permuted" if reorders else None)


def contiguous(run: Run, thing: Thing, site: Site) -> Thing:
    return thing if thing.core.layout == "dense" else _repacked(run, thing, site)


def cast(run: Run, thing: Thing, dtype: str | None, site: Site, like: Core | None = None) -> Value:
    """A cast gives the tensor itself if it has that dtype already. None is an unknown dtype."""
    old = thing.core
    if dtype and dtype == old.dtype:
        return thing
    changes: bool | None
    if dtype and old.dtype:
        changes = True
    elif old.base.need >= Need.LIKELY:
        # What needs a gradient is floating, and ordinarily float32.
        changes = dtype not in ("float32", None)
    else:
        changes = None if dtype != "int64" else False
    if changes is False:
        same = autodiff.view(run, thing, site, "to")
        same.core.restriction, same.core.is_view = old.restriction, old.is_view
        same.core.stops_gradient = old.stops_gradient
        same.core.expansion, same.core.is_scalar = old.expansion, old.is_scalar
        same.core.dtype, same.core.inputs = dtype or (None if like else old.dtype), ()
        if old.base.need >= Need.LIKELY:
            return same
        copy = _converted(run, thing, dtype, site, shares=True)
        return run.join([(same, DOUBTFUL), (copy, ALWAYS)])
    return _converted(run, thing, dtype, site, shares=not (dtype and old.dtype))


def _converted(run: Run, thing: Thing, dtype: str | None, site: Site, shares: bool) -> Thing:
    old = thing.core
    base = autodiff.computed(
        run, [(thing, ALWAYS)], site, differentiable=not dtypes.is_integral(dtype)
    )
    result = Thing(Core(base, old.kind, site, old.certain, is_scalar=old.is_scalar))
    if shares:
        result = autodiff.perhaps_shared(thing, base, site)
    result.core.dtype, result.core.inputs, result.core.layout = dtype, (), old.layout
    result.core.cast_of = None if shares else old
    return result


def moved(run: Run, thing: Thing, site: Site, to_gpu: bool) -> Thing:
    """On a CPU, `.to(device)` gives the tensor itself. `.cuda()` copies data that was loaded."""
    was_moved = any(earlier.moved for earlier in thing.lineage())
    if (
        to_gpu
        and not was_moved
        and thing.core.kind == "tensor"
        and thing.core.base.need < Need.LIKELY
    ):
        result = probable_copy(run, thing, site)
    else:
        result = thing.alias()
    result.moved = site
    return result
