"""Edits to a call's arguments that keep the layout and comments of the others."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from autofix.rewrite import precedence
from autofix.rewrite.code import Built, Code, Operand
from autofix.rewrite.edits import edit

if TYPE_CHECKING:
    from autofix.rewrite.editor import Editor


@edit
def change_call(
    editor: Editor,
    call: ast.Call,
    *,
    callee: Operand | None = None,
    values: Mapping[ast.expr, Operand] | None = None,
    rename: Mapping[str, str] | None = None,
    remove: Collection[ast.expr] = (),
    add: Mapping[str, Operand] | None = None,
    prepend: Sequence[Operand] = (),
    append: Sequence[Operand] = (),
    around: Code | None = None,
) -> None:
    """`values` and `remove` name arguments by their value nodes, `rename` and `add` by keyword.

    `prepend` and `append` go before and after the positional arguments. `around` takes the new
    call in its hole `$call`.
    """
    import libcst as cst

    from autofix.rewrite.arguments import Placed, new_argument, with_arguments, written

    def built(keyword: str | None, operand: Operand) -> cst.Arg:
        return new_argument(keyword, editor.build(operand, call, precedence.LAMBDA))

    old = editor.call(call)
    placed: Placed = [(built(None, new), None) for new in prepend]
    for index, (node, argument) in enumerate(zip(written(call), old.args, strict=True)):
        if node in remove:
            continue
        if values and node in values:
            value = editor.build(values[node], call, precedence.LAMBDA)
            argument = argument.with_changes(value=value)
        if rename and argument.keyword and argument.keyword.value in rename:
            keyword = cst.Name(rename[argument.keyword.value])
            argument = argument.with_changes(keyword=keyword)
        placed.append((argument, index))
    by_position = [i for i, (arg, _) in enumerate(placed) if not arg.keyword and arg.star != "**"]
    cut = by_position[-1] + 1 if by_position else 0
    placed[cut:cut] = [(built(None, new), None) for new in append]
    placed += [(built(key, new), None) for key, new in (add or {}).items()]
    new = with_arguments(old, placed)
    if callee is not None:
        new = new.with_changes(func=editor.build(callee, call, precedence.ATOM))
    if around is None:
        editor.replace(call, new)
    else:
        editor.replace_expression(call, Code(around.template, **around.operands, call=Built(new)))
