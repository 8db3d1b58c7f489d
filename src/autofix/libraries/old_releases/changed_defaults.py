"""Writes out the old default of a parameter that a call leaves out, if today's differs."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from autofix.environment.members import COMPUTED, Parameter
from autofix.libraries.call_edits import omits
from autofix.libraries.old_releases.changed_calls import ChangedCall, changed_calls, places
from autofix.libraries.old_releases.default_values import difference_of, is_accepted, is_same
from autofix.libraries.old_releases.option_names import only_reports, protects
from autofix.libraries.old_releases.today import todays_sources
from autofix.libraries.templates import Template
from autofix.releases.definitions import reader_of
from autofix.releases.parameters import ParameterUse
from autofix.releases.source_api import SourceApi
from autofix.rewrite.calls import change_call
from autofix.rewrite.code import Code
from autofix.rewrite.edits import Edit, replace
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import UNKNOWN, Answer, proven


def changed_defaults(facts: Facts) -> Iterator[Finding]:
    for call in changed_calls(facts):
        todays = {each.name: each for each in call.after if each.kind in ("either", "keyword")}
        # An argument that has moved may fill the parameter, until its own fix has named it.
        filled = places(call.after)[: len(call.use.positional)]
        for name, _, default in call.before:
            new = todays.get(name)
            if default is None or not new or name in filled or name[0] == "_" or only_reports(name):
                continue
            if call.is_catalogued and not new.is_required:
                continue
            may_differ = default == COMPUTED or default != new.default
            if may_differ and not (is_omitted := omits(call.use, call.given, name, facts)).is_no:
                yield from filter(None, [_finding(call, new, is_omitted)])


def _finding(call: ChangedCall, parameter: Parameter, is_omitted: Answer) -> Finding | None:
    name, sources = parameter.name, todays_sources(call.use.name.partition(".")[0], call.facts)
    old = ParameterUse.of(call.old.api.reader, call.old_name, name)
    spellings = (call.today.defined_as, call.use.name) if sources else ()
    found = (ParameterUse.of(reader_of(sources), each, name) for each in spellings if sources)
    new = next(filter(None, found), None)
    if not old or not old.is_read or (new and not new.is_read):
        return None
    default = _value(parameter, new)
    if (difference := difference_of(old, new, default, parameter.is_required)) is None:
        return None

    def agrees(api: SourceApi) -> bool:
        then = ParameterUse.of(api.reader, call.old_name, name)
        return bool(then and is_same(then.default, old.default))

    value, when = difference.value, call.claims(agrees)
    is_taken = UNKNOWN if value is ... else is_accepted(value, default, old, new)
    # A value that is no longer taken has often only got another name.
    is_real = difference.is_real & proven(is_taken.is_yes or parameter.is_required)
    when["the two defaults mean different things"] = is_real
    requires = dict(when)
    when[f"the call leaves out `{name}`"] = is_omitted
    now = "another default" if default is ... else f"the default `{default!r}`"
    fault = f"needs `{name}` now" if parameter.is_required else f"has {now} for `{name}` now"
    shown = old.default if value is ... else value
    message = f"`{call.word}` {fault}, where {call.old} used `{shown!r}`"
    if protects(name):
        advice = "The new default may protect the program, so the old one is not written out."
        return call.finding(message, when, advice=advice, subject=name, severity="warning")
    if value is ... or not re.fullmatch(r"[^$\\]*", repr(value)):
        advice = f"Pass the value that {call.old} used."
        return call.finding(message, when, advice=advice, subject=name)
    requires[f"today's release takes `{value!r}`"] = is_taken
    edits = _edits(call, name, repr(value), is_omitted)
    fix = (
        Fix("the call now passes the value that was the default", edits, requires, either_way=True)
        if edits
        else None
    )
    advice = "" if fix else f"Pass `{name}={value!r}` unless `**` gives it."
    return call.finding(message, when, fix=fix, advice=advice, subject=name)


def _edits(call: ChangedCall, name: str, value: str, is_omitted: Answer) -> list[Edit]:
    """Where a later call or a `**` may pass the argument, the default gives way to that."""
    use = call.use
    spreads = [each.value for each in use.call.keywords if each.arg is None]
    if is_omitted.is_yes:
        return call.edit(old_default={name: value}).edits()
    if use.is_partial and not spreads:
        return [change_call(use.call, add={name: Template(value).code()})]
    if len(spreads) != 1 or (not use.is_direct and len(use.keywords) > len(use.call.keywords)):
        return []
    # The entries of a dict that an earlier fix wrote are kept in one display.
    match spreads[0]:
        case ast.Dict([*keys, None], [*values, rest]) if None not in keys:
            pairs = list(zip(filter(None, keys), values, strict=True))
        case rest:
            pairs = []
    holes = {
        f"{kind}{i}": each
        for i, pair in enumerate(pairs)
        for kind, each in zip("kv", pair, strict=True)
    }
    kept = "".join(f"$k{index}: $v{index}, " for index in range(len(pairs)))
    code = Code(
        f'{{{kept}"{name}": $value, **$rest}}', value=Template(value).code(), rest=rest, **holes
    )
    return [replace(spreads[0], code)]


def _value(parameter: Parameter, use: ParameterUse | None) -> Any:
    with suppress(ValueError, SyntaxError):
        if parameter.default not in (None, COMPUTED):
            return ast.literal_eval(parameter.default or "")
    return use.default if use else ...
