"""The edits that a rule can ask for. LibCST is imported only when one is built."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from autofix.rewrite.code import Code, Definition, Operand
from autofix.semantic.module import Module, first_line

if TYPE_CHECKING:
    from autofix.rewrite.editor import Editor


@dataclass(frozen=True)
class Edit:
    build: Callable[[Editor], None]
    module: Module | None = None

    def inside(self, module: Module) -> Edit:
        """The same edit, for nodes of another file than the one being checked."""
        return Edit(self.build, module)


def replace(node: ast.expr, new: Operand) -> Edit:
    return Edit(lambda editor: editor.replace_expression(node, new))


def replace_statement(statement: ast.stmt, new: Code) -> Edit:
    """Both are simple statements."""
    return Edit(lambda editor: editor.replace(statement, editor.build_statement(new, statement)))


def change_call(
    call: ast.Call,
    *,
    callee: Operand | None = None,
    values: Mapping[ast.expr, Operand] | None = None,
    rename: Mapping[str, str] | None = None,
    remove: Collection[ast.expr] = (),
    add: Mapping[str, Operand] | None = None,
    prepend: Sequence[Operand] = (),
    append: Sequence[Operand] = (),
    around: Code | None = None,
) -> Edit:
    """`values` and `remove` name arguments by their value nodes, `rename` and `add` by keyword.

    `prepend` and `append` go before and after the positional arguments. `around` takes the new
    call in its hole `$call`.
    """

    def build(editor: Editor) -> None:
        from autofix.rewrite import calls

        change = calls.Change(
            callee, values or {}, rename or {}, remove, add or {}, prepend, append
        )
        calls.change_call(editor, call, change, around)

    return Edit(build)


def out_of_place(write: ast.AugAssign, *, keep_dtype: bool = False) -> Edit:
    """`x += y` becomes `x = x + y`, or `x = (x + y).to(x.dtype)`."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import statements

        statements.out_of_place(editor, write, keep_dtype)

    return Edit(build)


def bind_result(statement: ast.Expr, target: ast.expr) -> Edit:
    """`f(x)` alone on a line becomes `target = f(x)`."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import statements

        statements.bind_result(editor, statement, target)

    return Edit(build)


def insert_before(statement: ast.stmt, new: Code) -> Edit:
    def build(editor: Editor) -> None:
        from autofix.rewrite import statements

        statements.insert_before(editor, statement, new)

    return Edit(build)


def comment_above(statement: ast.stmt, comment: str) -> Edit:
    """The statement starts its line."""

    def build(editor: Editor) -> None:
        source = editor.source
        line = first_line(statement)
        start = source.line_start(line)
        editor.splice(start, start, source.indent(line) + comment + source.newline)

    return Edit(build)


def put_under(neighbours: Sequence[ast.stmt], manager: Operand) -> Edit:
    """Puts neighbouring statements into a `with` block."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import statements

        statements.put_under(editor, neighbours, manager)

    return Edit(build)


def lift_body(block: ast.With) -> Edit:
    """Puts the statements of a `with` block in its place."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import statements

        statements.lift_body(editor, block)

    return Edit(build)


def insert_after(statement: ast.stmt, new: Code) -> Edit:
    def build(editor: Editor) -> None:
        from autofix.rewrite import statements

        statements.insert_after(editor, statement, new)

    return Edit(build)


def remove_statement(statement: ast.stmt) -> Edit:
    """Its comments stay, and a `pass` takes its place if the block would be empty."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import statements

        statements.remove(editor, statement)

    return Edit(build)


def extend_tuple(node: ast.expr, *, before: int = 0, after: int = 0, spread: bool = False) -> Edit:
    """Adds so many `None`s to a returned tuple, or to a lone value, or with `spread` to `*value`.

    The expression itself is not rebuilt, so the same fix may edit inside it.
    """

    def build(editor: Editor) -> None:
        from autofix.rewrite import functions

        functions.extend_tuple(editor, node, before, after, spread)

    return Edit(build)


def change_function(
    function: ast.FunctionDef,
    *,
    decorator: str | None = None,
    first: str | None = None,
    leading: Sequence[str] = (),
    trailing: Mapping[str, Operand | None] | None = None,
) -> Edit:
    """Changes a method's header: `first` renames `self` there, and `leading` parameters follow it.

    `trailing` parameters, each with its default or None, go after all others but `**kwargs`.
    """

    def build(editor: Editor) -> None:
        from autofix.rewrite import functions

        functions.change_function(editor, function, decorator, first, leading, trailing or {})

    return Edit(build)


def rebind(statement: ast.Import | ast.ImportFrom, new: Mapping[ast.alias, Operand | None]) -> Edit:
    """Binds the names that an import gives to other things, or with None no longer at all."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import imports

        imports.rebind(editor, statement, new)

    return Edit(build)


def define(definition: Definition) -> Edit:
    """Adds it below the file's opening imports."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import definitions

        definitions.define(editor, definition, editor.module.tree.body[-1])

    return Edit(build)


def append_definition(definition: Definition, docstring: str) -> Edit:
    """Adds it to a module that opens with a docstring, or to an empty one, which gets this."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import definitions

        definitions.append_definition(editor, definition, docstring)

    return Edit(build)


def rely_on(statement: ast.stmt) -> Edit:
    """Changes nothing, but makes the fix one that builds on those that wrote the statement."""

    def build(editor: Editor) -> None:
        start = editor.source.span(statement)[0]
        editor.splice(start, start, "")

    return Edit(build)


def make_absolute(statement: ast.ImportFrom, module: str) -> Edit:
    """Takes the same names from `module`."""

    def build(editor: Editor) -> None:
        from autofix.rewrite import imports

        imports.make_absolute(editor, statement, module)

    return Edit(build)


def make_relative(statement: ast.Import | ast.ImportFrom) -> Edit:
    """`from a import b` becomes `from .a import b`, and `import a` becomes `from . import a`."""

    def build(editor: Editor) -> None:
        at, text = editor.source.span(statement)[0], "from . "
        if isinstance(statement, ast.ImportFrom):
            at, text = editor.source.text.index((statement.module or "")[0], at + len("from")), "."
        editor.splice(at, at, text)

    return Edit(build)


def remove_item(table: ast.Dict, key: ast.expr) -> Edit:
    def build(editor: Editor) -> None:
        old = editor.expression(table)
        items = list(getattr(old, "elements", ()))
        removed = items.pop(index := table.keys.index(key))
        if items and index == len(items):
            items[-1] = items[-1].with_changes(comma=removed.comma)
        editor.replace(table, old.with_changes(elements=items))

    return Edit(build)


def as_list(generator: ast.GeneratorExp) -> Edit:
    """A generator expression becomes a list comprehension."""

    def build(editor: Editor) -> None:
        start, end = editor.source.span(generator)
        parent = editor.module.parent(generator)
        # A lone argument shares its brackets with the call, which keeps them.
        is_lone = isinstance(parent, ast.Call) and editor.source.span(parent)[1] == end
        editor.splice(start, start + 1, "([" if is_lone else "[")
        editor.splice(end - 1, end, "])" if is_lone else "]")

    return Edit(build)
