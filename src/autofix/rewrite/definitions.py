"""Finds the place for a function or class that a fix needs, and adds it once."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from autofix.rewrite.code import Definition
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.splicer import Splicer
from autofix.semantic.module import first_line
from autofix.semantic.scopes import lookup
from autofix.source.file import position


def add_definition(
    splicer: Splicer, definition: Definition, at: ast.AST, replacing: ast.AST | None = None
) -> str:
    """Adds the definition below the file's opening imports, unless an earlier fix has.

    `replacing` is an import of the same name that the fix removes.
    """
    module, source = splicer.module, splicer.source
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
        spelled = splicer.speller.spell(name, anchor, home=name)
        text = re.sub(rf"(?<![\w.`]){name}(?=\.)", spelled, text)
    lines = splicer.indented_like(anchor, text).split("\n")
    if source.cells:
        _add_to_cell(splicer, anchor, lines)
        return definition.name
    line = first_line(anchor)
    while anchor is not module.tree.body[0] and source.lines[line - 2].startswith("#"):
        line -= 1
    if not splicer.starts_its_line(anchor):
        raise CannotEdit("the file's imports share a line with other code")
    blank = 0
    while line - blank > 1 and not source.lines[line - blank - 2].strip():
        blank += 1
    # The gap above the anchor becomes the gap below, which several definitions then share.
    offset = source.line_start(line - blank)
    gap_above = [""] * (2 if offset else 0)
    text = "".join(each + source.newline for each in [*gap_above, *lines])
    splicer.splice(offset, offset, text, shared=True)
    if blank < 2:
        offset = source.line_start(line)
        splicer.splice(offset, offset, source.newline * (2 - blank))
    return definition.name


def _add_to_cell(splicer: Splicer, anchor: ast.stmt, lines: Sequence[str]) -> None:
    """Adds the lines below the imports, in their cell and not at the top of the next one."""
    source, body = splicer.source, splicer.module.tree.body
    if anchor is body[0]:
        line, lines = first_line(anchor), [*lines, "", ""]
    else:
        line, lines = position(body[body.index(anchor) - 1])[2] + 1, ["", "", *lines]
    if line > first_line(anchor):
        raise CannotEdit("the file's imports share a line with other code")
    offset = source.line_start(line)
    splicer.splice(offset, offset, "".join(each + source.newline for each in lines), shared=True)
    if anchor is not body[0] and first_line(anchor) == line:
        splicer.splice(offset, offset, source.newline * 2)


def _assigned(statement: ast.stmt) -> str:
    assert isinstance(statement, ast.Assign)
    return ast.unparse(statement.targets[0])


def _is_same(found: ast.AST, wanted: ast.stmt) -> bool:
    """Compares by docstring, as the file may spell its imports differently."""
    documented = ast.FunctionDef | ast.ClassDef
    if isinstance(found, documented) and isinstance(wanted, documented):
        return ast.get_docstring(found) == ast.get_docstring(wanted)
    return type(found) is type(wanted)


def _first_after_imports(tree: ast.Module, user: ast.AST) -> ast.stmt:
    """Returns the statement after the last import before any definition and before `user`."""
    index = int(ast.get_docstring(tree) is not None)
    for after, statement in enumerate(tree.body, 1):
        if statement is user or isinstance(statement, ast.FunctionDef | ast.ClassDef):
            break
        if isinstance(statement, ast.Import | ast.ImportFrom):
            index = after
    return tree.body[index]
