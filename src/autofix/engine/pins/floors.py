"""Adds to the releases that fixes need those without which they cannot be installed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autofix.semantic.packages import Package, Release
from autofix.semantic.target import Target, split_release

NEEDED = "the fixes need"


class Floor(NamedTuple):
    library: str
    release: Release
    cause: str
    """Completes "torch 1.8, which ..."."""
    above: Release = (0, 0)
    """A pin that allows no later release than this is not bound by the floor."""


def floors_of(needs: Iterable[str], target: Target) -> list[Floor]:
    floors = [Floor(*split_release(need), NEEDED) for need in needs]
    for floor in floors:
        # A library that only has to keep up, if it is there at all, asks for nothing more.
        if floor.above == (0, 0) and (package := target.packages.get(floor.library)):
            for new in _implied(package, floor.release, target):
                if not any(_covers(each, new) for each in floors):
                    floors.append(new)
    return floors


def followers(package: Package, release: Release, target: Target) -> Iterator[Floor]:
    """Yields the first release of each library that is built for this one, or a later one."""
    for other in target.packages.values():
        pairs = _pairs(other, target) if other.built_for.startswith(f"{package.name} ") else {}
        if pairs:
            own = next((own for own, base in pairs.items() if base >= release), max(pairs))
            yield Floor(other.name, own, f"goes with {_named(package, release)}", min(pairs))


def _implied(package: Package, release: Release, target: Target) -> Iterator[Floor]:
    cause = f"{_named(package, release)} needs"
    for need in package.requirements(release):
        yield Floor(*split_release(need), cause)
    if package.built_for and (base := _pairs(package, target).get(release)):
        yield Floor(package.built_for.split()[0], base, cause)
    yield from followers(package, release, target)


def _pairs(package: Package, target: Target) -> dict[Release, Release]:
    """Each release is built for the last one of the other library that was out by its day."""
    name, first = split_release(package.built_for)
    days = target.packages[name].releases if name in target.packages else {}
    last = {
        own: max((each for each in days if days[each] <= day), default=(0, 0))
        for own, day in package.releases.items()
    }
    return {own: base for own, base in last.items() if base >= first}


def _covers(known: Floor, new: Floor) -> bool:
    return (
        known.library == new.library and known.release >= new.release and known.above <= new.above
    )


def _named(package: Package, release: Release) -> str:
    return "{} {}.{}".format(package.title, *release)
