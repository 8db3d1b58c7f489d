"""Turns a change of names into the rows that the matcher of names takes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache, partial

from autofix.libraries.call_edits import CallEdit
from autofix.libraries.calls import LibraryCall
from autofix.libraries.changes import Change
from autofix.libraries.rows import Row, called
from autofix.libraries.templates import Template, symbol
from autofix.rewrite.code import Operand, Symbol
from autofix.rewrite.edits import Edit
from autofix.rules.facts import Facts
from autofix.semantic.answers import all_of


@cache
def rows_of(change: Change) -> tuple[Row, ...]:
    return tuple(_rows(change))


def _rows(change: Change) -> Iterator[Row]:
    for name in change.names:
        inlined = partial(_inlined, change) if change["rewrite"] else None
        yield Row(
            name,
            change.broke_in,
            _successor(change, name),
            change.needs,
            change["assumes"],
            message=change["message"],
            advice=change["advice"],
            shortcut=change.loaded("shortcut") or inlined,
            hook=change.loaded("hook"),
            is_module=change["module"],
            is_hidden=change["hidden"],
            is_stand_in=change["stand_in"],
            back=change.back_in,
            severity=change["severity"] or "error",
            no_copy=change["no_copy"],
            still_works=change.still_works,
        )


def _successor(change: Change, old: str) -> Operand | None:
    if new := change.successors.get(old):
        return Symbol(new, new) if change["module"] else symbol(new)
    if change["value"]:
        return Template(change["value"]).code()
    restored: Operand | None = change.loaded("restore")
    return restored


def _inlined(change: Change, use: ast.expr, facts: Facts) -> Edit | None:
    """Writes a direct call as the change's template, where that is proven to be the same."""
    if not (call := called(use, facts)):
        return None
    written = LibraryCall(facts.site(call), "", tuple(call.args), tuple(call.keywords))
    if (given := written.bind(change.signature)) is None:
        return None
    edit = CallEdit(change, written, given, facts)
    edits = edit.edits()
    return edits[0] if edits and all_of(edit.requires.values()).is_yes else None
