"""Gives keywords to the arguments whose positions mean something else than they did."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import takewhile

from autofix.libraries.call_edits import HIDDEN
from autofix.libraries.old_releases.changed_calls import (
    ChangedCall,
    changed_calls,
    places,
    signature_in,
    with_positions,
)
from autofix.libraries.old_releases.option_names import only_reports
from autofix.releases.source_api import SourceApi
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import Answer, proven
from autofix.semantic.syntax import literal


def moved_arguments(facts: Facts) -> Iterator[Finding]:
    return filter(None, (_finding(e) or _behind_star(e) for e in changed_calls(facts)))


def _finding(call: ChangedCall) -> Finding | None:
    use, facts, new = call.use, call.facts, places(call.after)
    passed = [
        name for name in places(call.before) if name in call.given.keys() - call.given.keywords
    ]
    kinds = {each.name: each.kind for each in call.after}
    renamed, moved = _renamed(call, passed), _moved(call, passed)
    if not moved or use.taken:
        return None
    first, index = moved[0], passed.index(moved[0])
    taker = new[index] if index < len(new) else ""
    gone = [name for name in moved if name not in kinds]
    # The environment reports a surplus argument, and `*args` may take one as before.
    if not taker and (first in gone or "*" in kinds.values()):
        return None
    when = _claims(call, passed)
    is_old = dict(when)
    when["the code has no fallback for this failure"] = ~facts.is_guarded(
        use.site, errors=["TypeError"]
    )
    if call.today.parameters != call.after and call.today.kind != "method":
        when["no decorator still takes the old order"] = proven(call.today.parameters is not None)
    fault = f"takes `{taker}` where {call.old} took `{first}`"
    message = f"`{call.word}` {fault if taker else f'takes `{first}` only by keyword now'}"
    edit = call.edit(keyword_from=first, rename=renamed, drop=gone)
    requires = {**edit.requires, **is_old}
    for name in gone:
        requires[f"`{name}`, which is gone, changed no result"] = proven(only_reports(name))
    advice = edit.obstacle
    if use.is_partial:
        advice = f"Pass `{first}` and what follows by keyword, also where the partial is called."
    if lost := [name for name in gone if not (only_reports(name) or _is_default(name, call))]:
        advice = f"`{lost[0]}` is gone, so the call has to be changed by hand."
    elif any(kinds.get(renamed.get(name, name)) == "positional" for name in passed[index:]):
        advice = f"Pass the arguments in today's order: {', '.join(new)}."
    edits = [] if advice else edit.edits()
    fix = Fix("each argument still goes to the same parameter", edits, requires) if edits else None
    return call.finding(message, when, fix=fix, advice=advice, subject=call.word)


def _behind_star(call: ChangedCall) -> Finding | None:
    """Reports a `*` that may reach a place which another parameter has taken."""
    use, old, new = call.use, places(call.before), places(call.after)
    if not use.is_direct or use.taken or not any(_is_own_star(e, call) for e in use.positional):
        return None
    count = _count(use.positional, call.facts)
    reached = list(takewhile(lambda name: name not in call.given.keywords, old[:count]))
    moved = _moved(call, reached)
    if not moved or (index := old.index(moved[0])) >= len(new):
        return None
    when = _claims(call, old[: index + 1])
    when[f"the `*` passes `{moved[0]}`"] = proven(count is not None)
    message = f"`{call.word}` takes `{new[index]}` where {call.old} took `{moved[0]}`"
    return call.finding(message, when, advice=HIDDEN, subject=call.word)


def _is_own_star(argument: ast.expr, call: ChangedCall) -> bool:
    """A function's `*args` does not count, as the calls of that function are checked."""
    if not isinstance(argument, ast.Starred):
        return False
    around = (vars(each).get("args") for each in call.facts.ancestors(call.use.call))
    stars = {e.vararg.arg for e in around if isinstance(e, ast.arguments) and e.vararg}
    return ast.unparse(argument.value) not in stars


def _count(arguments: Sequence[ast.expr], facts: Facts) -> int | None:
    """How many values the arguments pass, if each `*` is of a tuple that is written out."""
    count = 0
    for each in arguments:
        if not isinstance(each, ast.Starred):
            count += 1
            continue
        values = facts.origin(each.value)
        inner = _count(values.elts, facts) if isinstance(values, ast.Tuple) else None
        if inner is None:
            return None
        count += inner
    return count


def _renamed(call: ChangedCall, passed: list[str]) -> dict[str, str]:
    """The parameters that only got another name in their place."""
    old_names, new_names = ({each.name for each in one} for one in (call.before, call.after))
    pairs = zip(passed, places(call.after), strict=False)
    return {old: new for old, new in pairs if old not in new_names and new not in old_names}


def _moved(call: ChangedCall, passed: list[str]) -> list[str]:
    renamed, todays = _renamed(call, passed), dict(enumerate(places(call.after)))
    return [name for i, name in enumerate(passed) if renamed.get(name, name) != todays.get(i)]


def _claims(call: ChangedCall, passed: list[str]) -> dict[str, Answer]:
    def agrees(api: SourceApi) -> bool:
        member = api.look_up(call.old_name)
        then = signature_in(member, call.use, call.facts) or ()
        # A decorator may still take by position what is declared keyword-only.
        order = places(with_positions(then) if member.parameters is None else then)
        return order[: len(passed)] == passed

    return call.claims(agrees)


def _is_default(name: str, call: ChangedCall) -> bool:
    value = call.given[name]
    default = next(each.default for each in call.before if each.name == name)
    return (
        not isinstance(value, ast.Starred)
        and literal(value) is not ...
        and repr(literal(value)) == default
    )
