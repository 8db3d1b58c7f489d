"""Finds the save that backward complains of."""

import re
from typing import Any, Iterator, List, Optional, Tuple

from .history import USE, WRITE, AccessLog, StorageEvent
from .kinds import fault_kind
from .training import graph_of
from .values import dtype_name
from .write_history import Json, access, accesses_after


def explain_saved(log: AccessLog, message: str, roots: List[Any]) -> Json:
    """The save that torch names, and what followed it."""
    named = [
        (node, field)
        for node, field, text in stale_nodes(roots)
        if fault_kind(text) == "saved" and _claim(text) == _claim(message)
    ]
    # Backward meets the newest node first.
    node, field = max(named, key=lambda each: node_number(each[0]), default=(None, ""))
    found = _find_save(log.written(), node, field, message)
    if found is None:
        return {"kind": "saved"}
    save, events = found
    shape, dtype = save.form
    return dict(
        accesses_after(save, events),
        kind="saved",
        saved=access(save),
        node=node.name() if node is not None else "",
        tensor={
            "name": save.argument,
            "kind": "tensor",
            "shape": shape,
            "dtype": dtype_name(dtype),
        },
    )


def node_number(node: Any) -> int:
    return int(node._sequence_nr()) if hasattr(node, "_sequence_nr") else -1


def stale_nodes(roots: List[Any]) -> Iterator[Tuple[Any, str, str]]:
    """Yields the nodes with a spoilt save. Reading a saved tensor makes backward's own check."""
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
                if fault_kind(str(error)):
                    yield node, field.replace("_saved_", ""), str(error)


def _claim(message: str) -> Optional[Tuple[Tuple[int, ...], int, int]]:
    """The shape, the version found and the version expected."""
    match = re.search(r"\[([\d, ]*)\]\].*? is at version (\d+); expected version (\d+)", message)
    if match is None:
        return None
    shape = tuple(map(int, re.findall(r"\d+", match.group(1))))
    return shape, int(match.group(2)), int(match.group(3))


def _find_save(
    written: List[List[StorageEvent]], node: Any, field: str, message: str
) -> Optional[Tuple[StorageEvent, List[StorageEvent]]]:
    claim = _claim(message)
    if claim is None:
        return None
    shape, found, expected = claim
    name = _letters(node.name().split("Backward")[0]) if node is not None else ""
    best: Any = None
    for events in written:
        writes = [event for event in events if event.role is WRITE]
        for use in events:
            if use.role is not USE or use.time > writes[-1].time:
                continue
            is_node = node is not None and use.link == node_number(node) != -1
            if use.version != expected or not (is_node or use.form[0] == shape):
                continue
            rank = (
                is_node,
                use.form[0] == shape,
                any(write.version == found - 1 for write in writes),
                bool(name) and _letters(use.call_path.op).startswith(name),
                field.startswith(use.argument),
                use.call_path.op not in ("sum", "mean"),
                use.time,
            )
            if best is None or rank > best[0]:
                best = rank, use, events
    return best and best[1:]  # type: ignore[no-any-return]


def _letters(name: str) -> str:
    return name.replace("_", "").lower()
