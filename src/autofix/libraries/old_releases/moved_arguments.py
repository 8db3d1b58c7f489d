"""Gives keywords to the arguments whose positions mean something else than they did."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.environment.members import Signature
from autofix.libraries.old_releases.changed_calls import ChangedCall, changed_calls, signature_in
from autofix.libraries.old_releases.option_names import only_reports
from autofix.releases.source_api import SourceApi
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import proven
from autofix.semantic.syntax import literal


def moved_arguments(facts: Facts) -> Iterator[Finding]:
    return filter(None, map(_finding, changed_calls(facts)))


def places(signature: Signature | None) -> list[str]:
    return [each.name for each in signature or () if each.kind in ("positional", "either")]


def _finding(call: ChangedCall) -> Finding | None:
    use, facts, new = call.use, call.facts, places(call.after)
    passed = [
        name for name in places(call.before) if name in call.given.keys() - call.given.keywords
    ]
    kinds = {each.name: each.kind for each in call.after}
    old_names = {each.name for each in call.before}
    # A parameter that only got another name in its place has not moved.
    renamed = {
        a: b for a, b in zip(passed, new, strict=False) if a not in kinds and b not in old_names
    }
    moved = [a for i, a in enumerate(passed) if [renamed.get(a, a)] != new[i : i + 1]]
    if not moved or use.taken:
        return None
    first, index = moved[0], passed.index(moved[0])
    taker = new[index] if index < len(new) else ""
    gone = [name for name in moved if name not in kinds]
    # The environment reports a surplus argument, and `*args` may take one as before.
    if not taker and (first in gone or "*" in kinds.values()):
        return None

    def agrees(api: SourceApi) -> bool:
        then = places(signature_in(api.look_up(call.old_name), use, facts))
        return then[: len(passed)] == passed

    when = call.claims(agrees)
    is_old = dict(when)
    when["the code has no fallback"] = ~facts.is_guarded(use.site, errors=["TypeError"])
    if call.today.parameters != call.after and call.today.kind != "method":
        when["no decorator still takes the old order"] = proven(call.today.parameters is not None)
    fault = f"takes `{taker}` where {call.old} took `{first}`"
    message = f"`{call.word}` {fault if taker else f'takes `{first}` only by keyword now'}"
    edit = call.edit(keyword_from=first, rename=renamed, drop=gone)
    requires = {**edit.requires, **is_old}
    for name in gone:
        requires[f"`{name}`, which is gone, changed no result"] = proven(only_reports(name))
    advice = edit.obstacle
    if lost := [name for name in gone if not (only_reports(name) or _is_default(name, call))]:
        advice = f"`{lost[0]}` is gone, so the call has to be changed by hand."
    elif any(kinds.get(renamed.get(name, name)) == "positional" for name in passed[index:]):
        advice = f"Pass the arguments in today's order: {', '.join(new)}."
    edits = [] if advice else edit.edits()
    fix = Fix("each argument keeps its parameter", edits, requires) if edits else None
    return call.finding(message, when, fix=fix, advice=advice, subject=call.word)


def _is_default(name: str, call: ChangedCall) -> bool:
    value = call.given[name]
    default = next(each.default for each in call.before if each.name == name)
    return (
        not isinstance(value, ast.Starred)
        and literal(value) is not ...
        and repr(literal(value)) == default
    )
