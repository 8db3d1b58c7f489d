"""Iterators have no `next` method.

A `DataLoader`'s iterator kept Python 2's name for it until torch 1.13. Prefetchers that define
their own `next` often have no `__next__`, and are left alone.

Example:
    - images, labels = batches.next()
    + images, labels = next(batches)

Safety:
    Safe where the object always comes from `iter` or another built-in iterator, and cannot be one
    of the project's own with a `next`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from autofix.codemod import (
    Answer,
    Facts,
    Finding,
    Fix,
    Site,
    code,
    last_name,
    literal,
    method,
    observed,
    proven,
    replace,
    rule,
)

if TYPE_CHECKING:
    from autofix.codemod import Possibility

MESSAGE, SAME = "iterators have no `next` method", "`next()` calls the same code"
MAKERS = tuple(f"builtins.{name}" for name in ("iter", "enumerate", "zip", "map", "reversed"))


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, "has no attribute 'next'", facts):
        match call := facts.parent(node) if isinstance(node, ast.Attribute) else node:
            case ast.Call(ast.Attribute(iterator, "next"), [], []):
                edit = replace(call, code("builtins.next($iterator)", iterator=iterator))
                yield Finding(call, MESSAGE, fix=Fix(SAME, [edit], either_way=True))


@rule(
    "iterator-next",
    group="torch",
    on=ast.Call,
    triggers=["next"],
    breaks_in="torch 1.13",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    match call:
        case ast.Call(ast.Attribute(iterator, "next"), [], []) if not facts.library_name(iterator):
            value, definitions = facts.value(iterator), facts.definitions(iterator)
        case _:
            return
    if "instance" in value.kinds:
        return
    made = [p.made_at for p in value.possibilities if p.made_at and _is_built_in(p).is_yes]
    made += [site for site in definitions if _makes_iterator(site, facts)]
    has_own = not facts.references.defines("next", facts.site(call)).is_no
    if has_own and (not made or any(_may_be_own(site, facts.about(site)) for site in made)):
        return
    is_iterator = value.all(_is_built_in) | definitions.all(
        lambda site: proven(site in made or literal(site.node) is None)
    )
    is_suspect = "iter" in last_name(iterator).lower() and not any(
        each.made_by for each in value.possibilities
    )
    if made or is_suspect:
        edit = replace(call, code("builtins.next($iterator)", iterator=iterator))
        is_unguarded = ~facts.is_guarded(call, errors=["AttributeError"], names=["next"])
        when = {
            "the object is an iterator": is_iterator,
            "no handler expects the error": is_unguarded,
        }
        fix = Fix(SAME, [edit], either_way=is_iterator.is_yes)
        yield Finding(call, MESSAGE, fix=fix, when=when)


def _is_built_in(value: Possibility) -> Answer:
    return proven(value.kind == "none" or _is_maker(value.made_by or ""))


def _is_maker(function: str) -> bool:
    return function in MAKERS or function.startswith("itertools.")


def _makes_iterator(site: Site, facts: Facts) -> bool:
    return _is_maker(facts.about(site).callee(site.node)) or method(site.node) == "__iter__"


def _may_be_own(made: Site, facts: Facts) -> bool:
    """`iter` of the project's own object may give one that has a `next`."""
    match made.node:
        case ast.Call(ast.Name("iter"), [iterable]) | ast.Call(ast.Attribute(iterable, "__iter__")):
            return "instance" in facts.value(iterable).kinds
    return False
