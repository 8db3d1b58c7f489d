"""What an edit is, and the edits of single expressions.

Each edit is written as a function of an `Editor`.
"""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, ParamSpec

from autofix.rewrite.code import Operand
from autofix.rewrite.editor import Editor
from autofix.semantic.module import Module

P = ParamSpec("P")


@dataclass(frozen=True)
class Edit:
    build: Callable[[Editor], None]
    module: Module | None = None

    def inside(self, module: Module) -> Edit:
        """Returns the same edit, for nodes of another file than the one being checked."""
        return Edit(self.build, module)


def edit(build: Callable[Concatenate[Editor, P], None]) -> Callable[P, Edit]:
    """Makes a function take all its arguments but the editor, and return an `Edit`."""

    @wraps(build)
    def deferred(*args: P.args, **kwargs: P.kwargs) -> Edit:
        return Edit(lambda editor: build(editor, *args, **kwargs))

    _, *parameters = inspect.signature(build).parameters.values()
    vars(deferred)["__signature__"] = inspect.Signature(parameters, return_annotation=Edit)
    return deferred


@edit
def replace(editor: Editor, node: ast.expr, new: Operand) -> None:
    editor.replace_expression(node, new)


@edit
def remove_item(editor: Editor, table: ast.Dict, key: ast.expr) -> None:
    from autofix.rewrite.concrete import without_item

    editor.replace_text(table, without_item(editor.source, table, table.keys.index(key)))


@edit
def as_list(editor: Editor, generator: ast.GeneratorExp) -> None:
    """Turns a generator expression into a list comprehension."""
    start, end = editor.source.span(generator)
    parent = editor.module.parent(generator)
    # A lone argument shares its brackets with the call, which keeps them.
    is_lone = isinstance(parent, ast.Call) and editor.source.span(parent)[1] == end
    editor.splice(start, start + 1, "([" if is_lone else "[")
    editor.splice(end - 1, end, "])" if is_lone else "]")


@edit
def change_string(
    editor: Editor, string: ast.Constant | ast.JoinedStr, change: Callable[[str], str]
) -> None:
    """Changes a literal as it is written, from its first quote on, so that its layout stays."""
    start, end = editor.source.span(string)
    written = editor.source.text[start:end]
    body = written.lstrip("rRuUbBfF").lstrip("'\"")
    editor.splice(end - len(body), end, change(body))
