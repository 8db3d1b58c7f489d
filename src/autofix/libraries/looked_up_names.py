"""Makes a `*-removed-name` rule for a library that has lost too many names to list as rows."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

from autofix.engine.facts import Facts
from autofix.engine.rule import Finding, Rule, rule
from autofix.libraries.rows import Row


class Catalogue(Protocol):
    def row(self, name: str, at: ast.AST, facts: Facts) -> Row | None:
        """What stands for the name on the releases that get to `at`."""

    def starred(self, module: str, facts: Facts) -> Mapping[str, Row]:
        """The words of this file that `from module import *` once gave and no longer does."""


def looked_up_names(
    id: str, *, group: str, package: str, load: Callable[[], Catalogue], doc: str | None
) -> Rule:
    """`load` is called only for files that name the package."""

    def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
        if not facts.project.find(facts.module.path, package):
            from autofix.libraries.lookup import Lookup

            yield from Lookup(package, load()).check(facts)

    return rule(id, group=group, on=ast.Module, triggers=[package], doc=doc)(check)
