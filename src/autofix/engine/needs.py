"""The releases that the new code of a fix needs, each written as "torch 1.8"."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from autofix.engine.silent import is_kept_from_older
from autofix.rewrite.splice import CannotEdit
from autofix.rewrite.splicer import Splicer
from autofix.rules.facts import Facts
from autofix.rules.rule import Fix, Rule
from autofix.semantic.module import Site
from autofix.semantic.target import Target, latest, split_release


def needs_of(
    rule: Rule, fix: Fix, editors: Sequence[Splicer], site: Site, facts: Facts
) -> tuple[str, ...]:
    """What the rule states, and what the catalogue says of the names that the edits write.

    It raises CannotEdit if the target has an older release.
    """
    written = (name for editor in editors for name in _written(editor))
    python = of_translation(rule) if rule.python2 and facts.dialect.is_python2.is_yes else ()
    needs = latest([*filter(None, [fix.needs]), *python, *_first_releases(written, facts.target)])
    if not needs:
        return ()
    target = facts.guards.reaching(site.module, site.node) or facts.target
    for need in needs:
        if not target.always_has(need):
            raise CannotEdit(too_new(need))
    if not facts.guards.deciding_checks(site.module, site.node):
        return needs
    return tuple(need for need in needs if not is_kept_from_older(site, need, facts))


def of_translation(rule: Rule) -> tuple[str, ...]:
    return ("python 3.0",) if rule.python2 == "starts" else ()


def too_new(need: str) -> str:
    return (
        f"the new spelling needs {need}, and the target has older releases. "
        "Narrow the target, or put each spelling under a version check"
    )


def _written(editor: Splicer) -> Iterator[str]:
    for name in editor.speller.spelled:
        yield from accumulate(name.split("."), "{}.{}".format)
    for definition in editor.definitions:
        yield from _dotted_names(definition.source)


@lru_cache(maxsize=64)
def _dotted_names(source: str) -> set[str]:
    nodes = ast.walk(ast.parse(source))
    return {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}


def _first_releases(names: Iterable[str], target: Target) -> Iterator[str]:
    for since in filter(None, map(target.added_in, names)):
        package, release = split_release(since)
        # The catalogue lists all that is older under the oldest release that it knows.
        if release > min(target.packages[package].releases):
            yield since
