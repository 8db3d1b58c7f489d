"""Edits that add a function to a file, or change one's header or result."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence

from autofix.rewrite import precedence
from autofix.rewrite.code import Definition, Operand
from autofix.rewrite.editor import Editor, parse_expression
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.statements import indented_like
from autofix.semantic.module import first_line
from autofix.semantic.scopes import lookup
from autofix.source.file import position


def define(
    editor: Editor, definition: Definition, at: ast.AST, replacing: ast.AST | None = None
) -> str:
    """Adds the definition below the file's opening imports, unless an earlier fix has.

    `replacing` is an import of the same name that the fix removes.
    """
    module, source = editor.module, editor.source
    wanted = ast.parse(definition.source).body
    names = [getattr(each, "name", None) or _assigned(each) for each in wanted]
    found = [[b for b in lookup(module, name, at)[1] if b.node is not replacing] for name in names]
    if any(found):
        same = [
            len(bound) == 1 and _is_same(bound[0].node, statement)
            for bound, statement in zip(found, wanted, strict=True)
        ]
        if not all(same):
            raise CannotEdit(f"the name `{definition.name}` is taken")
        return definition.name
    anchor = _first_after_imports(module.tree, [at, *module.ancestors(at)][-2])
    text = definition.source
    for name in definition.imports:
        spelled = editor.speller.spell(name, anchor, home=name)
        text = re.sub(rf"(?<![\w.`]){name}(?=\.)", spelled, text)
    lines = indented_like(editor, anchor, text).split("\n")
    if source.cells:
        _add_to_cell(editor, anchor, lines)
        return definition.name
    line = first_line(anchor)
    while anchor is not module.tree.body[0] and source.lines[line - 2].startswith("#"):
        line -= 1
    if not editor.starts_its_line(anchor):
        raise CannotEdit("the file's imports share a line with other code")
    blank = 0
    while line - blank > 1 and not source.lines[line - blank - 2].strip():
        blank += 1
    # The gap above the anchor becomes the gap below, which several definitions then share.
    offset = source.line_start(line - blank)
    gap_above = [""] * (2 if offset else 0)
    text = "".join(each + source.newline for each in [*gap_above, *lines])
    editor.splice(offset, offset, text, shared=True)
    if blank < 2:
        offset = source.line_start(line)
        editor.splice(offset, offset, source.newline * (2 - blank))
    return definition.name


def append_definition(editor: Editor, definition: Definition, docstring: str) -> None:
    """Each piece is a splice of its own, so that fixes which make one module share the pieces."""
    module, source = editor.module, editor.source
    body = module.tree.body
    top = source.line_start(position(body[0])[2] + 1) if body else 0
    present = {ast.unparse(each) for each in body if isinstance(each, ast.Import)}
    pieces = [] if body else [(0, f'"""{docstring}"""\n')]
    pieces += [(top, f"import {n}\n") for n in definition.imports if f"import {n}" not in present]
    pieces.append((len(source.text), f"\n\n{definition.source}\n"))
    for offset, text in pieces:
        editor.splice(offset, offset, text.replace("\n", source.newline), shared=True)


def _add_to_cell(editor: Editor, anchor: ast.stmt, lines: Sequence[str]) -> None:
    """Right below the imports, in their cell, and so not on top of whatever cell comes next."""
    source, body = editor.source, editor.module.tree.body
    if anchor is body[0]:
        line, lines = first_line(anchor), [*lines, "", ""]
    else:
        line, lines = position(body[body.index(anchor) - 1])[2] + 1, ["", "", *lines]
    if line > first_line(anchor):
        raise CannotEdit("the file's imports share a line with other code")
    offset = source.line_start(line)
    editor.splice(offset, offset, "".join(each + source.newline for each in lines), shared=True)
    if anchor is not body[0] and first_line(anchor) == line:
        editor.splice(offset, offset, source.newline * 2)


def _assigned(statement: ast.stmt) -> str:
    assert isinstance(statement, ast.Assign)
    return ast.unparse(statement.targets[0])


def _is_same(found: ast.AST, wanted: ast.stmt) -> bool:
    """The file may spell its imports differently, so a function is known by its docstring."""
    documented = ast.FunctionDef | ast.ClassDef
    if isinstance(found, documented) and isinstance(wanted, documented):
        return ast.get_docstring(found) == ast.get_docstring(wanted)
    return type(found) is type(wanted)


def _first_after_imports(tree: ast.Module, user: ast.AST) -> ast.stmt:
    """The statement after the last import that comes before any definition, and before `user`."""
    index = int(ast.get_docstring(tree) is not None)
    for after, statement in enumerate(tree.body, 1):
        if statement is user or isinstance(statement, ast.FunctionDef | ast.ClassDef):
            break
        if isinstance(statement, ast.Import | ast.ImportFrom):
            index = after
    return tree.body[index]


def change_function(
    editor: Editor,
    function: ast.FunctionDef,
    decorator: str | None,
    first: str | None,
    leading: Sequence[str],
    trailing: Mapping[str, Operand | None],
) -> None:
    source, signature = editor.source, function.args
    positional = [*signature.posonlyargs, *signature.args]
    if not positional:
        raise CannotEdit(f"`{function.name}` has no parameter for the instance")
    if decorator:
        line = first_line(function)
        offset = source.line_start(line)
        editor.splice(offset, offset, f"{source.indent(line)}@{decorator}{source.newline}")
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
            name if default is None else f"{name}={_printed(editor, default, function)}"
            for name, default in trailing.items()
        ]
        editor.splice(offset, offset, "".join(f",{gap}{text}" for text in texts))


def _printed(editor: Editor, operand: Operand, at: ast.AST) -> str:
    return editor.print(editor.build(operand, at, precedence.LAMBDA))


def _after_brackets(editor: Editor, default: ast.AST) -> int:
    """The end of a default value, counting the brackets around it."""
    text, (start, end) = editor.source.text, editor.source.span(default)
    for _ in range(text.count("(", text.rindex("=", 0, start), start)):
        end = text.index(")", end) + 1
    return end


def extend_tuple(editor: Editor, node: ast.expr, before: int, after: int, spread: bool) -> None:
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
    """`(a, b)` has, and `(a), (b)` has not."""
    text = editor.source.segment(node)
    if not text.startswith("("):
        return False
    found = parse_expression(f"[{text}]")
    return isinstance(found, ast.List) and len(found.elts) == 1 and text.endswith(")")
