"""Chooses the release that a file was written for: by `--from`, by pins, or by what it uses."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from autofix.libraries.old_releases.origins import origin_of
from autofix.libraries.old_releases.search import Fit, Shelf, Wanted, all_agree, best_fit
from autofix.libraries.old_releases.today import (
    distribution_of,
    once,
    releases_of,
    todays_api,
    todays_sources,
    todays_version,
)
from autofix.libraries.old_releases.usage import Use, usage_of
from autofix.releases.pinned import allowed_by
from autofix.releases.releases import Published
from autofix.releases.source_api import SourceApi
from autofix.releases.sources import Sources, Unavailable
from autofix.rules.facts import Facts
from autofix.semantic.answers import UNKNOWN, Answer
from autofix.semantic.dating import Clues
from autofix.semantic.target import split_release
from autofix.source.pins import Pin
from autofix.source.requirements import NEWEST, Requirement, parse_requirement


@dataclass(frozen=True)
class OldRelease:
    api: SourceApi
    version: Version
    basis: str
    """One of `from`, `pin`, `names` and `dates`."""
    evidence: str
    possible: Sequence[Version] = field(default=(), repr=False)
    """The later releases that `--from` or the pins allow, up to today's."""
    refused: Collection[Use] = field(default=(), repr=False)

    @property
    def sources(self) -> Sources:
        return self.api.reader.sources

    def __str__(self) -> str:
        return f"{self.sources.name} {self.version}"


def old_release(
    top: str, facts: Facts, needing: Collection[str] = ()
) -> OldRelease | Unavailable | None:
    """The release of a top-level module that this file was written for. None if none is older.

    If that release lacks one of the dotted names in `needing`, another is sought that has them.
    """
    choice = choice_for(top, facts)
    return choice.release(tuple(map(Use, sorted(needing)))) if choice else None


def choice_for(top: str, facts: Facts) -> Choice | None:
    """Files with the same pins and the same history share one choice."""
    if not (name := distribution_of(top, facts)):
        return None
    clues = _clues(facts.module.path, name, facts)
    origin = origin_of(facts.module)
    # A copy was written for the release that it came from.
    if origin and canonicalize_name(origin.distribution) == name:
        text = f"{name}=={origin.version}"
        pin = Pin(parse_requirement(text) or Requirement(name), text, Path(), None)
        clues = Clues((pin,), "", True, None)
    return once(facts, (Choice, top, clues), lambda: Choice(top, name, clues, facts))


def _clues(path: Path, name: str, facts: Facts) -> Clues:
    assert facts.project.dating
    return facts.project.dating().clues(path, name)


