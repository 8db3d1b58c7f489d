"""The releases of the libraries that a run may ask about, each fetched at most once."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import Version

from autofix import cache_folder
from autofix.releases.archives import read_archive
from autofix.releases.index import MOST_ARCHIVE_BYTES, Index, record_name
from autofix.releases.links import Link, best_of
from autofix.releases.pip_settings import pip_settings
from autofix.releases.sources import Sources, Unavailable, UnavailableError

MOST_BYTES_A_RUN = 1000 << 20


class Published(NamedTuple):
    version: Version
    day: date | None
    """When its first file was uploaded, if the index says."""
    size: int
    """The bytes that reading it would download, or 0 if the index does not say."""
    is_yanked: bool


class Releases:
    def __init__(
        self, is_known: Callable[[str], bool], scanned: Sequence[Path] = (), *, cache: bool = True
    ) -> None:
        """Only a distribution whose normalised name `is_known` is ever asked for."""
        self._is_known, self._scanned, self._cache = is_known, scanned, cache
        self._links: dict[str, dict[Version, list[Link]] | Unavailable] = {}
        self._sources: dict[tuple[str, Version], Sources | Unavailable] = {}
        self._downloaded = 0
        self.problems: dict[str, list[str]] = {}
        """Each reason why something could not be read, with the distributions that it hit."""
        self.chosen: dict[tuple[str, str, str, str], None] = {}
        """The old releases that rules have used: distribution, basis, evidence and version."""
        self.memo: dict[object, Any] = {}
        """For what the rules work out once a run."""

    def versions(self, distribution: str) -> list[Published] | Unavailable:
        """Oldest first, with pre-releases and yanked ones."""
        if isinstance(found := self._listed(canonicalize_name(distribution)), Unavailable):
            return found
        return [
            Published(
                version,
                min((each.day for each in links if each.day), default=None),
                best_of(links).size,
                all(each.is_yanked for each in links),
            )
            for version, links in sorted(found.items())
        ]

    def sources(self, distribution: str, version: Version | str) -> Sources | Unavailable:
        name = canonicalize_name(distribution)
        key = name, Version(Version(str(version)).public)
        if isinstance(listed := self._listed(name), Unavailable):
            return listed
        if key not in self._sources:
            try:
                if key[1] not in listed:
                    raise UnavailableError(f"the package index has no {name} {version}")
                self._sources[key] = self._read(name, best_of(listed[key[1]]))
            except UnavailableError as problem:
                self._sources[key] = self.failed(name, str(problem))
        return self._sources[key]

    @cached_property
    def _index(self) -> Index:
        return Index(pip_settings(self._scanned), cache=self._cache)

    def _listed(self, name: str) -> dict[Version, list[Link]] | Unavailable:
        if not self._is_known(name):
            return Unavailable(f"neither the environment nor the catalogue knows {name}")
        if name not in self._links:
            found: dict[Version, list[Link]] = {}
            try:
                for link in self._index.links(name):
                    # Builds such as `1.8.1+cpu` have the same source.
                    found.setdefault(Version(link.version.public), []).append(link)
                self._links[name] = found
                for reason in self._index.failures:
                    self.failed(name, reason)
            except UnavailableError as problem:
                self._links[name] = self.failed(name, str(problem))
        return self._links[name]

    def failed(self, name: str, reason: str) -> Unavailable:
        """Keeps a reason for the report."""
        if name not in (names := self.problems.setdefault(reason, [])):
            names.append(name)
        return Unavailable(reason)

    def _read(self, name: str, link: Link) -> Sources:
        record = record_name("release", link.filename, link.hash or (link.url, link.size))
        # A local file without a hash may change under its name.
        is_cached = self._cache and (link.hash or not link.url.startswith("file:"))
        if is_cached and (kept := cache_folder.load(record)):
            return Sources(**kept | {"compiled": frozenset(kept["compiled"])})
        if self._downloaded + link.size > MOST_BYTES_A_RUN:
            raise UnavailableError(f"one run downloads at most {MOST_BYTES_A_RUN >> 20} MB")
        try:
            with tempfile.TemporaryFile() as file:
                try:
                    self._index.download(link, file, MOST_ARCHIVE_BYTES)
                finally:
                    self._downloaded += file.seek(0, 2)
                file.seek(0)
                sources = read_archive(file, link.filename, name, link.version.public)
        except OSError as problem:
            raise UnavailableError(f"a download cannot be stored: {problem.strerror}") from None
        if is_cached:
            kept = {each.name: getattr(sources, each.name) for each in fields(sources)}
            cache_folder.save(record, kept | {"compiled": sorted(sources.compiled)})
        return sources
