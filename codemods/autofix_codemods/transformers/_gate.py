"""Declares a rule that runs only in projects that use the installed transformers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any

from autofix.codemod import Facts, Finding, Rule, rule


def library_rule(
    id: str,
    doc: str | None,
    *,
    on: type[ast.AST] | tuple[type[ast.AST], ...],
    triggers: Iterable[str],
    breaks_in: str = "5.0",
    needs_texts: tuple[str, ...] = (),
    explain: Callable[[Any, Facts], Iterable[Finding]] | None = None,
    is_silent: bool | None = None,
    is_deferred: bool = False,
) -> Callable[[Callable[[Any, Facts], Iterable[Finding]]], Rule]:
    """As `rule`. With `needs_texts`, the project must name one of those classes or its variant."""
    words = tuple(triggers)
    classes = [prefix + name for name in needs_texts for prefix in ("", "Seq2Seq")]

    def applies(facts: Facts) -> bool:
        return (
            facts.references.may_use(facts.module, "transformers")
            and (not classes or facts.references.is_named(*classes))
            and (on is not ast.Call or any(map(facts.occurrences, words)))
        )

    return rule(
        id,
        group="transformers",
        on=on,
        # A call may get a keyword from a dict that is written on another line.
        triggers=(*words, "**") if on is ast.Call else words,
        breaks_in=f"transformers {breaks_in}",
        doc=doc,
        explain=explain,
        applies=applies,
        is_silent=is_silent,
        is_deferred=is_deferred,
    )
