"""Works out the dtype of a result from its operands, by torch's rules or by NumPy's."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from autofix.inference.tables import dtypes
from autofix.inference.tables.dtypes import ANY, CATEGORY, COMPLEXES, FLOATS, INTEGERS
from autofix.inference.tables.operations import Dtype
from autofix.inference.values import (
    CONTENTS,
    AbstractObject,
    Argument,
    Const,
    External,
    ListValue,
    Reference,
    TupleValue,
    UnionValue,
    Value,
)

_NUMBER, _SCALAR, _SHAPED = range(3)
_DEEPEST = 6


class Element(NamedTuple):
    """What is known about the numbers in a value."""

    dtype: str | None = None
    categories: dtypes.Categories = ANY
    priority: int = _SHAPED
    """An operand with dimensions outranks one without, which outranks a Python number."""
    is_byte: bool = False
    """It is a Python int that fits every integer dtype, so NumPy 1 widened nothing for it."""

    def give_to(self, obj: AbstractObject) -> None:
        obj.dtype, obj.categories = self.dtype, self.categories


def exactly(dtype: str | None) -> Element:
    return Element(dtype, CATEGORY[dtype])


def dtype_named(argument: Argument | None) -> str | None:
    """The dtype that an argument such as `torch.long` or `x.dtype` stands for."""
    value = argument.value if argument else None
    if type(value) is External:
        return dtypes.named(value.name)
    if type(value) is Const and isinstance(value.value, str):
        return dtypes.named(value.value)
    return value.obj.dtype if type(value) is Reference and value.obj.kind == "dtype" else None


def of(values: Iterable[Value], rule: Dtype = "same", *, is_numpy: bool = False) -> Element:
    """The element of the result of an operation on `values`, which may be nested lists."""
    if rule in CATEGORY:
        return exactly(rule)
    found = _combined([_alternatives(value, is_numpy, 0) for value in values], is_numpy)
    return either([_under(rule, each, is_numpy) for each in found])


def either(elements: list[Element]) -> Element:
    """What is known about a value that has one of these elements."""
    if len(elements) < 2:
        return elements[0] if elements else Element()
    names = {each.dtype for each in elements}
    categories = reduce(or_, (each.categories for each in elements))
    return Element(names.pop() if len(names) == 1 else None, categories)


def as_number(element: Element) -> Element:
    """The Python number that `item` makes of an element."""
    label = element.dtype if element.dtype == "bool" else dtypes.DEFAULT.get(element.categories)
    return Element(label, element.categories)


def _alternatives(value: Value, is_numpy: bool, depth: int) -> set[Element]:
    """One element for each thing that the value may be. None and an empty list have none."""
    if type(value) is ListValue:
        value = value.slots[CONTENTS]
    if type(value) is UnionValue:
        return {e for option, _ in value.options for e in _alternatives(option, is_numpy, depth)}
    if type(value) is TupleValue and depth < _DEEPEST:
        found = _combined([_alternatives(v, is_numpy, depth + 1) for v in value.head], is_numpy)
        for item, _ in value.tail:
            found |= _combined([found, _alternatives(item, is_numpy, depth + 1)], is_numpy)
        return {each._replace(priority=_SHAPED) for each in found}
    if type(value) is Const and (dtype := dtypes.OF_NUMBERS.get(type(value.value))):
        is_byte = isinstance(value.value, int) and 0 <= value.value < 128
        return {_number(dtype, CATEGORY[dtype], is_numpy, is_byte)}
    if type(value) is not Reference or value.obj.kind in ("str", "dtype", "other"):
        return set() if type(value) is Const and value.value is None else {Element()}
    obj = value.obj
    if obj.kind == "number":
        return {_number(obj.dtype, obj.dtype_categories, is_numpy, False)}
    return {Element(obj.dtype, obj.dtype_categories, _SCALAR if obj.rank == 0 else _SHAPED)}


def _number(dtype: str | None, categories: int, is_numpy: bool, is_byte: bool) -> Element:
    if is_numpy and dtype != "bool":
        dtype = dtypes.NUMPY_DEFAULT.get(categories)
    return Element(dtype, categories, _NUMBER, is_byte)


def _combined(operands: list[set[Element]], is_numpy: bool) -> set[Element]:
    found: set[Element] = set()
    for others in filter(None, operands):
        found = {_promoted(a, b, is_numpy) for a in found for b in others} or others
    return found


@cache
def _promoted(one: Element, other: Element, is_numpy: bool) -> Element:
    weak, strong = sorted((one, other), key=lambda each: each.priority)
    categories = dtypes.promote_categories(one.categories, other.categories)
    if weak.priority == strong.priority:
        dtype = (dtypes.promote_arrays if is_numpy else dtypes.promote)(one.dtype, other.dtype)
    elif is_numpy:
        dtype = _array_with_scalar(strong, weak)
    elif weak.dtype is None and categories == strong.categories != INTEGERS:
        dtype = strong.dtype
    else:
        dtype = dtypes.with_scalar(strong.dtype, weak.dtype)
    return Element(dtype, categories, strong.priority)


def _array_with_scalar(array: Element, scalar: Element) -> str | None:
    """The dtype, where NumPy 1 and NumPy 2 agree on it."""
    both = dtypes.promote_arrays(array.dtype, scalar.dtype)
    if both == array.dtype or array.categories == INTEGERS < scalar.categories:
        return both
    if scalar.priority != _NUMBER or array.priority != _SHAPED:
        return None
    if array.dtype == "bool":
        return both
    is_kept = scalar.is_byte or (array.categories > INTEGERS and scalar.categories < COMPLEXES)
    return array.dtype if is_kept else None


@cache
def _under(rule: Dtype, operands: Element, is_numpy: bool) -> Element:
    """Applies an operation's own rule to its promoted operands."""
    dtype, categories = operands.dtype, operands.categories
    if rule in ("real", "magnitude"):
        dtype = dtypes.PARTS.get(dtype, dtype)
        categories = categories & ~COMPLEXES | (FLOATS if categories & COMPLEXES else 0)
    if rule == "summed" and categories == INTEGERS:
        is_unsigned = is_numpy and (dtype is None or dtype.startswith("u"))
        dtype = None if is_unsigned else "int64"
    elif rule == "rounded" and categories & INTEGERS:
        dtype, categories = None, categories | FLOATS
    elif rule == "complex":
        widest = dtypes.promote(dtype, "complex64")
        # NumPy 2 keeps the single precision that NumPy 1 doubled.
        dtype, categories = None if is_numpy and widest != "complex128" else widest, COMPLEXES
    elif rule in ("floating", "divided", "magnitude"):
        if categories == INTEGERS and is_numpy:
            dtype = dtypes.holding_float(dtype) if rule == "floating" else "float64"
        elif categories == INTEGERS:
            dtype = "float32"
        categories = dtypes.promote_categories(categories, FLOATS)
    return Element(dtype, categories)
