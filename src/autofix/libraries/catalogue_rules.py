"""Makes rules of catalogue files, and gives each rule the changes that may concern a file."""

from __future__ import annotations

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from autofix.libraries.catalogue import Catalogue
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Python2Role, Rule

if TYPE_CHECKING:
    from autofix.libraries.changes import Change


def built_in_catalogue_rules(catalogues: Sequence[Catalogue]) -> list[Rule]:
    """A rule is declared in one of the files, and its changes may be in any of them."""
    index = _Index(catalogues)
    return [
        _rule(id, table, each, index) for each in catalogues for id, table in each.rules.items()
    ]


def own_catalogue_rules(catalogue: Catalogue) -> list[Rule]:
    """A user's file is checked at once, and need not declare its rules."""
    catalogue.verify()
    doc = {"doc": f"{catalogue.package.title} has changed a name or a call."}
    tables = {
        each.rule: doc for change in catalogue.changes for each in change.stages
    } | catalogue.rules
    index = _Index([catalogue])
    rules = (_rule(id, table, catalogue, index) for id, table in tables.items())
    return [replace(rule, file=catalogue.file) for rule in rules]


def _rule(id: str, table: dict[str, Any], catalogue: Catalogue, index: _Index) -> Rule:
    group = table.get("group") or catalogue.package.group

    def explain(*arguments: object) -> Any:
        return catalogue.load("explain", table["explain"])(*arguments)

    check = partial(_check, id, index)
    rule = Rule(id, group, (ast.Module,), (), None, inspect.cleandoc(table["doc"]), check)
    role = cast(Python2Role | None, table.get("python2"))
    rule = replace(rule, is_silent=table.get("silent"))
    return replace(rule, explain=explain if "explain" in table else None, python2=role)


class _Index:
    def __init__(self, catalogues: Sequence[Catalogue]) -> None:
        self._catalogues = catalogues

    def changes(self, facts: Facts) -> dict[str, list[Change]]:
        """By rule, the changes of the project's libraries whose words the file has."""
        if self not in facts.memo:
            found = facts.memo[self] = defaultdict(list)
            for catalogue in self._catalogues:
                imports = catalogue.package.imports
                if not imports or facts.references.is_named(*imports):
                    words = sorted(catalogue.by_word.keys() & facts.module.words)
                    for change in dict.fromkeys(c for w in words for c in catalogue.by_word[w]):
                        if not (change.until and facts.target.reaches(change.until)):
                            found[change.rule].append(change)
        changes: dict[str, list[Change]] = facts.memo[self]
        return changes


def _check(id: str, index: _Index, _: ast.AST, facts: Facts) -> Iterator[Finding]:
    if not (changes := index.changes(facts).get(id)):
        return
    from autofix.libraries.call_findings import call_findings
    from autofix.libraries.members import attribute_findings
    from autofix.libraries.name_changes import rows_of
    from autofix.libraries.removed_names import NameTable

    if rows := [row for change in changes if change.kind == "name" for row in rows_of(change)]:
        yield from NameTable(rows).check(facts.module.tree, facts)
    for change in changes:
        if change.kind != "name" and (change.still_works or facts.target.reaches(change.broke_in)):
            find = attribute_findings if change.kind == "attribute" else call_findings
            yield from find(change, facts)
