"""The library releases that the mended code has to run on."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from autofix.errors import AutofixError
from autofix.semantic.packages import Package, Release, parse_release
from autofix.source.requirements import canonical

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

    from autofix.environment.environment import Environment

_NEWEST = (sys.maxsize, 0)


class LaterTarget(NamedTuple):
    package: str
    release: str
    newest_known: str


@dataclass(frozen=True)
class Target:
    """A package that is not named stands at the newest release we know."""

    packages: Mapping[str, Package] = field(repr=False)
    """The libraries of the catalogue, by name."""
    ranges: dict[str, tuple[Release, ...]] = field(default_factory=dict)
    removed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The names that rules in Python know to be gone, each with the first release without it."""
    triggers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The words that rules in Python look at, each with the group of one such rule."""
    environment: Environment | None = field(default=None, repr=False)
    """For the rules that may ask it, this decides the guards."""

    @classmethod
    def parse(cls, requirements: Sequence[str], packages: Iterable[Package]) -> Target:
        """Takes requirements such as `torch>=1.8,<2` and `transformers==4.x`."""
        target = cls({package.name: package for package in packages})
        bounds: dict[str, SpecifierSet] = {}
        for requirement in requirements:
            package, allowed = target._bounds_of(requirement)
            allowed = bounds[package.name] = bounds.get(package.name, allowed) & allowed
            known = [each for each in package.releases if _shown(each) in allowed]
            target.ranges[package.name] = tuple(known or _first_later(package, allowed))
            if not target.ranges[package.name]:
                raise AutofixError(
                    f"target {requirement!r} leaves no release of {package.name} that autofix "
                    f"knows ({_shown(min(package.releases))} and later)"
                )
        return target

    @property
    def later(self) -> list[LaterTarget]:
        """The packages whose target is later than any release that autofix knows."""
        return [
            LaterTarget(name, _shown(releases[0]), _shown(self.newest(name)))
            for name, releases in sorted(self.ranges.items())
            if releases[0] > self.newest(name)
        ]

    def spanning(self, requirement: str) -> Target:
        """Another target, of the releases that one requirement allows."""
        return Target.parse([requirement], self.packages.values())

    def requirements_for(self, installed: Mapping[str, str]) -> list[str]:
        """Names the installed release of each package that this target does not name.

        A release that is not listed counts as the listed one before it, or as the oldest.
        """
        found = []
        for package in self.packages.values():
            versions = (installed.get(name, "") for name in package.distributions)
            numbers = re.match(r"(?:\d+!)?(\d+)(?:\.(\d+))?", next(filter(None, versions), ""))
            release = (int(numbers[1]), int(numbers[2] or 0)) if numbers else (0, 0)
            # A build without a version calls itself 0.0.
            if release == (0, 0) or package.name in self.ranges:
                continue
            if release < max(package.releases):
                earlier = (each for each in package.releases if each <= release)
                release = max(earlier, default=min(package.releases))
            found.append(f"{package.name}=={_shown(release)}")
        return found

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
        name = canonical(name)
        return next((each for each in self.packages.values() if name in each.distributions), None)

    def added_in(self, name: str) -> str | None:
        return self._owner(name).added.get(name)

    def removed_in(self, name: str) -> str | None:
        return self._owner(name).removed.get(name) or self.removed.get(name)

    def knows_calls_of(self, name: str) -> bool:
        """Whether the catalogue or a rule is about a function, under any of its names."""
        from fnmatch import fnmatchcase

        if not (package := self.package_of(name)):
            return False
        word, called = name.rpartition(".")[2], package.called()
        is_listed = any(each.endswith(f".{word}") or fnmatchcase(name, each) for each in called)
        is_gone = any(map(self.removed_in, accumulate(name.split("."), "{}.{}".format)))
        return is_listed or is_gone or word in self.triggers

    def _owner(self, name: str) -> Package:
        return self.package_of(name) or self.packages["python"]

    def _bounds_of(self, requirement: str) -> tuple[Package, SpecifierSet]:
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
        return package, allowed


def _first_later(package: Package, allowed: SpecifierSet) -> list[Release]:
    """The first release that the bounds allow after the known ones, if there is one."""
    newest = max(package.releases)
    numbers = ([*map(int, re.findall(r"\d+", each.version)), 0, 0] for each in allowed)
    named = [newest, *((major, minor) for major, minor, *_ in numbers)]
    near = sorted((major, minor + step) for major, minor in named for step in (0, 1))
    return [each for each in near if each > newest and _shown(each) in allowed][:1]


def _shown(release: Release) -> str:
    return "{}.{}".format(*release)


def latest(releases: Iterable[str]) -> tuple[str, ...]:
    """Of releases such as "torch 1.11", the last of each package."""
    return tuple({each.split()[0]: each for each in sorted(releases, key=split_release)}.values())


def split_release(since: str) -> tuple[str, Release]:
    """The text "torch 1.11" gives ("torch", (1, 11))."""
    package, version = since.split()
    return package, parse_release(version)
