"""What the source shows about the value of one expression."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from autofix.inference.callers import unit_of
from autofix.inference.conditions import UNUSUAL
from autofix.inference.contexts import ContextBuilder, Question
from autofix.inference.events import EventLog
from autofix.inference.models import strides
from autofix.inference.tables import dtypes
from autofix.inference.values import (
    AbstractObject,
    Const,
    DictValue,
    External,
    InstanceValue,
    Layer,
    ListValue,
    NeedsGrad,
    Reference,
    Storage,
    TupleValue,
    Value,
    options,
)
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, known
from autofix.semantic.module import Site

ValueKind = Literal[
    "tensor",
    "array",
    "number",
    "str",
    "none",
    "dtype",
    "list",
    "tuple",
    "dict",
    "set",
    "file",
    "instance",
    "other",
]
_NUMERIC = (None, "tensor", "array", "number")


@dataclass(frozen=True)
class Possibility:
    """One value that an expression can have. None always means that the source does not show."""

    kind: ValueKind | None
    dtype: str | None = None
    """As `uint8`, `int64`, `bool` or `float32`. Python numbers have the last three."""
    is_floating: bool = False
    is_layer_output: bool = False
    rank: int | None = None
    """The number of dimensions, which is 0 for a number."""
    reordered_at: Site | None = None
    """For an elementwise result, the transposition whose strides it keeps."""
    made_by: str | None = None
    """The library call, as `torch.full`, or `PIL.Image.open().convert` for a method."""
    made_at: Site | None = None
    """Where it was computed. For the project's own object, its class."""
    constant: object = ...

    @property
    def is_scalar(self) -> bool:
        return self.rank == 0 and self.kind != "number"

    def is_a(self, *kinds: ValueKind) -> Answer:
        return UNKNOWN if self.kind is None else known(self.kind in kinds)

    def has_dtype(self, *names: str) -> Answer:
        if self.dtype is not None:
            return known(self.dtype in names)
        return UNKNOWN if self.kind in (*_NUMERIC, "dtype") else NO

    def has_rank(self, *ranks: int) -> Answer:
        if self.rank is not None:
            return known(self.rank in ranks)
        return UNKNOWN if self.kind in _NUMERIC else NO


@dataclass(frozen=True)
class Inferred:
    """Every value that an expression has on some path, under some caller.

    An answer is yes if it holds for every possibility, and no if it is refuted for every one.
    Otherwise it is unknown, as it is for code that the interpreter did not reach.
    """

    possibilities: frozenset[Possibility]

    @property
    def kinds(self) -> set[ValueKind | None]:
        return {each.kind for each in self.possibilities}

    @property
    def dtypes(self) -> set[str | None]:
        return {each.dtype for each in self.possibilities if each.kind != "none"}

    def is_always(self, kind: ValueKind) -> bool:
        return self.kinds == {kind}

    def all(self, test: Callable[[Possibility], Answer]) -> Answer:
        truths = {test(each).truth for each in self.possibilities}
        return YES if truths == {True} else NO if truths == {False} else UNKNOWN

    def is_a(self, *kinds: ValueKind) -> Answer:
        return self.all(lambda each: each.is_a(*kinds))

    def has_dtype(self, *names: str) -> Answer:
        return self.all(lambda each: each.has_dtype(*names))

    def has_rank(self, *ranks: int) -> Answer:
        return self.all(lambda each: each.has_rank(*ranks))

    @property
    def is_floating(self) -> Answer:
        """Whether it is real and not integral."""
        return self.has_dtype(*dtypes.FLOATING)

    @property
    def is_integral(self) -> Answer:
        """Whether it holds integers or Booleans."""
        return self.has_dtype(*dtypes.INTEGRAL)

    @property
    def is_complex(self) -> Answer:
        return self.has_dtype(*dtypes.COMPLEX)

    @property
    def rank(self) -> int | None:
        """The number of dimensions, if every possibility has the same."""
        ranks = {each.rank for each in self.possibilities}
        return ranks.pop() if len(ranks) == 1 else None


