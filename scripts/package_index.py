"""A library's minor releases and their wheels, from the package index that pip is set to use.

pip itself would show only the releases that the running Python can install, and no dates.
"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from autofix.releases.index import Index
from autofix.releases.links import Link, best_of
from autofix.releases.pip_settings import pip_settings

Release = tuple[int, int]
_MOST_BYTES = 2000 << 20


class UpdateError(Exception):
    """A failure whose message says all that the user needs."""


class Distribution:
    def __init__(self, name: str) -> None:
        self.name = name
        self.files: dict[Release, list[Link]] = defaultdict(list)
        """The files of each minor release, without pre-releases and yanked files."""
        self.dates: dict[Release, str] = {}
        """The day on which each minor release came out, even if it was yanked later."""
        self._index = Index(pip_settings())
        for link in self._index.links(name):
            if link.version.is_prerelease:
                continue
            release = link.version.major, link.version.minor
            if date := link.day and link.day.isoformat():
                self.dates[release] = min(date, self.dates.get(release, date))
            if not link.is_yanked:
                self.files[release].append(link)
        if failure := next(iter(self._index.failures), None):
            raise UpdateError(failure)
        if not self.dates:
            raise UpdateError(f"the package index does not give the dates of {name}")

    def wheel(self, release: Release, folder: Path) -> Path:
        """A wheel of the release's last patch. It is downloaded unless it is there."""
        wheels = [e for e in self.files.get(release, ()) if e.is_wheel and e.is_for_python_3]
        if not wheels:
            raise UpdateError(f"the package index has no wheel of {self.name} {shown(release)}")
        last = max(each.version for each in wheels)
        best = best_of(each for each in wheels if each.version == last)
        path = folder / best.filename
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".part")
            with partial.open("w+b") as file:
                self._index.download(best, file, _MOST_BYTES)
            partial.replace(path)
        return path


def shown(release: Release) -> str:
    return "{}.{}".format(*release)
