"""Arithmetic on whatever the operands turn out to be."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from autofix.analysis.flow import indexing, sequences, tensor_calls
from autofix.analysis.flow.joining import MOST_ITEMS, concatenate
from autofix.analysis.flow.reading import read_all
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    Argument,
    Arguments,
    Box,
    Const,
    Row,
    Thing,
    Value,
    constant,
    new_list,
    options,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes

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
    if type(value) is Thing:
        return value.core.kind
    if type(value) is Const:
        if value.value is None:
            return "none"
        return "number" if isinstance(value.value, int | float | complex) else "str"
    return "sequence" if type(value) in (Row, Box) else "object"


def binary(run: Run, op: ast.operator, left: Argument, right: Argument, site: Site) -> Value:
    found = kinds(left.value) | kinds(right.value)
    if "tensor" not in found:
        if "str" in found:
            read_all(run, [right.value], site)
            return run.fresh("str")
        if "sequence" in found and "array" not in found and isinstance(op, ast.Add | ast.Mult):
            return _sequence(run, op, left.value, right.value, site)
        if not found & {None, "array"}:
            return _number(run, op, left.value, right.value, found)
    return tensor_calls.apply(run, NAMES[type(op)], Arguments([left, right]), site, is_torch=False)


def _number(run: Run, op: ast.operator, left: Value, right: Value, found: set[str | None]) -> Value:
    a, b = constant(left), constant(right)
    if (
        isinstance(a, int | float)
        and isinstance(b, int | float)
        and (not run.open_loops or run.is_comparing)
    ):
        is_small = max(abs(a), abs(b)) < _LARGEST_FOLDED
        if type(op) in _FOLDED and is_small and (b or isinstance(op, ast.Add | ast.Sub | ast.Mult)):
            return Const(_FOLDED[type(op)](a, b))
    if found != {"number"}:
        return run.fresh("other")
    dtype = dtypes.promote(tensor_calls.number_dtype(left), tensor_calls.number_dtype(right))
    key = (NAMES[type(op)], indexing.identity(left), indexing.identity(right))
    if key not in run.memo:
        run.memo[key] = made = run.number("float32" if isinstance(op, ast.Div) else dtype)
        if isinstance(op, ast.Add) and b == 1 and left in run.last_counts:
            run.last_counts.add(made)
    return run.memo[key]


def _sequence(run: Run, op: ast.operator, left: Value, right: Value, site: Site) -> Value:
    if isinstance(op, ast.Add):
        row = concatenate(sequences.items(run, left, site), sequences.items(run, right, site))
    else:
        sequence, count = (left, right) if sequences.is_sequence(left) else (right, left)
        row, times = sequences.items(run, sequence, site), constant(count)
        if type(times) is int and not row.tail and len(row.head) * times <= MOST_ITEMS:
            row = Row(row.head * times, repeats=True)
        else:
            row = Row(tail=sequences.loosened(row).tail, repeats=True)
    is_list = any(type(option) is Box for side in (left, right) for option, _ in options(side))
    return new_list(row) if is_list else row


def unary(run: Run, op: ast.unaryop, operand: Argument, site: Site) -> Value:
    number = constant(operand.value)
    if isinstance(op, ast.UAdd):
        return operand.value
    if isinstance(op, ast.USub) and isinstance(number, int | float):
        return Const(-number)
    if kinds(operand.value) & {None, "tensor", "array"}:
        name = "neg" if isinstance(op, ast.USub) else "bitwise_not"
        return tensor_calls.apply(run, name, Arguments([operand]), site, is_torch=False)
    return run.number(tensor_calls.number_dtype(operand.value))
