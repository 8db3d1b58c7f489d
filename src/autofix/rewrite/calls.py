"""Edits to a call's arguments that keep the layout and comments of the others."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence

from autofix.rewrite import precedence
from autofix.rewrite.arguments import Argument, WrittenCall, new_argument
from autofix.rewrite.code import Built, Code, Operand
from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import edit


@edit
def change_call(
    editor: Editor,
    call: ast.Call,
    *,
    callee: Operand | None = None,
    values: Mapping[ast.expr, Operand] | None = None,
    rename: Mapping[str, str] | None = None,
    named: Mapping[ast.expr, str] | None = None,
    remove: Collection[ast.expr] = (),
    add: Mapping[str, Operand] | None = None,
    prepend: Sequence[Operand] = (),
    append: Sequence[Operand] = (),
    spread: Operand | None = None,
    around: Code | None = None,
) -> None:
    """`values` and `remove` name arguments by their value nodes, `rename` and `add` by keyword.

    `named` gives positional arguments their keywords. `prepend` and `append` go before and after
    the positional arguments, and `spread` last, by `**`.
    `around` takes the new call in its hole `$call`.
    """
    old = WrittenCall(editor.source, call)
    new = [new_argument("", editor.build(each, call)) for each in prepend]
    for node, argument in zip(old.values, old.arguments, strict=True):
        if node in remove:
            continue
        if values and node in values:
            argument = argument._replace(value=editor.build(values[node], node))
        if rename and argument.keyword in rename:
            argument = argument._replace(keyword=rename[argument.keyword])
        if named and node in named:
            argument = argument._replace(keyword=named[node], sign="=")
        new.append(argument)
    by_position = [i for i, each in enumerate(new) if not each.keyword and each.sign[:2] != "**"]
    cut = by_position[-1] + 1 if by_position else 0
    new[cut:cut] = [new_argument("", editor.build(each, call)) for each in append]
    new += [new_argument(key, editor.build(each, call)) for key, each in (add or {}).items()]
    new += [Argument(editor.build(spread, call), sign="**")] if spread else []
    text = old.callee if callee is None else editor.build(callee, call, precedence.ATOM)
    text += old.after_callee + old.listed(new)
    if around is None:
        editor.replace_text(call, text)
    else:
        editor.replace_expression(call, Code(around.template, **around.operands, call=Built(text)))
