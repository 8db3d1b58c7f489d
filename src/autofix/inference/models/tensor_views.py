"""Operations whose results share, or may share, memory with their input."""

from __future__ import annotations

import re
from collections.abc import Hashable

from autofix.inference import autodiff
from autofix.inference.conditions import ALWAYS, DOUBTFUL
from autofix.inference.models import promotion, ranks, strides
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import RANKS, Operation
from autofix.inference.values import (
    AbstractObject,
    Arguments,
    Const,
    External,
    Layout,
    NeedsGrad,
    Reference,
    Restriction,
    TupleValue,
    Value,
    constant,
    size_key,
)
from autofix.semantic.module import Site

RESULTS = frozenset(
    {"view", "strided", "permuted", "expanded", "reshaped", "pieces", "views", "detached"}
)
_MOST_PIECES = 16


def make(
    state: State, operation: Operation, value: Value, arguments: Arguments, site: Site
) -> Value:
    if type(value) is not Reference:
        return state.fresh(None, site)
    result = _shared(state, operation, value, arguments, site)
    rank = _rank(operation.name, value, arguments)
    for each in _items(result) if isinstance(result, TupleValue) else [result]:
        each.obj.rank = rank
        if operation.dtype != "same":
            promotion.of([value], operation.dtype).give_to(each.obj)
        elif operation.name == "view" and _may_name_dtype(value, arguments):
            each.obj.dtype, each.obj.categories, each.obj.rank = None, dtypes.ANY, None
            each.obj.certain &= value.obj.kind == "tensor"
            if type(viewed_as := arguments.value(1)) is External:
                each.obj.made_by = viewed_as.name
        elif operation.name == "reshape" and value.obj.kind == "array":
            each.obj.sizes = _size_keys(arguments)
    return result


def ranked(ref: Reference, rank: int | None) -> Reference:
    ref.obj.rank = rank
    return ref


def _items(seq: TupleValue) -> list[Reference]:
    return [v for v in (*seq.head, *(v for v, _ in seq.tail)) if type(v) is Reference]


def _may_name_dtype(ref: Reference, arguments: Arguments) -> bool:
    is_named = "dtype" in arguments.keywords or promotion.dtype_named(arguments.find(1))
    return bool(is_named) or ref.obj.kind == "array"


def _rank(name: str, ref: Reference, arguments: Arguments) -> int | None:
    given = [each.value for each in arguments.positional[1:]]
    if arguments.more or arguments.more_keywords:
        return None
    if RANKS.get(name) == "sizes":
        return ranks.count(given) if given else None
    if name == "flatten":
        first = constant(arguments.value(1, "start_dim") or Const(0))
        is_to_the_end = arguments.find(2, "end_dim") is None
        return first + 1 if type(first) is int and first >= 0 and is_to_the_end else None
    return ranks.under(RANKS.get(name), [ref, *given], {})


def _shared(
    state: State, operation: Operation, value: Reference, arguments: Arguments, site: Site
) -> Reference | TupleValue:
    name, old = operation.name, value.obj
    if operation.result == "detached":
        return autodiff.detached(value, site, shares_version=True)
    autodiff.note_viewing(state, value, site)
    if operation.result in ("pieces", "views"):
        return _divided(state, operation, value, arguments, site)
    if name == "reshape" and len(old.sizes) > 1 and old.sizes == _size_keys(arguments):
        return autodiff.view(state, value, site, name)
    if operation.result == "reshaped":
        if (
            not state.focus.is_cheap_pass
            and _flattens(name, arguments)
            and strides.reordered_at(old)
        ):
            return _repacked(state, value, site)
        is_piece = old.restriction is not None and not old.expansion
        if is_piece and (kept := strides.keeps_view(old, name, arguments)):
            return _perhaps_view(state, value, site, name, kept == "always")
        if old.layout == "permuted" and strides.keeps_permuted_view(old, name, arguments):
            return _perhaps_view(state, value, site, name, is_sure=True, layout="permuted")
        return reshaped(state, value, site, name, _keeps_or_splits_axes(name, arguments))
    layouts: dict[str, Layout] = {
        "strided": "strided",
        "permuted": "permuted",
        "expanded": "strided",
    }
    result = autodiff.view(state, value, site, name, layouts.get(operation.result))
    if name == "view":
        result.obj.sizes = _size_keys(arguments)
    elif name == "transpose":
        result.obj.sizes = _swapped(old.sizes, arguments)
    if operation.result == "expanded":
        sizes = _sizes(arguments) if name == "expand" else None
        repeating = [axis for axis, size in enumerate(sizes or ()) if constant(size) not in (-1, 1)]
        if repeating or sizes is None:
            result.obj.expansion = (site, repeating[0] if repeating else None)
    elif old.expansion and (operation.result == "permuted" or name in ("t", "unsqueeze")):
        result.obj.expansion = (old.expansion[0], None)
    return result


