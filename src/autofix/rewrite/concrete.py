"""The edits that need a concrete syntax tree. LibCST loads slowly, so import this on use.

Only the slice that changes is parsed, since LibCST on whole files costs a hundred times `ast`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

import libcst as cst

from autofix.rewrite.splice import CannotEdit
from autofix.source.file import HIDE_STRAY_BYTES, SHOW_STRAY_BYTES, SourceFile

_REFUSALS = (cst.ParserSyntaxError, cst.CSTLogicError, cst.CSTValidationError, UnicodeError)
_Block = Sequence[cst.BaseStatement]


def under(source: SourceFile, statements: str, manager: str, indent: str, unit: str) -> str:
    """Returns the statements in a `with` block. Strings keep their indentation."""
    item = cst.WithItem(_expression(source, manager))
    return _changed(
        source,
        statements,
        indent,
        lambda body: [cst.With([item], cst.IndentedBlock(body, indent=unit))],
    )


def body_of(source: SourceFile, block: str, indent: str) -> str:
    """Returns the statements of a `with` block, indented as the block was."""

    def lifted(statements: _Block) -> _Block:
        old = cst.ensure_type(statements[0], cst.With).body
        if not isinstance(old, cst.IndentedBlock):
            raise CannotEdit("the `with` line holds more than its header")
        first, *rest = old.body
        if comment := old.header.comment:
            above = [cst.EmptyLine(comment=comment), *getattr(first, "leading_lines", ())]
            first = first.with_changes(leading_lines=above)
        return [first, *rest]

    return _changed(source, block, indent, lifted).strip()


def without_item(source: SourceFile, table: ast.Dict, index: int) -> str:
    old = cst.ensure_type(_expression(source, source.segment(table)), cst.Dict)
    items = list(old.elements)
    removed = items.pop(index)
    if items and index == len(items):
        items[-1] = items[-1].with_changes(comma=removed.comma)
    return _print(source, old.with_changes(elements=items))


def _changed(source: SourceFile, text: str, indent: str, change: Callable[[_Block], _Block]) -> str:
    """Changes statements whose text starts behind `indent`, and returns their text likewise."""
    # The `if` gives the statements the indentation that their later lines already have.
    header = f"if 1:{source.newline}" if indent else ""
    parsed = _parse(source, header + indent + text + source.newline)
    new: cst.CSTNode
    if indent:
        outer = cst.ensure_type(parsed.body[0], cst.If)
        body = cst.ensure_type(outer.body, cst.IndentedBlock)
        new = outer.with_changes(body=body.with_changes(body=change(body.body), indent=indent))
    else:
        new = parsed.with_changes(body=change(parsed.body))
    text = _print(source, new).removeprefix(header)
    return text.removeprefix(indent).removesuffix(source.newline)


def _expression(source: SourceFile, text: str) -> cst.BaseExpression:
    line = cst.ensure_type(_parse(source, text).body[0], cst.SimpleStatementLine)
    return cst.ensure_type(line.body[0], cst.Expr).value


def _parse(source: SourceFile, text: str) -> cst.Module:
    config = cst.PartialParserConfig(default_newline=source.newline)
    try:
        return cst.parse_module(text.translate(HIDE_STRAY_BYTES), config)
    except _REFUSALS as problem:
        raise CannotEdit("LibCST cannot read this statement") from problem


def _print(source: SourceFile, node: cst.CSTNode) -> str:
    printer = cst.Module([], default_newline=source.newline)
    try:
        return printer.code_for_node(node).translate(SHOW_STRAY_BYTES)
    except RecursionError as problem:  # Early releases of Python 3.12 allow 750 levels.
        raise CannotEdit("it is nested too deeply for LibCST on this Python") from problem
