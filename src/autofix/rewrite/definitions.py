"""Finds the place for a function or class that a fix needs, and adds it once."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from autofix.rewrite.code import Definition
from autofix.rewrite.compat_module import take
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.splicer import Splicer
from autofix.rewrite.style import styled
from autofix.semantic.module import Module, Site, first_line
from autofix.semantic.scopes import lookup
from autofix.source.file import position


def add_definition(
    splicer: Splicer,
    definition: Definition,
    at: ast.AST,
    local: str | None = None,
    replacing: ast.AST | None = None,
) -> str:
    """Adds what the file lacks of a definition below its opening imports, and returns its name.

    `local` is the name that it has to get, and `replacing` an import of it that the fix removes.
    """
    module, own = splicer.module, definition.renamed(local or definition.name)
    anchor = first_after_imports(module.tree, [at, *module.ancestors(at)][-2])
    present = set()
    for name, text in own.parts.items():
        private, statement = "_" + name.lstrip("_"), ast.parse(text).body[0]
        choices = [name] if name == local else [name, private, f"{private}_"]
        new, is_there = _first_usable(splicer, choices, statement, at, replacing)
        own = own.renamed(new, name)
        present |= {new} if is_there else set()
    if own.name in present:
        return own.name
    if splicer.home:
        take(splicer, splicer.home, definition.name, own.name, anchor)
        return own.name
    above = module.tree.body[max(module.tree.body.index(anchor) - 1, 0)]
    if not module.source.shares_names(above.lineno, position(at)[0]):
        raise CannotEdit("its definition would go below a cell magic that may hide it")
    splicer.definitions += [definition] * (definition not in splicer.definitions)
    for text in (text for name, text in own.parts.items() if name not in present):
        spelled = _respelled(splicer, text, definition.imports, anchor)
        _insert(splicer, anchor, styled(module, spelled, anchor).split("\n"))
    return own.name


def _respelled(splicer: Splicer, text: str, modules: Sequence[str], anchor: ast.stmt) -> str:
    """Names each module as the file does, unless one of the code's own variables has that name."""
    nodes = [*ast.walk(ast.parse(text))]
    variables = {node.arg for node in nodes if isinstance(node, ast.arg)}
    variables |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    dotted = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
    # Of `torch` and `torch.nn` at one place, the longer comes first and stays.
    longest: dict[tuple[int, int], str] = {}
    for node in (node for node in dotted if ast.unparse(node) in modules):
        longest.setdefault((node.lineno - 1, node.col_offset), ast.unparse(node))
    spellings = {
        name: splicer.speller.spell(name, anchor, home=name)
        for name in modules
        if name in longest.values()
    }
    lines = text.split("\n")
    for (row, start), name in sorted(longest.items(), reverse=True):
        if spellings[name].partition(".")[0] in variables:
            splicer.speller.add_import(f"import {name}", anchor)
        else:
            lines[row] = lines[row][:start] + spellings[name] + lines[row][start + len(name) :]
    return "\n".join(lines)


def _first_usable(
    splicer: Splicer, names: list[str], wanted: ast.stmt, at: ast.AST, replacing: ast.AST | None
) -> tuple[str, bool]:
    """The first name that is free, or that the statement has already, and which of the two."""
    module = splicer.module
    for name in names:
        bound = [each.node for each in lookup(module, name, at)[1]]
        others = [node for node in bound if node is not replacing]
        if replacing in bound:
            others = [node for node in others if not is_hidden_by(module, node, replacing)]
        if len(others) == 1 and _is_same(splicer, others[0], name, wanted):
            return name, True
        if not others and (bound or len(names) == 1 or _is_unused(module, name)):
            return name, False
    raise CannotEdit(f"the name `{names[0]}` is taken")


def is_hidden_by(module: Module, binding: ast.AST, later: ast.AST | None) -> bool:
    """Whether a binding is an import at the top of the file, above another of the same name."""
    body = module.tree.body
    is_import = isinstance(binding, ast.Import | ast.ImportFrom) and binding in body
    return is_import and later is not None and later in body and position(binding) < position(later)


def _is_unused(module: Module, name: str) -> bool:
    """Whether a new global would hide nothing, such as a builtin or what a star import gives."""
    named = (node for node in module.occurrences(name) if isinstance(node, ast.Name))
    return all(lookup(module, name, node)[1] for node in named)


def _insert(splicer: Splicer, anchor: ast.stmt, lines: Sequence[str]) -> None:
    module, source = splicer.module, splicer.source
    if source.cells:
        _add_to_cell(splicer, anchor, lines)
        return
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


def _is_same(splicer: Splicer, found: ast.AST, name: str, wanted: ast.stmt) -> bool:
    """Compares no text, as the file may spell its imports and helpers differently."""
    if isinstance(found, ast.ImportFrom):
        taken = splicer.names.name(splicer.module, name, found)
        found = taken.module.statement(taken.node) if isinstance(taken, Site) else found
    if type(found) is not type(wanted):
        return False
    if docstring := _docstring(wanted):
        return _docstring(found) == docstring and _members(found) >= _members(wanted)
    return _outline(found) == _outline(wanted) and _members(found) == _members(wanted)


def _docstring(node: ast.AST) -> str | None:
    return ast.get_docstring(node) if isinstance(node, ast.FunctionDef | ast.ClassDef) else None


def _members(statement: ast.AST) -> set[str]:
    """The names that it imports, and the last part of each dotted name."""
    nodes = list(ast.walk(statement))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    owners = {node.value for node in attributes}
    imported = {node.name for node in nodes if isinstance(node, ast.alias)}
    return imported | {node.attr for node in attributes if node not in owners}


def _outline(statement: ast.AST) -> list[object]:
    """Its literals and the kinds of its other nodes, without the names."""
    of_names = ast.Name | ast.Attribute | ast.Load
    nodes = (node for node in ast.walk(statement) if not isinstance(node, of_names))
    return [node.value if isinstance(node, ast.Constant) else type(node) for node in nodes]


def first_after_imports(tree: ast.Module, user: ast.AST) -> ast.stmt:
    """Returns the statement after the last import before any definition and before `user`."""
    index = int(ast.get_docstring(tree) is not None)
    for after, statement in enumerate(tree.body, 1):
        if statement is user or isinstance(statement, ast.FunctionDef | ast.ClassDef):
            break
        if isinstance(statement, ast.Import | ast.ImportFrom):
            index = after
    return tree.body[index]
