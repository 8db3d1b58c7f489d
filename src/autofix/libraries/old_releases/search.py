"""Looks for a release that fits some code, with few downloads."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from packaging.version import Version

from autofix.libraries.old_releases.usage import Use
from autofix.releases.releases import Published, Releases
from autofix.releases.source_api import SourceApi
from autofix.releases.sources import Sources, Unavailable
from autofix.semantic.answers import UNKNOWN, YES, Answer

MOST_RELEASES = 14
MOST_BYTES = 200 << 20
MOST_CHARACTERS = 150_000_000
_SIZE_IF_UNSTATED = 15 << 20
_MOST_GUESSES = 3


class Shelf:
    """The releases of one distribution that a run has read, within a budget."""

    def __init__(self, releases: Releases, name: str, published: Sequence[Published]) -> None:
        self._releases, self._name = releases, name
        self._sizes = {each.version: each.size or _SIZE_IF_UNSTATED for each in published}
        self._read: dict[Version, SourceApi | Unavailable] = {}
        self._refusals: dict[Sources, dict[Use, bool]] = {}
        self._characters = 0
        """How much source it holds. That bounds the memory, which the archives' sizes do not."""

    def read(self, version: Version, *, is_named: bool = False) -> SourceApi | Unavailable:
        """A release that the user or a pin `is_named` by may go beyond the budget by a half.

        A cached one counts like a download, so that the result does not depend on the cache.
        """
        if version not in self._read:
            if not self.has_room_for(version, 1.5 if is_named else 1):
                return Unavailable(f"too many releases of {self._name} would have to be downloaded")
            found = self._releases.sources(self._name, version)
            self._read[version] = found if isinstance(found, Unavailable) else SourceApi(found)
            if not isinstance(found, Unavailable):
                self._characters += sum(map(len, found.files.values()))
        return self._read[version]

    def refused(self, sources: Sources, uses: Collection[Use]) -> list[Use]:
        """Only the answers are kept, as most releases are passed over and their trees are large."""
        api, known = SourceApi(sources, is_shared=False), self._refusals.setdefault(sources, {})
        for use in uses:
            if use not in known:
                known[use] = not sources.has(use.name.partition(".")[0]) or use.is_refused_by(api)
        return [use for use in uses if known[use]]

    def has_room_for(self, version: Version, share: float = 1) -> bool:
        if version in self._read or not self._read:
            return True
        size = sum(self._sizes.get(each, 0) for each in (*self._read, version))
        return (
            len(self._read) < MOST_RELEASES * share
            and size <= MOST_BYTES * share
            and self._characters < MOST_CHARACTERS * share
        )


class Fit(NamedTuple):
    version: Version
    api: SourceApi
    refused: list[Use]


class Wanted(NamedTuple):
    uses: Collection[Use]
    old: Collection[Use]
    """Those that today's release refuses."""
    is_unseen: Callable[[Use], bool]
    """Whether today's release has a use that its source does not show, as compiled code may."""
    needed: Collection[Use] = ()
    """Those that count before all others."""

    def fit(self, shelf: Shelf, version: Version, api: SourceApi) -> Fit:
        refused = shelf.refused(api.reader.sources, dict.fromkeys([*self.needed, *self.uses]))
        return Fit(
            version, api, [use for use in refused if use in self.needed or not self.is_unseen(use)]
        )

    def is_current(self, use: Use) -> bool:
        """Whether today's release takes it. A call of a name that is gone is never refused."""
        return use not in self.old and Use(use.name) not in self.old

    def lacking(self, fit: Fit) -> int:
        return sum(use in self.needed for use in fit.refused)


def best_fit(
    shelf: Shelf, versions: Sequence[Version], start: int, wanted: Wanted
) -> Fit | Unavailable:
    """The release at `start` if it fits, or else the newest that a bisection finds to fit best."""
    fits: dict[int, Fit] = {}
    failures: list[Unavailable] = []

    def probe(index: int) -> Fit | None:
        if isinstance(api := shelf.read(versions[index]), Unavailable):
            failures.append(api)
            return None
        fits[index] = wanted.fit(shelf, versions[index], api)
        return fits[index]

    def goal(fit: Fit) -> list[Use]:
        return [use for use in fit.refused if use in wanted.needed or not wanted.needed]

    low, high, index = 0, len(versions) - 1, start
    while low <= high and len(failures) < 2:
        if (fit := probe(index)) and not goal(fit) and index == start:
            return fit
        # A release is too old if most of what it lacks is in today's. One name may have come back.
        lacks_new = fit and 2 * sum(map(wanted.is_current, fit.refused)) >= len(fit.refused)
        if fit and (not goal(fit) or (lacks_new and not wanted.needed)):
            low = index + 1
        else:
            high = index - 1
        index = (low + high + 1) // 2
    # A name that lived only for a while can be missed by a bisection, so the gaps are tried.
    for _ in range(_MOST_GUESSES):
        tried = sorted([-1, *fits, len(versions)])
        below, above = max(pairwise(tried), key=lambda pair: pair[1] - pair[0])
        index = (below + above) // 2
        if failures or above - below < 2 or not all(map(goal, fits.values())):
            break
        if shelf.has_room_for(versions[index], share=0.75):
            probe(index)
    if not fits or (failures and all(map(wanted.lacking, fits.values()))):
        return failures[0]
    return fits[
        min(fits, key=lambda i: (wanted.lacking(fits[i]), len(fits[i].refused), i != start, -i))
    ]


def all_agree(
    shelf: Shelf,
    later: Sequence[Version],
    witnesses: Collection[Use],
    agrees: Callable[[SourceApi], bool],
) -> Answer:
    """Whether each of the `later` releases either agrees, or refuses one of the witnesses.

    What was changed or removed is taken not to come back, so few releases need to be read.
    """
    low, high = 0, len(later) - 1
    index = high
    while low <= high:
        if isinstance(api := shelf.read(later[index]), Unavailable):
            return UNKNOWN
        is_ruled_out = any(use.is_refused_by(api) for use in witnesses)
        if is_ruled_out == agrees(api):
            return YES if is_ruled_out else UNKNOWN
        low, high = (low, index - 1) if is_ruled_out else (index + 1, high)
        index = (low + high) // 2
    return YES
