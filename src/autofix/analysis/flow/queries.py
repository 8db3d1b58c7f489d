"""What the source shows about the value of one expression."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from autofix.analysis.flow import strides
from autofix.analysis.flow.callers import unit_of
from autofix.analysis.flow.conditions import UNUSUAL
from autofix.analysis.flow.contexts import Explorer, Question
from autofix.analysis.flow.events import Trace
from autofix.analysis.flow.values import (
    Box,
    Const,
    Core,
    External,
    Instance,
    Layer,
    Memory,
    Need,
    Row,
    Table,
    Thing,
    Value,
    options,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes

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
    "instance",
    "other",
]


@dataclass(frozen=True)
class Possibility:
    """One value that an expression can have. None always means that the source does not show."""

    kind: ValueKind | None
    dtype: str | None = None
    """As `uint8`, `int64`, `bool` or `float32`. Python numbers have the last three."""
    is_floating: bool = False
    is_layer_output: bool = False
    is_scalar: bool = False
    """A tensor without dimensions."""
    reordered_at: Site | None = None
    """For an elementwise result, the transposition whose strides it keeps."""
    made_by: str | None = None
    """The library call, as `torch.full`, or `PIL.Image.open().convert` for a method."""
    made_at: Site | None = None
    """Where it was computed. For the project's own object, its class."""
    constant: object = ...


@dataclass(frozen=True)
class Shown:
    """Every value that an expression has on some path, under some caller. None if not reached."""

    possibilities: frozenset[Possibility]

    @property
    def kinds(self) -> set[ValueKind | None]:
        return {each.kind for each in self.possibilities}

    @property
    def dtypes(self) -> set[str | None]:
        return {each.dtype for each in self.possibilities if each.kind != "none"}

    def is_always(self, kind: ValueKind) -> bool:
        return self.kinds == {kind}


def value_of(explorer: Explorer, site: Site, follow_callers: bool, thorough: bool = False) -> Shown:
    def is_open(trace: Trace) -> bool:
        return follow_callers and any(_depends_on_caller(v) for v in _values(trace, site.node))

    def subjects(trace: Trace) -> list[Memory]:
        cores = [value.core for value in _values(trace, site.node) if type(value) is Thing]
        return [source.base.memory for core in cores for source in _sources(core)]

    traces = explorer.contexts(unit_of(site), Question(is_open, None if thorough else subjects)).all
    if isinstance(site.node, ast.Constant):
        return Shown(frozenset([_describe(Const(site.node.value))]))
    found = {_describe(value) for trace in traces for value in _values(trace, site.node)}
    # A walk that was given up may have missed a value.
    unseen = [Possibility(None)] if any(trace.is_partial for trace in traces) else []
    return Shown(frozenset([*found, *unseen]))


def uses_of(explorer: Explorer, site: Site) -> list[tuple[str, Site]]:
    """Where the value, or one computed from it without a cast, plays a role such as `mask`."""

    def uses(trace: Trace) -> list[tuple[str, Site]]:
        cores = {value.core for value in _values(trace, site.node) if type(value) is Thing}
        found = (use for use in trace.uses if cores and cores & _sources(use.core, uncast=True))
        return [(use.role, use.site) for use in found]

    contexts = explorer.contexts(unit_of(site), Question(lambda trace: not uses(trace)))
    found = {use for trace in contexts.all for use in uses(trace)}
    return sorted(found, key=lambda use: (use[1].order, use[0]))


def _values(trace: Trace, node: ast.AST) -> Iterator[Value]:
    for value, when in trace.values.get(node, ()):
        possible = [(o, w) for o, w in options(value) if trace.conditions.possible(when | w)]
        usual = [option for option, inner in possible if not inner & UNUSUAL]
        yield from usual or (option for option, _ in possible)


def _sources(core: Core, uncast: bool = False) -> set[Core]:
    """`uncast` stops where an operation such as `argmax` or `>` sets the dtype by itself."""
    found, pending = {core}, [core]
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
    if type(value) is not Thing or (value.core.kind and value.core.dtype):
        return False
    return any(core.base.memory.is_argument or core.from_setting for core in _sources(value.core))


def _describe(value: Value) -> Possibility:
    if type(value) is Thing:
        core = value.core
        return Possibility(
            kind=None if core.kind == "other" else core.kind,
            dtype=core.dtype,
            is_floating=dtypes.is_floating(core.dtype)
            or (core.dtype is None and core.base.need == Need.YES),
            is_layer_output=core.base.from_layer,
            is_scalar=core.is_scalar,
            reordered_at=strides.reordered_at(core),
            made_by=core.made_by,
            made_at=core.site,
        )
    if type(value) is Const:
        dtype = {bool: "bool", int: "int64", float: "float32"}.get(type(value.value))
        kind: ValueKind = "number" if dtype else "none" if value.value is None else "str"
        return Possibility(kind, dtype, dtype == "float32", constant=value.value)
    if type(value) is External:
        dtype = dtypes.named(value.name)
        return Possibility("dtype" if dtype else None, dtype)
    if type(value) is Instance:
        return Possibility("instance", made_at=Site(value.of.module, value.of.node))
    if type(value) is Layer:
        return Possibility("other", made_by=f"torch.nn.{value.name}", made_at=value.site)
    kinds: dict[type[Value], ValueKind] = {Row: "tuple", Box: "list", Table: "dict"}
    return Possibility(kinds.get(type(value), "other"))