def _sizes(arguments: Arguments) -> tuple[Value, ...] | None:
    sizes = tuple(argument.value for argument in arguments.positional[1:])
    if len(sizes) == 1 and (seq := ranks.as_sequence(sizes[0])):
        return None if seq.tail else seq.head
    return None if arguments.more else sizes


def _size_keys(arguments: Arguments) -> tuple[Hashable, ...]:
    return tuple(map(size_key, _sizes(arguments) or ()))


def _swapped(sizes: tuple[Hashable, ...], arguments: Arguments) -> tuple[Hashable, ...]:
    one, other = constant(arguments.value(1, "dim0")), constant(arguments.value(2, "dim1"))
    axes = range(-len(sizes), len(sizes))
    if type(one) is not int or type(other) is not int or one not in axes or other not in axes:
        return ()
    swapped = list(sizes)
    swapped[one], swapped[other] = sizes[other], sizes[one]
    return tuple(swapped)


def _flattens(name: str, arguments: Arguments) -> bool:
    if name == "reshape":
        return _size_keys(arguments) == (-1,)
    return len(arguments.values()) == 1


def _keeps_or_splits_axes(name: str, arguments: Arguments) -> bool:
    """Four or more sizes, as for attention heads, divide an axis, which any strides allow."""
    return name == "reshape" and len(_sizes(arguments) or ()) >= 4


def reshaped(state: State, ref: Reference, site: Site, name: str, splits_axes: bool) -> Reference:
    obj = ref.obj
    from_pieces = obj.restriction is not None and obj.layout == "strided"
    if obj.layout == "dense" or (splits_axes and from_pieces):
        return autodiff.view(state, ref, site, name)
    return _repacked(state, ref, site)


def _perhaps_view(
    state: State, ref: Reference, site: Site, name: str, is_sure: bool, layout: Layout = "strided"
) -> Reference:
    """A view for the usual sizes. Others may make a copy, which an edit must respect as well."""
    result = autodiff.view(state, ref, site, name, layout)
    result.obj.repacked_at, result.obj.is_view_for_one_sample = state.tick(), not is_sure
    return result


def _repacked(state: State, ref: Reference, site: Site) -> Reference:
    result = probable_copy(state, ref, site)
    result.obj.repacked_at = state.tick()
    return result


def probable_copy(state: State, ref: Reference, site: Site) -> Reference:
    meta = autodiff.computed(state, [(ref, ALWAYS)], site)
    return autodiff.perhaps_shared(ref, meta, site)


def _divided(
    state: State, operation: Operation, ref: Reference, arguments: Arguments, site: Site
) -> TupleValue:
    name = operation.name
    count: object = None
    if name != "unbind":
        sections = arguments.value(1, "chunks") or arguments.value(None, "split_size_or_sections")
        if (row := ranks.as_sequence(sections)) and not row.tail and name.startswith("split"):
            count = len(row.head)
        elif name == "chunk":
            count = constant(sections)
    axis = arguments.value(1 if name == "unbind" else 2, "dim")
    is_first_axis = name != "hsplit" and (axis is None or constant(axis) == 0)
    layout: Layout | None = None if is_first_axis else "strided"
    restricted = operation.result == "pieces"
    found = pieces(
        state, ref, site, name, layout, restricted, count if type(count) is int else None
    )
    if layout and name != "unbind" and ref.obj.layout == "dense":
        for each in _items(found):
            each.obj.cut_axis = number if type(number := constant(axis)) is int else None
    return found


def pieces(
    state: State,
    ref: Reference,
    site: Site,
    name: str,
    layout: Layout | None = None,
    restricted: bool = True,
    count: int | None = None,
) -> TupleValue:
    division = object()
    state.log.divides_parameter |= (
        ref.obj.meta.leaf is not None and state.tracking is not None and not state.forward_depth
    )
    restriction = Restriction("pieces", site, name, state.tick())

    def piece(index: int | None) -> Reference:
        part = None if index is None else (division, index)
        made = autodiff.view(state, ref, site, name, layout, part)
        made.obj.rank = ranks.shifted(ref.obj.rank, -1)
        if restricted:
            made.obj.restriction = restriction
        return made

    if count is not None and count <= _MOST_PIECES:
        return TupleValue(tuple(piece(index) for index in range(count)))
    return TupleValue(tail=[(piece(None), ALWAYS)])


