"""The version bounds of one pin: what they admit, and how they are written once raised."""

from __future__ import annotations

import re
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from autofix.source.pins import Pin
from autofix.source.requirements import Release, bounds_in, without_build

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
        clauses = without_build(bounds_in(pin.text)[1]).split(",")
        self._clauses = [self._clause(text) for text in clauses]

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
        first, *others = self._clauses
        is_exact = first.operator in ("", "=", "==", "===") and not first.star and not others
        return first.version if is_exact else None

    def admit(self, version: Version) -> bool:
        return not self._refusing(version)

    def are_below(self, version: Version) -> bool:
        """Whether they refuse the version, and only for being too new."""
        refusing = self._refusing(version)
        is_ceiling = (c.operator not in ("!=", ">") and c.version <= version for c in refusing)
        return bool(refusing) and all(is_ceiling)

    def _refusing(self, version: Version) -> list[_Clause]:
        return [c for c in self._clauses if not c.allowed.contains(version, prereleases=True)]

    def moved_to(self, version: Version, floor: Release | None) -> str:
        """Returns bounds of the same kind that admit the version, and nothing below `floor`."""
        refusing = self._refusing(version)
        texts = (_moved(c, version) if c in refusing else _lifted(c, floor) for c in self._clauses)
        is_open = all(each.operator in ("<", "<=", "!=") for each in self._clauses)
        return ",".join([f">={_shown(floor)}"] * bool(floor and is_open) + [*texts])

    def from_release(self, floor: Release, stop: Release | None) -> str:
        """Returns a range, as autofix does not know which patch releases exist and install."""
        first = self._clauses[0]
        space = " " * bool(first.operator and first.opening.endswith(" "))
        barred = (c.text for c in self._clauses if c.operator == "!=" and _pair(c) >= floor)
        ceiling = [f"<{space}{_shown(stop)}"] if stop else []
        return ",".join([f">={space}{_shown(floor)}", *barred, *ceiling])


def _moved(clause: _Clause, version: Version) -> str:
    if clause.operator == "<":
        return f"{clause.opening}{version.major}.{version.minor + 1}"
    if clause.star or clause.operator in ("", "=", "^", "~", "~="):
        size = len(clause.version.release)
        is_exact = clause.operator == "" and not clause.star and size > 2
        parts = (*version.release, 0)[: size if clause.star or size != 1 else 2]
        number = version.public if is_exact else ".".join(map(str, parts))
        return f"{clause.opening}{number}{clause.star}"
    return clause.opening + version.public


def _lifted(clause: _Clause, floor: Release | None) -> str:
    if floor and clause.operator in (">", ">=") and _pair(clause) < floor:
        return clause.opening.replace(clause.operator, ">=") + _shown(floor)
    return clause.text


def _pair(clause: _Clause) -> Release:
    return clause.version.major, clause.version.minor


def _shown(release: Release | None) -> str:
    return ".".join(map(str, release or ()))
