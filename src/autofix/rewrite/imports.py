"""Rewrites an import statement so that its names stay bound, to their successors."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import TYPE_CHECKING

from autofix.rewrite import precedence
from autofix.rewrite.code import Definition, Operand, Symbol
from autofix.rewrite.definitions import add_definition
from autofix.rewrite.edits import edit
from autofix.rewrite.statements import remove_statement
from autofix.semantic.module import Import
from autofix.semantic.names import Library
from autofix.semantic.scopes import bindings, lookup
from autofix.source.file import position

if TYPE_CHECKING:
    import libcst as cst

    from autofix.rewrite.editor import Editor

_Name = tuple[str, str]
"""What is imported, and the name that it gets."""


@edit
def rebind(editor: Editor, statement: Import, new: Mapping[ast.alias, Operand | None]) -> None:
    """Binds the names that an import gives to other things, or with None no longer at all."""
    imports: dict[str, list[_Name]] = {}
    values: dict[str, Operand] = {}
    definitions: dict[str, Definition] = {}
    for alias, operand in new.items():
        local = alias.asname or alias.name.partition(".")[0]
        if isinstance(operand, Symbol) and operand.name == f"builtins.{local}":
            continue
        if isinstance(operand, Symbol) and (way := _way_to_import(operand, statement, local)):
            if not _is_imported_above(editor, statement, local, operand):
                imports.setdefault(way[0], []).append((way[1], local))
        elif isinstance(operand, Definition) and _binds_alone(editor, statement, local):
            definitions[local] = operand
        elif isinstance(operand, Definition) and operand.name == local:
            values[local] = operand.renamed(f"_{local}")
        elif operand is not None:
            values[local] = operand
    lines = _import_lines(editor, statement, new, imports)
    below = _last_import_of_run(editor, statement)
    at = _next_statement(editor, below) if below is not statement else statement
    assignments = [
        f"{local} = {editor.print(editor.build(value, at, precedence.LAMBDA))}"
        for local, value in values.items()
    ]
    source = editor.source
    if below is statement:
        lines += assignments
    elif assignments:
        offset = source.line_start(position(below)[2] + 1)
        text = "".join(source.newline + each for each in assignments) + source.newline
        editor.splice(offset, offset, text, shared=True)
    for local, definition in definitions.items():
        _define_as(editor, statement, definition, local)
    if not lines:
        remove_statement(statement).build(editor)
    elif editor.starts_its_line(statement):
        editor.replace_text(
            statement, (source.newline + source.indent(statement.lineno)).join(lines)
        )
    else:
        editor.replace_text(statement, "; ".join(lines))


@edit
def make_relative(editor: Editor, statement: Import) -> None:
    """`from a import b` becomes `from .a import b`, and `import a` becomes `from . import a`."""
    at, text = editor.source.span(statement)[0], "from . "
    if isinstance(statement, ast.ImportFrom):
        at, text = editor.source.text.index((statement.module or "")[0], at + len("from")), "."
    editor.splice(at, at, text)


@edit
def make_absolute(editor: Editor, statement: ast.ImportFrom, module: str) -> None:
    """Takes the same names from `module`."""
    import libcst as cst

    old = editor.small_statement(editor.source.segment(statement))
    space = cst.SimpleWhitespace(" ")
    new = old.with_changes(
        relative=(),
        module=cst.parse_expression(module),
        whitespace_after_from=space,
        whitespace_before_import=space,
    )
    editor.replace(statement, new)


def _way_to_import(symbol: Symbol, statement: Import, local: str) -> tuple[str, str] | None:
    """Returns the module after `from`, empty for a plain import, and the name to import."""
    owner, _, name = symbol.name.rpartition(".")
    if not owner or (
        symbol.home == symbol.name and (name != local or isinstance(statement, ast.Import))
    ):
        return "", symbol.name
    if owner == "builtins" or symbol.home not in (None, owner, symbol.name):
        return None
    return owner, name


def _import_lines(
    editor: Editor,
    statement: Import,
    leaving: Mapping[ast.alias, object],
    imports: dict[str, list[_Name]],
) -> list[str]:
    """Returns the statement with what stays in it, then a statement for each other module."""
    import libcst as cst

    old = editor.small_statement(editor.source.segment(statement))
    assert isinstance(old, cst.Import | cst.ImportFrom)
    own = getattr(statement, "module", None) or ""
    if isinstance(old.names, cst.ImportStar):
        return [f"from {module} import *" for module in imports]
    is_from = isinstance(old, cst.ImportFrom)
    if is_from and len(leaving) == len(statement.names) and own not in imports and any(imports):
        # The module with the most names takes the statement over, with its layout and comments.
        own = max(filter(None, imports), key=lambda module: len(imports[module]))
        dots = [cst.Dot()] * (len(own) - len(own.lstrip(".")))
        old = old.with_changes(module=cst.parse_expression(own.lstrip(".")), relative=dots)
    arriving = {local: name for name, local in imports.pop(own, [])}
    kept = []
    assert not isinstance(old.names, cst.ImportStar)
    for alias, written in zip(statement.names, old.names, strict=True):
        local = alias.asname or alias.name.partition(".")[0]
        if alias not in leaving:
            kept.append(written)
        elif name := arriving.pop(local, None):
            asname = None if name == local else written.asname or cst.AsName(cst.Name(local))
            kept.append(written.with_changes(name=cst.parse_expression(name), asname=asname))
    lines = []
    if kept:
        kept[-1] = kept[-1].with_changes(comma=_closing(kept[-1].comma, old.names[-1].comma))
        new = old.with_changes(names=kept)
        if isinstance(new, cst.ImportFrom) and len(kept) == 1 and "\n" not in editor.print(new):
            bare = kept[0].with_changes(comma=cst.MaybeSentinel.DEFAULT)
            space = cst.SimpleWhitespace(" ")
            new = new.with_changes(
                names=[bare], lpar=None, rpar=None, whitespace_after_import=space
            )
        lines.append(editor.print(new))
    for module, names in imports.items():
        listed = [name if name == local else f"{name} as {local}" for name, local in names]
        if module:
            lines.append(f"from {module} import {', '.join(listed)}")
        else:
            lines += [f"import {each}" for each in listed]
    return lines


def _closing(own: object, last: cst.Comma | cst.MaybeSentinel) -> cst.Comma | cst.MaybeSentinel:
    """Returns the comma that ended the list, with the comment of the name that now ends it."""
    import libcst as cst

    if not (isinstance(own, cst.Comma) and isinstance(last, cst.Comma)):
        return last
    gap, own_gap = last.whitespace_after, own.whitespace_after
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return last
    line = getattr(own_gap, "first_line", cst.TrailingWhitespace())
    return last.with_changes(whitespace_after=gap.with_changes(first_line=line))


def _is_imported_above(editor: Editor, statement: Import, local: str, symbol: Symbol) -> bool:
    """Whether an import above, or in the same run of imports, already binds the name so."""
    module = editor.module
    block = module.block(statement)
    for other in block[: block.index(_last_import_of_run(editor, statement)) + 1]:
        for alias in other.names if isinstance(other, Import) and other is not statement else ():
            if (alias.asname or alias.name) == local:
                return editor.names.imported(module, other, alias) == Library(symbol.name)
    return False


def _binds_alone(editor: Editor, statement: Import, local: str) -> bool:
    """Whether a definition at the top of the file can take the import's place."""
    module = editor.module
    at_top = bindings(module, module.tree).get(local, [])
    if statement in module.tree.body:
        return len(at_top) == 1
    scope, bound = lookup(module, local, statement)
    return isinstance(scope, ast.FunctionDef) and len(bound) == 1 and not at_top


def _define_as(editor: Editor, statement: Import, definition: Definition, local: str) -> None:
    last = _last_import_of_run(editor, statement)
    is_at_top = last in editor.module.tree.body[:-1]
    at = _next_statement(editor, last) if is_at_top else statement
    add_definition(editor, definition.renamed(local), at, statement)


def _last_import_of_run(editor: Editor, statement: Import) -> ast.stmt:
    """Returns the last of the file's imports, unless other modules may need the name sooner."""
    module = editor.module
    last: ast.stmt = statement
    cell = module.source.cell_at(statement.lineno)
    if statement in module.tree.body and module.path.name != "__init__.py":
        for following in module.tree.body[module.tree.body.index(statement) + 1 :]:
            is_apart = module.source.cell_at(following.lineno) is not cell
            if is_apart or not isinstance(following, Import):
                return last if following.lineno > position(last)[2] else statement
            last = following
    return statement


def _next_statement(editor: Editor, statement: ast.stmt) -> ast.stmt:
    block = editor.module.block(statement)
    return block[block.index(statement) + 1]
