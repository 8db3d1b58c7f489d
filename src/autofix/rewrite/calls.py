"""Edits to a call's arguments that keep the layout and comments of the others."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import libcst as cst

from autofix.rewrite import precedence
from autofix.rewrite.code import Built, Call, Code, Operand
from autofix.rewrite.editor import Editor, bracketed

_NOTHING = cst.SimpleWhitespace("")
_TIGHT_EQUAL = cst.AssignEqual(_NOTHING, _NOTHING)
_Gap = cst.BaseParenthesizableWhitespace
_Placed = list[tuple[cst.Arg, int | None]]
"""New arguments, each with the index of the old one whose place in the layout it takes."""


@dataclass(frozen=True)
class Change:
    callee: Operand | None
    values: Mapping[ast.expr, Operand]
    rename: Mapping[str, str]
    remove: Collection[ast.expr]
    add: Mapping[str, Operand]
    prepend: Sequence[Operand]
    append: Sequence[Operand]


def change_call(editor: Editor, call: ast.Call, change: Change, around: Code | None) -> None:
    old = _parsed(editor, call)
    placed: _Placed = [(_argument(editor, call, None, new), None) for new in change.prepend]
    for index, (node, argument) in enumerate(zip(_written(call), old.args, strict=True)):
        if node in change.remove:
            continue
        if node in change.values:
            value = editor.build(change.values[node], call, precedence.LAMBDA)
            argument = argument.with_changes(value=value)
        if argument.keyword and argument.keyword.value in change.rename:
            keyword = cst.Name(change.rename[argument.keyword.value])
            argument = argument.with_changes(keyword=keyword)
        placed.append((argument, index))
    by_position = [i for i, (arg, _) in enumerate(placed) if not arg.keyword and arg.star != "**"]
    cut = by_position[-1] + 1 if by_position else 0
    placed[cut:cut] = [(_argument(editor, call, None, new), None) for new in change.append]
    placed += [(_argument(editor, call, key, new), None) for key, new in change.add.items()]
    new = old.with_changes(args=_laid_out_like(old, placed))
    if not placed:
        new = new.with_changes(whitespace_before_args=_NOTHING)
    if change.callee is not None:
        new = new.with_changes(func=editor.build(change.callee, call, precedence.ATOM))
    if around is None:
        editor.replace(call, new)
    else:
        editor.replace_expression(call, Code(around.template, **around.operands, call=Built(new)))


def build_call(editor: Editor, call: Call) -> cst.Call:
    """The arguments take the old ones' places in order; a comment follows its own argument."""
    old, written = _parsed(editor, call.like), _written(call.like)
    wanted = [*((None, each) for each in call.positional), *call.keywords.items()]
    one_a_line = all(_breaks(_gap_after(argument)) for argument in old.args[:-1])
    placed: _Placed = []
    for slot, (keyword, operand) in enumerate(wanted):
        origin = slot if slot < len(written) else None
        if one_a_line and _breaks(old.whitespace_before_args):
            origin = next((i for i, node in enumerate(written) if _holds(operand, node)), None)
        placed.append((_argument(editor, call.like, keyword, operand), origin))
    callee = editor.build(call.callee, call.like, precedence.ATOM)
    opening = old.whitespace_before_args if placed else _NOTHING
    return cst.Call(callee, _laid_out_like(old, placed), whitespace_before_args=opening)


def _parsed(editor: Editor, call: ast.Call) -> cst.Call:
    return cst.ensure_type(editor.expression(call), cst.Call).with_changes(lpar=[], rpar=[])


def _written(call: ast.Call) -> list[ast.expr]:
    nodes = [*call.args, *(keyword.value for keyword in call.keywords)]
    return sorted(nodes, key=lambda node: (node.lineno, node.col_offset))


def _holds(operand: Operand, node: ast.expr) -> bool:
    if isinstance(operand, Code):
        return any(_holds(inner, node) for inner in operand.operands.values())
    return operand is node


def _argument(editor: Editor, call: ast.Call, keyword: str | None, operand: Operand) -> cst.Arg:
    value = editor.build(operand, call, precedence.LAMBDA)
    return cst.Arg(value, cst.Name(keyword), _TIGHT_EQUAL) if keyword else cst.Arg(value)


def _gap_after(argument: cst.Arg) -> _Gap:
    if isinstance(argument.comma, cst.Comma) and not _breaks(argument.whitespace_after_arg):
        return argument.comma.whitespace_after
    return argument.whitespace_after_arg


def _breaks(gap: _Gap) -> bool:
    return isinstance(gap, cst.ParenthesizedWhitespace)


def _with_comment_of(own: _Gap | None, gap: _Gap) -> _Gap:
    """`gap`, with the comment that ends the line in `own` instead of its own."""
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return gap
    if isinstance(own, cst.ParenthesizedWhitespace):
        return gap.with_changes(first_line=own.first_line, empty_lines=own.empty_lines)
    return gap.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())


def _laid_out_like(old: cst.Call, placed: _Placed) -> list[cst.Arg]:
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