def rearranged(
    state: State, ref: Reference, pattern: object, site: Site, repeats: bool
) -> Reference:
    """einops reshapes, permutes, expands if it repeats, and reshapes again."""
    before, _, after = str(pattern).partition("->")
    axes_before, axes_after = (re.findall(r"[^\W\d]\w*|\.\.\.", side) for side in (before, after))
    merges = bool(re.search(r"\([^)]*\w[^)]*\s[^)]*\w[^)]*\)", after))
    if not isinstance(pattern, str):
        return probable_copy(state, ref, site)
    if repeats:
        if merges:
            return probable_copy(state, ref, site)
        result = autodiff.view(state, ref, site, "repeat", "strided")
        added = [axis for axis, name in enumerate(axes_after) if name not in axes_before]
        result.obj.expansion = (site, added[0]) if added else None
        return result
    reorders = axes_before != axes_after
    if merges and ref.obj.restriction and (kept := strides.einops_keeps_view(ref.obj, pattern)):
        return _perhaps_view(state, ref, site, "rearrange", kept == "always")
    is_whole = merges and reorders and strides.is_packed(ref.obj)
    if is_whole and strides.einops_merges_neighbours(pattern):
        return _perhaps_view(state, ref, site, "rearrange", is_sure=True, layout="permuted")
    if merges and (reorders or ref.obj.layout != "dense"):
        return _repacked(state, ref, site)
    return autodiff.view(state, ref, site, "rearrange", "permuted" if reorders else None)


def contiguous(state: State, ref: Reference, site: Site) -> Reference:
    return ref if strides.is_packed(ref.obj) else _repacked(state, ref, site)


def cast(
    state: State, ref: Reference, dtype: str | None, site: Site, like: AbstractObject | None = None
) -> Value:
    """A cast gives the tensor itself if it has that dtype already. None is an unknown dtype."""
    old = ref.obj
    if dtype and dtype == old.dtype:
        return ref
    changes: bool | None
    if dtype and old.dtype:
        changes = True
    elif old.meta.need >= NeedsGrad.LIKELY:
        # What needs a gradient is floating, and ordinarily float32.
        changes = dtype not in ("float32", None)
    else:
        changes = None if dtype != "int64" else False
    if changes is False:
        same = autodiff.view(state, ref, site, "to")
        same.obj.restriction, same.obj.is_view = old.restriction, old.is_view
        same.obj.stops_gradient = old.stops_gradient
        same.obj.expansion, same.obj.rank = old.expansion, old.rank
        same.obj.cast_from, same.obj.categories = (
            (old,),
            like.dtype_categories if like else dtypes.ANY,
        )
        same.obj.dtype, same.obj.inputs = dtype, ()
        if old.meta.need >= NeedsGrad.LIKELY:
            return same
        copy = _converted(state, ref, dtype, site, shares=True)
        return state.join([(same, DOUBTFUL), (copy, ALWAYS)])
    result = _converted(state, ref, dtype, site, shares=not (dtype and old.dtype))
    result.obj.categories = like.dtype_categories if like else dtypes.ANY
    return result


def _converted(
    state: State, ref: Reference, dtype: str | None, site: Site, shares: bool
) -> Reference:
    old = ref.obj
    meta = autodiff.computed(
        state, [(ref, ALWAYS)], site, differentiable=not dtypes.is_integral(dtype)
    )
    result = Reference(AbstractObject(meta, old.kind, site, old.certain, rank=old.rank))
    if shares:
        result = autodiff.perhaps_shared(ref, meta, site)
    result.obj.dtype, result.obj.inputs, result.obj.layout = dtype, (), old.layout
    result.obj.cast_of, result.obj.cast_from = None if shares else old, (old,)
    return result


def moved(state: State, ref: Reference, site: Site, to_gpu: bool) -> Reference:
    """On a CPU, `.to(device)` gives the tensor itself. `.cuda()` copies data that was loaded."""
    was_moved = any(earlier.moved for earlier in ref.lineage())
    if (
        to_gpu
        and not was_moved
        and ref.obj.kind == "tensor"
        and ref.obj.meta.need < NeedsGrad.LIKELY
    ):
        result = probable_copy(state, ref, site)
    else:
        result = ref.alias()
    result.moved = site
    return result
