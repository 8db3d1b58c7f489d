"""Findings and fixes for the imports and uses of library names that are gone."""

from __future__ import annotations

import ast
import dataclasses
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from autofix.engine.facts import Facts
from autofix.engine.rule import Finding, Fix, Note, safe, unsafe
from autofix.libraries.rows import Row
from autofix.rewrite.code import Code, Definition, Operand, Symbol
from autofix.rewrite.edits import Edit, rebind, replace
from autofix.semantic import mentions
from autofix.semantic.answers import UNKNOWN
from autofix.semantic.mentions import Import
from autofix.semantic.names import ProjectModule
from autofix.semantic.scopes import STAR, bindings, lookup
from autofix.semantic.target import split_release

_MOST_LISTED = 4


class NameFindings(ABC):
    still_work = False
    """The names only warn so far."""

    @abstractmethod
    def row_for(self, name: str, at: ast.AST, facts: Facts) -> Row | None:
        """`at` is the use, or the name in an import."""

    def of_use(self, use: ast.expr, row: Row, facts: Facts) -> Iterator[Finding]:
        parent = facts.parent(use)
        if row.is_module and isinstance(parent, ast.Attribute):
            member = self.row_for(f"{row.old}.{parent.attr}", parent, facts)
            row = member if member and member.new is None else row
        edit = row.shortcut(use, facts) if row.shortcut else None
        if edit is None and row.new is not None:
            edit = replace(use, _spelled_like(use, row))
        yield from _unless_patched(
            self.finding(use, [row], [edit] if edit else [], facts), row, facts
        )

    def of_import(
        self, statement: Import, parts: dict[ast.alias, str], facts: Facts
    ) -> Iterator[Finding]:
        """One finding for the names with safe successors, and one for each other name."""
        plain: dict[ast.alias, tuple[Row, Operand | None]] = {}
        for alias, name in parts.items():
            row = self.row_for(name, alias, facts)
            if row is None or not lacks(row, facts, statement):
                continue
            if row.is_hidden and row.old == name and isinstance(statement, ast.ImportFrom):
                continue
            is_dotted = isinstance(statement, ast.Import) and "." in name and not alias.asname
            at = statement if len(statement.names) == 1 else alias
            if facts.guards.is_dead(facts.module, alias):
                continue
            if not isinstance(row.new, Symbol) and _is_overridden(statement, alias, facts):
                plain[alias] = _unused(row), None
                continue
            is_idle_stand_in = row.is_stand_in and not _is_needed(alias, name, False, facts)
            if row.new is None or is_dotted or is_idle_stand_in:
                is_idle = is_dotted and row.is_hidden
                if alias.name == STAR or (
                    not is_idle and _is_needed(alias, name, is_dotted, facts)
                ):
                    yield self.finding(at, [row], [], facts)
                else:
                    # `import torch._six` also binds `torch`.
                    top = name.partition(".")[0]
                    keeps_top = (
                        is_dotted
                        and not self.row_for(top, alias, facts)
                        and _reads(top, alias, facts)
                    )
                    new = Symbol(top) if keeps_top else None
                    plain[alias] = _unused(row), new
            elif _assumption(row, facts) or (
                row.needs and not facts.target_at(statement).always_has(row.needs)
            ):
                yield self.finding(at, [row], [rebind(statement, {alias: row.new})], facts)
            else:
                plain[alias] = row, row.new
        if plain:
            rows = [row for row, _ in plain.values()]
            for edits in self.rebindings(statement, {a: v for a, (_, v) in plain.items()}, facts):
                found = self.finding(statement, rows, edits, facts)
                yield from _unless_patched(found, rows[0], facts)

    def rebindings(
        self, statement: Import, new: Mapping[ast.alias, Operand | None], facts: Facts
    ) -> Iterator[list[Edit]]:
        """The better first. The engine applies the first that it may."""
        yield [rebind(statement, new)]

    def finding(
        self, at: ast.AST, rows: Sequence[Row], edits: Sequence[Edit], facts: Facts
    ) -> Finding:
        first = rows[0]
        names = list(dict.fromkeys(f"`{row.old.removeprefix('builtins.')}`" for row in rows))
        if len(names) > _MOST_LISTED:
            names[_MOST_LISTED - 1 :] = [f"{len(names) - _MOST_LISTED + 1} more names"]
        last = max((row.gone for row in rows), key=split_release)
        when = "in" if all(row.gone == last for row in rows) else "by"
        listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        verb = "were" if len(names) > 1 else "was"
        happened = "deprecated" if self.still_work else "removed"
        fix: Fix | None = None
        doubt = first.doubt(at, facts)
        if edits and (assumption := doubt or _assumption(first, facts)):
            fix = unsafe(assumption, *edits, needs=first.needs)
        elif edits:
            fix = safe(_reason(rows), *edits, needs=first.needs)
        checks = facts.guards.deciding_checks(facts.module, at)
        return Finding(
            at,
            f"{listed} {verb} {happened} {when} {_release_name(last)}",
            [Note(check, "this check sends the target releases here") for check in checks],
            fix,
            "warning" if self.still_work or doubt else first.severity,
            "" if edits else first.advice or "Import its successor, and use that instead.",
        )


