"""Dtypes by name, their categories, and promotion. None stands for a dtype that is not shown."""

from __future__ import annotations

INTEGRAL = ("bool", "uint8", "int8", "int16", "int32", "int64", "uint16", "uint32", "uint64")
FLOATING = ("float16", "bfloat16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
PROMOTION_ORDER = (*INTEGRAL[:6], *FLOATING, *COMPLEX)
"""torch does not promote the wider unsigned integers."""

Categories = int
"""A bit set of the categories that a dtype may be in. A higher bit wins a promotion."""
INTEGERS, FLOATS, COMPLEXES = 1, 2, 4
ANY = INTEGERS | FLOATS | COMPLEXES
CATEGORY: dict[str | None, Categories] = {
    None: ANY,
    **dict.fromkeys(INTEGRAL, INTEGERS),
    **dict.fromkeys(FLOATING, FLOATS),
    **dict.fromkeys(COMPLEX, COMPLEXES),
}
OF_NUMBERS: dict[type, str] = {bool: "bool", int: "int64", float: "float32", complex: "complex64"}
"""A Python number is labelled with the dtype that torch would give it."""
DEFAULT = {INTEGERS: "int64", FLOATS: "float32", COMPLEXES: "complex64"}
NUMPY_DEFAULT = {INTEGERS: "int64", FLOATS: "float64", COMPLEXES: "complex128"}
PARTS: dict[str | None, str] = {"complex64": "float32", "complex128": "float64"}

CASTS = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "cfloat": "complex64",
    "cdouble": "complex128",
    "long": "int64",
    "int": "int32",
    "short": "int16",
    "char": "int8",
    "byte": "uint8",
    "bool": "bool",
}
"""The cast methods. The same words name dtypes and legacy tensor classes."""
NUMPY_ALIASES = {
    **dict.fromkeys(("float", "float_", "double"), "float64"),
    **dict.fromkeys(("int", "int_", "intp", "long"), "int64"),
    **dict.fromkeys(("complex", "complex_", "cdouble"), "complex128"),
    "bool_": "bool",
    "ubyte": "uint8",
    "half": "float16",
    "single": "float32",
}

_WIDER_THAN_BOTH = {
    ("uint8", "int8"): "int16",
    ("float16", "bfloat16"): "float32",
    ("float64", "complex64"): "complex128",
}


def named(name: str) -> str | None:
    """The dtype meant by a name such as `torch.long`, `numpy.uint8` or `torch.cuda.ByteTensor`."""
    home, _, last = name.rpartition(".")
    if name.startswith("torch.") and last.endswith("Tensor"):
        return CASTS.get(last.removesuffix("Tensor").lower())
    aliases = (
        CASTS if home == "torch" else NUMPY_ALIASES if home in ("", "builtins", "numpy") else {}
    )
    return last if last in CATEGORY else aliases.get(last)


def is_floating(dtype: str | None) -> bool:
    return CATEGORY[dtype] == FLOATS


def is_integral(dtype: str | None) -> bool:
    """Bool counts, since it cannot carry a gradient either."""
    return CATEGORY[dtype] == INTEGERS


def promote_categories(one: Categories, other: Categories) -> Categories:
    lowest = max(one & -one, other & -other)
    return (one | other) & -lowest


def promote(one: str | None, other: str | None) -> str | None:
    """The dtype of an operation on two tensors."""
    if one not in PROMOTION_ORDER or other not in PROMOTION_ORDER:
        return one if one == other else None
    low, high = sorted((one, other), key=PROMOTION_ORDER.index)
    return _WIDER_THAN_BOTH.get((low, high), high)


def promote_arrays(one: str | None, other: str | None) -> str | None:
    """NumPy, unlike torch, makes a floating dtype wide enough for the integers."""
    if is_integral(one) != is_integral(other):
        one, other = holding_float(one), holding_float(other)
    return promote(one, other)


def holding_float(dtype: str | None) -> str | None:
    """The narrowest inexact dtype that NumPy finds wide enough for this one."""
    if dtype is None or not is_integral(dtype):
        return dtype
    return "float16" if dtype.endswith(("l", "8")) else "float32" if "16" in dtype else "float64"


def with_scalar(dtype: str | None, scalar: str | None) -> str | None:
    """A Python number changes the dtype of a tensor only if it is of a higher category."""
    if dtype is None or scalar is None:
        return None
    if CATEGORY[scalar] > CATEGORY[dtype] or dtype == "bool":
        return promote(dtype, scalar)
    return dtype


def may_widen(target: str | None, operand: str | None) -> bool:
    """Whether the source shows that `x + y` can have another dtype than `x`."""
    if target and operand:
        return promote(target, operand) != target
    return operand == "float64" or target in ("float16", "bfloat16", "uint8")
