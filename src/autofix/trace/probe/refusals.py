"""Finds the view or the leaf behind an in-place error that is not about a saved tensor."""

import sys
from typing import Any, Iterator, List, Optional, Tuple

from .failures import Passage
from .history import READ, USE, VIEW, WRITE, Ledger, Touch, holders
from .layers import where_built
from .names import named_by_statement
from .places import place
from .saves import explain_saved, node_number, stale_nodes
from .values import describe_all, is_tensor, storage_id
from .write_history import Json, access, is_in_hook, story, views_behind

torch: Any = sys.modules["torch"]

_MANY_VIEWS = {"split", "split_with_sizes", "chunk", "unbind"}


def explain_refusal(ledger: Ledger, kind: str, message: str, passages: List[Passage]) -> Json:
    """For an error that torch raises at once. The traceback says where; this finds the tensor."""
    if kind == "saved":
        return explain_saved(ledger, message, [])
    fault: Json = {"kind": kind}
    stack = [place(frame.f_code, at, line) for frame, at, line in passages]
    name, tensor = next(_suspects(kind, passages), ("", None))
    storage = storage_id(tensor) if tensor is not None else None
    view, touches = _restricted_view(ledger, kind, tensor, storage)
    if storage is not None:
        fault["tensor"] = describe_all([(name, tensor)])[0]
        for entry, (frame, _, line) in zip(stack, passages):
            if entry["in_project"]:
                entry["holders"] = holders(frame, line, storage)
    if kind == "view-base":
        if view is None:
            return explain_stale_view(ledger, message, [])
        fault.update(story(view, touches))
    else:
        in_hook = is_in_hook([frame.f_code for frame, _, _ in passages])
        built = where_built(frame for frame, _, _ in passages)
        fault["writes"] = [{"op": "", "stack": stack, "in_hook": in_hook, "layer_built": built}]
    is_the_leaf = kind == "leaf" and tensor is not None and tensor.is_leaf and tensor.requires_grad
    fault["alias"] = access(view) if view and not is_the_leaf else None
    return fault


def explain_stale_view(ledger: Ledger, message: str, roots: List[Any]) -> Json:
    """For a view whose base was written, when no variable holds it: backward may be its user."""
    nodes = {node_number(node) for node, _, text in stale_nodes(roots) if text == message}
    found = []
    for touches in ledger.written():
        last_write = max(touch.time for touch in touches if touch.role is WRITE)
        for touch in touches:
            views = [touch] if touch.role is VIEW else list(views_behind(touch, touches))
            view = next(filter(_is_restricted, views), None)
            if view is not None and touch.time < last_write:
                found.append((touch.role is USE and touch.link in nodes, touch.time, view, touches))
    if not found:
        return {"kind": "view-base"}
    view, touches = max(found, key=lambda each: each[:2])[2:]
    return dict(story(view, touches), kind="view-base", alias=access(view))


def _is_restricted(view: Touch) -> bool:
    return view.site.op in _MANY_VIEWS or not view.site.grad_enabled


def _suspects(kind: str, passages: List[Passage]) -> Iterator[Tuple[str, Any]]:
    for frame, _, line in reversed(passages):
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
    ledger: Ledger, kind: str, tensor: Any, storage: Optional[int]
) -> Tuple[Optional[Touch], List[Touch]]:
    history = ledger.histories.get(storage or 0)
    if history is None:
        return None, []
    touches = history.touches()
    now = Touch(touches[-1].site, READ, "", touches[-1].time + 1, 0, tensor._cdata, 0, None)
    views = list(views_behind(now, touches))
    # Of a split into many pieces only the last few are kept, but all share its site.
    splits = [each for each in reversed(touches) if each.site.op in _MANY_VIEWS]
    if kind in ("multi-view", "view-base"):
        views = [view for view in views if view.site.op in _MANY_VIEWS] + splits + views
    elif kind == "expanded":
        views.sort(key=lambda view: view.site.op != "expand")
    elif kind != "leaf":
        views.sort(key=lambda view: view.site.grad_enabled)
    return (views[0] if views else None), touches
