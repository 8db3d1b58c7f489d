"""Rewrites an import statement so that its names stay bound, to their successors."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from itertools import pairwise

from autofix.rewrite.code import Definition, Operand, Symbol
from autofix.rewrite.definitions import add_definition, is_hidden_by
from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import edit
from autofix.rewrite.layout import GAP
from autofix.rewrite.statements import remove_statement
from autofix.semantic.module import Import
from autofix.semantic.names import Library
from autofix.semantic.scopes import STAR, bindings, lookup
from autofix.source.file import position

_FROM = re.compile(rf"from({GAP}).*?({GAP})\bimport\b", re.DOTALL)
_RENAMING = re.compile(rf"{GAP}\bas\b.*", re.DOTALL)
_LAST_ON_LINE = re.compile(r"[ \t]*,[ \t]*(?:#[^\r\n]*)?(?=[\r\n])")
_DEFINES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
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
        editor.speller.spelled.update([operand.name] if isinstance(operand, Symbol) else [])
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
    assignments = [f"{local} = {editor.build(value, at)}" for local, value in values.items()]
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
    old = editor.source.segment(statement)
    editor.replace_text(statement, _FROM.sub(f"from {module} import", old, count=1))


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
    if statement.names[0].name == STAR:
        return [f"from {module} import *" for module in imports]
    source, own = editor.source, getattr(statement, "module", None) or ""
    start, end = source.span(statement)
    edges = [start, *(at for alias in statement.names for at in source.span(alias)), end]
    head, *parts = (source.text[first:last] for first, last in pairwise(edges))
    is_from = isinstance(statement, ast.ImportFrom)
    if is_from and len(leaving) == len(statement.names) and own not in imports and any(imports):
        # The module with the most names takes the statement over, with its layout and comments.
        own = max(filter(None, imports), key=lambda module: len(imports[module]))
        head = _FROM.sub(lambda old: f"from{old[1] or ' '}{own}{old[2] or ' '}import", head, 1)
    arriving = {local: name for name, local in imports.pop(own, [])}
    kept = []
    for alias, written, after in zip(statement.names, parts[::2], parts[1::2], strict=True):
        local = alias.asname or alias.name.partition(".")[0]
        if alias not in leaving:
            kept += [written, after]
        elif name := arriving.pop(local, None):
            renaming = found[0] if (found := _RENAMING.search(written)) else f" as {local}"
            kept += [name if name == local else name + renaming, after]
    lines = []
    if kept:
        line = "".join([head, *kept[:-1], _closing(kept[-1], parts[-1])])
        is_short = is_from and len(kept) == 2 and len(line.splitlines()) == 1
        lines.append(f"{head.rstrip('( ')} {kept[0]}" if is_short else line)
    for module, names in imports.items():
        listed = [name if name == local else f"{name} as {local}" for name, local in names]
        if module:
            lines.append(f"from {module} import {', '.join(listed)}")
        else:
            lines += [f"import {each}" for each in listed]
    return lines


def _closing(own: str, last: str) -> str:
    """Returns what ended the list, with the comment of the name that now ends it."""
    if not (old := _LAST_ON_LINE.match(last)):
        return last
    return (kept[0] if (kept := _LAST_ON_LINE.match(own)) else ",") + last[old.end() :]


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
        return sum(not is_hidden_by(module, each.node, statement) for each in at_top) == 1
    scope, bound = lookup(module, local, statement)
    return isinstance(scope, ast.FunctionDef) and len(bound) == 1 and not at_top


def _define_as(editor: Editor, statement: Import, definition: Definition, local: str) -> None:
    last = _last_import_of_run(editor, statement)
    is_at_top = last in editor.module.tree.body[:-1]
    at = _next_statement(editor, last) if is_at_top else statement
    at = _below_needed_imports(editor, at, definition, local) if is_at_top else at
    add_definition(editor, definition, at, local, statement)


def _below_needed_imports(
    editor: Editor, start: ast.stmt, definition: Definition, local: str
) -> ast.stmt:
    """Passes over set-up code to the file's own imports of what the definition needs."""
    module, found = editor.module, start
    if module.source.cells or module.path.name == "__init__.py":
        return start
    for each, following in pairwise(module.tree.body[module.tree.body.index(start) :]):
        defines = any(isinstance(node, _DEFINES) for node in ast.walk(each))
        is_star = isinstance(each, ast.ImportFrom) and each.names[0].name == STAR
        if defines or is_star or module.occurrences(local, each):
            break
        if isinstance(each, ast.Import) and any(a.name in definition.imports for a in each.names):
            found = following
    return found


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
