"""Declares the group's rules, and holds back the fixes that would let wrong numbers through."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from autofix.codemod import Facts, Finding, Rule, rule

from ._library import is_used
from ._skipped import are_skipped_hooks_mended

Check = Callable[[Any, Facts], Iterable[Finding]]
CLAIM = "the hooks that Lightning now skips are mended too"


def starting_rule(
    id: str,
    doc: str | None,
    *,
    on: type[ast.AST],
    triggers: Iterable[str],
    breaks_in: str,
) -> Callable[[Check], Rule]:
    """For a rule whose fixes let a program start, which would then train without those hooks."""

    def make(check: Check) -> Rule:
        def held_back(node: Any, facts: Facts) -> Iterator[Finding]:
            for finding in check(node, facts):
                fix = finding.fix and finding.fix.given(CLAIM, are_skipped_hooks_mended(facts))
                yield replace(finding, fix=fix)

        held_back.__module__ = check.__module__
        since = f"pytorch-lightning {breaks_in}"
        return rule(
            id,
            group="lightning",
            on=on,
            triggers=triggers,
            breaks_in=since,
            doc=doc,
            applies=is_used,
        )(held_back)

    return make
