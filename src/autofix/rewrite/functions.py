"""Edits that change a function's header or result."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from autofix.rewrite import precedence
from autofix.rewrite.code import Operand
from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import edit
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.splicer import comments, parse_expression
from autofix.semantic.module import first_line
from autofix.source.file import position


@edit
def change_function(
    editor: Editor,
    function: ast.FunctionDef,
    *,
    decorator: Operand | None = None,
    first: str | None = None,
    leading: Sequence[str] = (),
    trailing: Mapping[str, Operand | None] | None = None,
) -> None:
    """Changes a method's header: `first` renames `self` there, and `leading` parameters follow it.

    `trailing` parameters, each with its default or None, go after all others but `**kwargs`.
    """
    source, signature = editor.source, function.args
    positional = [*signature.posonlyargs, *signature.args]
    if not positional:
        raise CannotEdit(f"`{function.name}` has no parameter for the instance")
    if decorator:
        line = first_line(function)
        offset = source.line_start(line)
        text = editor.build(decorator, function)
        editor.splice(offset, offset, f"{source.indent(line)}@{text}{source.newline}")
    start, end = source.span(positional[0])
    if first:
        editor.splice(start, start + len(positional[0].arg), first)
    added = "".join(f", {name}" for name in leading)
    parts = [*positional, signature.vararg, *signature.kwonlyargs]
    defaults = [*signature.defaults, *signature.kw_defaults]
    last = max((node for node in (*parts, *defaults) if node), key=lambda node: position(node)[2:])
    if added:
        editor.splice(end, end, added)
    if trailing:
        offset = _after_brackets(editor, last) if last in defaults else source.span(last)[1]
        if last in signature.posonlyargs:
            raise CannotEdit("its parameters are positional-only")
        gap = " "
        if len(positional) > 1 and positional[-2].lineno < positional[-1].lineno:
            gap = source.newline + source.indent(positional[-1].lineno)
        texts = [
            name if default is None else f"{name}={editor.build(default, function)}"
            for name, default in trailing.items()
        ]
        editor.splice(offset, offset, "".join(f",{gap}{text}" for text in texts))


@edit
def rename_function(editor: Editor, function: ast.FunctionDef, name: str) -> None:
    """Changes the name in the header, and none of its uses."""
    text, start = editor.source.text, editor.source.span(function)[0]
    start = text.index(function.name, start + len("def"))
    editor.splice(start, start + len(function.name), name)


@edit
def set_parameters(
    editor: Editor, function: ast.FunctionDef, parameters: Sequence[ast.arg | str]
) -> None:
    """Replaces the positional parameters. An old one keeps its annotation and its default.

    A string is a new parameter, as `stage` or `index=0`. One after a default gets `None`.
    Comments between the parameters move above the function.
    """
    source, old = editor.source, function.args.args
    defaults = dict(zip(reversed(old), reversed(function.args.defaults), strict=False))

    def span(each: ast.arg) -> tuple[int, int]:
        start, end = source.span(each)
        return start, _after_brackets(editor, defaults[each]) if each in defaults else end

    start, end = span(old[0])[0], span(old[-1])[1]
    if function.args.posonlyargs:
        raise CannotEdit("its parameters are positional-only")
    line = first_line(function)
    if moved := comments(f"({source.text[start:end]})"):
        text = "".join(source.indent(line) + each + source.newline for each in moved)
        editor.splice(source.line_start(line), source.line_start(line), text)
    texts, has_default = [], False
    for each in parameters:
        text = each if isinstance(each, str) else source.text[slice(*span(each))]
        is_optional = "=" in each if isinstance(each, str) else each in defaults
        texts.append(f"{text}=None" if has_default and not is_optional else text)
        has_default |= is_optional
    has_a_line_each = len(old) > 2 and len({each.lineno for each in old[1:]}) == len(old) - 1
    gap = source.newline + source.indent(old[-1].lineno) if has_a_line_each else " "
    editor.splice(start, end, f",{gap}".join(texts))


def _after_brackets(editor: Editor, default: ast.AST) -> int:
    """Returns the end of a default value, counting the brackets around it."""
    text, (start, end) = editor.source.text, editor.source.span(default)
    for _ in range(text.count("(", text.rindex("=", 0, start), start)):
        end = text.index(")", end) + 1
    return end


@edit
def extend_tuple(
    editor: Editor, node: ast.expr, *, before: int = 0, after: int = 0, spread: bool = False
) -> None:
    """Adds so many `None`s to a returned tuple, or to a lone value, or with `spread` to `*value`.

    The expression itself is not rebuilt, so the same fix may edit inside it.
    """
    start, end = editor.source.span(node)
    opening, closing = "None, " * before, ", None" * after
    if isinstance(node, ast.Tuple) and node.elts:
        # Brackets around the first or last element would otherwise take the new ones in.
        bracketed = _has_own_brackets(editor, node)
        start, end = start + bracketed, end - bracketed
        inside = editor.source.text[start:end].rstrip()
        if "#" in editor.source.text[editor.source.span(node.elts[-1])[1] : end]:
            raise CannotEdit("a comment ends the returned tuple")
        end = start + len(inside.removesuffix(","))
    elif spread:
        loose = precedence.strength(node) < precedence.BIT_OR
        opening, closing = f"({opening}*{'(' * loose}", f"{')' * loose}{closing})"
    for offset, text in ((start, opening), (end, closing)):
        if text:
            editor.splice(offset, offset, text)


def _has_own_brackets(editor: Editor, node: ast.Tuple) -> bool:
    """Whether a tuple is in brackets, as `(a, b)` is and `(a), (b)` is not."""
    text = editor.source.segment(node)
    if not text.startswith("("):
        return False
    found = parse_expression(f"[{text}]")
    return isinstance(found, ast.List) and len(found.elts) == 1 and text.endswith(")")
