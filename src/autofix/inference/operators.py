"""Arithmetic on whatever the operands turn out to be."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from autofix.inference import sequences
from autofix.inference.joining import MOST_ITEMS, concatenate
from autofix.inference.models import indexing, promotion, tensor_calls
from autofix.inference.reading import read_all
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.values import (
    Argument,
    Arguments,
    Const,
    ListValue,
    Reference,
    TupleValue,
    Value,
    constant,
    is_natural,
    new_list,
    options,
)
from autofix.semantic.module import Site

NAMES: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.LShift: "bitwise_xor",
    ast.RShift: "bitwise_xor",
}
_FOLDED: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_LARGEST_FOLDED = 1e12


def kinds(value: Value) -> set[str | None]:
    return {_kind(option) for option, _ in options(value)} - {"none"}


def _kind(value: Value) -> str | None:
    if type(value) is Reference:
        return value.obj.kind
    if type(value) is Const:
        if value.value is None:
            return "none"
        return "number" if isinstance(value.value, int | float | complex) else "str"
    return "sequence" if type(value) in (TupleValue, ListValue) else "object"


def binary(state: State, op: ast.operator, left: Argument, right: Argument, site: Site) -> Value:
    found = kinds(left.value) | kinds(right.value)
    if "tensor" not in found:
        if "str" in found:
            read_all(state, [right.value], site)
            return state.fresh("str")
        if "sequence" in found and "array" not in found and isinstance(op, ast.Add | ast.Mult):
            return _sequence(state, op, left.value, right.value, site)
        if not found & {None, "array"}:
            return _number(state, op, left.value, right.value, found)
    result = tensor_calls.apply(
        state, NAMES[type(op)], Arguments([left, right]), site, is_torch=False
    )
    if isinstance(site.node, ast.AugAssign):
        _keep_dtype(left.value, result)
    return result


def _keep_dtype(old: Value, result: Value) -> None:
    """`+=` writes into an array, which keeps its dtype, but it replaces a NumPy scalar."""
    if type(old) is Reference and type(result) is Reference and old.obj.kind == "array":
        kept = [promotion.of([old])] * (old.obj.rank != 0)
        promoted = [promotion.of([result])] * (not old.obj.rank)
        promotion.either(kept + promoted).give_to(result.obj)


def _number(
    state: State, op: ast.operator, left: Value, right: Value, found: set[str | None]
) -> Value:
    a, b = constant(left), constant(right)
    if (
        isinstance(a, int | float)
        and isinstance(b, int | float)
        and (not state.open_loops or state.is_comparing)
    ):
        is_small = max(abs(a), abs(b)) < _LARGEST_FOLDED
        if type(op) in _FOLDED and is_small and (b or isinstance(op, ast.Add | ast.Sub | ast.Mult)):
            return Const(_FOLDED[type(op)](a, b))
    if found != {"number"}:
        return state.fresh("other")
    element = promotion.of([left, right], "floating" if isinstance(op, ast.Div) else "promoted")
    if element.dtype == "bool" and not isinstance(op, ast.BitAnd | ast.BitOr | ast.BitXor):
        element = promotion.exactly("int64")
    if isinstance(op, ast.Pow) and not is_natural(right):
        element = _power(element, left, right)
    key = (type(op).__name__, indexing.identity(left), indexing.identity(right), element)
    if key not in state.memo:
        state.memo[key] = made = number_from(state, [left, right], element)
        are_natural = is_natural(left) and is_natural(right)
        made.obj.is_natural = are_natural and not isinstance(op, ast.Sub | ast.Div)
        if isinstance(op, ast.Add) and b == 1 and left in state.last_counts:
            state.last_counts.add(made)
    return state.memo[key]


def _power(element: promotion.Element, base: Value, exponent: Value) -> promotion.Element:
    """A negative exponent makes a float of an int, and a root of a negative number is complex."""
    power = constant(exponent)
    if element.categories == dtypes.INTEGERS:
        is_inverse = isinstance(power, int) and power < 0
        either = promotion.Element(None, dtypes.INTEGERS | dtypes.FLOATS)
        return promotion.exactly("float32") if is_inverse else either
    is_negative = isinstance(number := constant(base), int | float) and number < 0
    return promotion.Element(None, dtypes.FLOATS | dtypes.COMPLEXES) if is_negative else element


def number_from(state: State, operands: list[Value], element: promotion.Element) -> Reference:
    """A Python number, which is only as sure to be one as its operands are."""
    made = state.number()
    element.give_to(made.obj)
    made.obj.inputs = [v.obj for each in operands for v, _ in options(each) if type(v) is Reference]
    made.obj.certain = all(source.certain for source in made.obj.inputs)
    return made


def _sequence(state: State, op: ast.operator, left: Value, right: Value, site: Site) -> Value:
    if isinstance(op, ast.Add):
        seq = concatenate(sequences.items(state, left, site), sequences.items(state, right, site))
    else:
        sequence, count = (left, right) if sequences.is_sequence(left) else (right, left)
        seq, times = sequences.items(state, sequence, site), constant(count)
        if type(times) is int and not seq.tail and len(seq.head) * times <= MOST_ITEMS:
            seq = TupleValue(seq.head * times, repeats=True)
        else:
            seq = TupleValue(tail=sequences.loosened(seq).tail, repeats=True)
    is_list = any(
        type(option) is ListValue for side in (left, right) for option, _ in options(side)
    )
    return new_list(seq) if is_list else seq


def unary(state: State, op: ast.unaryop, operand: Argument, site: Site) -> Value:
    number = constant(operand.value)
    if isinstance(op, ast.UAdd):
        return operand.value
    if isinstance(op, ast.USub) and isinstance(number, int | float):
        return Const(-number)
    if kinds(operand.value) & {None, "tensor", "array"}:
        name = "neg" if isinstance(op, ast.USub) else "bitwise_not"
        return tensor_calls.apply(state, name, Arguments([operand]), site, is_torch=False)
    return number_from(state, [operand.value, Const(0)], promotion.of([operand.value, Const(0)]))
