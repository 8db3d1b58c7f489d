"""Whether `x = x + y` could give another dtype than `x += y` did."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from autofix.analysis.flow.events import Cut, Trace, Write
from autofix.analysis.flow.values import Core, Need, things
from autofix.analysis.module import Module
from autofix.analysis.project import Project

_NARROWS = re.compile(r"float32|\.float\(\)|\.long\(\)|[tg]Tensor|torch\.Tensor|[tT]o_?[tT]ensor")
_DOUBLES = ("float64", ".double()", "torch.double", "DoubleTensor")
_NUMPY = re.compile(r"\b(?:np|numpy)\.(?!random\.(?:randint|choice|shuffle|seed))")


def may_widen(cut: Cut, traces: Sequence[Trace], project: Project) -> bool:
    """The dtypes show it, or the operand's is unknown and the source hints at float64."""
    shown = (w for thing, _ in cut.things for w in thing.core.base.memory.writes)
    writes = [w for w in (*shown, *(w for t in traces for w in t.writes)) if w.site == cut.site]
    if any(write.widens for write in writes):
        return True
    sources = [source for write in writes for source in _undecided_sources(write)]
    if any(source.kind == "array" or source.dtype == "float64" for source in sources):
        return True
    modules = {cut.site.module, *(trace.root.module for trace in traces)}
    is_data = any(source.dtype is None and source.base.need < Need.LIKELY for source in sources)
    return is_data and (any(map(_makes_doubles, modules)) or _loads_arrays(project))


def may_be_number(cut: Cut, traces: Sequence[Trace]) -> bool:
    """A total that starts as 0 has no dtype to keep."""
    runs = (c for trace in traces for c in trace.cuts if (c.site, c.kind) == (cut.site, cut.kind))
    return any(run.without_tensor for run in runs)


def _undecided_sources(write: Write) -> Iterator[Core]:
    """What the operand is computed from, up to where a dtype shows."""
    operands = things(write.value.value) if write.value else []
    pending = [thing.core for thing, _ in operands if not thing.core.dtype]
    seen = {write.thing.core}
    while pending and write.thing.core.dtype != "float64":
        core = pending.pop()
        if core in seen or core.is_scalar or core.kind not in (None, "tensor", "array"):
            continue
        seen.add(core)
        if core.dtype is None and core.inputs and core.kind != "array":
            pending += core.inputs
        elif core.dtype in (None, "float64") and not core.base.leaf:
            yield core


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
