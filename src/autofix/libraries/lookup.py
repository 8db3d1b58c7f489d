"""Finds removed names of a library that has lost too many of them to list as rows."""

from __future__ import annotations

import ast
import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from autofix.libraries.name_findings import NameFindings, lacks
from autofix.libraries.rows import Row
from autofix.rewrite.code import Code, Symbol
from autofix.rewrite.statements import insert_after
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.imports import attribute_name, imports_from
from autofix.semantic.module import Import
from autofix.semantic.names import Library
from autofix.semantic.scopes import STAR, lookup


@dataclasses.dataclass
class NameLookup(NameFindings):
    package: str
    row: Callable[[str, ast.AST, Facts], Row | None]
    """Gives what stands for a name on the releases that get to a node."""
    starred: Callable[[str], Mapping[str, str]]
    """Gives the words that a module's `import *` has lost, each with the release that lost it."""

    def row_for(self, name: str, at: ast.AST, facts: Facts) -> Row | None:
        row = self.row(name, at, facts)
        if row is None or not lacks(row, facts, at):
            return None
        parts = name.split(".")
        asked = {*parts[1:], *(".".join(parts[:end]) for end in range(2, len(parts) + 1))}
        return None if facts.is_guarded(at, names=asked).is_yes else row

    def check(self, facts: Facts) -> Iterator[Finding]:
        package, owners = self.package, set()
        if facts.project.find(facts.module.path, package):
            return
        for statement, parts in imports_from(facts.names, facts.module, [package]):
            parts = {a: name for a, name in parts.items() if name.partition(".")[0] == package}
            owners |= {f"{a.asname or a.name.partition('.')[0]}." for a in parts}
            if not parts or self._is_spare(statement, facts):
                continue
            findings = list(self.of_import(statement, parts, facts))
            yield from findings
            if isinstance(statement, ast.ImportFrom) and statement.names[0].name == STAR:
                yield from () if findings else self._starred(statement, facts)
        for node in facts.module.nodes_on(facts.module.lines_holding(sorted(owners))):
            if isinstance(node, ast.Attribute) and (row := self._read(node, facts)):
                parent = facts.parent(node)
                if not (isinstance(parent, ast.Attribute) and self._read(parent, facts)):
                    yield from self.of_use(node, row, facts)

    def _read(self, node: ast.Attribute, facts: Facts) -> Row | None:
        """A name that was taken from a moved module is mended where that is imported."""
        name = attribute_name(facts.names, facts.module, node)
        if not (name and isinstance(node.ctx, ast.Load)):
            return None
        owner = self.row_for(name.rpartition(".")[0], node, facts)
        if owner and isinstance(node.value, ast.Name) and (owner.new or not owner.is_module):
            return None
        return None if owner and not owner.is_module else self.row_for(name, node, facts)

    def _is_spare(self, statement: Import, facts: Facts) -> bool:
        """Whether it is there for older releases, beside a branch that imports what is current."""
        other = _other_branch(statement, facts)
        imports = [each for each in other if isinstance(each, ast.ImportFrom)]
        names = [(f"{s.module}.{alias.name}", alias) for s in imports for alias in s.names]
        return 0 < len(imports) == len(other) and all(
            name.startswith(f"{self.package}.") and not self.row_for(name, at, facts)
            for name, at in names
        )

    def _starred(self, star: ast.ImportFrom, facts: Facts) -> Iterator[Finding]:
        module = facts.module
        wanted: dict[tuple[object, ...], list[tuple[ast.Name, Row, str]]] = defaultdict(list)
        for word, gone in sorted(self.starred(star.module or "").items()):
            if word.encode() not in module.words:
                continue
            name = f"{star.module}.{word}"
            row = self.row(name, module.tree, facts) or Row(name, gone, Symbol(name))
            reads = [
                node
                for node in module.occurrences(word)
                if isinstance(node, ast.Name)
                and not lookup(module, word, node)[1]
                and facts.resolve(node) in (None, Library(name))
                and not facts.guards.is_dead(module, node)
            ]
            if not reads or not lacks(row, facts, star):
                continue
            if not isinstance(row.new, Symbol):
                for read in reads:
                    yield from self.of_use(read, row, facts)
                continue
            owner = row.new.name.rpartition(".")[0]
            usable = not row.needs or facts.target_at(star).always_has(row.needs)
            wanted[owner or word, usable, row.assumes].append((reads[0], row, row.new.name))
        for alike in wanted.values():
            edit = insert_after(star, _import_of({read.id: name for read, _, name in alike}))
            found = self.finding(star, [row for _, row, _ in alike], [edit], facts)
            words = ", ".join(f"`{read.id}`" for read, _, _ in alike)
            yield dataclasses.replace(found, message=f"this import no longer gives {words}")


def _other_branch(statement: Import, facts: Facts) -> list[ast.stmt]:
    """The body of its `try`, or the other side of a version check that cannot be worked out."""
    outer = facts.parent(statement)
    if isinstance(outer, ast.ExceptHandler):
        attempt = facts.parent(outer)
        return attempt.body if isinstance(attempt, ast.Try) else []
    if not isinstance(outer, ast.If) or facts.guards.outcome(facts.module, outer.test) is not None:
        return []
    if not re.search(r"(?i)version|\d[._]\d|v\d", ast.unparse(outer.test)):
        return []
    return outer.orelse if statement in outer.body else outer.body


def _import_of(names: Mapping[str, str]) -> Code:
    """An import statement that binds local names to members of one module."""
    listed = []
    for local, name in names.items():
        owner, _, last = name.rpartition(".")
        listed.append(last if last == local else f"{last} as {local}")
    return Code(f"{f'from {owner} ' if owner else ''}import {', '.join(listed)}")
