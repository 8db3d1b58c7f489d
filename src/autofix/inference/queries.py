"""Runs the interpreter to find what an expression can be, and where its value goes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import cast

from autofix.inference.callers import unit_of
from autofix.inference.conditions import UNUSUAL
from autofix.inference.contexts import ContextBuilder, Question
from autofix.inference.events import EventLog
from autofix.inference.models import ranks, strides
from autofix.inference.models.indexing import Slice
from autofix.inference.possibilities import Inferred, Possibility, ValueKind
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import POSITIONS
from autofix.inference.tables.standard_library import RESULTS
from autofix.inference.values import (
    CONTENTS,
    AbstractObject,
    Const,
    DictValue,
    External,
    InstanceValue,
    Layer,
    ListValue,
    NeedsGrad,
    Reference,
    TupleValue,
    Value,
    is_natural,
    options,
    references,
)
from autofix.semantic.module import Site

_GIVE_POSITIONS = frozenset(f"torch.{name}" for name in POSITIONS)
_Step = Callable[[AbstractObject], Iterable[AbstractObject]]


class Evaluation:
    """The values that one expression has in the contexts of its function."""

    def __init__(
        self, builder: ContextBuilder, site: Site, follow_callers: bool, thorough: bool = False
    ) -> None:
        def is_open(log: EventLog) -> bool:
            return follow_callers and any(map(_depends_on_caller, _objects(log, site.node)))

        def skipped(log: EventLog) -> list[ast.AST]:
            made_from = _closure(_objects(log, site.node), _inputs)
            return [call for each in made_from for call in each.meta.storage.skipped_calls]

        self._values: list[Value] = []
        self._is_partial = False
        if isinstance(site.node, ast.Constant):
            self._values.append(Const(site.node.value))
            return
        question = Question(is_open, None if thorough else skipped)
        for log in builder.contexts(unit_of(site), question).all:
            self._values += _values(log, site.node)
            self._is_partial |= log.is_partial

    @property
    def inferred(self) -> Inferred:
        # A run that was given up may have missed a value.
        unseen = [Possibility(None)] * self._is_partial
        return Inferred(frozenset([*map(_describe, self._values), *unseen]))

    def sources(self, through_casts: bool) -> list[Possibility]:
        """The value, and each object that decides its dtype or, through casts, its numbers."""
        objs = [value.obj for value in self._values if type(value) is Reference]
        found = _closure(objs, _operands if through_casts else _inputs)
        return list(dict.fromkeys(map(_describe_object, found)))


def value_of(
    builder: ContextBuilder, site: Site, follow_callers: bool, thorough: bool = False
) -> Inferred:
    return Evaluation(builder, site, follow_callers, thorough).inferred


def uses_of(builder: ContextBuilder, site: Site, roles: Collection[str]) -> list[tuple[str, Site]]:
    """Where the value, or one computed from it without a cast, plays one of these roles."""

    def uses(log: EventLog) -> list[tuple[str, Site]]:
        objs = set(_objects(log, site.node))
        found = (use for use in log.uses if objs and use.role in roles)
        return [(u.role, u.site) for u in found if not objs.isdisjoint(_closure([u.obj], _uncast))]

    contexts = builder.contexts(unit_of(site), Question(lambda log: not uses(log)))
    found = {use for log in contexts.all for use in uses(log)}
    return sorted(found, key=lambda use: (use[1].order, use[0]))


def _values(log: EventLog, node: ast.AST) -> Iterator[Value]:
    """A loop is taken to run at least once, unless nothing else gives the expression a value."""
    conditions = log.conditions
    for value, when in log.values.get(node, ()):
        possible = [(o, w) for o, w in options(value) if conditions.possible(when | w)]
        usual = [
            o for o, inner in possible if not (inner & UNUSUAL and conditions.skips_loop(inner))
        ]
        # A loop that adds or drops axes does so on every pass, and only a few passes are walked.
        walked = {each.obj.rank for each in usual if type(each) is Reference}
        shaped = (o.obj for o, _ in possible if type(o) is Reference and o.obj.kind != "number")
        is_steady = None in walked or not walked or all(obj.rank in walked for obj in shaped)
        yield from usual if usual and is_steady else (option for option, _ in possible)


def _objects(log: EventLog, node: ast.AST) -> list[AbstractObject]:
    return [value.obj for value in _values(log, node) if type(value) is Reference]


def _closure(objs: Iterable[AbstractObject], step: _Step) -> list[AbstractObject]:
    found = list(dict.fromkeys(objs))
    seen = set(found)
    for obj in found:
        for source in step(obj):
            if source not in seen:
                seen.add(source)
                found.append(source)
    return found


def _inputs(obj: AbstractObject) -> Iterable[AbstractObject]:
    return obj.inputs


def _operands(obj: AbstractObject) -> Iterable[AbstractObject]:
    written = (write.value.value for write in obj.meta.storage.writes if write.value)
    return [
        *obj.inputs,
        *obj.cast_from,
        *(r.obj for value in written for r, _ in references(value)),
    ]


def _uncast(obj: AbstractObject) -> Iterable[AbstractObject]:
    """Stops where an operation such as `argmax` or `>` sets the dtype by itself."""
    if obj.made_by in _GIVE_POSITIONS:
        return ()
    if obj.dtype == "bool":
        return [source for source in obj.inputs if source.dtype == "bool"]
    return [
        s for s in obj.inputs if dtypes.is_integral(s.dtype) or not dtypes.is_integral(obj.dtype)
    ]


def _integers(obj: AbstractObject) -> Iterable[AbstractObject]:
    return [source for source in (*obj.inputs, *obj.cast_from) if source.dtype == "int64"]


def _depends_on_caller(obj: AbstractObject) -> bool:
    if obj.kind and obj.dtype and _is_certain(obj):
        return False
    return any(s.meta.storage.is_argument or s.from_setting for s in _closure([obj], _inputs))


def _is_certain(obj: AbstractObject) -> bool:
    """Only a tensor can be used as one, unless the code first tests what it has."""
    return obj.certain or (obj.kind == "tensor" and not obj.type_tested)


def _describe_object(obj: AbstractObject) -> Possibility:
    kind = cast("ValueKind | None", RESULTS.get(obj.made_by or ""))
    categories = obj.dtype_categories
    if obj.meta.need == NeedsGrad.YES and obj.dtype is None:
        categories = categories & ~dtypes.INTEGERS or categories
    integers = _closure([obj], _integers) if obj.dtype == "int64" else ()
    return Possibility(
        kind=kind or (None if obj.kind == "other" else obj.kind),
        dtype=obj.dtype,
        categories=categories,
        is_certain=bool(kind) or obj.kind in (None, "other") or _is_certain(obj),
        rank=ranks.of(Reference(obj)),
        sizes=obj.sizes if obj.kind == "array" else (),
        is_natural=obj.is_natural,
        is_position=any(each.made_by in _GIVE_POSITIONS for each in integers),
        is_layer_output=obj.meta.from_layer,
        reordered_at=strides.reordered_at(obj),
        made_by=obj.made_by,
        made_at=obj.site,
    )


def _describe(value: Value) -> Possibility:
    match value:
        case Reference(obj):
            return _describe_object(obj)
        case Const(literal) if dtype := dtypes.OF_NUMBERS.get(type(literal)):
            return Possibility(
                "number",
                dtype,
                dtypes.CATEGORY[dtype],
                rank=0,
                is_natural=is_natural(value),
                constant=literal,
            )
        case Const(literal):
            kind: ValueKind = "str" if isinstance(literal, str | bytes) else "other"
            return Possibility("none" if literal is None else kind, constant=literal)
        case External(name):
            dtype = dtypes.named(name)
            return Possibility("dtype" if dtype else None, dtype, dtypes.CATEGORY[dtype])
        case InstanceValue(of):
            return Possibility("instance", made_at=Site(of.module, of.node))
        case Layer(name, site):
            return Possibility("other", made_by=f"torch.nn.{name}", made_at=site)
        case TupleValue():
            return Possibility("generator" if value.lazy and value.kind == "tuple" else value.kind)
        case ListValue():
            return Possibility("set" if value.is_set else "list", items=_item_kinds(value))
        case DictValue():
            return Possibility("dict")
    return Possibility("slice" if type(value) is Slice else "other")


def _item_kinds(container: ListValue) -> frozenset[ValueKind | None]:
    seqs = (seq for seq, _ in options(container.slots[CONTENTS]) if type(seq) is TupleValue)
    items = (item for seq in seqs for item in (*seq.head, *(each for each, _ in seq.tail)))
    found = (each for item in items for each, _ in options(item))
    return frozenset("list" if type(each) is ListValue else _describe(each).kind for each in found)