def _unless_patched(finding: Finding, row: Row, facts: Facts) -> Iterator[Finding]:
    """A project that puts the name back works, as long as that code runs first."""
    patches = [
        patch
        for patch in facts.references.patches(row.old, facts.file)
        if mentions.may_run_with(facts.project, patch.module, facts.module)
    ]
    if not patches:
        yield finding
    elif all(patch.module is not facts.module for patch in patches):
        fix = finding.fix and finding.fix.given(
            "the project's own stand-in is the same thing", UNKNOWN
        )
        note = Note(patches[0], "the project puts it back here, which has to run first")
        yield dataclasses.replace(finding, severity="warning", notes=[note], fix=fix)


def lacks(row: Row, facts: Facts, at: ast.AST) -> bool:
    """Whether some release that gets to `at` lacks the name."""
    package, gone = split_release(row.gone)
    back = split_release(row.back)[1] if row.back else (sys.maxsize, 0)
    return any(gone <= release < back for release in facts.target_at(at).releases(package))


def _assumption(row: Row, facts: Facts) -> str:
    return row.assumes if isinstance(row.assumes, str) else row.assumes(facts)


def _reason(rows: Sequence[Row]) -> str:
    new = rows[0].new
    if len(rows) > 1:
        return "each name keeps its meaning"
    if isinstance(new, Symbol):
        return f"`{new.name.removeprefix('builtins.')}` is the same thing"
    if isinstance(new, Definition):
        return "the new code does what the removed code did"
    return "it gives the same value" if new or rows[0].shortcut else "nothing uses it"


def _release_name(release: str) -> str:
    package, version = release.split()
    shown = {"numpy": "NumPy", "python": "Python", "pillow": "Pillow", "pyyaml": "PyYAML"}
    return f"{shown.get(package, package)} {version}"


def _spelled_like(use: ast.expr, row: Row) -> Operand:
    """A name that stays in its module is reached as the old one was."""
    assert row.new is not None
    if isinstance(row.new, Symbol) and not row.is_module:
        owner, _, name = row.new.name.rpartition(".")
        if owner == row.old.rpartition(".")[0] and isinstance(use, ast.Attribute):
            return Code(f"$owner.{name}", owner=use.value)
    return row.new


def _reads(local: str, alias: ast.alias, facts: Facts) -> list[ast.Name]:
    """The live reads of the name that an import binds."""
    module = facts.module
    return [
        node
        for node in module.nodes_on(module.lines_holding([local]))
        if isinstance(node, ast.Name)
        and node.id == local
        and any(binding.alias is alias for binding in lookup(module, local, node)[1])
        and facts.guards.reaching(module, node)
    ]


def _unused(row: Row) -> Row:
    return dataclasses.replace(row, new=None, needs=None, assumes="")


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
            if other and b"__all__" not in other.words and not local.startswith("_"):
                bound = bindings(other, other.tree).get(local, [])
                if any(each.node in other.tree.body for each in bound):
                    return True
    return False


def _is_needed(alias: ast.alias, name: str, is_dotted: bool, facts: Facts) -> bool:
    """Whether this file uses what the import brings, or another file may take it from here."""
    module, local = facts.module, alias.asname or alias.name.partition(".")[0]
    if is_dotted:
        return any(
            f"{facts.library_name(outer)}.".startswith(f"{name}.")
            for read in _reads(local, alias, facts)
            for outer in facts.ancestors(read)
            if isinstance(outer, ast.Attribute)
        )
    if _reads(local, alias, facts) or re.search(rf"""["']{local}["']""", module.source.text):
        return True
    return is_taken_from(local, facts)


def is_taken_from(local: str, facts: Facts) -> bool:
    """Whether another file may take a name from this one."""
    module = facts.module
    if module.path.name == "__init__.py":
        return True
    others = set(facts.project.mentioning(local)) & set(facts.project.mentioning(module.path.stem))
    stem = re.escape(module.path.stem)
    taken = re.compile(
        rf"\b{stem}(?:\.| import (?:\([^)]*|.*)\b)(?:{local}\b)|{stem} import \*".encode()
    )
    return any(taken.search(facts.project.code(path)) for path in others - {module.path})
