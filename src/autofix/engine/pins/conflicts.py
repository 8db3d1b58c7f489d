"""Decides which pins exclude a release that they should allow, and what they become."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.version import Version

from autofix.engine.pins.bounds import Bounds, release_of
from autofix.engine.pins.floors import Floor, floors_of, followers
from autofix.engine.pins.governing import Governing
from autofix.semantic.packages import Release
from autofix.semantic.target import Target
from autofix.source.pins import Pin
from autofix.source.requirements import canonical, parse_requirement

if TYPE_CHECKING:
    from pathlib import Path

    from autofix.environment.environment import Environment


class Conflict(NamedTuple):
    pin: Pin
    excluded: str
    """The release, and why it matters."""
    bounds: str
    """What the pin's bounds become. It is empty where they would have to be lowered."""
    is_installed: bool = False
    """The excluded release is that of the environment."""


class Conflicts:
    def __init__(
        self, governing: Governing, target: Target, environment: Environment | None
    ) -> None:
        self._governing, self._target, self._environment = governing, target, environment

    def among(
        self, needs: Mapping[Path, Collection[str]], imports: Mapping[Path, Collection[str]]
    ) -> list[Conflict]:
        """Takes the releases that fixes need and the imported modules, each by their place."""
        floors: dict[Pin, Floor] = {}
        used: dict[Pin, None] = {}
        for place in sorted({*needs, *imports}):
            own = dict.fromkeys(self._used(place, imports[place]) if place in imports else ())
            for floor in [*floors_of(needs.get(place, ()), self._target), *self._keeping_up(own)]:
                for pin in self._governing.pins(place, floor.library):
                    if pin.requirement.stop > floor.above:
                        floors[pin] = max(floors.get(pin, floor), floor, key=lambda f: f.release)
            used |= own
        found = (self._conflict(pin, floors.get(pin), pin in used) for pin in {*floors, *used})
        return sorted(filter(None, found), key=_position)

    def is_met(self, pin: Pin) -> bool:
        """Whether the environment shows that a pin installs there, or that it is for another."""
        if not self._environment:
            return False
        with suppress(ValueError):
            installed = self._installed(pin)
            return Bounds(pin).admit(installed) if installed else not self._holds(pin.text)
        return False

    def _conflict(self, pin: Pin, floor: Floor | None, is_used: bool) -> Conflict | None:
        library = self._governing.library(pin.requirement.name)
        package, least = self._target.packages.get(library), floor.release if floor else None
        title = package.title if package else library
        try:
            bounds = Bounds(pin)
        except ValueError:
            return None
        is_short = least is not None and pin.requirement.stop <= least
        installed = self._installed(pin)
        if installed and (is_used or is_short) and not bounds.admit(installed):
            new = bounds.moved_to(installed, least) if bounds.are_below(installed) else ""
            return Conflict(pin, f"{title} {installed}, which is installed", new, is_installed=True)
        if not (floor and is_short):
            return None
        excluded = "{} {}.{}, which {}".format(title, *floor.release, floor.cause)
        if package and library == "python":
            # The newest Python would have no builds of the releases that stay pinned.
            first = max(floor.release, min(package.releases))
            new = f"={first[0]}.{first[1]}" if pin.syntax == "conda" else ""
            return Conflict(pin, excluded, new or bounds.from_release(first, None))
        return Conflict(pin, excluded, bounds.from_release(floor.release, self._stop(floor)))

    def _stop(self, floor: Floor) -> Release | None:
        """The first release after the target, if the code was not mended for the newest."""
        last = self._target.releases(floor.library)[-1]
        is_capped = floor.release <= last < self._target.newest(floor.library)
        return (last[0], last[1] + 1) if is_capped else None

    def _installed(self, pin: Pin) -> Version | None:
        """The version in the environment, unless the pin or the target is meant for another."""
        if not (environment := self._environment) or not self._holds(pin.text):
            return None
        name = pin.requirement.name
        package = self._target.distribution(name)
        names = package.distributions if package and pin.syntax == "conda" else [name]
        versions = {**environment.installed, "python": environment.python_version}
        for each in filter(versions.__contains__, map(canonical, names)):
            with suppress(ValueError):
                version = Version(Version(versions[each]).public)
                is_target = not package or release_of(version) in self._target.releases(
                    package.name
                )
                return version if is_target else None
        return None

    def _holds(self, requirement: str) -> bool:
        """Whether a requirement's marker holds in the environment, which is on this machine."""
        assert self._environment
        full = self._environment.python_version
        values = {"python_full_version": full, "python_version": full.rpartition(".")[0]}
        with suppress(ValueError, KeyError):
            return Marker(requirement.partition(";")[2]).evaluate({**values, "extra": ""})
        return True

    def _used(self, place: Path, modules: Iterable[str]) -> Iterator[Pin]:
        """Yields the pins of Python, of the imported libraries, and those that these rule out."""
        assert self._environment
        environment, library = self._environment, self._governing.library
        names = sorted({name for each in modules for name in environment.distributions_of(each)})
        for name in ["python", *names]:
            yield from self._governing.pins(place, library(name))
        for name in names:
            for text in filter(self._holds, environment.distributions[name].requirements):
                with suppress(ValueError):
                    needed = Requirement(text)
                    pins = self._governing.pins(place, library(needed.name))
                    yield from (pin for pin in pins if _rules_out(needed, pin))
                    other = canonical(needed.name)
                    if other in environment.installed and other not in names:
                        names.append(other)

    def _keeping_up(self, pins: Iterable[Pin]) -> Iterator[Floor]:
        """Yields what the libraries that are built for an installed release have to allow."""
        for pin in pins:
            package = self._target.distribution(pin.requirement.name)
            if package and (version := self._installed(pin)):
                yield from followers(package, release_of(version), self._target)


def _rules_out(needed: Requirement, pin: Pin) -> bool:
    if version := Bounds(pin).exact:
        return not needed.specifier.contains(version, prereleases=True)
    span = parse_requirement(f"{needed.name}{needed.specifier}")
    return span is not None and pin.requirement.stop <= span.first


def _position(conflict: Conflict) -> tuple[Path, tuple[int, int], str]:
    pin = conflict.pin
    return pin.path, pin.start or (pin.line or 0, 0), pin.text
