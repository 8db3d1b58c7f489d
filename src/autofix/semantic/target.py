"""The library releases that the mended code has to run on."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from autofix.errors import AutofixError

Release = tuple[int, int]


def _series(*last_minors: tuple[int, int]) -> tuple[Release, ...]:
    return tuple((major, minor) for major, last in last_minors for minor in range(last + 1))


KNOWN_RELEASES: dict[str, tuple[Release, ...]] = {
    "torch": _series((1, 13), (2, 13)),
    "torchvision": _series((0, 28))[2:],
    "numpy": _series((1, 26), (2, 4))[14:],
    "python": _series((3, 13))[6:],
    "transformers": _series((2, 11), (3, 5), (4, 57), (5, 27)),
    "pillow": _series((5, 4), (6, 2), (7, 2), (8, 4), (9, 5), (10, 4), (11, 3), (12, 3), (13, 0)),
    "pyyaml": ((3, 13), (5, 1), (5, 2), (5, 3), (5, 4), (6, 0)),
}


@dataclass(frozen=True)
class Target:
    """A package that is not named stands at the newest release we know."""

    ranges: dict[str, tuple[Release, ...]] = field(default_factory=dict)
    removed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The library names that the rules know to be gone, each with the first release without it."""

    @classmethod
    def parse(cls, requirements: Sequence[str]) -> Target:
        """Takes requirements such as `torch>=1.8,<2` and `transformers==4.x`."""
        ranges: dict[str, tuple[Release, ...]] = {}
        for requirement in requirements:
            package, releases = _releases(requirement)
            ranges[package] = tuple(r for r in releases if r in ranges.get(package, releases))
            if not ranges[package]:
                oldest, *_, newest = (f"{a}.{b}" for a, b in KNOWN_RELEASES[package])
                raise AutofixError(
                    f"target {requirement!r} leaves no release of {package} that autofix knows "
                    f"({oldest} to {newest})"
                )
        return cls(ranges)

    def releases(self, package: str) -> tuple[Release, ...]:
        """Oldest first, never empty."""
        return self.ranges.get(package) or KNOWN_RELEASES[package][-1:]

    def reaches(self, since: str) -> bool:
        """Whether some target release is at least `since`, as in "torch 1.11"."""
        package, release = split_release(since)
        return self.releases(package)[-1] >= release

    def always_has(self, since: str) -> bool:
        """Whether every target release is at least `since`."""
        package, release = split_release(since)
        return self.releases(package)[0] >= release


def split_release(since: str) -> tuple[str, Release]:
    """The text "torch 1.11" gives ("torch", (1, 11))."""
    package, version = since.split()
    major, minor = version.split(".")
    return package, (int(major), int(minor))


def _releases(requirement: str) -> tuple[str, list[Release]]:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    package, bounds = re.split(r"(?=[^\w-]|$)", requirement.strip().lower(), maxsplit=1)
    if package not in KNOWN_RELEASES:
        known = ", ".join(sorted(KNOWN_RELEASES))
        raise AutofixError(f"target {requirement!r} names none of {known}")
    # Breaks come with minor releases, so a patch number says nothing more.
    bounds = re.sub(r"((?:==|>=)\s*\d+\.\d+)\.\d+", r"\1", bounds.replace(".x", ".*"))
    bounds = re.sub(r"(==\s*\d+)(?![\d.])", r"\1.*", bounds)
    try:
        allowed = SpecifierSet(bounds)
    except InvalidSpecifier:
        raise AutofixError(f"target {requirement!r} is not a range such as torch>=1.8") from None
    return package, [(a, b) for a, b in KNOWN_RELEASES[package] if f"{a}.{b}" in allowed]
