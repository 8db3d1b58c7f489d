"""Edits to a call's arguments that keep the layout and comments of the others."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import libcst as cst

from autofix.rewrite import precedence
from autofix.rewrite.arguments import Placed, new_argument, with_arguments, written
from autofix.rewrite.code import Built, Code, Operand
from autofix.rewrite.editor import Editor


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
    def built(keyword: str | None, operand: Operand) -> cst.Arg:
        return new_argument(keyword, editor.build(operand, call, precedence.LAMBDA))

    old = editor.call(call)
    placed: Placed = [(built(None, new), None) for new in change.prepend]
    for index, (node, argument) in enumerate(zip(written(call), old.args, strict=True)):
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
    placed[cut:cut] = [(built(None, new), None) for new in change.append]
    placed += [(built(key, new), None) for key, new in change.add.items()]
    new = with_arguments(old, placed)
    if change.callee is not None:
        new = new.with_changes(func=editor.build(change.callee, call, precedence.ATOM))
    if around is None:
        editor.replace(call, new)
    else:
        editor.replace_expression(call, Code(around.template, **around.operands, call=Built(new)))
