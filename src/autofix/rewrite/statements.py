"""Edits that change, add or indent whole statements."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from autofix.rewrite import precedence
from autofix.rewrite.code import Code, Operand
from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import edit
from autofix.rewrite.layout import CLOSINGS, GAP, bracketed, read
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.splicer import comments
from autofix.rewrite.style import indent_unit
from autofix.semantic.module import first_line
from autofix.source.file import position

_AUGMENTED = re.compile(rf"{CLOSINGS}({GAP})([-+*/%&|^@<>]+)={GAP}")


@edit
def replace_statement(editor: Editor, statement: ast.stmt, new: Code) -> None:
    """Replaces one simple statement with another."""
    editor.replace_text(statement, editor.build_statement(new, statement))


@edit
def out_of_place(editor: Editor, write: ast.AugAssign, *, keep_dtype: bool = False) -> None:
    """Turns `x += y` into `x = x + y`, or into `x = (x + y).to(x.dtype)`."""
    source, (start, end) = editor.source, editor.source.span(write)
    sign = read(_AUGMENTED, source.text, source.span(write.target)[1], end)
    shape = ast.BinOp(write.target, write.op, write.value)
    loose = precedence.strength(write.value) < precedence.needed(shape, write.value)
    target = source.text[start : sign.start(1)]
    value = f"{target} {sign[2]} {bracketed(source.text[sign.end() : end], loose)}"
    value = f"({value}).to({target}.dtype)" if keep_dtype else value
    editor.replace_text(write, f"{target} = {value}")


@edit
def bind_result(editor: Editor, statement: ast.Expr, target: ast.expr) -> None:
    """Turns the statement `f(x)` into `target = f(x)`."""
    start = editor.source.span(statement)[0]
    editor.splice(start, start, f"{editor.expression(target)} = ")


@edit
def comment_above(editor: Editor, statement: ast.stmt, comment: str) -> None:
    """The statement must start its line."""
    source, line = editor.source, first_line(statement)
    start = source.line_start(line)
    editor.splice(start, start, source.indent(line) + comment + source.newline)


@edit
def comment_out(editor: Editor, statements: Sequence[ast.stmt]) -> None:
    """Each statement must fill its lines. A block that loses all of them gets a `pass`."""
    source, starts = editor.source, {position(each)[:2] for each in statements}
    for statement in statements:
        first, _, last, _ = position(statement)
        block = editor.module.block(next(editor.module.statements_on([first], editor.module.tree)))
        is_emptied = block[0].lineno == first and all(position(s)[:2] in starts for s in block)
        for line in range(first, last + 1):
            at = source.line_start(line) + len(source.indent(line))
            needs_pass = is_emptied and line == first and source.indent(line)
            editor.splice(at, at, "pass  # " if needs_pass else "# ")


@edit
def insert_before(editor: Editor, statement: ast.stmt, new: Code) -> None:
    source = editor.source
    text = editor.build_statement(new, statement)
    if editor.starts_its_line(statement):
        line = first_line(statement)
        offset, text = source.line_start(line), source.indent(line) + text + source.newline
    else:
        offset, text = source.span(statement)[0], text + "; "
    editor.splice(offset, offset, text)


@edit
def skip_unless(editor: Editor, statement: ast.stmt, test: Code) -> None:
    """Puts `if not test: continue` before a statement of a loop's body."""
    source, line = editor.source, first_line(statement)
    loop = editor.module.parent(statement)
    if not (isinstance(loop, ast.For) and editor.starts_its_line(statement)):
        raise CannotEdit("the statement shares its line with another")
    indent, outer = source.indent(line), source.indent(loop.lineno)
    head = editor.build_statement(Code("not $test", test=test), statement)
    lines = (f"{indent}if {head}:", f"{indent}{indent.removeprefix(outer)}continue", "")
    editor.splice(source.line_start(line), source.line_start(line), source.newline.join(lines))


@edit
def insert_after(editor: Editor, statement: ast.stmt, new: Code) -> None:
    source, last_line = editor.source, position(statement)[2]
    text = editor.build_statement(new, statement)
    if _has_its_lines(editor, statement):
        offset = _line_end(editor, last_line)
        text = source.newline + source.indent(first_line(statement)) + text
    else:
        offset, text = source.span(statement)[1], "; " + text
    editor.splice(offset, offset, text)


