"""Describes an observed in-place error in the terms of a fault that the source shows."""

from __future__ import annotations

from dataclasses import replace

from autofix.autograd.fault import Fault, FaultKind
from autofix.autograd.observed.frames import FrameSite, Locate
from autofix.autograd.observed.remedies import ObservedError
from autofix.autograd.remedies import Chooser
from autofix.failures import Access, ErrorKind, Failure, InPlaceError
from autofix.semantic.guards import Guards
from autofix.semantic.syntax import method

_KINDS: dict[ErrorKind, FaultKind] = {
    ErrorKind.MULTI_VIEW: "pieces",
    ErrorKind.VIEW_BASE: "stale pieces",
    ErrorKind.FUNCTION_VIEW: "function",
    ErrorKind.NO_GRAD_VIEW: "no_grad",
    ErrorKind.LEAF: "leaf",
    ErrorKind.EXPANDED: "expanded",
    ErrorKind.OVERLAP: "overlap",
}


def kind_of(error: InPlaceError) -> FaultKind:
    if error.kind in _KINDS:
        return _KINDS[error.kind]
    if any(write.in_optimizer for write in error.writes):
        return "step"
    kinds: dict[str, FaultKind] = {"result": "saved result", "input": "saved input"}
    return kinds.get(_role(error), "saved label")


def _role(error: InPlaceError) -> str:
    argument = error.saved.argument if error.saved else ""
    dtype = (error.tensor and error.tensor.dtype) or ""
    if argument in ("result", "target"):
        return argument.replace("target", "labels")
    return "indices" if "int" in dtype else "mask" if dtype == "bool" else "input"


def faults_of(failure: Failure, locate: Locate, chooser: Chooser, guards: Guards) -> list[Fault]:
    """The error once for each way to mend it, the best first. Without any, it comes once."""
    assert failure.fault
    error, kind = failure.fault, kind_of(failure.fault)
    write = max(error.writes, key=lambda each: each.in_optimizer, default=None)
    if write and kind in ("leaf", "function"):
        write = _with_values(write, failure)
    seen = ObservedError(error, write, locate, chooser, guards)
    if not seen.written and not seen.saved:
        return []
    at = (seen.written or seen.saved)[0]
    # An optimizer has held the weights all along, whatever its caller was given.
    alias = seen.alias.site if seen.alias and kind != "step" else None
    shown = {alias, *(each.site for each in seen.saved)}
    calls = [each.site for each in seen.written[1:] if each.frame.holders]
    fault = Fault(
        kind,
        at.site,
        f"`{at.frame.holders[0]}`" if at.frame.holders else "a tensor",
        _operation(error, seen.alias),
        (seen.saved or [at])[0].site,
        is_certain=True,
        role=_role(error),
        calls=tuple(call for call in reversed(calls) if call not in shown),
        view=alias if error.alias and error.alias.op else None,
        library_write=_library_write(write) if write and seen.written and kind != "step" else "",
    )
    if alias and not fault.view:
        fault = replace(fault, calls=(alias, *fault.calls))
    ways = () if kind == "step" else seen.remedies()
    return [replace(fault, remedies=each) for each in ways] or [fault]


def _with_values(write: Access, failure: Failure) -> Access:
    """Adds the variables of the traceback's frames to a refused write, to show more aliases."""
    values = {(each.path, each.line): each.values for each in failure.stack}
    stack = (replace(each, values=values.get((each.path, each.line), ())) for each in write.stack)
    return replace(write, stack=tuple(stack))


def _operation(error: InPlaceError, alias: FrameSite | None) -> str:
    if error.kind is ErrorKind.FUNCTION_VIEW:
        return "a custom Function or a backward hook"
    if error.kind is ErrorKind.SAVED:
        name = (error.saved.op if error.saved else error.node).lstrip("_").removesuffix("_forward")
        return name or "an operation"
    if alias and method(alias.node).endswith(("chunk", "split", "unbind")):
        return method(alias.node)  # To torch, a `chunk` is a `split`.
    return (error.alias and error.alias.op.replace("unbind", "iteration")) or "an operation"


def _library_write(write: Access) -> str:
    """Names the library's function. The last frames of a layer are torch's, and say little."""
    if not write.in_library:
        return ""
    frame = next((f for f in reversed(write.stack) if not f.in_torch), write.stack[-1])
    frame = write.stack[-1] if frame.in_project else frame
    return f"`{frame.function}`, at {'/'.join(frame.path.parts[-2:])}:{frame.line}"
