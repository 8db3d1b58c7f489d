"""Edits to a call's arguments that keep the layout and comments of the others."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping

import libcst as cst

from autofix.rewrite import precedence
from autofix.rewrite.code import Operand
from autofix.rewrite.editor import Editor, bracketed

_TIGHT_EQUAL = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def change_call(
    editor: Editor,
    call: ast.Call,
    callee: Operand | None,
    values: Mapping[ast.expr, Operand],
    rename: Mapping[str, str],
    remove: Collection[ast.expr],
    add: Mapping[str, Operand],
) -> None:
    old = cst.ensure_type(editor.expression(call), cst.Call).with_changes(lpar=[], rpar=[])
    written = [*call.args, *(keyword.value for keyword in call.keywords)]
    written.sort(key=lambda node: (node.lineno, node.col_offset))
    arguments = []
    for node, argument in zip(written, old.args, strict=True):
        if node in remove:
            continue
        if node in values:
            value = editor.build(values[node], call, precedence.LAMBDA)
            argument = argument.with_changes(value=value)
        if argument.keyword and argument.keyword.value in rename:
            argument = argument.with_changes(keyword=cst.Name(rename[argument.keyword.value]))
        arguments.append(argument)
    for keyword, operand in add.items():
        value = editor.build(operand, call, precedence.LAMBDA)
        arguments.append(cst.Arg(value, cst.Name(keyword), _TIGHT_EQUAL))
    if len(arguments) != len(old.args) or remove:
        arguments = _laid_out_like(old, arguments, len(add))
    new = old.with_changes(args=arguments)
    if callee is not None:
        new = new.with_changes(func=editor.build(callee, call, precedence.ATOM))
    editor.replace(call, new)


def _laid_out_like(old: cst.Call, arguments: list[cst.Arg], added: int) -> list[cst.Arg]:
    """Moves what stood before the closing bracket to the new last argument."""
    if not old.args or not arguments:
        return arguments
    closing = old.args[-1]
    one_a_line = isinstance(closing.comma, cst.Comma) and isinstance(
        old.whitespace_before_args, cst.ParenthesizedWhitespace
    )
    gap: cst.BaseParenthesizableWhitespace = cst.SimpleWhitespace(" ")
    if one_a_line and isinstance(old.whitespace_before_args, cst.ParenthesizedWhitespace):
        gap = cst.ParenthesizedWhitespace(
            indent=True, last_line=old.whitespace_before_args.last_line
        )
    result = []
    for index, argument in enumerate(arguments[:-1]):
        if isinstance(argument.value, cst.GeneratorExp):
            argument = argument.with_changes(value=bracketed(argument.value))
        if index >= len(arguments) - added - 1:
            argument = argument.with_changes(
                comma=cst.Comma(whitespace_after=gap), whitespace_after_arg=cst.SimpleWhitespace("")
            )
        result.append(argument)
    last = arguments[-1].with_changes(
        comma=closing.comma, whitespace_after_arg=closing.whitespace_after_arg
    )
    return [*result, last]
