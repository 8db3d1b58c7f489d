"""Findings and fixes for the imports and uses of library names that are gone."""

from __future__ import annotations

import ast
import dataclasses
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import takewhile

from autofix.libraries.rows import Row
from autofix.rewrite.code import Code, Definition, Operand, Symbol
from autofix.rewrite.edits import Edit, replace
from autofix.rewrite.imports import rebind
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix, Note
from autofix.semantic.answers import NO, UNKNOWN
from autofix.semantic.imports import may_run_with
from autofix.semantic.module import Import, Site
from autofix.semantic.names import ProjectModule
from autofix.semantic.scopes import STAR, bindings
from autofix.semantic.target import split_release

_MOST_LISTED = 4


class NameFindings(ABC):
    @abstractmethod
    def row_for(self, name: str, at: ast.AST, facts: Facts) -> Row | None:
        """The row of a name that is gone. `at` is the use, or the name in an import."""

    def of_use(self, use: ast.expr, row: Row, facts: Facts) -> Iterator[Finding]:
        parent = facts.parent(use)
        if row.is_module and isinstance(parent, ast.Attribute):
            member = self.row_for(f"{row.old}.{parent.attr}", parent, facts)
            row = member if member and member.new is None else row
        edit = row.shortcut(use, facts) if row.shortcut else None
        if edit is None and row.new is not None:
            edit = replace(use, _spelled_like(use, row))
        yield self.finding(use, [row], [edit] if edit else [], facts)

    def of_import(
        self, statement: Import, parts: dict[ast.alias, str], facts: Facts
    ) -> Iterator[Finding]:
        """Yields one finding for the names with safe successors, and one for each other name."""
        plain: dict[ast.alias, tuple[Row, Operand | None]] = {}
        is_stuck = self._stays_broken(statement, facts)
        for alias, name in parts.items():
            row = self.row_for(name, alias, facts)
            if row is None or not lacks(row, facts, statement):
                continue
            if row.is_hidden and row.old == name and isinstance(statement, ast.ImportFrom):
                continue
            if facts.guards.is_dead(facts.module, alias):
                continue
            is_dotted = isinstance(statement, ast.Import) and "." in name and not alias.asname
            at = statement if len(statement.names) == 1 else alias
            new = row.new
            if not isinstance(new, Symbol) and _is_overridden(statement, alias, facts):
                row, new = _unused(row), None
            elif _is_idle(alias, row, is_dotted, facts) and not is_stuck:
                # `import torch._six` also binds `torch`.
                top = name.partition(".")[0]
                keeps_top = (
                    is_dotted and not self.row_for(top, alias, facts) and _reads(alias, facts)
                )
                row, new = _unused(row), Symbol(top) if keeps_top else None
            elif new is None or is_dotted:
                yield self.finding(at, [row], [], facts)
                continue
            elif shortcuts := _shortcuts(alias, row, facts):
                yield self.finding(at, [row], [rebind(statement, {alias: None}), *shortcuts], facts)
                continue
            is_held_back = row.needs and not facts.target_at(statement).always_has(row.needs)
            if is_held_back or row.assumes or _patches(row, facts):
                yield self.finding(at, [row], [rebind(statement, {alias: new})], facts)
            else:
                plain[alias] = row, new
        if plain:
            rows = [row for row, _ in plain.values()]
            edit = rebind(statement, {alias: new for alias, (_, new) in plain.items()})
            yield self.finding(statement, rows, [edit], facts)

    def _stays_broken(self, statement: Import, facts: Facts) -> bool:
        """Whether it needs a library that is gone whole, so that dropping a name mends nothing."""
        if not isinstance(statement, ast.ImportFrom):
            return False
        row = self.row_for((statement.module or "").partition(".")[0], statement, facts)
        if not row or row.new or not lacks(row, facts, statement):
            return False
        rows = (
            (a, self.row_for(f"{statement.module}.{a.name}", a, facts)) for a in statement.names
        )
        return any(own and not own.new and _reads(alias, facts) for alias, own in rows)

    def finding(
        self, at: ast.AST, rows: Sequence[Row], edits: Sequence[Edit], facts: Facts
    ) -> Finding:
        first = rows[0]
        names = list(dict.fromkeys(f"`{row.old.removeprefix('builtins.')}`" for row in rows))
        if len(names) > _MOST_LISTED:
            names[_MOST_LISTED - 1 :] = [f"{len(names) - _MOST_LISTED + 1} more names"]
        last = max((row.gone for row in rows), key=split_release)
        since = "in" if all(row.gone == last for row in rows) else "by"
        listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        verb = "were" if len(names) > 1 else "was"
        happened = "deprecated" if first.still_works else "removed"
        requires = {first.assumes: UNKNOWN} if first.assumes else {}
        when = dict(first.when(at, facts))
        checks = facts.guards.deciding_checks(facts.module, at)
        notes = [
            Note(check, "this version check sends the target releases to that line")
            for check in checks
        ]
        if patches := _patches(first, facts):
            is_here = any(patch.module is facts.module for patch in patches)
            when["the project does not define the removed name itself first"] = (
                NO if is_here else UNKNOWN
            )
            notes = [
                Note(
                    patches[0],
                    "the project defines the name here, which helps only if this runs first",
                )
            ]
        is_dropped = not any(row.new or row.shortcut for row in rows)
        needs = max((row.needs for row in rows if row.needs), key=split_release, default=None)
        fix = Fix(_reason(rows), edits, requires, either_way=is_dropped, needs=needs)
        return Finding(
            at,
            first.message or f"{listed} {verb} {happened} {since} {facts.target.titled(last)}",
            notes,
            fix if edits else None,
            "warning" if first.still_works else first.severity,
            "" if edits else first.advice or "Import its successor, and use that instead.",
            when=when,
            no_copy=first.no_copy,
        )


