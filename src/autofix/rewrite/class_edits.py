"""The edits that add to a class. New code is indented by four spaces, and follows the file.

`imports` are what the code names by their last part, as `torch` or `transformers.initialization`.
Several fixes may ask for the same addition, which is then made once.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from autofix.rewrite.edits import Edit
from autofix.semantic.module import Site

if TYPE_CHECKING:
    from autofix.rewrite.editor import Editor


def add_base(cls: Site, symbol: str) -> Edit:
    """After the bases that the class has."""
    return _edit("add_base", cls, symbol)


def add_attribute(cls: Site, code: str) -> Edit:
    return _edit("add_attribute", cls, code)


def add_method(cls: Site, code: str, imports: Sequence[str] = ()) -> Edit:
    return _edit("add_method", cls, code, imports)


def add_block(before: Site, code: str, imports: Sequence[str] = ()) -> Edit:
    return _edit("add_block", before, code, imports)


def add_block_after(statement: Site, code: str, imports: Sequence[str] = ()) -> Edit:
    return _edit("add_block_after", statement, code, imports)


def replace_block(statement: Site, code: str) -> Edit:
    return _edit("replace_block", statement, code)


def _edit(builder: str, at: Site, *arguments: object) -> Edit:
    assert isinstance(at.node, ast.stmt)

    def build(editor: Editor) -> None:
        from autofix.rewrite import classes

        getattr(classes, builder)(editor, at.node, *arguments)

    return Edit(build, at.module)