def value_of(
    builder: ContextBuilder, site: Site, follow_callers: bool, thorough: bool = False
) -> Inferred:
    def is_open(log: EventLog) -> bool:
        return follow_callers and any(_depends_on_caller(v) for v in _values(log, site.node))

    def subjects(log: EventLog) -> list[Storage]:
        objs = [value.obj for value in _values(log, site.node) if type(value) is Reference]
        return [source.meta.storage for obj in objs for source in _sources(obj)]

    logs = builder.contexts(unit_of(site), Question(is_open, None if thorough else subjects)).all
    if isinstance(site.node, ast.Constant):
        return Inferred(frozenset([_describe(Const(site.node.value))]))
    found = {_describe(value) for log in logs for value in _values(log, site.node)}
    # A walk that was given up may have missed a value.
    unseen = [Possibility(None)] if any(log.is_partial for log in logs) else []
    return Inferred(frozenset([*found, *unseen]))


def uses_of(builder: ContextBuilder, site: Site) -> list[tuple[str, Site]]:
    """Where the value, or one computed from it without a cast, plays a role such as `mask`."""

    def uses(log: EventLog) -> list[tuple[str, Site]]:
        objs = {value.obj for value in _values(log, site.node) if type(value) is Reference}
        found = (use for use in log.uses if objs and objs & _sources(use.obj, uncast=True))
        return [(use.role, use.site) for use in found]

    contexts = builder.contexts(unit_of(site), Question(lambda log: not uses(log)))
    found = {use for log in contexts.all for use in uses(log)}
    return sorted(found, key=lambda use: (use[1].order, use[0]))


def _values(log: EventLog, node: ast.AST) -> Iterator[Value]:
    for value, when in log.values.get(node, ()):
        possible = [(o, w) for o, w in options(value) if log.conditions.possible(when | w)]
        usual = [option for option, inner in possible if not inner & UNUSUAL]
        yield from usual or (option for option, _ in possible)


def _sources(obj: AbstractObject, uncast: bool = False) -> set[AbstractObject]:
    """`uncast` stops where an operation such as `argmax` or `>` sets the dtype by itself."""
    found, pending = {obj}, [obj]
    while pending:
        result = pending.pop()
        for source in result.inputs:
            sets_dtype = dtypes.is_integral(result.dtype) and (
                not dtypes.is_integral(source.dtype)
                or (result.dtype == "bool") > (source.dtype == "bool")
            )
            if source not in found and not (uncast and sets_dtype):
                found.add(source)
                pending.append(source)
    return found


def _depends_on_caller(value: Value) -> bool:
    if type(value) is not Reference or (value.obj.kind and value.obj.dtype):
        return False
    return any(obj.meta.storage.is_argument or obj.from_setting for obj in _sources(value.obj))


def _describe(value: Value) -> Possibility:
    if type(value) is Reference:
        obj = value.obj
        return Possibility(
            kind=None if obj.kind == "other" else obj.kind,
            dtype=obj.dtype,
            is_floating=dtypes.is_floating(obj.dtype)
            or (obj.dtype is None and obj.meta.need == NeedsGrad.YES),
            is_layer_output=obj.meta.from_layer,
            rank=0 if obj.is_scalar or obj.kind == "number" else None,
            reordered_at=strides.reordered_at(obj),
            made_by=obj.made_by,
            made_at=obj.site,
        )
    if type(value) is Const:
        dtype = {bool: "bool", int: "int64", float: "float32"}.get(type(value.value))
        kind: ValueKind = "number" if dtype else "none" if value.value is None else "str"
        return Possibility(
            kind, dtype, dtype == "float32", rank=0 if dtype else None, constant=value.value
        )
    if type(value) is External:
        dtype = dtypes.named(value.name)
        return Possibility("dtype" if dtype else None, dtype)
    if type(value) is InstanceValue:
        return Possibility("instance", made_at=Site(value.of.module, value.of.node))
    if type(value) is Layer:
        return Possibility("other", made_by=f"torch.nn.{value.name}", made_at=value.site)
    kinds: dict[type[Value], ValueKind] = {
        TupleValue: "tuple",
        ListValue: "list",
        DictValue: "dict",
    }
    return Possibility(kinds.get(type(value), "other"))
