"""The release of a library that the code must run on: the installed one, or else the target."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from autofix.environment.members import Api, Member
from autofix.releases.installed import installed_sources
from autofix.releases.releases import Releases
from autofix.releases.source_api import SourceApi
from autofix.releases.sources import Sources, Unavailable
from autofix.rules.facts import Facts

_T = TypeVar("_T")


def releases_of(facts: Facts) -> Releases:
    assert facts.releases, "only a rule that needs --download may ask"
    return facts.releases


def once(facts: Facts, key: object, make: Callable[[], _T]) -> _T:
    """Keeps a result for the whole run."""
    memo = releases_of(facts).memo
    if key not in memo:
        memo[key] = make()
    found: _T = memo[key]
    return found


def is_defunct(top: str, facts: Facts) -> bool:
    """Whether the catalogue knows that a library's last release no longer imports.

    Nothing of it can then be used, so all its names count as gone.
    """
    target, since = facts.target, facts.target.removed_in(top)
    if not (since and (package := target.package_of(top)) and package.name == top):
        return False
    if facts.environment:
        return facts.environment.look_up(top).status in ("broken", "not installed")
    return target.reaches(since) and target.releases(top)[-1] >= target.newest(top)


class _Nothing:
    """What a defunct library offers."""

    def look_up(self, dotted: str) -> Member:
        return Member(".".join(dotted.split(".")[:2]), "missing")


def distribution_of(top: str, facts: Facts) -> str | None:
    """The distribution that gives a top-level module. The project has no say in this."""
    own, package = canonicalize_name(top), facts.target.package_of(top)
    listed = package.on_index(top) if package else None
    is_off_the_index = package and package.name == own and not listed
    if not facts.environment or is_off_the_index or is_defunct(top, facts):
        return listed
    names = facts.environment.distributions_of(top)
    # The parts of a namespace package cannot be told apart by the top-level name.
    return next(
        (each for each in (own, listed) if each in names), names[0] if len(names) == 1 else None
    )


def todays_version(distribution: str, facts: Facts) -> Version | None:
    if facts.environment and distribution in facts.environment.installed:
        try:
            return Version(Version(facts.environment.installed[distribution]).public)
        except InvalidVersion:
            return None
    package, published = facts.target.distribution(distribution), releases_of(facts)
    if not package or isinstance(listed := published.versions(distribution), Unavailable):
        return None
    target = facts.target.releases(package.name)[-1]
    final = (each.version for each in listed if not (each.version.is_prerelease or each.is_yanked))
    return max((each for each in final if (each.major, each.minor) <= target), default=None)


def todays_sources(top: str, facts: Facts) -> Sources | None:
    """Without an environment, this downloads the target release."""
    if not (name := distribution_of(top, facts)) or is_defunct(top, facts):
        return None
    if environment := facts.environment:
        installed, path = environment.distributions[name], environment.path
        return once(facts, (todays_sources, name), lambda: installed_sources(installed, path))
    version = once(facts, (todays_version, name), lambda: todays_version(name, facts))
    found = version and releases_of(facts).sources(name, version)
    return found if isinstance(found, Sources) else None


def todays_api(top: str, facts: Facts) -> Api | None:
    if is_defunct(top, facts):
        return _Nothing()
    if facts.environment:
        return facts.environment
    sources = todays_sources(top, facts)
    return SourceApi(sources) if sources else None
