"""The version bounds of one pin: what they admit, and how they are written once raised."""

from __future__ import annotations

import re
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from autofix.source.pins import Pin
from autofix.source.requirements import Release, alternatives, bounds_in

_CLAUSE = re.compile(r"(\s*(===?|[<>~!]=|[<>=~^]|)\s*)v?(\d[\w.!]*?)(\.?\*)?(?:\+[\w.]+)?\s*")


class _Clause(NamedTuple):
    opening: str
    """The operator with the spaces around it."""
    operator: str
    version: Version
    star: str
    allowed: SpecifierSet
    text: str


class Bounds:
    def __init__(self, pin: Pin) -> None:
        """Raises ValueError for bounds that it cannot read."""
        self._is_conda = pin.syntax == "conda"
        texts = alternatives(bounds_in(pin.text)[1])
        self._alternatives = [[self._clause(text) for text in each] for each in texts]
        # Raised bounds are made from the newest alternative, and take the place of all.
        self._clauses = max(self._alternatives, key=lambda each: each[0].version)

    def _clause(self, text: str) -> _Clause:
        if not (found := _CLAUSE.fullmatch(text)):
            raise ValueError(text)
        opening, operator, number, star = found.groups("")
        try:
            version = Version(number)
            allowed = SpecifierSet(self._standard(operator, version, bool(star)))
        except (InvalidVersion, InvalidSpecifier) as problem:
            raise ValueError(text) from problem
        return _Clause(opening, operator, version, star, allowed, text)

    def _standard(self, operator: str, version: Version, has_star: bool) -> str:
        """Spells a clause of conda or Poetry as pip does."""
        major, minor = version.major, version.minor
        match operator:
            case "^" if major:
                return f">={version},<{major + 1}"
            case "^" | "~":
                return f">={version},<{major}.{minor + 1}"
            case "" | "=" if self._is_conda:
                return f"=={version}.*"
            case "" | "=" | "==" | "===" | "!=":
                return f"{'!=' if operator == '!=' else '=='}{version}{'.*' * has_star}"
        return f"{operator}{version}"

    @property
    def exact(self) -> Version | None:
        """The one version that they name, if they do."""
        first, *others = (clause for each in self._alternatives for clause in each)
        is_exact = first.operator in ("", "=", "==", "===") and not first.star and not others
        return first.version if is_exact else None

    def admit(self, version: Version) -> bool:
        return any(not _refusing(each, version) for each in self._alternatives)

    def are_below(self, version: Version) -> bool:
        """Whether they refuse the version, and only for being too new."""
        refusing = _refusing(self._clauses, version)
        is_ceiling = (c.operator not in ("!=", ">") and c.version <= version for c in refusing)
        return bool(refusing) and all(is_ceiling)

    def moved_to(self, version: Version, floor: Release | None) -> str:
        """Returns bounds of the same kind that admit the version, and nothing below `floor`."""
        refusing = _refusing(self._clauses, version)
        texts = (
            _moved(c, version, self._is_conda) if c in refusing else _lifted(c, floor)
            for c in self._clauses
        )
        is_open = all(each.operator in ("<", "<=", "!=") for each in self._clauses)
        lower = [f">={_shown(floor)}"] if floor and is_open else []
        return ",".join([*lower, *texts])

    def from_release(self, floor: Release, stop: Release | None) -> str:
        """Returns a range, as autofix does not know which patch releases exist and install."""
        first = self._clauses[0]
        space = " " if first.operator and first.opening.endswith(" ") else ""
        barred = (
            c.text for c in self._clauses if c.operator == "!=" and release_of(c.version) >= floor
        )
        ceiling = [f"<{space}{_shown(stop)}"] if stop else []
        return ",".join([f">={space}{_shown(floor)}", *barred, *ceiling])


def _refusing(clauses: list[_Clause], version: Version) -> list[_Clause]:
    return [each for each in clauses if not each.allowed.contains(version, prereleases=True)]


def _moved(clause: _Clause, version: Version, is_conda: bool) -> str:
    if clause.operator == "<":
        return f"{clause.opening}{version.major}.{version.minor + 1}"
    size = len(clause.version.release)
    if clause.star:
        return f"{clause.opening}{_first_parts(version, size)}{clause.star}"
    # The pin keeps its precision, unless it would then still refuse the version.
    short = _first_parts(version, max(size, 2))
    is_range = clause.operator in ("^", "~", "~=") or (is_conda and clause.operator in ("", "="))
    return clause.opening + (short if is_range and not version.is_prerelease else version.public)


def _first_parts(version: Version, size: int) -> str:
    return ".".join(map(str, (*version.release, 0)[:size]))


def _lifted(clause: _Clause, floor: Release | None) -> str:
    if floor and clause.operator in (">", ">=") and release_of(clause.version) < floor:
        return clause.opening.replace(clause.operator, ">=") + _shown(floor)
    return clause.text


def release_of(version: Version) -> Release:
    return version.major, version.minor


def _shown(release: Release) -> str:
    return ".".join(map(str, release))
