"""Keeps the rules on calls from costing anything in projects that they cannot concern."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from autofix.codemod import Facts, Finding, Rule, rule
from autofix_codemods._written import lines_naming_any

Check = Callable[[Any, Facts], Iterable[Finding]]


def library_rule(
    id: str,
    doc: str | None,
    *,
    on: type[ast.AST] | tuple[type[ast.AST], ...],
    triggers: Iterable[str],
    breaks_in: str,
    needs_texts: tuple[str, ...] = (),
) -> Callable[[Check], Rule]:
    """As `rule`, where the project uses the installed library and holds one of `needs_texts`."""
    words = tuple(triggers)

    def make(check: Check) -> Rule:
        def gated(_: ast.Module, facts: Facts) -> Iterator[Finding]:
            module, project = facts.module, facts.project
            if not uses_the_library(facts) or (needs_texts and not project.holding(*needs_texts)):
                return
            lines = lines_naming_any(words, facts)
            if on is ast.Call:  # A keyword may come out of a dict on another line.
                lines.update(module.lines_holding(["(**", ", **", "  **", "\t**", ",**"]))
            for node in module.nodes_on(sorted(lines)):
                if isinstance(node, on):
                    yield from check(node, facts)

        since = f"transformers {breaks_in}"
        return rule(
            id, group="transformers", on=ast.Module, triggers=words, breaks_in=since, doc=doc
        )(gated)

    return make


def uses_the_library(facts: Facts) -> bool:
    """The installed one, and not a copy that the project holds."""
    if facts.project.find(facts.module.path, "transformers"):
        return False
    if b"transformers" in facts.module.words:
        return True
    if not facts.project.is_large:
        return bool(facts.project.holding("transformers"))
    # In a large project, one file that uses the library says little about the others.
    users = facts.project.holding("from transformers", "import transformers")
    return any(not facts.imported_paths.isdisjoint((user, user.parent)) for user in users)