@edit
def remove_statement(editor: Editor, statement: ast.stmt) -> None:
    """Removes a statement. Its comments stay, and an empty block gets a `pass`."""
    source, block = editor.source, editor.module.block(statement)
    if not _has_its_lines(editor, statement):
        editor.replace_text(statement, "pass")
        return
    first, last = first_line(statement), position(statement)[2]
    indent = source.indent(first)
    old = "".join(source.lines[first - 1 : last])
    lines = comments(old)
    if len(block) == 1 and editor.module.parent(statement) is not editor.module.tree:
        lines.append("pass")
    if isinstance(statement, ast.FunctionDef | ast.ClassDef) and statement is not block[-1]:
        while not source.lines[last].strip():
            last += 1
    end = source.line_start(last) + len(source.lines[last - 1])
    kept = "".join(indent + line + source.newline for line in lines)
    editor.splice(source.line_start(first), end, kept)


@edit
def move_after(editor: Editor, statement: ast.stmt, later: ast.stmt) -> None:
    """Moves a statement, with the comments right above it, below a later one of its block."""
    source, first, last = editor.source, first_line(statement), position(statement)[2]
    if not (_has_its_lines(editor, statement) and _has_its_lines(editor, later)):
        raise CannotEdit("the statement shares its line with another")
    while source.lines[first - 2].lstrip().startswith("#"):
        first -= 1
    text = source.text[source.line_start(first) : _line_end(editor, last)]
    gap = source.newline * (not source.lines[last].strip())
    editor.splice(source.line_start(first), source.line_start(last + 1 + bool(gap)), "")
    end = _line_end(editor, position(later)[2])
    editor.splice(end, end, source.newline + gap + text)


def _has_its_lines(editor: Editor, statement: ast.stmt) -> bool:
    block, last_line = editor.module.block(statement), position(statement)[2]
    after = block.index(statement) + 1
    followed = after < len(block) and block[after].lineno == last_line
    return editor.starts_its_line(statement) and not followed


def _line_end(editor: Editor, line: int) -> int:
    return editor.source.line_start(line) + len(editor.source.lines[line - 1].rstrip("\r\n"))


@edit
def put_under(editor: Editor, statements: Sequence[ast.stmt], manager: Operand) -> None:
    """Puts neighbouring statements into a `with` block."""
    from autofix.rewrite.concrete import under

    source, first, last = editor.source, statements[0], statements[-1]
    if source.lines[first.lineno - 1].lstrip().startswith("%"):
        raise CannotEdit("it stands behind a magic")
    block, unit = editor.module.block(first), indent_unit(editor.module, first)
    start, end = source.span(first)[0], _line_end(editor, position(last)[2])
    indent, opening, closing = source.indent(block[0].lineno), "", ""
    if not editor.starts_its_line(block[0]):
        # The block stood on its header's line.
        indent = source.indent(position(editor.module.parent(first) or first)[0]) + unit
        if first is not block[0]:
            at = source.span(block[0])[0]
            editor.splice(len(source.text[:at].rstrip(" \t")), at, source.newline + indent)
    following = next(iter(block[block.index(last) + 1 :]), None)
    if following and not editor.starts_its_line(following):
        end, closing = source.span(last)[1], source.newline + indent
    old = source.text[start:end]
    if following and closing:
        end = source.span(following)[0]
    if not editor.starts_its_line(first):
        start, opening = len(source.text[:start].rstrip(" \t;")), source.newline + indent
    text = under(source, old, editor.build(manager, first), indent, unit)
    editor.splice(start, end, opening + text + closing)


@edit
def lift_body(editor: Editor, block: ast.With) -> None:
    """Puts the statements of a `with` block in its place."""
    from autofix.rewrite.concrete import body_of

    source = editor.source
    start, end = source.span(block)[0], _line_end(editor, position(block)[2])
    editor.splice(start, end, body_of(source, source.text[start:end], source.indent(block.lineno)))
