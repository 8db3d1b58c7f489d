"""Finds the view or the leaf behind an in-place error that is not about a saved tensor."""

import sys
from typing import Any, Iterator, List, Optional, Tuple

from .failures import StackEntry
from .history import USE, VIEW, WRITE, AccessLog, StorageEvent, holders
from .layers import where_built
from .names import named_by_statement
from .places import place
from .saves import explain_saved, node_number, stale_nodes
from .values import describe_all, is_tensor, storage_id
from .write_history import Json, access, accesses_after, is_in_hook, views_behind

torch: Any = sys.modules["torch"]

_MANY_VIEWS = {"split", "split_with_sizes", "chunk", "unbind"}


def explain_refusal(log: AccessLog, kind: str, message: str, calls: List[StackEntry]) -> Json:
    """Finds the tensor of an error that torch raises at the write itself."""
    if kind == "saved":
        return explain_saved(log, message, [])
    fault: Json = {"kind": kind}
    stack = [place(frame.f_code, at, line) for frame, at, line in calls]
    name, tensor = next(_suspects(kind, calls), ("", None))
    storage = storage_id(tensor) if tensor is not None else None
    view, events = _restricted_view(log, kind, tensor, storage)
    if storage is not None:
        fault["tensor"] = describe_all([(name, tensor)])[0]
        for entry, (frame, _, line) in zip(stack, calls):
            if entry["in_project"]:
                entry["holders"] = holders(frame, line, storage)
    if kind == "view-base":
        if view is None:
            return explain_stale_view(log, message, [])
        fault.update(accesses_after(view, events))
    else:
        in_hook = is_in_hook([frame.f_code for frame, _, _ in calls])
        built = where_built(frame for frame, _, _ in calls)
        fault["writes"] = [{"op": "", "stack": stack, "in_hook": in_hook, "layer_built": built}]
    is_the_leaf = kind == "leaf" and tensor is not None and tensor.is_leaf and tensor.requires_grad
    fault["alias"] = access(view) if view and not is_the_leaf else None
    return fault


def explain_stale_view(log: AccessLog, message: str, roots: List[Any]) -> Json:
    """Finds a view whose base was written when no variable holds it, as when backward uses it."""
    nodes = {node_number(node) for node, _, text in stale_nodes(roots) if text == message}
    found = []
    for events in log.written():
        last_write = max(event.time for event in events if event.role is WRITE)
        for event in events:
            views = [event] if event.role is VIEW else list(views_behind(event, events))
            view = next(filter(_is_restricted, views), None)
            if view is not None and event.time < last_write:
                found.append((event.role is USE and event.link in nodes, event.time, view, events))
    if not found:
        return {"kind": "view-base"}
    view, events = max(found, key=lambda each: each[:2])[2:]
    return dict(accesses_after(view, events), kind="view-base", alias=access(view))


def _is_restricted(view: StorageEvent) -> bool:
    return view.call_path.op in _MANY_VIEWS or not view.call_path.grad_enabled


def _suspects(kind: str, calls: List[StackEntry]) -> Iterator[Tuple[str, Any]]:
    for frame, _, line in reversed(calls):
        for name, value in named_by_statement(frame, line).items():
            if is_tensor(value) and storage_id(value) is not None and _fits(kind, value):
                yield name, value


def _fits(kind: str, tensor: Any) -> bool:
    if kind == "leaf":
        return any(
            it.requires_grad and it.is_leaf for it in (tensor, tensor._base) if is_tensor(it)
        )
    if kind == "expanded":
        return any(size > 1 and not step for size, step in zip(tensor.shape, tensor.stride()))
    if kind == "overlap":
        return True
    if tensor._base is None:
        return False
    restriction = getattr(torch._C._autograd, "_get_creation_meta", None)
    return restriction is None or restriction(tensor).name != "DEFAULT"


def _restricted_view(
    log: AccessLog, kind: str, tensor: Any, storage: Optional[int]
) -> Tuple[Optional[StorageEvent], List[StorageEvent]]:
    history = log.histories.get(storage or 0)
    if history is None:
        return None, []
    events = history.events()
    now = events[-1]._replace(time=events[-1].time + 1, tensor=tensor._cdata)
    views = list(views_behind(now, events))
    # Of a split into many pieces only the last few are kept, but all share its call path.
    splits = [each for each in reversed(events) if each.call_path.op in _MANY_VIEWS]
    if kind in ("multi-view", "view-base"):
        views = [view for view in views if view.call_path.op in _MANY_VIEWS] + splits + views
    elif kind == "expanded":
        views.sort(key=lambda view: view.call_path.op != "expand")
    elif kind != "leaf":
        views.sort(key=lambda view: view.call_path.grad_enabled)
    return (views[0] if views else None), events
