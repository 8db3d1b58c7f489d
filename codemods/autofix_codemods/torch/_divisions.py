"""Finds the divisions that may be of integer tensors, and why one has to give integers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from autofix.codemod import AnyOf, Facts, Note, Site, last_name, method
from autofix_codemods._control import follows_exit, is_branched_off
from autofix_codemods._written import text_around, written
from autofix_codemods.python._dicts import is_dict
from autofix_codemods.torch._calls import lines_with, local_uses, method_on, scope_of
from autofix_codemods.torch._hints import (
    can_search_callers,
    comes_from,
    may_be_integer_tensor,
    root,
)
from autofix_codemods.torch._values import INTEGERS, shown

_ROUNDS = (
    "long",
    "int",
    "floor",
    "ceil",
    "trunc",
    "floor_",
    "trunc_",
    "round",
    "type",
    "to",
    "type_as",
)
_FLOAT_CALLS = ("float", "double", "sqrt", "exp", "log", "norm", "mean", "std", "softmax")
_NEAR = 5
_LONGEST_CHAIN = 12
_INDEX_WORDS = {b"topk", b"argmax", b"argmin", b"argsort", b"sort", b"index_select", b"fmod"}
_REMAINDER = re.compile(r"%|fmod|remainder|-.*\*")
_POSITIONS = re.compile(
    r"\b(?:topk|arg(?:max|min)|(?:arg)?sort|nonzero|multinomial|m(?:ax|in)(?!\(\)))\("
)
_VALUES = re.compile(r"\b(?:topk|sort|max|min)\([^()]*\)(?:\[0\]|\.values)$")
_TAKE_INDICES = ("index_select", "gather", "take")


@dataclass(frozen=True)
class Division:
    node: ast.BinOp | ast.AugAssign | ast.Call
    dividend: ast.expr
    divisor: ast.expr
    written: ast.expr | None = None
    """The tensor that takes the result in place."""


def divisions(sign: re.Pattern[str] | AnyOf, facts: Facts) -> Iterator[Division]:
    """Leaves out what the text alone shows to be about floats, since tracing costs time."""
    if not can_search_callers(facts) and not facts.module.words & _INDEX_WORDS:
        return
    for node in lines_with(sign, facts):
        found = division_at(node, facts)
        if not found or _ends_long_chain(found):
            continue
        if any(_is_float(side, facts) for side in (found.dividend, found.divisor)):
            continue
        if isinstance(found.dividend, ast.Constant) or _is_rounded(found.node, facts):
            continue
        if (
            may_be_integer_tensor(found.dividend, facts)
            or (isinstance(node, ast.Call) and any(each.arg == "out" for each in node.keywords))
            or _indexes(found.node, facts)
            or _is_helpers_result(found, facts)
            or _remainder(found, facts)
        ):
            yield found


def _ends_long_chain(division: Division) -> bool:
    """Each link of `a / b / c` would look at all before it again, so only the first ones count."""
    link, divisions = division.dividend, 0
    while isinstance(link, ast.BinOp) and divisions < _LONGEST_CHAIN:
        divisions += isinstance(link.op, ast.Div)
        link = link.left
    return divisions == _LONGEST_CHAIN


def _is_helpers_result(division: Division, facts: Facts) -> bool:
    """A parameter is divided, and the quotient is returned or kept as it is."""
    if not can_search_callers(facts) or not isinstance(division.node, ast.expr):
        return False
    start = division.dividend
    while isinstance(start, ast.BinOp) and isinstance(start.op, ast.Add | ast.Sub):
        start = start.left
    start = root(start)
    if not (facts.is_parameter(start) or isinstance(start, ast.Attribute)):
        return False
    for use in local_uses(division.node, facts):
        parent = facts.parent(use)
        if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub):
            parent = facts.parent(parent)  # As in the length that a convolution leaves.
        outer = facts.parent(parent) if isinstance(parent, ast.Tuple) else parent
        if isinstance(outer, ast.Return | ast.Assign | ast.Lambda):
            return True
    return False


def _is_float(node: ast.expr, facts: Facts) -> bool:
    """By its outermost operation."""
    if isinstance(node, ast.Call):
        node = node.func
    word = last_name(node)
    if isinstance(node, ast.BinOp):
        return _is_float(node.left, facts) or _is_float(node.right, facts)
    is_literal = isinstance(node, ast.Constant) and type(node.value) is not int
    return is_literal or (word in _FLOAT_CALLS and isinstance(facts.parent(node), ast.Call))


def division_at(node: ast.AST, facts: Facts) -> Division | None:
    match node:
        case ast.BinOp(a, ast.Div(), b):
            return Division(node, a, b)
        case ast.AugAssign(a, ast.Div(), b):
            return Division(node, a, b, a)
        case ast.Call(ast.Attribute(owner, "div" | "div_" as name) as callee, given, keywords):
            named = {keyword.arg: keyword.value for keyword in keywords}
            function = facts.library_name(callee)
            operands = [*([] if function else [owner]), *given]
            operands += [named[each] for each in ("input", "other") if each in named]
            if (
                function in (None, "torch.div")
                and len(operands) == 2
                and not {None, "rounding_mode"} & set(named)
            ):
                return Division(
                    node, operands[0], operands[1], owner if name == "div_" else named.get("out")
                )
    return None


def _is_rounded(node: ast.AST, facts: Facts) -> bool:
    """Code that rounds the quotient itself still works."""
    return isinstance(node, ast.expr) and any(
        method_on(use, facts) in _ROUNDS or _callee_of(use, facts) in _ROUNDS
        for use in local_uses(node, facts)[:1]
    )


def _callee_of(argument: ast.expr, facts: Facts) -> str:
    return last_name(getattr(facts.parent(argument), "func", None))


def _indexes(node: ast.AST, facts: Facts) -> ast.AST | None:
    """A subscript in this function whose index is the quotient, or an element of it."""
    for use in local_uses(node, facts) if isinstance(node, ast.expr) else ():
        inner: ast.AST = use
        for outer in facts.ancestors(use):
            if isinstance(outer, ast.Subscript) and inner is outer.slice:
                return outer
            # A `gather` without an axis collects a value from all processes.
            given = outer.args[method(outer) == "gather" :] if isinstance(outer, ast.Call) else []
            if method(outer) in _TAKE_INDICES and inner in given[-1:]:
                return outer
            is_element = isinstance(outer, ast.Subscript | ast.Tuple | ast.Slice)
            is_item = getattr(getattr(outer, "func", outer), "attr", "") in ("item", "data", "cpu")
            if not (is_element or is_item):
                break
            inner = outer
    return None


def needs_integer(division: Division, facts: Facts) -> Note | None:
    node = division.node
    is_suspect = bool(_indexes(node, facts) or _remainder(division, facts))
    dividends = shown(division.dividend, facts, is_suspect or can_search_callers(facts))
    kinds = {each.kind for each in dividends} - {None}
    if kinds != {"tensor"} or any(each.is_floating for each in dividends):
        return None
    if any(each.is_floating for each in shown(division.divisor, facts, follow_callers=False)):
        return None
    is_integer = any(each.dtype in INTEGERS for each in dividends)
    if division.written:
        stored = shown(division.written, facts)
        is_float = any(each.is_floating for each in stored)
        if any(each.dtype in INTEGERS for each in stored) and not is_float:
            return Note(node, "the result is stored in an integer tensor")
    if remainder := remainder_beside(division, facts):
        is_position = _is_position(division.dividend, facts)
        # With a true quotient, `a - q * n` would always be zero.
        if is_position or isinstance(getattr(remainder.at, "op", None), ast.Sub):
            return remainder
    if isinstance(node, ast.AugAssign) or not (is_integer or is_suspect):
        return None
    if is_integer and (subscript := _indexes(node, facts)):
        if isinstance(subscript, ast.Subscript) and is_dict(subscript.value, facts):
            return None
        return Note(subscript, "the result is an index here")
    indexed = (site for role, site in facts.roles(node) if role == "indices")
    return next((Note(site, "the result is an index here") for site in indexed), None)


def doubt_about(division: Division, reason: Note, facts: Facts) -> str:
    """What has to be assumed where the code may also work today, with the fraction."""
    node = division.node
    if _is_position(division.dividend, facts):
        return ""
    if division.written:
        dtypes = {each.dtype for each in shown(division.written, facts)}
        is_refilled = f"{ast.unparse(division.written)}.data = " in text_around(node, facts)
        is_sure = dtypes <= set(INTEGERS) and not is_refilled
        return "" if is_sure else "the tensor always holds integers"
    if isinstance(reason.at, ast.Subscript) and _may_be_key(reason.at, division, facts):
        return "it is not the key of a mapping"
    use = reason.at if isinstance(reason.at, Site) else facts.site(reason.at)
    reads = local_uses(node, facts) if isinstance(node, ast.expr) else []
    others = [facts.site(read) for read in reads if not _indexes(read, facts)]
    is_optional = is_branched_off(use, facts.site(node)) or (
        use.module is facts.module and any(follows_exit(use, other) for other in others)
    )
    return "no other branch wants the fraction" if others and is_optional else ""


def _may_be_key(subscript: ast.Subscript, division: Division, facts: Facts) -> bool:
    """Results are often filed under a share, such as an accuracy."""
    is_share = method(written(division.dividend, facts)) == "sum"
    return is_share and None in {each.kind for each in shown(subscript.value, facts)}


def _is_position(node: ast.expr, facts: Facts) -> bool:
    if _VALUES.search(ast.unparse(written(node, facts))):
        return False
    makers = " ".join(each.made_at.text for each in shown(node, facts) if each.made_at)
    return bool(_POSITIONS.search(makers)) or comes_from(_POSITIONS, node, facts)


def remainder_beside(division: Division, facts: Facts) -> Note | None:
    """A weak sign by itself: newer code takes `t / n` and `t % n` of the same steps too."""
    if not (remainder := _remainder(division, facts)):
        return None
    dividends = shown(division.dividend, facts)
    sides = [*dividends, *shown(division.divisor, facts, follow_callers=False)]
    if {each.kind for each in dividends} - {None} != {"tensor"} or any(
        s.is_floating for s in sides
    ):
        return None
    is_integer = any(each.dtype in INTEGERS for each in dividends)
    return Note(remainder, "this takes the remainder of the same division") if is_integer else None


def _remainder(division: Division, facts: Facts) -> ast.AST | None:
    """`a % n` beside `a / n`, or `a - q * n` after `q = a / n`."""
    node = division.node
    nearby = range(max(node.lineno - _NEAR, 1), node.lineno + _NEAR + 1)
    text = facts.module.source.lines
    lines = [n for n in nearby if n <= len(text) and _REMAINDER.search(text[n - 1])]
    if not lines:
        return None
    a, n = ast.unparse(division.dividend), ast.unparse(division.divisor)
    quotients = (
        {ast.unparse(use) for use in local_uses(node, facts)}
        if isinstance(node, ast.expr)
        else set()
    )
    products = [pair for q in quotients for pair in ((q, n), (n, q))]
    for other in facts.module.nodes_on(lines, scope_of(node, facts)):
        match other:
            case ast.BinOp(left, ast.Mod(), right) | ast.AugAssign(left, ast.Mod(), right):
                operands = [left, right]
            case ast.Call(
                ast.Attribute(owner, "fmod" | "fmod_" | "remainder" | "remainder_"), given
            ):
                operands = [owner, *given][-2:]
            case ast.BinOp(left, ast.Sub(), ast.BinOp(one, ast.Mult(), two)):
                if ast.unparse(left) == a and (ast.unparse(one), ast.unparse(two)) in products:
                    return other
                continue
            case _:
                continue
        if [ast.unparse(each) for each in operands] == [a, n] and abs(
            other.lineno - node.lineno
        ) < 6:
            return other
    return None
