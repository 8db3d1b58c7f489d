"""Tells what followed a save or a view: the writes, the alias and the later reads."""

import sys
from typing import Any, Dict, Iterator, List, Optional, Tuple

from .history import READ, USE, VIEW, WRITE, StorageEvent
from .places import in_project

torch: Any = sys.modules["torch"]
Json = Dict[str, Any]


def accesses_after(origin: StorageEvent, events: List[StorageEvent]) -> Json:
    """The writes and reads that followed a save or a view."""
    later = [event for event in events if event.time > origin.time]
    writes = _once([event for event in later if event.role is WRITE])
    if not writes:
        return {}
    first = writes[0]
    subject = _subject(first, events)
    reads = {}
    for event in later:
        is_read = event.role in (USE, READ) and event.argument != "result"
        if is_read and event.time > first.time and event.call_path is not first.call_path:
            lineage = {event.tensor, *(view.link for view in views_behind(event, events))}
            reads[event.call_path, subject in lineage] = event
    saved = _subject(origin, events)
    return {
        "writes": [access(each, _subject(each, events) == saved) for each in writes],
        "later_reads": [access(event, is_same) for (_, is_same), event in reads.items()],
        "alias": _alias(origin, first, events),
    }


def _once(events: List[StorageEvent]) -> List[StorageEvent]:
    first: Dict[Any, StorageEvent] = {}
    for event in events:
        first.setdefault(event.call_path, event)
    return list(first.values())


def views_behind(event: StorageEvent, events: List[StorageEvent]) -> Iterator[StorageEvent]:
    """The view operations that made the touched tensor, last first."""
    address = event.tensor
    for earlier in reversed(events):
        if earlier.time < event.time and earlier.role is VIEW and earlier.tensor == address:
            yield earlier
            address = earlier.link


def _is_in_passing(view: StorageEvent, event: StorageEvent) -> bool:
    """Whether the statement itself made the view, as `x[:, 0] = 1` and `linear` do."""
    return _project_lines(view) == _project_lines(event)


def _project_lines(event: StorageEvent) -> List[Tuple[Any, int]]:
    return [(code, line) for code, _, line in event.call_path.calls if in_project(code.co_filename)]


def _subject(event: StorageEvent, events: List[StorageEvent]) -> int:
    """The tensor that the statement was given."""
    address = event.tensor
    for view in views_behind(event, events):
        if not _is_in_passing(view, event):
            break
        address = view.link
    return address


def _alias(save: StorageEvent, write: StorageEvent, events: List[StorageEvent]) -> Optional[Json]:
    if _subject(save, events) != _subject(write, events):
        of_save, of_write = (list(views_behind(each, events)) for each in (save, write))
        for event, own, other in ((write, of_write, of_save), (save, of_save, of_write)):
            for view in own:
                if view not in other and not _is_in_passing(view, event):
                    return access(view)
    # One object: it was handed on where the two stacks part.
    stack = write.call_path.stack(write.argument)
    shared = 0
    for ours, theirs in zip(write.call_path.calls, save.call_path.calls):
        if ours[:2] != theirs[:2]:
            break
        shared += 1
    own = [entry["in_project"] for entry in stack[shared:]]
    if not own or not own[0] or not any(own[1:]):
        return None
    return {"op": "", "stack": stack[: shared + 1]}


def access(event: StorageEvent, same_tensor: bool = True) -> Json:
    call_path = event.call_path
    return {
        "op": call_path.op,
        "stack": call_path.stack(event.argument),
        "argument": event.argument,
        "grad_enabled": call_path.grad_enabled,
        "in_optimizer": call_path.in_optimizer,
        "in_hook": call_path.in_backward or is_in_hook([code for code, _, _ in call_path.calls]),
        "same_tensor": same_tensor,
        "operands": call_path.operands or [],
        "layer_built": call_path.layer_built,
    }


def is_in_hook(codes: List[Any]) -> bool:
    """Whether a module on the stack calls something other than its `forward`, which is a hook."""
    modules = torch.nn.modules.module.__file__
    return any(
        caller.co_filename == modules
        and caller.co_name in ("_call_impl", "inner")
        and callee.co_filename != modules
        and "forward" not in callee.co_name.replace("forward_hook", "").replace("forward_pre", "")
        and callee.co_name not in ("wrapper", "decorate_context", "decorate_autocast")
        for caller, callee in zip(codes, codes[1:])
    )
