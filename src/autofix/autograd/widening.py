"""Whether `x = x + y` could give another dtype than `x += y` did."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.autograd.conflicting_reads import storages_at
from autofix.inference import queries
from autofix.inference.contexts import ContextBuilder
from autofix.inference.events import CopyPoint, EventLog, Write
from autofix.inference.tables import dtypes
from autofix.inference.values import AbstractObject, NeedsGrad, references
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, any_of, known
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import DefUse
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.scopes import statements
from autofix.semantic.syntax import method

_DOUBLES = ("float64", "double", "DoubleTensor")
_CONVERSIONS = ("from_numpy", "as_tensor", "tensor")


class Widening:
    """Finds float64 operands. One whose dtype is not inferred can be one only if the project makes
    such tensors, by naming that dtype or by converting NumPy's arrays.
    """

    def __init__(self, builder: ContextBuilder, classes: Classes) -> None:
        self._builder, self._classes = builder, classes
        self._has_doubles: Answer | None = None

    def widens(self, point: CopyPoint, logs: Sequence[EventLog]) -> Answer:
        own = (storage.writes for storage in storages_at([point]))
        lists, node = (*own, *(log.writes_at[point.site] for log in logs)), point.site.node
        writes = dict.fromkeys(each for found in lists for each in found if each.site.node is node)
        sources = [source for write in writes for source in _undecided_sources(write)]
        if any(write.widens for write in writes) or any(s.dtype == "float64" for s in sources):
            return YES
        if any(source.kind == "array" for source in sources):
            return UNKNOWN
        # What a model computes has the dtype of its parameters, as the target has.
        if all(source.meta.need >= NeedsGrad.LIKELY for source in sources):
            return NO
        if self._has_doubles is None:
            self._has_doubles = any_of(self._sources_of_doubles(point.site))
        return NO if self._has_doubles.is_no else UNKNOWN

    def _sources_of_doubles(self, near: Site) -> Iterator[Answer]:
        references = self._classes.references
        yield from (references.named(name, near).any(self._names_double) for name in _DOUBLES)
        yield from (references.named(name, near).any(self._converts) for name in _CONVERSIONS)
        yield references.definitions("__getitem__", near).any(self._loads_doubles)

    def _library_name(self, site: Site) -> str:
        return self._classes.names.library_name(site.module, site.node) or ""

    def _names_double(self, mention: Site) -> Answer:
        """Whether a mention is of torch's float64. NumPy's counts only where it is converted."""
        library = self._library_name(mention)
        is_member = isinstance(mention.node, ast.Attribute | ast.Constant) and not library
        return known(library.startswith("torch.") or is_member)

    def _converts(self, mention: Site) -> Answer:
        call = mention.module.parent(mention.node)
        if not isinstance(call, ast.Call) or not self._library_name(mention).startswith("torch."):
            return NO
        takes_arrays = self._classes.references.imports(mention.module, "numpy")
        if not takes_arrays and self._library_name(mention) != "torch.from_numpy":
            return NO
        result = mention.at(call)
        for outer in mention.module.ancestors(call):
            if not isinstance(outer, ast.Attribute) and not method(outer):
                break
            if method(outer) in dtypes.CASTS:
                return known(method(outer) == "double")
            result = mention.at(outer) if method(outer) else result
        return self._is_double(result)

    def _loads_doubles(self, function: Site) -> Answer:
        """Whether a dataset returns float64 arrays, which a loader turns into such tensors."""
        if not isinstance(function.node, FunctionNode):
            return NO
        called = (node.func for node in ast.walk(function.node) if isinstance(node, ast.Call))
        if not any(self._library_name(function.at(each)).startswith("numpy.") for each in called):
            return NO
        body = statements(function.node.body)
        results = (each.value for each in body if isinstance(each, ast.Return) and each.value)
        return any_of(self._is_double(function.at(result)) for result in results)

    def _is_double(self, value: Site) -> Answer:
        match DefUse(self._classes).origin(value).node:
            case ast.Tuple(parts) | ast.List(parts) | ast.Dict(_, parts):
                return any_of(self._is_double(value.at(part)) for part in parts)
        inferred = queries.value_of(self._builder, value, follow_callers=False)
        return ~inferred.all(lambda each: each.is_a("str", "none") | ~each.has_dtype("float64"))


def may_be_number(point: CopyPoint, logs: Sequence[EventLog]) -> bool:
    """Whether the target may be a Python number, such as a total that starts as 0."""
    return any(each.without_tensor for log in logs for each in log.passes[point.kind, point.site])


def takes_argument(write: Write) -> bool:
    """Whether a caller decides the dtype of an operand, and so whether `x + y` would widen."""
    sources = _undecided_sources(write) if write.form in ("augmented", "method") else ()
    return any(source.meta.storage.is_argument for source in sources)


def _undecided_sources(write: Write) -> Iterator[AbstractObject]:
    """What the operand is computed from, up to where a dtype shows."""
    operands = references(write.value.value) if write.value else []
    pending = [ref.obj for ref, _ in operands if not ref.obj.dtype]
    seen = {write.ref.obj}
    while pending and write.ref.obj.dtype != "float64":
        obj = pending.pop()
        if obj in seen or obj.is_scalar or obj.kind not in (None, "tensor", "array"):
            continue
        seen.add(obj)
        if obj.dtype is None and obj.inputs and obj.kind != "array":
            pending += obj.inputs
        elif obj.dtype in (None, "float64") and not obj.meta.leaf:
            yield obj
