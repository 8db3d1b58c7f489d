"""Dtypes by name, and torch's promotion among them. None stands for one that is not shown."""

from __future__ import annotations

INTEGRAL = ("bool", "uint8", "int8", "int16", "int32", "int64")
FLOATING = ("float16", "bfloat16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
PROMOTION_ORDER = (*INTEGRAL, *FLOATING)
CASTS = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "long": "int64",
    "int": "int32",
    "short": "int16",
    "char": "int8",
    "byte": "uint8",
    "bool": "bool",
}
"""The cast methods. The same words name dtypes and legacy tensor classes."""

_WIDER_THAN_BOTH = {("uint8", "int8"): "int16", ("float16", "bfloat16"): "float32"}


def named(name: str) -> str | None:
    """The dtype meant by a name such as `torch.long`, `numpy.uint8` or `torch.cuda.ByteTensor`."""
    last = name.rpartition(".")[2]
    if name.startswith("torch.") and last.endswith("Tensor"):
        return CASTS.get(last.removesuffix("Tensor").lower())
    if name.startswith("torch.") and last in CASTS:
        return CASTS[last]
    if name.startswith(("builtins.", "numpy.")) and last in ("float", "int", "bool_"):
        return {"float": "float64", "int": "int64", "bool_": "bool"}[last]
    return last if last in PROMOTION_ORDER else None


def is_floating(dtype: str | None) -> bool:
    return dtype is not None and "float" in dtype


def is_integral(dtype: str | None) -> bool:
    """Bool counts, since it cannot carry a gradient either."""
    return dtype is not None and "float" not in dtype


def promote(one: str | None, other: str | None) -> str | None:
    if one is None or other is None:
        return None
    low, high = sorted((one, other), key=PROMOTION_ORDER.index)
    return _WIDER_THAN_BOTH.get((low, high), high)


def with_scalar(dtype: str | None, scalar: str | None) -> str | None:
    """A Python number changes the dtype only if it is of a higher category."""
    if is_floating(dtype) or dtype is None:
        return dtype
    if scalar is None:
        return None
    if is_floating(scalar):
        return "float32"
    return "int64" if dtype == "bool" and scalar != "bool" else dtype


def may_widen(target: str | None, operand: str | None) -> bool:
    """Whether the source shows that `x + y` can have another dtype than `x`."""
    if target and operand:
        return promote(target, operand) != target
    return operand == "float64" or target in ("float16", "bfloat16", "uint8")
