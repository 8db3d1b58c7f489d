"""Iterators have no `next` method.

A `DataLoader`'s iterator kept Python 2's name for it until torch 1.13. Prefetchers that define
their own `next` often have no `__next__`, and are left alone.

Example:
    - images, labels = batches.next()
    + images, labels = next(batches)

Safety:
    Safe where the source shows that the object comes from `iter` or another built-in iterator.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, method, observed, replace, rule, safe, unsafe
from autofix_codemods.torch._calls import code
from autofix_codemods.torch._project import project_defines
from autofix_codemods.torch._values import shown

MESSAGE = "iterators have no `next` method"
MAKERS = tuple(f"builtins.{name}" for name in ("iter", "enumerate", "zip", "map", "reversed"))


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, "has no attribute 'next'", facts):
        match call := facts.parent(node) if isinstance(node, ast.Attribute) else node:
            case ast.Call(ast.Attribute(iterator, "next"), [], []):
                edit = replace(call, code("builtins.next($iterator)", iterator=iterator))
                yield Finding(call, MESSAGE, fix=safe("`next()` calls the same code", edit))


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
            possible = shown(iterator, facts)
        case _:
            return
    if any(each.kind == "instance" for each in possible):
        return
    sources = [iterator, *facts.assigned_values(iterator)]
    makers = {
        facts.library_name(each.func) or ("__iter__" if method(each) == "__iter__" else None)
        for each in sources
        if isinstance(each, ast.Call)
    }
    makers |= {each.made_by for each in possible}
    is_made = any(name and name.startswith((*MAKERS, "itertools.", "__iter__")) for name in makers)
    is_own = project_defines("next", facts)
    edit = replace(call, code("builtins.next($iterator)", iterator=iterator))
    if is_made and not (is_own and _may_be_own(sources, facts)):
        yield Finding(call, MESSAGE, fix=safe("`next()` calls the same code", edit))
    elif not is_own and not any(makers) and "iter" in ast.unparse(iterator).lower():
        yield Finding(call, MESSAGE, fix=unsafe("it is an iterator", edit), severity="warning")


def _may_be_own(sources: list[ast.expr], facts: Facts) -> bool:
    """`iter` of the project's own object may give one that has a `next`."""
    calls = [each for each in sources if isinstance(each, ast.Call)]
    if any(facts.library_name(call.func) is None for call in calls):
        return True
    iterated = [call.args[0] for call in calls if call.args]
    return any(each.kind == "instance" for node in iterated for each in shown(node, facts))