def _patches(row: Row, facts: Facts) -> list[Site]:
    """Where the project puts the name back, in code that may run along with this file."""
    found = facts.references.patches(row.old, facts.file)
    return [each for each in found if may_run_with(facts.project, each.module, facts.module)]


def lacks(row: Row, facts: Facts, at: ast.AST) -> bool:
    """Whether some release that gets to `at` lacks the name."""
    package, gone = split_release(row.gone)
    back = split_release(row.back)[1] if row.back else (sys.maxsize, 0)
    return any(gone <= release < back for release in facts.target_at(at).releases(package))


def _reason(rows: Sequence[Row]) -> str:
    new = rows[0].new
    if len(rows) > 1:
        return "each name still stands for the same thing"
    if isinstance(new, Symbol):
        return f"`{new.name.removeprefix('builtins.')}` is what the old name stood for"
    if isinstance(new, Definition):
        return f"the new code does what `{rows[0].old.removeprefix('builtins.')}` did"
    return (
        "the new expression gives the same value"
        if new or rows[0].shortcut
        else "no code uses the imported name"
    )


def _spelled_like(use: ast.expr, row: Row) -> Operand:
    """A name that stays in its module is reached as the old one was."""
    assert row.new is not None
    if isinstance(row.new, Symbol) and not row.is_module:
        owner, _, name = row.new.name.rpartition(".")
        if owner == row.old.rpartition(".")[0] and isinstance(use, ast.Attribute):
            return Code(f"$owner.{name}", owner=use.value)
    return row.new


def _reads(alias: ast.alias, facts: Facts) -> list[Site]:
    """The reads that an import reaches on some target release."""
    reads = facts.defuse.reads_of(facts.site(alias))
    return [read for read in reads if facts.guards.reaching(read.module, read.node)]


def _shortcuts(alias: ast.alias, row: Row, facts: Facts) -> list[Edit]:
    """The edits of all uses, if each can do without the definition that would be restored."""
    if not (row.shortcut and isinstance(row.new, Definition)) or alias.name == STAR:
        return []
    reads = facts.defuse.reads_of(facts.site(alias))
    uses = [read.node for read in reads if isinstance(read.node, ast.expr)]
    is_sure = reads.is_complete and all(facts.library_name(use) == row.old for use in uses)
    parents = {facts.parent(use) for use in uses}
    # Edits of one use inside another would overlap.
    is_sure &= all(len(parents.intersection(facts.ancestors(use))) == 1 for use in uses)
    edits = [edit for use in uses if is_sure and (edit := row.shortcut(use, facts))]
    return edits if len(edits) == len(reads.items) else []


def _unused(row: Row) -> Row:
    return dataclasses.replace(row, new=None, needs=None, assumes="", shortcut=None)


def _is_overridden(statement: Import, alias: ast.alias, facts: Facts) -> bool:
    """Whether an import just below binds the name again. A stand-in would come after that one."""
    module, local = facts.module, alias.asname or alias.name
    block = module.block(statement)
    for later in takewhile(lambda s: isinstance(s, Import), block[block.index(statement) + 1 :]):
        assert isinstance(later, Import)
        if local != STAR and any((each.asname or each.name) == local for each in later.names):
            return True
        if isinstance(later, ast.ImportFrom) and later.names[0].name == STAR:
            origin = facts.names.origin(module, later)
            other = facts.names.module_of(origin) if isinstance(origin, ProjectModule) else None
            if other and not other.occurrences("__all__") and not local.startswith("_"):
                bound = bindings(other, other.tree).get(local, [])
                if any(each.node in other.tree.body for each in bound):
                    return True
    return False


def _is_idle(alias: ast.alias, row: Row, is_dotted: bool, facts: Facts) -> bool:
    """Whether an import can go, as it has no plain successor and no file uses what it brings."""
    if is_dotted:
        return row.is_hidden or not any(
            facts.library_name(node) == alias.name and facts.guards.reaching(facts.module, node)
            for node in facts.occurrences(alias.name.rpartition(".")[2])
        )
    if alias.name == STAR or (row.new and not row.is_stand_in) or _reads(alias, facts):
        return False
    return facts.references.is_imported(facts.module, alias.asname or alias.name).is_no
