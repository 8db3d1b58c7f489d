"""Reads the story of an in-place error out of the ledger."""

import re
import sys
from typing import Any, Dict, Iterator, List, Optional, Tuple

from .failures import Passage
from .history import READ, USE, VIEW, WRITE, Ledger, Touch, holders
from .kinds import fault_kind
from .layers import where_built
from .names import named_by_statement
from .places import in_project, place
from .training import graph_of
from .values import describe_all, dtype_name, is_tensor, storage_id

torch: Any = sys.modules["torch"]
Json = Dict[str, Any]

_MANY_VIEWS = {"split", "split_with_sizes", "chunk", "unbind"}
_MOST_FAULTS = 20


def explain_saved(ledger: Ledger, message: str, roots: List[Any]) -> List[Json]:
    """The fault that torch names, then the others that it would meet."""
    ledger.sweep()
    written = [each.touches() for each in list(ledger.histories.values()) if each.is_written]
    stale = sorted(_stale_nodes(roots), key=lambda each: -_number(each[0]))
    named = next((each for each in stale if _claim(each[2]) == _claim(message)), None)
    faults: Dict[Any, Json] = {}
    for node, field, text in [named or (None, "", message), *stale[:200]]:
        found = _find_save(written, node, field, text)
        if found is None:
            if not faults:
                faults[None] = {"kind": "saved"}
            continue
        save, touches = found
        key = (save.site, save.argument)
        if key not in faults and len(faults) < _MOST_FAULTS:
            tensor = {"name": save.argument, "kind": "tensor", "shape": save.form[0]}
            faults[key] = dict(
                _story(save, touches),
                kind="saved",
                saved=_access(save),
                node=node.name() if node is not None else "",
                tensor=dict(tensor, dtype=dtype_name(save.form[1])),
            )
    return list(faults.values())


def _number(node: Any) -> int:
    return int(node._sequence_nr()) if hasattr(node, "_sequence_nr") else -1


def _stale_nodes(roots: List[Any]) -> Iterator[Tuple[Any, str, str]]:
    """Asks torch itself: reading a saved tensor makes the same check as backward does."""
    for node in graph_of(roots):
        fields = [name[4:] for name in dir(node) if name.startswith("_raw_saved_")]
        for field in fields:
            field = "saved_tensors" if field == "_saved_tensors" else field
            try:
                # Unpacking through a hook would run the program's code, and is never checked.
                raw = getattr(node, "_raw_" + field.lstrip("_"))
                if getattr(raw, "unpack_hook", None) is None:
                    getattr(node, field)
            except Exception as error:
                if fault_kind(str(error)) == "saved":
                    yield node, field.replace("_saved_", ""), str(error)


def _claim(message: str) -> Optional[Tuple[Tuple[int, ...], int, int]]:
    """The shape, the version found and the version expected."""
    match = re.search(r"\[([\d, ]*)\]\].*? is at version (\d+); expected version (\d+)", message)
    if match is None:
        return None
    shape = tuple(map(int, re.findall(r"\d+", match.group(1))))
    return shape, int(match.group(2)), int(match.group(3))


def _find_save(
    written: List[List[Touch]], node: Any, field: str, message: str
) -> Optional[Tuple[Touch, List[Touch]]]:
    claim = _claim(message)
    if claim is None:
        return None
    shape, found, expected = claim
    name = _letters(node.name().split("Backward")[0]) if node is not None else ""
    best: Any = None
    for touches in written:
        writes = [touch for touch in touches if touch.role is WRITE]
        for use in touches:
            if use.role is not USE or use.time > writes[-1].time:
                continue
            is_node = node is not None and use.link == _number(node) != -1
            if use.version != expected or not (is_node or use.form[0] == shape):
                continue
            rank = (
                is_node,
                use.form[0] == shape,
                any(write.version == found - 1 for write in writes),
                bool(name) and _letters(use.site.op).startswith(name),
                field.startswith(use.argument),
                use.site.op not in ("sum", "mean"),
                use.time,
            )
            if best is None or rank > best[0]:
                best = rank, use, touches
    return best and best[1:]  # type: ignore[no-any-return]


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _story(origin: Touch, touches: List[Touch]) -> Json:
    """The writes and reads that followed a save or a view."""
    later = [touch for touch in touches if touch.time > origin.time]
    writes = _once([touch for touch in later if touch.role is WRITE])
    if not writes:
        return {}
    first = writes[0]
    subject = _subject(first, touches)
    reads = []
    for touch in later:
        if touch.role in (USE, READ) and touch.argument != "result" and touch.time > first.time:
            lineage = {touch.tensor, *(view.link for view in _views_behind(touch, touches))}
            if touch.site is not first.site:
                reads.append((touch, subject in lineage))
    saved = _subject(origin, touches)
    return {
        "writes": [_access(each, _subject(each, touches) == saved) for each in writes],
        "later_reads": [
            _access(*each) for each in {(t.site, s): (t, s) for t, s in reads}.values()
        ],
        "alias": _alias(origin, first, touches),
    }


