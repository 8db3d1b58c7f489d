"""Tells what followed a save or a view: the writes, the alias and the later reads."""

import sys
from typing import Any, Dict, Iterator, List, Optional, Tuple

from .history import READ, USE, VIEW, WRITE, Touch
from .places import in_project

torch: Any = sys.modules["torch"]
Json = Dict[str, Any]


def story(origin: Touch, touches: List[Touch]) -> Json:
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
            lineage = {touch.tensor, *(view.link for view in views_behind(touch, touches))}
            if touch.site is not first.site:
                reads.append((touch, subject in lineage))
    saved = _subject(origin, touches)
    return {
        "writes": [access(each, _subject(each, touches) == saved) for each in writes],
        "later_reads": [access(*each) for each in {(t.site, s): (t, s) for t, s in reads}.values()],
        "alias": _alias(origin, first, touches),
    }


def _once(touches: List[Touch]) -> List[Touch]:
    first: Dict[Any, Touch] = {}
    for touch in touches:
        first.setdefault(touch.site, touch)
    return list(first.values())


def views_behind(touch: Touch, touches: List[Touch]) -> Iterator[Touch]:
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
    for view in views_behind(touch, touches):
        if not _is_in_passing(view, touch):
            break
        address = view.link
    return address


def _alias(save: Touch, write: Touch, touches: List[Touch]) -> Optional[Json]:
    if _subject(save, touches) != _subject(write, touches):
        of_save, of_write = (list(views_behind(each, touches)) for each in (save, write))
        for touch, own, other in ((write, of_write, of_save), (save, of_save, of_write)):
            for view in own:
                if view not in other and not _is_in_passing(view, touch):
                    return access(view)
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


def access(touch: Touch, same_tensor: bool = True) -> Json:
    site = touch.site
    return {
        "op": site.op,
        "stack": site.stack(touch.argument),
        "argument": touch.argument,
        "grad_enabled": site.grad_enabled,
        "in_optimizer": site.in_optimizer,
        "in_hook": site.in_backward or is_in_hook([code for code, _, _ in site.calls]),
        "same_tensor": same_tensor,
        "operands": site.operands or [],
        "layer_built": site.layer_built,
    }


def is_in_hook(codes: List[Any]) -> bool:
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
