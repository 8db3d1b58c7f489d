"""Reads one requirement, as pip, conda or Poetry write it, as a range of minor releases."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

Release = tuple[int, int]
OLDEST, NEWEST = (0, 0), (sys.maxsize, 0)
_NAME = re.compile(r"(?:[\w./-]+::)?([A-Za-z][\w.-]*)\s*(?:\[[^\]]*\])?\s*")
_BOUND = re.compile(r"(===?|[=~^]|[<>~!]=|[<>])?\s*v?(\d+)(?:\.(\d+))?(?:\.(\d+))?[\w.*+-]*")
_WHEEL = re.compile(r"([A-Za-z]\w*)-(\d+\.\d+)[^/\s]*\.whl")
# Conda writes a build after the version, and `conda list` a channel too.
_BUILD = re.compile(r"(?<=[\w*])(?:=|\s+\w).*")
_AND = re.compile(r",|(?<=[\w*])\s+(?=[<>=!~^])")


class Requirement(NamedTuple):
    name: str
    first: Release = OLDEST
    stop: Release = NEWEST
    """The first release that is too new."""


def parse_requirement(text: str) -> Requirement | None:
    """Returns None for other text. Bounds that it cannot read allow every release."""
    if wheel := _WHEEL.search(text):
        text = f"{wheel[1]}=={wheel[2]}"
    if not (named := _NAME.match(text := text.partition(";")[0].strip())):
        return None
    ranges = [_allowed_by(clauses) for clauses in alternatives(text[named.end() :].strip("()"))]
    return Requirement(named[1], min(it[0] for it in ranges), max(it[1] for it in ranges))


def _allowed_by(clauses: list[str]) -> tuple[Release, Release]:
    first, stop = OLDEST, NEWEST
    for clause in clauses:
        if not (bound := _BOUND.fullmatch(clause.strip())):
            return OLDEST, NEWEST
        numbers = [int(part[:9]) for part in bound.groups()[1:] if part]
        low, high = _range(bound[1] or "==", numbers)
        first, stop = max(first, low), min(stop, high)
    return (first, stop) if first < stop else (OLDEST, NEWEST)


def bounds_in(text: str) -> tuple[int | None, str]:
    """Returns where a requirement's bounds start, and their text. A wheel's cannot be edited."""
    if wheel := _WHEEL.search(text):
        return None, f"=={wheel[2]}.*"
    start = named.end() if (named := _NAME.match(text)) else 0
    bounds = text[start:].partition(";")[0].strip("() \t")
    return text.index(bounds, start), bounds


def alternatives(bounds: str) -> list[list[str]]:
    """Splits bounds at the "or" of Poetry and conda, and each part into its clauses."""
    return [_AND.split(part.strip()) for part in re.split(r"\|\|?", _BUILD.sub("", bounds))]


def _range(operator: str, numbers: list[int]) -> tuple[Release, Release]:
    major, minor, patch = [*numbers, 0, 0][:3]
    release, next_major = (major, minor), (major + 1, 0)
    following = (major, minor + 1) if len(numbers) > 1 else next_major
    match operator:
        case "!=":
            return OLDEST, NEWEST
        case ">" | ">=":
            return release, NEWEST
        case "<":
            return OLDEST, following if patch else release
        case "<=":
            return OLDEST, following
        case "~=":
            return release, following if len(numbers) > 2 else next_major
        case "^":
            return release, next_major if major else following
    return release, following


def canonical(name: str) -> str:
    """Spells a distribution's name as PEP 503 does. `packaging.utils` is too slow to import."""
    return re.sub(r"[-_.]+", "-", name).lower()
