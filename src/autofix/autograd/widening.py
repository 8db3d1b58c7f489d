"""Whether `x = x + y` could give another dtype than `x += y` did."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from autofix.inference.events import CopyPoint, EventLog, Write
from autofix.inference.values import AbstractObject, NeedsGrad, references
from autofix.semantic.module import Module
from autofix.semantic.project import Project

_NARROWS = re.compile(r"float32|\.float\(\)|\.long\(\)|[tg]Tensor|torch\.Tensor|[tT]o_?[tT]ensor")
_DOUBLES = ("float64", ".double()", "torch.double", "DoubleTensor")
_NUMPY = re.compile(r"\b(?:np|numpy)\.(?!random\.(?:randint|choice|shuffle|seed))")


def may_widen(point: CopyPoint, logs: Sequence[EventLog], project: Project) -> bool:
    """The dtypes show it, or the operand's is unknown and the source hints at float64."""
    inferred = (w for ref, _ in point.references for w in ref.obj.meta.storage.writes)
    writes = [w for w in (*inferred, *(w for t in logs for w in t.writes)) if w.site == point.site]
    if any(write.widens for write in writes):
        return True
    sources = [source for write in writes for source in _undecided_sources(write)]
    if any(source.kind == "array" or source.dtype == "float64" for source in sources):
        return True
    modules = {point.site.module, *(log.root.module for log in logs)}
    is_data = any(
        source.dtype is None and source.meta.need < NeedsGrad.LIKELY for source in sources
    )
    return is_data and (any(map(_makes_doubles, modules)) or _loads_arrays(project))


def may_be_number(point: CopyPoint, logs: Sequence[EventLog]) -> bool:
    """A total that starts as 0 has no dtype to keep."""
    runs = (
        c for log in logs for c in log.copy_points if (c.site, c.kind) == (point.site, point.kind)
    )
    return any(run.without_tensor for run in runs)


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


def _makes_doubles(module: Module) -> bool:
    lines = (module.source.lines[line - 1] for line in module.lines_holding(["from_numpy("]))
    return bool(module.lines_holding(_DOUBLES)) or not all(map(_NARROWS.search, lines))


def _loads_arrays(project: Project) -> bool:
    """A loader turns the NumPy arrays of a dataset into float64 tensors."""
    for module in filter(None, map(project.module, project.mentioning("__getitem__"))):
        for node in module.nodes_on(module.lines_holding(["def __getitem__("])):
            if isinstance(node, ast.FunctionDef) and node.name == "__getitem__":
                text = module.source.segment(node)
                if _NUMPY.search(text) and not _NARROWS.search(text):
                    return True
    return False
