"""Describes tensors, arrays and sequences as plain data. No element's value is reported."""

import sys
from typing import Any, Dict, Iterable, List, Optional, Tuple

_MOST_VALUES = 80


def _is(value: Any, module: str, name: str) -> bool:
    # The module may be absent, half imported or a mock.
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and issubclass(type(value), kind)


def is_tensor(value: Any) -> bool:
    return _is(value, "torch", "Tensor")


def storage_id(tensor: Any) -> Optional[int]:
    try:
        modern = hasattr(tensor, "untyped_storage")
        return int((tensor.untyped_storage() if modern else tensor.storage())._cdata)
    except (RuntimeError, ValueError):  # Sparse tensors and some wrappers have none.
        return None


def describe_all(named: Iterable[Tuple[str, Any]]) -> List[Dict[str, Any]]:
    found: List[Tuple[Dict[str, Any], Optional[int]]] = []
    for name, value in named:
        try:
            description = _describe(value)
        except (RuntimeError, ValueError):  # Nested and uninitialised tensors have no shape.
            continue
        if description and len(found) < _MOST_VALUES:
            found.append((dict(description, name=name), _memory(value)))
    for description, memory in found:
        description["shares_with"] = [
            other["name"]
            for other, its in found
            if memory and its == memory and other is not description
        ]
    return [description for description, _ in found]


def _memory(value: Any) -> Optional[int]:
    if _is(value, "numpy", "ndarray"):
        return id(value if value.base is None else value.base)
    return storage_id(value) if is_tensor(value) else None


def _describe(value: Any) -> Optional[Dict[str, Any]]:
    if is_tensor(value):
        strided = str(value.layout) == "torch.strided"
        return {
            "kind": "tensor",
            "dtype": dtype_name(value.dtype),
            "shape": [int(size) for size in value.shape],
            "contiguous": value.is_contiguous() if strided else None,
            "requires_grad": value.requires_grad,
            "inverted_bytes": _is_inverted_bytes(value),
        }
    if _is(value, "numpy", "ndarray"):
        return {
            "kind": "ndarray",
            "dtype": str(value.dtype),
            "shape": value.shape,
            "contiguous": bool(value.flags.c_contiguous),
        }
    if _is(value, "numpy", "generic"):
        return {"kind": type(value).__name__, "dtype": str(value.dtype), "shape": ()}
    if type(value) in (list, tuple):
        return {
            "kind": type(value).__name__,
            "shape": [len(value)],
            "ragged": _shape(value) is None,
            "mixed": _holds_mapping_and_row(value),
        }
    if type(value) in (bool, int, float):
        return {"kind": type(value).__name__}
    return None


def _holds_mapping_and_row(items: Any) -> bool:
    """Whether the items, or those of a tuple among them, mix a dict with rows."""
    rows = [items, *(item for item in items[:2000] if type(item) is tuple)]
    return any(
        any(issubclass(type(item), dict) for item in row[:2000]) and _shape(row) is None
        for row in rows
    )


def _is_inverted_bytes(tensor: Any) -> bool:
    is_bytes = dtype_name(tensor.dtype) == "uint8" and tensor.numel() > 0
    return is_bytes and int(tensor.min()) >= 254


def is_leaf(tensor: Any) -> bool:
    # Asking a view rebuilds its graph, which raises if its base was written.
    if tensor._base is not None and tensor._base.requires_grad:
        return not tensor.requires_grad
    return bool(tensor.is_leaf)


def dtype_name(dtype: Any) -> str:
    return str(dtype).replace("torch.", "")


def _shape(value: Any, depth: int = 0) -> Optional[Tuple[int, ...]]:
    """Gives the shape of nested lists, or None if they are ragged. Long lists are sampled."""
    if is_tensor(value) or _is(value, "numpy", "ndarray"):
        return tuple(value.shape)
    if type(value) not in (list, tuple) or depth > 3:
        return ()
    shapes = {_shape(item, depth + 1) for item in value[: (2000, 16, 4, 2)[depth]]} or {()}
    inner = shapes.pop()
    return None if shapes or inner is None else (len(value), *inner)