class Choice:
    def __init__(self, top: str, name: str, clues: Clues, facts: Facts) -> None:
        self._top, self.name, self._clues, self._facts = top, name, clues, facts
        self._releases, self._usage = releases_of(facts), usage_of(facts)
        self._chosen: dict[tuple[Use, ...], OldRelease | Unavailable | None] = {}
        self._reasons: dict[Path, bool] = {}

    def has_reason(self, path: Path) -> bool:
        """Whether something says that a file is old, so that a download may be worth it."""
        if path not in self._reasons:
            self._reasons[path] = self._seems_old or (
                self._facts.environment is not None and bool(self.witnesses(path))
            )
        return self._reasons[path]

    @cached_property
    def _seems_old(self) -> bool:
        clues, target = self._clues, self._facts.target
        package = target.distribution(self.name)
        if not self._facts.environment:
            newest = target.releases(package.name if package else "")[-1]
            return any(pin.requirement.stop <= newest for pin in clues.pins)
        if not self._today or (clues.pins and not allowed_by(clues.pins, [self._today])):
            return bool(self._today)
        # The catalogue has the dates of its own libraries' silent changes.
        is_open = all(pin.requirement.stop == NEWEST for pin in clues.pins)
        if package or not is_open:
            return False
        if self._wanted.old or not clues.day:
            return bool(self._wanted.old)
        days = (each.day for each in self._published if each.version == self._today)
        return any(day and clues.day < day for day in days)

    def find(self, needed: tuple[Use, ...] = ()) -> OldRelease | Unavailable | None:
        if needed not in self._chosen:
            self._chosen[needed] = self._having(needed) if needed else self._choose()
        return self._chosen[needed]

    def release(self, needed: tuple[Use, ...] = ()) -> OldRelease | Unavailable | None:
        """Like `find`, and the report says what was found."""
        if isinstance(found := self.find(needed), OldRelease) and found.evidence:
            self._releases.chosen[self.name, found.basis, found.evidence, str(found.version)] = None
        elif isinstance(found, Unavailable):
            self._releases.failed(self.name, found.reason)
        return found

    def proof(self, old: OldRelease, path: Path, agrees: Callable[[SourceApi], bool]) -> Answer:
        """Whether a file cannot have been written for a later release that does not agree."""
        kept = (use for use in self.witnesses(path) if use not in old.refused)
        witnesses = [use for use in kept if use.is_shown_by(old.api)]
        later = [each for each in old.possible if each != self._today]
        is_mixed = any(
            self._is_near(use, path) for use in old.refused if use not in self._wanted.old
        )
        if old.basis != "from" and (is_mixed or (self._today in old.possible and not witnesses)):
            return UNKNOWN
        return all_agree(self._shelf, later, witnesses, agrees)

    def witnesses(self, path: Path) -> list[Use]:
        """What the code around a file uses, and today's release refuses."""
        return [use for use in self._wanted.old if self._is_near(use, path)]

    def _is_near(self, use: Use, path: Path) -> bool:
        return any(self._usage.near(path, each) for each in self._files_by_use.get(use, ()))

    @cached_property
    def _today(self) -> Version | None:
        return todays_version(self.name, self._facts)

    @cached_property
    def _published(self) -> list[Published]:
        found = self._releases.versions(self.name)
        return [] if isinstance(found, Unavailable) else found

    @cached_property
    def _shelf(self) -> Shelf:
        key, published = (Shelf, self.name), self._published
        return once(self._facts, key, lambda: Shelf(self._releases, self.name, published))

    @cached_property
    def _older(self) -> list[Version]:
        """The releases before today's, without pre-releases unless there are no others."""
        older = [e for e in self._published if self._today and e.version < self._today]
        final = [each for each in older if not (each.version.is_prerelease or each.is_yanked)]
        return [each.version for each in final or older]

    @cached_property
    def _files_by_use(self) -> dict[Use, list[Path]]:
        found: dict[Use, list[Path]] = {}
        for path in self._usage.naming(self._top):
            if _clues(path, self.name, self._facts) == self._clues:
                for use, is_relied_on in self._usage.of(path).items():
                    if is_relied_on and use.name.partition(".")[0] == self._top:
                        found.setdefault(use, []).append(path)
        return found

    @cached_property
    def _wanted(self) -> Wanted:
        today, uses = todays_api(self._top, self._facts), self._files_by_use.keys()
        old = dict.fromkeys(use for use in uses if today and use.is_refused_by(today))

        def is_unseen(use: Use) -> bool:
            sources = None if use in old else todays_sources(self._top, self._facts)
            return bool(sources and use.is_refused_by(SourceApi(sources)))

        return Wanted(uses, old, is_unseen)

    def _choose(self) -> OldRelease | Unavailable | None:
        if isinstance(listed := self._releases.versions(self.name), Unavailable):
            return listed
        if not (today := self._today):
            return None
        clues, every = self._clues, [*self._older, today]
        allowed = allowed_by(clues.pins, every) or allowed_by(clues.pins, [e[0] for e in listed])
        if clues.pins and not allowed:
            lack = self._releases.failed(
                self.name, f"the package index has no {clues.pins[0].text}"
            )
            if clues.is_stated or not self._older:
                return lack
        if not self._older:
            return None
        pinned = [each for each in allowed if each < today]
        if not clues.pins or not pinned or today in allowed:
            is_new = allowed and not pinned and (clues.is_stated or not self._wanted.old)
            return None if is_new else self._by_code(None, allowed if pinned else [])
        if isinstance(fit := self._search(pinned, self._wanted, is_named=True), Unavailable):
            return fit
        later = [e for e in (every if clues.is_doubtful else pinned) if e > fit.version]
        basis = "from" if clues.is_stated else "pin"
        named = OldRelease(fit.api, fit.version, basis, clues.cited, later, fit.refused)
        if clues.is_stated or not fit.refused:
            return named
        other = self._by_code(fit, [])
        is_better = isinstance(other, OldRelease) and len(other.refused) < len(fit.refused)
        if is_better or any(use not in self._wanted.old for use in fit.refused):
            return other
        return named

    def _by_code(self, lost: Fit | None, allowed: list[Version]) -> OldRelease | Unavailable | None:
        """`lost` is the pinned release, if that refuses some of the code."""
        wanted, clues, today = self._wanted, self._clues, self._today
        assert today
        first = lost and min(lost.refused, key=lambda use: use in wanted.old)
        but = f", though {clues.cited} is pinned" if clues.pins and not allowed else ""
        if not wanted.old and (first or not clues.day):
            if first:
                evidence = f"the code uses {first}{but}"
                self._releases.chosen[self.name, "names", evidence, str(today)] = None
            return None
        if isinstance(fit := self._search(self._older, wanted), Unavailable):
            return fit
        later = [each for each in (*self._older, today) if each > fit.version]
        found = OldRelease(fit.api, fit.version, "dates", "", later, fit.refused)
        if kept := [u for u in wanted.old if u not in fit.refused and u.is_shown_by(fit.api)]:
            return replace(found, basis="names", evidence=f"it has {kept[0]}{but}")
        is_dated = clues.day and not fit.refused
        evidence = f"the code last changed on {clues.day}{but}"
        return replace(found, evidence=evidence) if is_dated else None

    def _having(self, needed: tuple[Use, ...]) -> OldRelease | Unavailable | None:
        wanted, chosen = self._wanted._replace(needed=needed), self.find()
        if isinstance(chosen, OldRelease):
            if not wanted.lacking(wanted.fit(self._shelf, chosen.version, chosen.api)):
                return chosen
        elif chosen or not self._older:
            return chosen
        if isinstance(fit := self._search(self._older, wanted), Unavailable):
            return fit
        if wanted.lacking(fit) == len(needed):
            return chosen
        later = [each for each in (*self._older, self._today) if each and each > fit.version]
        kept = next(use for use in needed if use not in fit.refused)
        return OldRelease(fit.api, fit.version, "names", f"it has {kept}", later, fit.refused)

    def _search(
        self, versions: list[Version], wanted: Wanted, *, is_named: bool = False
    ) -> Fit | Unavailable:
        """Starts at the newest release that the dates and the catalogue allow."""
        day, target = self._clues.day, self._facts.target
        days = {each.version: each.day for each in self._published}
        uses = wanted.needed or wanted.old
        names = (name for use in uses for name in accumulate(use.name.split("."), "{}.{}".format))
        gone = [split_release(since) for since in map(target.removed_in, names) if since]
        package = target.distribution(self.name)
        stops = [release for owner, release in gone if package and owner == package.name]
        likely = [
            index
            for index, each in enumerate(versions)
            if not (day and (out := days[each]) and out > day)
            and all((each.major, each.minor) < stop for stop in stops)
        ]
        start = max(likely, default=0)
        self._shelf.read(versions[start], is_named=is_named)
        return best_fit(self._shelf, versions, start, wanted)
