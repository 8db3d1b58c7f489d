"""Judges from two releases' source if a default has changed, and if the old one still works."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from autofix.releases.parameters import KEPT, ParameterUse
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, proven

_PLACEHOLDER = re.compile(
    r"(?i).*(?:warn|deprecat).*|\W*_*(?:not?[-_ ]?(?:set|given|specified|value|default)|unset|"
    r"default|undefined|sentinel)_*\W*"
)
_WORD = re.compile(r"[A-Za-z][\w-]*")


class Difference(NamedTuple):
    value: Any
    """What the old release used. It is `...` if the source does not show that."""
    is_real: Answer
    """Whether today's default means something else."""


def difference_of(
    old: ParameterUse, new: ParameterUse | None, default: Any, is_required: bool
) -> Difference | None:
    """Returns None unless there is evidence that the result changes."""
    if is_same(old.default, default) or (old.default is ... and default is ...):
        return None
    value, stand_in = old.default, new.stand_in if new else KEPT
    meant = default if stand_in is KEPT else stand_in
    if _is_placeholder(value):
        then = ... if old.stand_in is KEPT else old.stand_in
        if is_required and value is None:
            return Difference(None, UNKNOWN)
        # "warn" announces a change, which the other placeholders do not.
        is_announced = isinstance(value, str) and "warn" in value.lower()
        if is_same(then, meant) or _is_placeholder(meant) or (then is ... and not is_announced):
            return None
        return Difference(then, UNKNOWN)
    if is_required:
        return Difference(value, YES)
    if is_same(value, meant) or is_same(old.stand_in, meant):
        return None
    if not _is_placeholder(default) or not _is_placeholder(meant):
        return Difference(value, YES)
    # A new `None` mostly stands for the old value. It may not, if nothing takes its place.
    is_own_value = default is None and stand_in is KEPT and new and not new.takers
    is_suspect = value and is_own_value and new and not new.holds_literal(value)
    return Difference(value, UNKNOWN) if is_suspect else None


def is_accepted(value: Any, default: Any, old: ParameterUse, new: ParameterUse | None) -> Answer:
    """Whether today's function takes the old value, with the meaning that it had."""
    if new is None:
        return UNKNOWN
    is_word = isinstance(value, str) and bool(_WORD.fullmatch(value))
    # A test that the word once got through may now look it up in another table.
    passed = set() if is_word and value not in new.choices else old.tests
    if (is_refused := new.refuses(value, passed)) is not False:
        return NO if is_refused else UNKNOWN
    if (declared := new.declared) is not None:
        if is_word:
            return YES if value in declared else NO if default in declared else UNKNOWN
        bounds = [each for each in declared if isinstance(each, int | float)]
        if _kind(value) is float and _kind(default) is float:
            return proven(all((value - each) * (default - each) > 0 for each in bounds))
        return proven(_kind(value) is _kind(default))
    if is_word and value not in new.choices and (value in old.choices or "own" in new.takers):
        return UNKNOWN
    if is_word and value in new.choices:
        return YES
    kinds = {_kind(default), _kind(new.stand_in)}
    is_number_for_word = new.stand_in is not KEPT and _kind(value) is float
    return proven(default is ... or _kind(value) in kinds or is_number_for_word)


def _kind(value: Any) -> type:
    return {int: float, list: tuple}.get(type(value), type(value))


def _is_placeholder(value: Any) -> bool:
    return (
        value is None
        or value is ...
        or bool(isinstance(value, str) and _PLACEHOLDER.fullmatch(value))
    )


def is_same(one: Any, other: Any) -> bool:
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return list(one) == list(other)
    return one is not ... and bool(one == other)
