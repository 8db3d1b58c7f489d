"""Puts a definition in a module that several files share, and imports it from there."""

from __future__ import annotations

import ast
import builtins
import symtable
from collections.abc import Iterator

from autofix.rewrite.code import Definition, Home
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.splicer import Splicer
from autofix.semantic.module import first_line
from autofix.semantic.scopes import STAR, bindings
from autofix.source.file import position

# Modules made by earlier releases are known by this, so it must never change.
_DOCSTRING = "Definitions that {} no longer has, with their old behaviour."


def is_movable(definition: Definition) -> bool:
    """Whether it needs nothing of the file that it was made for."""
    known = {*definition.parts, *(name.partition(".")[0] for name in definition.imports)}
    table = symtable.symtable(definition.source, "", "exec")
    return all(name in known or hasattr(builtins, name) for name in _globals(table))


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in table.get_symbols() if each.is_global())
    for inner in table.get_children():
        yield from _globals(inner)


def store(splicer: Splicer, definition: Definition, library: str) -> None:
    """Adds what the shared module lacks of a definition. An empty module gets its docstring.

    Each piece is a splice of its own, so that fixes which make one module share the pieces.
    """
    module, source, docstring = splicer.module, splicer.source, _DOCSTRING.format(library)
    body, bound = module.tree.body, bindings(module, module.tree)
    if body and ast.get_docstring(module.tree) != docstring:
        raise CannotEdit("the module is not autofix's")
    top = source.line_start(position(body[0])[2] + 1) if body else 0
    present = {ast.unparse(each) for each in body if isinstance(each, ast.Import)}
    pieces = [] if body else [(0, f'"""{docstring}"""\n')]
    pieces += [(top, f"import {n}\n") for n in definition.imports if f"import {n}" not in present]
    for name, text in definition.parts.items():
        if name not in bound:
            pieces.append((len(source.text), f"\n\n{text}\n"))
        elif ast.dump(module.statement(bound[name][-1].node)) != ast.dump(ast.parse(text).body[0]):
            raise CannotEdit(f"the module has another `{name}`")
        elif module.path in splicer.names.project.edited:
            # This changes nothing, but makes the fix build on those that wrote the definition.
            pieces.append((source.span(bound[name][-1].node)[0], ""))
    for offset, text in pieces:
        splicer.splice(offset, offset, text.replace("\n", source.newline), shared=True)


def take(splicer: Splicer, home: Home, name: str, local: str, anchor: ast.stmt) -> None:
    """Imports `name` as `local`, ahead of `anchor`, and in the home's import if there is one."""
    module, source = splicer.module, splicer.source
    taken, index = name + f" as {local}" * (local != name), module.tree.body.index(anchor)
    for above in reversed(module.tree.body[:index]):
        match above:
            case ast.ImportFrom(str(origin), [*_, last], level) if (
                "." * level + origin == home.spelled and last.name != STAR
            ):
                end = source.span(last)[1]
                splicer.splice(end, end, f", {taken}", shared=True)
                return
    line = position(module.tree.body[index - 1])[2] + 1 if index else first_line(anchor)
    if not home.works_after < line <= first_line(anchor):
        raise CannotEdit("the import would not work there")
    lines = [f"from {home.spelled} import {taken}"]
    if home.climbs is not None:
        sys, path = (splicer.speller.spell(each, anchor) for each in ("sys.path", "pathlib.Path"))
        lines.insert(0, f"{sys}.append(str({path}(__file__).resolve().parents[{home.climbs}]))")
    for text in lines:
        offset = source.line_start(line)
        splicer.splice(offset, offset, text + source.newline, shared=True)