def _once(touches: List[Touch]) -> List[Touch]:
    first: Dict[Any, Touch] = {}
    for touch in touches:
        first.setdefault(touch.site, touch)
    return list(first.values())


def _views_behind(touch: Touch, touches: List[Touch]) -> Iterator[Touch]:
    """The view operations that made the touched tensor, last first."""
    address = touch.tensor
    for earlier in reversed(touches):
        if earlier.time < touch.time and earlier.role is VIEW and earlier.tensor == address:
            yield earlier
            address = earlier.link


def _is_in_passing(view: Touch, touch: Touch) -> bool:
    """Made by the statement itself, as in `x[:, 0] = 1`, or inside torch, as by `linear`."""
    return _project_lines(view) == _project_lines(touch)


def _project_lines(touch: Touch) -> List[Tuple[Any, int]]:
    return [(code, line) for code, _, line in touch.site.calls if in_project(code.co_filename)]


def _subject(touch: Touch, touches: List[Touch]) -> int:
    """The tensor that the statement was given."""
    address = touch.tensor
    for view in _views_behind(touch, touches):
        if not _is_in_passing(view, touch):
            break
        address = view.link
    return address


def _alias(save: Touch, write: Touch, touches: List[Touch]) -> Optional[Json]:
    if _subject(save, touches) != _subject(write, touches):
        of_save, of_write = (list(_views_behind(each, touches)) for each in (save, write))
        for touch, own, other in ((write, of_write, of_save), (save, of_save, of_write)):
            for view in own:
                if view not in other and not _is_in_passing(view, touch):
                    return _access(view)
    # One object: it was handed on where the two stacks part.
    stack = write.site.stack(write.argument)
    shared = 0
    for ours, theirs in zip(write.site.calls, save.site.calls):
        if ours[:2] != theirs[:2]:
            break
        shared += 1
    own = [entry["in_project"] for entry in stack[shared:]]
    if not own or not own[0] or not any(own[1:]):
        return None
    return {"op": "", "stack": stack[: shared + 1]}


def _access(touch: Touch, same_tensor: bool = True) -> Json:
    site = touch.site
    return {
        "op": site.op,
        "stack": site.stack(touch.argument),
        "argument": touch.argument,
        "grad_enabled": site.grad_enabled,
        "in_optimizer": site.in_optimizer,
        "in_hook": site.in_backward or _in_hook([code for code, _, _ in site.calls]),
        "same_tensor": same_tensor,
        "operands": site.operands or [],
        "layer_built": site.layer_built,
    }


def _in_hook(codes: List[Any]) -> bool:
    """A module calls its `forward`, and otherwise only hooks."""
    modules = torch.nn.modules.module.__file__
    return any(
        caller.co_filename == modules
        and caller.co_name in ("_call_impl", "inner")
        and callee.co_filename != modules
        and "forward" not in callee.co_name.replace("forward_hook", "").replace("forward_pre", "")
        and callee.co_name not in ("wrapper", "decorate_context", "decorate_autocast")
        for caller, callee in zip(codes, codes[1:])
    )


def explain_refusal(ledger: Ledger, kind: str, message: str, passages: List[Passage]) -> Json:
    """For an error that torch raises at once. The traceback says where; this finds the tensor."""
    if kind == "saved":
        return explain_saved(ledger, message, [])[0]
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
    is_use = kind == "view-base" or (kind == "no-grad-view" and "its base" in message)
    if is_use and view is not None:
        fault.update(_story(view, touches))
    elif not is_use:
        in_hook = _in_hook([frame.f_code for frame, _, _ in passages])
        built = where_built(frame for frame, _, _ in passages)
        fault["writes"] = [{"op": "", "stack": stack, "in_hook": in_hook, "layer_built": built}]
    fault["alias"] = view and _access(view)
    return fault


def _suspects(kind: str, passages: List[Passage]) -> Iterator[Tuple[str, Any]]:
    for frame, _, line in reversed(passages):
        for name, value in named_by_statement(frame, line).items():
            if is_tensor(value) and storage_id(value) is not None and _fits(kind, value):
                yield name, value


def _fits(kind: str, tensor: Any) -> bool:
    if kind == "leaf":
        base = tensor if tensor._base is None else tensor._base
        return bool(base.requires_grad and base.is_leaf)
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
    views = list(_views_behind(now, touches))
    # Of a split into many pieces only the last few are kept, but all share its site.
    splits = [each for each in reversed(touches) if each.site.op in _MANY_VIEWS]
    if kind in ("multi-view", "view-base"):
        views = [view for view in views if view.site.op in _MANY_VIEWS] + splits + views
    elif kind == "expanded":
        views.sort(key=lambda view: view.site.op != "expand")
    elif kind != "leaf":
        views.sort(key=lambda view: view.site.grad_enabled)
    return (views[0] if views else None), touches
