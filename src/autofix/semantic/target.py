"""The library releases that the mended code has to run on."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from autofix.errors import AutofixError
from autofix.semantic.packages import Package, Release, parse_release

_NEWEST = (sys.maxsize, 0)


@dataclass(frozen=True)
class Target:
    """A package that is not named stands at the newest release we know."""

    packages: Mapping[str, Package] = field(repr=False)
    """The libraries of the catalogue, by name."""
    ranges: dict[str, tuple[Release, ...]] = field(default_factory=dict)
    removed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The names that rules in Python know to be gone, each with the first release without it."""

    @classmethod
    def parse(cls, requirements: Sequence[str], packages: Iterable[Package]) -> Target:
        """Takes requirements such as `torch>=1.8,<2` and `transformers==4.x`."""
        target = cls({package.name: package for package in packages})
        for requirement in requirements:
            package, releases = target._allowed_by(requirement)
            earlier = target.ranges.get(package.name, releases)
            target.ranges[package.name] = tuple(each for each in releases if each in earlier)
            if not target.ranges[package.name]:
                known = [f"{major}.{minor}" for major, minor in package.releases]
                raise AutofixError(
                    f"target {requirement!r} leaves no release of {package.name} that autofix "
                    f"knows ({known[0]} to {known[-1]})"
                )
        return target

    def spanning(self, requirement: str) -> Target:
        """Another target, of the releases that one requirement allows."""
        return Target.parse([requirement], self.packages.values())

    def releases(self, package: str) -> tuple[Release, ...]:
        """Oldest first, never empty. A library outside the catalogue is newer than any change."""
        return self.ranges.get(package) or (self.newest(package),)

    def newest(self, package: str) -> Release:
        known = self.packages.get(package)
        return next(reversed(known.releases)) if known else _NEWEST

    def reaches(self, since: str) -> bool:
        """Whether some target release is at least `since`, as in "torch 1.11"."""
        package, release = split_release(since)
        return self.releases(package)[-1] >= release

    def always_has(self, since: str) -> bool:
        """Whether every target release is at least `since`."""
        package, release = split_release(since)
        return self.releases(package)[0] >= release

    def titled(self, since: str) -> str:
        """The text "numpy 2.0" gives "NumPy 2.0"."""
        package, release = since.split()
        return f"{self.packages[package].title} {release}" if package in self.packages else since

    def package_of(self, name: str) -> Package | None:
        """The library that a dotted name is imported from. The standard library gives None."""
        top = name.partition(".")[0]
        return next((each for each in self.packages.values() if top in each.imports), None)

    def distribution(self, name: str) -> Package | None:
        """The library that a requirement names."""
        name = re.sub(r"[_.]", "-", name.lower())
        return next((each for each in self.packages.values() if name in each.distributions), None)

    def added_in(self, name: str) -> str | None:
        return self._owner(name).added.get(name)

    def removed_in(self, name: str) -> str | None:
        return self._owner(name).removed.get(name) or self.removed.get(name)

    def _owner(self, name: str) -> Package:
        return self.package_of(name) or self.packages["python"]

    def _allowed_by(self, requirement: str) -> tuple[Package, list[Release]]:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        name, bounds = re.split(r"(?=[^\w-]|$)", requirement.strip().lower(), maxsplit=1)
        if not (package := self.distribution(name)):
            known = ", ".join(sorted(self.packages))
            raise AutofixError(f"target {requirement!r} names none of {known}")
        # Breaks come with minor releases, so a patch number says nothing more.
        bounds = re.sub(r"((?:==|>=)\s*\d+\.\d+)\.\d+", r"\1", bounds.replace(".x", ".*"))
        bounds = re.sub(r"(==\s*\d+)(?![\d.])", r"\1.*", bounds)
        try:
            allowed = SpecifierSet(bounds)
        except InvalidSpecifier:
            problem = f"target {requirement!r} is not a range such as torch>=1.8"
            raise AutofixError(problem) from None
        return package, [(a, b) for a, b in package.releases if f"{a}.{b}" in allowed]


def split_release(since: str) -> tuple[str, Release]:
    """The text "torch 1.11" gives ("torch", (1, 11))."""
    package, version = since.split()
    return package, parse_release(version)
