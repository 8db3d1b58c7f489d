"""Finds the subtractions that may involve a bool tensor, and what their results serve for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, method
from autofix_codemods.torch._calls import lines_with, local_uses, method_on
from autofix_codemods.torch._hints import can_search_callers

Subtraction = ast.BinOp | ast.AugAssign | ast.UnaryOp

_COMPARISONS = ("eq", "ne", "gt", "lt", "ge", "le", "bool", "isnan", "isinf", "isfinite")
_KEEP_DTYPE = (
    *("unsqueeze", "squeeze", "view", "view_as", "reshape", "expand", "expand_as", "t"),
    *("transpose", "permute", "contiguous", "repeat", "cuda", "cpu", "clone", "detach", "data"),
)
_CASTS = ("float", "double", "half", "long", "int", "byte", "bool", "type", "type_as")
_NAMES_A_NUMBER = re.compile(r"dropout|beta|eps|momentum|decay|ratio|smooth|gamma|lambda|\btau\b")
_FROM_ONE = re.compile(r"1(?:\.0?)? ?- ?[A-Za-z_(]")
_COMPARES = re.compile(rf"[=!<>]=|[<>] ?[\w(-]|\.({'|'.join(_COMPARISONS)})\(|torch\.bool")


def is_one(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value == 1


def subtractions(facts: Facts) -> Iterator[tuple[Subtraction, list[ast.expr]]]:
    """Each with the operands that are worth tracing."""
    for node in lines_with(_pattern(facts), facts):
        match node:
            case ast.BinOp(left, ast.Sub(), right) | ast.AugAssign(left, ast.Sub(), right):
                operands = [left, right]
                from_afar = is_one(left) and isinstance(node, ast.BinOp)
                from_afar = from_afar and not _NAMES_A_NUMBER.search(facts.text(right))
                from_afar = from_afar and (can_search_callers(facts) or is_mask(node, facts))
            case ast.UnaryOp(ast.USub(), operand):
                operands, from_afar = [operand], False
            case _:
                continue
        if worth := [each for each in operands if _may_be_bool(each, from_afar, facts)]:
            yield node, worth


def is_mask(node: ast.AST, facts: Facts) -> bool:
    uses = local_uses(node, facts) if isinstance(node, ast.expr) else []
    return any(method(facts.parent(use)).startswith("masked_") for use in uses)


def _pattern(facts: Facts) -> re.Pattern[str]:
    """`1 -`, and in a small project a minus before a comparison or a name for one."""
    if not can_search_callers(facts):
        return _FROM_ONE
    lines = facts.module.source.lines
    assigned = (
        re.match(r"\s*(?:self\.)?(\w+) = ", statement)
        for n in facts.module.lines_matching(_COMPARES)
        for statement in lines[n - 1].split(";")
    )
    names = "|".join(sorted({found[1] for found in assigned if found})) or "$^"
    return re.compile(
        rf"-(?:(?<=\b1-)|(?<=\b1 -)|(?<=\b1\.-)|(?<=\b1\. -)|(?<=\b1\.0-)|(?<=\b1\.0 -)"
        rf"|=? ?(?:(?:self\.)?(?:{names})\b|\([^()\n]*[<>=]|"
        rf"[\w.]+\.(?:{'|'.join(_COMPARISONS)})\())"
    )


def _may_be_bool(node: ast.expr, from_afar: bool, facts: Facts, depth: int = 4) -> bool:
    """`from_afar` lets in what comes from a caller or out of a function."""
    match node:
        case ast.Compare():
            return True
        case ast.UnaryOp(ast.Invert(), inner) | ast.Subscript(inner) | ast.Attribute(inner, "data"):
            return _may_be_bool(inner, from_afar, facts, depth)
        case ast.BinOp(
            left, ast.BitAnd() | ast.BitOr() | ast.BitXor() | ast.Mult() | ast.Add(), right
        ):
            return all(_may_be_bool(side, from_afar, facts, depth) for side in (left, right))
        case ast.Call(callee):
            name = getattr(callee, "attr", "")
            if name in _COMPARISONS or "torch.bool" in facts.module.source.segment(node):
                return True
            if name in (*_KEEP_DTYPE, "triu", "tril", "any", "all"):
                is_function = bool(facts.library_name(callee) and node.args)
                inner = node.args[0] if is_function else getattr(callee, "value", callee)
                return _may_be_bool(inner, from_afar, facts, depth)
            is_own = not name or getattr(getattr(callee, "value", None), "id", "") == "self"
            return (
                from_afar
                and not facts.library_name(callee)
                and (is_own or bool(facts.resolve(callee)))
            )
        case ast.Name() | ast.Attribute() if depth:
            earlier = [
                value
                for value in facts.assigned_values(node)
                if isinstance(node, ast.Attribute) or (value.end_lineno or 0) < node.lineno
            ]
            if not earlier:
                return from_afar
            return any(_may_be_bool(value, from_afar, facts, depth - 1) for value in earlier[-2:])
    return False


def taken_from_one(node: ast.AST) -> ast.expr | None:
    """The `x` of `1 - x`."""
    match node:
        case ast.BinOp(left, ast.Sub(), right) if is_one(left):
            return right
    return None


def serves_as_bool(node: ast.expr, facts: Facts) -> bool:
    """Every use is as a mask or through a cast, where bools and bytes do the same."""
    uses = local_uses(node, facts)
    return bool(uses) and all(_takes_bool(use, facts) for use in uses)


def _takes_bool(use: ast.expr, facts: Facts) -> bool:
    parent, member = facts.parent(use), method_on(use, facts)
    outer = facts.parent(parent) if parent else None
    if member in _KEEP_DTYPE and isinstance(outer, ast.Call):
        return serves_as_bool(outer, facts)
    if isinstance(parent, ast.Subscript):
        return parent.slice is use or serves_as_bool(parent, facts)
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.BitAnd | ast.BitOr):
        return serves_as_bool(parent, facts)
    call = outer if isinstance(parent, ast.keyword) else parent
    is_axis = isinstance(parent, ast.Tuple) and getattr(outer, "slice", None) is parent
    return (
        is_axis
        or method(call).startswith("masked_")
        or member in (*_CASTS, "nonzero", "any", "all")
    )
