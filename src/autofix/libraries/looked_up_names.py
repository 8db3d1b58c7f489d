"""Makes a `*-removed-name` rule for a library that has lost too many names to list as rows."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from autofix.engine.facts import Facts
from autofix.engine.rule import Finding, Rule, rule
from autofix.libraries.lookup import Lookup
from autofix.libraries.rows import Catalogue

T = TypeVar("T")


def fitting(patterns: Mapping[str, T], name: str) -> T | None:
    """The value of the first key, a regular expression, that matches the end of a dotted name."""
    return next((v for key, v in patterns.items() if re.search(rf"\.(?:{key})$", name)), None)


def looked_up_names(
    id: str, *, group: str, package: str, load: Callable[[], Catalogue], doc: str | None
) -> Rule:
    """`load` is called only for files that name the package."""

    def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
        if not facts.project.find(facts.module.path, package):
            yield from Lookup(package, load()).check(facts)

    return rule(id, group=group, on=ast.Module, triggers=[package], doc=doc)(check)
