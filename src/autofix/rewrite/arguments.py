"""Lays out a call's new arguments like its old ones, with their line breaks and comments."""

from __future__ import annotations

import ast

import libcst as cst

_NOTHING = cst.SimpleWhitespace("")
_TIGHT_EQUAL = cst.AssignEqual(_NOTHING, _NOTHING)
_Gap = cst.BaseParenthesizableWhitespace
Placed = list[tuple[cst.Arg, int | None]]
"""New arguments, each with the index of the old one whose place in the layout it takes."""


def bracketed(expression: cst.BaseExpression, wanted: bool = True) -> cst.BaseExpression:
    if not wanted or expression.lpar:
        return expression
    return expression.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def written(call: ast.Call) -> list[ast.expr]:
    """Returns the values of the arguments in source order."""
    nodes = [*call.args, *(keyword.value for keyword in call.keywords)]
    return sorted(nodes, key=lambda node: (node.lineno, node.col_offset))


def has_one_argument_a_line(call: cst.Call) -> bool:
    return all(map(_breaks, (call.whitespace_before_args, *map(_gap_after, call.args[:-1]))))


def new_argument(keyword: str | None, value: cst.BaseExpression) -> cst.Arg:
    return cst.Arg(value, cst.Name(keyword), _TIGHT_EQUAL) if keyword else cst.Arg(value)


def with_arguments(old: cst.Call, placed: Placed) -> cst.Call:
    opening = old.whitespace_before_args if placed else _NOTHING
    return old.with_changes(args=_laid_out_like(old, placed), whitespace_before_args=opening)


def _gap_after(argument: cst.Arg) -> _Gap:
    if isinstance(argument.comma, cst.Comma) and not _breaks(argument.whitespace_after_arg):
        return argument.comma.whitespace_after
    return argument.whitespace_after_arg


def _breaks(gap: _Gap) -> bool:
    return isinstance(gap, cst.ParenthesizedWhitespace)


def _with_comment_of(own: _Gap | None, gap: _Gap) -> _Gap:
    """Returns `gap`, with the comment that ends the line in `own` instead of its own."""
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return gap
    if isinstance(own, cst.ParenthesizedWhitespace):
        return gap.with_changes(first_line=own.first_line, empty_lines=own.empty_lines)
    return gap.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())


def _laid_out_like(old: cst.Call, placed: Placed) -> list[cst.Arg]:
    if not old.args or [origin for _, origin in placed] == list(range(len(old.args))):
        return [
            argument.with_changes(comma=was.comma, whitespace_after_arg=was.whitespace_after_arg)
            for (argument, _), was in zip(placed, old.args, strict=False)
        ] or [argument for argument, _ in placed]
    gaps = [_gap_after(argument) for argument in old.args]
    closing, inner = gaps[-1], gaps[:-1]
    has_comma = isinstance(old.args[-1].comma, cst.Comma)
    between: _Gap = cst.SimpleWhitespace(" ")
    if inner and all(map(_breaks, inner)):
        between = inner[-1]
    elif not inner and has_comma and _breaks(old.whitespace_before_args):
        between = old.whitespace_before_args
    result = []
    for index, (argument, origin) in enumerate(placed):
        own = None if origin is None else gaps[origin]
        is_last = index == len(placed) - 1
        if len(placed) > 1 and isinstance(argument.value, cst.GeneratorExp):
            argument = argument.with_changes(value=bracketed(argument.value))
        if is_last:
            gap = _with_comment_of(own, closing)
        elif origin is None or origin == len(inner):
            gap = _with_comment_of(own, between)
        else:
            # A line break that followed a removed argument passes to the one before it.
            following = placed[index + 1][1]
            passed = [each for each in inner[origin : following or origin] if _breaks(each)]
            gap = _with_comment_of(own, passed[0]) if passed else gaps[origin]
        if is_last and not has_comma:
            comma, gap_after = cst.MaybeSentinel.DEFAULT, gap
            result.append(argument.with_changes(comma=comma, whitespace_after_arg=gap_after))
        else:
            separator = cst.Comma(whitespace_after=gap)
            result.append(argument.with_changes(comma=separator, whitespace_after_arg=_NOTHING))
    return result
