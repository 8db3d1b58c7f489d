"""Writes out the old default of a parameter that a call leaves out, if today's differs."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from autofix.environment.members import COMPUTED, Parameter
from autofix.libraries.call_edits import omits
from autofix.libraries.old_releases.changed_calls import ChangedCall, changed_calls
from autofix.libraries.old_releases.moved_arguments import places
from autofix.libraries.old_releases.option_names import only_reports, protects
from autofix.libraries.old_releases.today import todays_sources
from autofix.libraries.templates import Template
from autofix.releases.definitions import reader_of
from autofix.releases.parameters import KEPT, ParameterUse
from autofix.releases.source_api import SourceApi
from autofix.rewrite.calls import change_call
from autofix.rewrite.code import Code
from autofix.rewrite.edits import Edit, replace
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, proven

_PLACEHOLDER = re.compile(
    r"(?i).*(?:warn|deprecat).*|\W*_*(?:not?[-_ ]?(?:set|given|specified|value|default)|unset|"
    r"default|undefined|sentinel)_*\W*"
)
_WORD = re.compile(r"[A-Za-z][\w-]*")


class _Difference(NamedTuple):
    value: Any
    """What the old release used. It is `...` if the source does not show that."""
    is_real: Answer
    """Whether today's default means something else."""


def changed_defaults(facts: Facts) -> Iterator[Finding]:
    for call in changed_calls(facts):
        todays = {each.name: each for each in call.after if each.kind in ("either", "keyword")}
        # An argument that has moved may fill the parameter, until its own fix has named it.
        filled = places(call.after)[: len(call.use.positional)]
        for name, _, default in call.before:
            new = todays.get(name)
            if default is None or not new or name in filled or name[0] == "_" or only_reports(name):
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
    if (difference := _difference(old, new, default, parameter.is_required)) is None:
        return None

    def agrees(api: SourceApi) -> bool:
        then = ParameterUse.of(api.reader, call.old_name, name)
        return bool(then and _is_same(then.default, old.default))

    value, when = difference.value, call.claims(agrees)
    when["the two defaults mean different things"] = difference.is_real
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
    requires[f"today's release takes `{value!r}`"] = _is_accepted(value, default, old, new)
    edits = _edits(call, name, repr(value), is_omitted)
    fix = Fix("the old default is written out", edits, requires, either_way=True) if edits else None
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


def _difference(
    old: ParameterUse, new: ParameterUse | None, default: Any, is_required: bool
) -> _Difference | None:
    """Returns None unless there is evidence that the result changes."""
    if _is_same(old.default, default) or (old.default is ... and default is ...):
        return None
    value, stand_in = old.default, new.stand_in if new else KEPT
    meant = default if stand_in is KEPT else stand_in
    if _is_placeholder(value):
        then = ... if old.stand_in is KEPT else old.stand_in
        if is_required and value is None:
            return _Difference(None, YES)
        # "warn" announces a change, which the other placeholders do not.
        is_announced = isinstance(value, str) and "warn" in value.lower()
        if _is_same(then, meant) or _is_placeholder(meant) or (then is ... and not is_announced):
            return None
        return _Difference(then, UNKNOWN)
    if is_required:
        return _Difference(value, YES)
    if _is_same(value, meant) or _is_same(old.stand_in, meant):
        return None
    if not _is_placeholder(default) or not _is_placeholder(meant):
        return _Difference(value, YES)
    # A new `None` mostly stands for the old value. It may not, if nothing takes its place.
    is_own_value = default is None and stand_in is KEPT and new and not new.is_handed_on
    is_suspect = value and is_own_value and new and not new.holds_literal(value)
    return _Difference(value, UNKNOWN) if is_suspect else None


def _is_accepted(value: Any, default: Any, old: ParameterUse, new: ParameterUse | None) -> Answer:
    if new is None:
        return UNKNOWN
    if (is_refused := new.refuses(value, old.tests)) is not False:
        return NO if is_refused else UNKNOWN
    if isinstance(value, str) and _WORD.fullmatch(value):
        is_choice = new.is_handed_on or new.tests or old.mentions(value)
        if new.mentions(value) or is_choice:
            return proven(new.mentions(value))
    is_replaced = new.stand_in is not KEPT
    kinds = {_kind(default), _kind(new.stand_in)}
    return proven(
        default is ... or _kind(value) in kinds or (is_replaced and _kind(value) is float)
    )


def _kind(value: Any) -> type:
    return {int: float, list: tuple}.get(type(value), type(value))


def _is_placeholder(value: Any) -> bool:
    return (
        value is None
        or value is ...
        or bool(isinstance(value, str) and _PLACEHOLDER.fullmatch(value))
    )


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return list(one) == list(other)
    return one is not ... and bool(one == other)
