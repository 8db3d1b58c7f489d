"""Rows for a table of library names that are gone."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from autofix.rewrite.code import Operand, Symbol
from autofix.rewrite.edits import Edit
from autofix.rules.facts import Facts
from autofix.rules.rule import Severity
from autofix.semantic.answers import Answer

T = TypeVar("T")
Shortcut = Callable[[ast.expr, Facts], Edit | None]


@dataclass(frozen=True)
class Row:
    old: str
    gone: str
    """The first release without it, as "numpy 1.24"."""
    new: Operand | None = None
    """What stands for the same thing today. None leaves it to a person, with `advice`."""
    needs: str | None = None
    """The first release that has `new`, unless all have."""
    assumes: str = ""
    """What must hold for `new` to be the same thing. The source cannot show it."""
    when: Callable[[ast.AST, Facts], Mapping[str, Answer]] = lambda use, facts: {}
    """What has to hold for a use to be a fault at all, as for a finding."""
    message: str = ""
    """Says what is wrong, where the name was not simply removed."""
    advice: str = ""
    shortcut: Shortcut | None = None
    """A plainer edit than `new` for some uses, such as a direct call."""
    hook: Callable[[Row, ast.AST, Facts], Row | None] | None = None
    """Adapts the row to one use, or to one name in an import. None leaves that alone."""
    is_module: bool = False
    """The name is a module, and each member without a row of its own shares its fate."""
    is_hidden: bool = False
    """The module had the name of a function that remains, so only importing it fails."""
    is_stand_in: bool = False
    """`new` is written into the file, so an import that nothing needs is dropped instead."""
    back: str | None = None
    """The first release that has it again."""
    severity: Severity = "error"
    """It is a warning where another package may supply the name."""
    no_copy: bool = False
    """The old code cannot work today, so a copy of it would only hide the failure."""
    still_works: bool = False
    """The name is only deprecated so far, since `gone`."""


def moved(gone: str, table: Mapping[str, str], **fields: Any) -> list[Row]:
    """Makes rows of a table from old names to new ones.

    A key may list several names, and a value that ends in a dot keeps the last part of each:
    `{"collections.Set collections.Sized": "collections.abc."}`.
    """
    rows = []
    for olds, new in table.items():
        for old in olds.split():
            name = new + old.rpartition(".")[2] if new.endswith(".") else new
            home = name if fields.get("is_module") else None
            rows.append(Row(old, gone, Symbol(name, home), **fields))
    return rows


def dropped(gone: str, table: Mapping[str, str], **fields: Any) -> list[Row]:
    """Makes rows of a table from names that have no mechanical successor to advice."""
    return [
        Row(old, gone, advice=advice, **fields)
        for olds, advice in table.items()
        for old in olds.split()
    ]


def fitting(patterns: Mapping[str, T], name: str) -> T | None:
    """The value of the first key, a regular expression, that matches the end of a dotted name."""
    return next((v for key, v in patterns.items() if re.search(rf"\.(?:{key})$", name)), None)


def called(use: ast.expr, facts: Facts) -> ast.Call | None:
    """The call whose callee is `use`."""
    parent = facts.parent(use)
    return parent if isinstance(parent, ast.Call) and parent.func is use else None
