"""Writes code from an old release into the package of copies, and imports it from there."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Mapping

from autofix.rewrite.code import Home
from autofix.rewrite.definitions import first_after_imports
from autofix.rewrite.editor import Editor
from autofix.rewrite.edits import edit
from autofix.rewrite.splice import CannotEdit
from autofix.semantic.module import Import, first_line
from autofix.semantic.scopes import bindings
from autofix.source.file import position

_LETTERS = 80
# The ranks of the head, the kinds of import and the statements, where they go to one offset.
_HEAD, _IMPORTS, _STATEMENTS = 1, 1 << 8 * _LETTERS + 1, 1 << 8 * _LETTERS + 4


@edit
def fill(
    editor: Editor,
    head: str,
    imports: Collection[str] = (),
    pieces: Mapping[int, str] | None = None,
    reused: Collection[str] = (),
) -> None:
    """Adds to a file what it lacks. An empty one gets its `head`.

    Each line of imports and each piece is a splice of its own, so that fixes share them.
    """
    module, source = editor.module, editor.source
    top, present = 0, set[str]()
    if not source.text:
        editor.add_copied(0, head, _HEAD)
    elif body := module.tree.body:
        opening = [body[0]]
        while len(opening) < len(body) and isinstance(body[len(opening)], Import):
            opening.append(body[len(opening)])
        top = source.line_start(position(opening[-1])[2] + 1)
        present = set(map(ast.unparse, opening))
    for line in sorted(set(imports) - present):
        kind = _kind_of(line)
        at = source.line_start(position(module.tree.body[0])[2] + 1) if top and not kind else top
        if kind not in map(_kind_of, present):
            editor.add_copied(at, "\n", _IMPORTS * (kind + 1))
        editor.add_copied(at, line + "\n", _IMPORTS * (kind + 1) + _alphabetical(line))
    for order, text in (pieces or {}).items():
        editor.add_copied(len(source.text), text, _STATEMENTS + order)
    if module.path in editor.names.project.edited:
        # This changes nothing, but makes the fix build on those that wrote the definitions.
        for name in sorted(reused):
            at = source.span(bindings(module, module.tree)[name][-1].node)[0]
            editor.splice(at, at, "", shared=True)


@edit
def put_on_path(editor: Editor, home: Home, user: ast.AST) -> None:
    """Appends the package's folder to the path, above the first import of any library."""
    module, source = editor.module, editor.source
    last = [user, *module.ancestors(user)][-2]
    anchor = next(each for each in module.tree.body if each is last or _imports_library(each))
    if not editor.starts_its_line(anchor):
        raise CannotEdit("the file's imports share a line with other code")
    spell, line = editor.speller.spell, first_line(anchor)
    # A notebook has no file name, and runs in its own folder.
    function = "os.path.abspath" if source.cells else "pathlib.Path"
    above = "/".join([".."] * (home.climbs or 0))
    ending = f'("{above}"))' if source.cells else f"(__file__).resolve().parents[{home.climbs}]))"
    if ending not in source.text[: source.span(user)[0]]:
        call = spell(function, anchor, home=function.partition(".")[0])
        text = f"{spell('sys.path', anchor)}.append({'' if source.cells else 'str('}{call}{ending}"
        offset = source.line_start(line)
        editor.splice(offset, offset, source.indent(line) + text + source.newline, shared=True)


@edit
def import_above(editor: Editor, statement: str, user: ast.AST) -> None:
    """Adds an import below the file's opening ones, and ahead of `user`."""
    module, source = editor.module, editor.source
    anchor = first_after_imports(module.tree, [user, *module.ancestors(user)][-2])
    index = module.tree.body.index(anchor)
    above = module.tree.body[index - 1] if index else anchor
    line = position(above)[2] + 1 if index else first_line(anchor)
    if line > first_line(anchor):
        raise CannotEdit("the file's imports share a line with other code")
    offset = source.line_start(line)
    text = source.indent(above.lineno) + statement + source.newline
    editor.splice(offset, offset, text, shared=True)


def _imports_library(statement: ast.stmt) -> bool:
    if not isinstance(statement, Import) or vars(statement).get("level"):
        return False
    name = getattr(statement, "module", None) or statement.names[0].name
    return name.partition(".")[0] not in sys.stdlib_module_names


def _kind_of(line: str) -> int:
    """Future imports come first, then the standard library's, others' and the package's own."""
    top = line.split()[1].partition(".")[0]
    return 0 if top == "__future__" else 3 if not top else 2 - (top in sys.stdlib_module_names)


def _alphabetical(line: str) -> int:
    """Ranks plain imports before the others, and each by its letters."""
    letters = line.split(" ", 1)[1].lower().encode()[:_LETTERS].ljust(_LETTERS)
    return (line.startswith("from") << 8 * _LETTERS) + int.from_bytes(letters, "big")
