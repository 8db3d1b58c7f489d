"""Makes a `*-removed-name` rule of a list of rows."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterable, Iterator

from autofix.libraries.name_findings import NameFindings, lacks
from autofix.libraries.rows import Row
from autofix.rewrite.code import Symbol
from autofix.rules.facts import Facts
from autofix.rules.rule import DEPRECATED, Finding, Rule, rule
from autofix.semantic.answers import UNKNOWN
from autofix.semantic.imports import imports_from, uses
from autofix.semantic.module import Module
from autofix.semantic.syntax import literal

_IMPORTED_KEYS = ("target", "_target_", "class_path")


def removed_names(id: str, *, group: str, rows: Iterable[Row], doc: str | None) -> Rule:
    """Makes a rule of a table. In the group `deprecated`, the names only warn so far."""
    table = NameTable(dataclasses.replace(row, still_works=group == DEPRECATED) for row in rows)
    made = rule(id, group=group, on=ast.Module, triggers=table.by_word, doc=doc)(table.check)
    surely_gone = [
        r for r in table.rows.values() if r.severity == "error" and not (r.back or r.is_hidden)
    ]
    gone = {row.old: row.gone for row in surely_gone if not row.still_works}
    return dataclasses.replace(made, removed=gone)


class NameTable(NameFindings):
    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = {row.old: row for row in rows}
        self.by_word: dict[str, list[Row]] = {}
        for row in self.rows.values():
            self.by_word.setdefault(row.old.rpartition(".")[2], []).append(row)
        self._words = frozenset(map(str.encode, self.by_word))

    def check(self, _: ast.Module, facts: Facts) -> Iterator[Finding]:
        module = facts.module
        present = [word.decode() for word in self._words & module.words]
        rows = {
            row.old: row
            for word in present
            for row in self.by_word[word]
            if _may_name(module, row.old) and (not row.back or lacks(row, facts, module.tree))
        }
        if not rows:
            return
        packages = {old.partition(".")[0] for old in rows}
        for statement, parts in imports_from(facts.names, module, packages):
            yield from self.of_import(statement, parts, facts)
        readable = {old for old, row in rows.items() if not row.is_hidden}
        for use, name in uses(facts.names, module, readable):
            if not self._is_outranked(use, rows[name], facts) and lacks(rows[name], facts, use):
                row = _hooked(rows[name], use, facts)
                yield from self.of_use(use, row, facts) if row else ()
        for word in (each for each in _IMPORTED_KEYS if each.encode() in module.words):
            yield from self._of_entries(word, rows, facts)

    def _of_entries(self, word: str, rows: dict[str, Row], facts: Facts) -> Iterator[Finding]:
        """A configuration such as `{"target": "package.Class"}` is imported by its text."""
        for key in facts.occurrences(word):
            if not isinstance(table := facts.parent(key), ast.Dict) or key not in table.keys:
                continue
            value = table.values[table.keys.index(key)]
            row = rows.get(str(literal(value)))
            if row and not row.is_hidden and lacks(row, facts, value):
                found = self.finding(value, [row], [], facts)
                when = {"the program imports what this entry names": UNKNOWN}
                yield dataclasses.replace(found.given(when), no_copy=True)

    def _is_outranked(self, use: ast.expr, row: Row, facts: Facts) -> bool:
        """In `torch._six.inf`, the row of `inf` counts and not that of its module."""
        parent = facts.parent(use)
        return isinstance(parent, ast.Attribute) and f"{row.old}.{parent.attr}" in self.rows

    def row_for(self, name: str, at: ast.AST, facts: Facts) -> Row | None:
        """The name's own row, or one made from the row of a module that it was in."""
        owner, rest = name, ""
        while owner and owner not in self.rows:
            owner, _, last = owner.rpartition(".")
            rest = f".{last}{rest}"
        row = _hooked(self.rows[owner], at, facts) if owner else None
        if row is None or not rest:
            return row
        if isinstance(row.new, Symbol) and "._" not in rest and not row.is_hidden:
            return dataclasses.replace(row, new=Symbol(row.new.name + rest), is_module=False)
        advice = row.advice or (
            f"`{rest[1:]}` was private to it. `--download` looks for it in the old release."
        )
        return dataclasses.replace(row, new=None, advice=advice)


def _hooked(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    return row.hook(row, at, facts) if row.hook else row


def _may_name(module: Module, name: str) -> bool:
    top, *parts = name.encode().split(b".")
    if not module.words.issuperset(parts):
        return False
    # The project may hand a package on from one of its own files.
    is_handed_on = len(parts) > 1 or (top == b"numpy" and b"np" in module.words)
    return top in module.words or top == b"builtins" or is_handed_on or module.has_star_import
