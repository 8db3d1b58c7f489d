"""The indexes and folders in which pip is set to look: their archives, checked by hash."""

from __future__ import annotations

import hashlib
import io
import os
from pathlib import Path
from typing import IO
from urllib.parse import quote, urlsplit

from packaging.utils import canonicalize_name

from autofix import cache_folder
from autofix.releases.links import Entry, Link, entries_of, links_of
from autofix.releases.pip_settings import PipSettings
from autofix.releases.sources import UnavailableError
from autofix.releases.transport import NotFoundError, Transport, local_path, shown

MOST_ARCHIVE_BYTES = 250 << 20
_MOST_PAGE_BYTES = 50 << 20


class Index:
    def __init__(self, settings: PipSettings, *, cache: bool = False) -> None:
        """With `cache`, the last answer stands in for an index that cannot be reached."""
        self._settings, self._cache = settings, cache
        self._transport = Transport(settings)
        self.failures: dict[str, None] = {}
        """Why some places gave no list, where others did."""

    def links(self, distribution: str) -> list[Link]:
        """Returns at least one, or raises an `UnavailableError`."""
        name = canonicalize_name(distribution)
        pages = [f"{_url(each).rstrip('/')}/{quote(name, '')}/" for each in self._settings.indexes]
        found: list[Link] = []
        failures, absent = [], []
        for page in (*pages, *map(_url, self._settings.find_links)):
            try:
                found += links_of(*self._entries(page), name)
            except NotFoundError as problem:
                absent.append(str(problem))
            except UnavailableError as problem:
                failures.append(str(problem))
        if found:
            self.failures |= dict.fromkeys(failures)
            return found
        if failures:
            raise UnavailableError(failures[0])
        why = "pip is set to use no index" if not pages else absent[0] if absent else ""
        raise UnavailableError(f"no release of {name} was found{f': {why}' if why else ''}")

    def download(self, link: Link, into: IO[bytes], most: int = MOST_ARCHIVE_BYTES) -> None:
        """Fills an empty file, and leaves it at its start."""
        if link.size > most:
            sizes = f"{link.size >> 20} MB, and the limit is {most >> 20} MB"
            raise UnavailableError(f"{link.filename} is too large: it has {sizes}")
        self._transport.fetch(link.url, into, most, is_page=False)
        if link.hash:
            digest = hashlib.new(link.hash[0], usedforsecurity=False)
            into.seek(0)
            while chunk := into.read(1 << 20):
                digest.update(chunk)
            if digest.hexdigest() != link.hash[1]:
                fault = f"does not match the {link.hash[0]} hash that the index gives"
                raise UnavailableError(f"{link.filename} {fault}")
        into.seek(0)

    def _entries(self, url: str) -> tuple[list[Entry], str]:
        """The files on a page, and the address that their links start from."""
        try:
            if path := local_path(url):
                return self._local_entries(path)
        except (ValueError, OSError):
            raise UnavailableError("the address of the index is not usable") from None
        record = record_name("page", url) if self._cache else None
        try:
            entries, base = self._page(url)
        except NotFoundError:
            raise
        except UnavailableError:
            if record and (kept := cache_folder.load(record)):
                return kept, url
            raise
        if record:
            cache_folder.save(record, [each | {"url": _bare(each)} for each in entries])
        return entries, base

    def _local_entries(self, path: Path) -> tuple[list[Entry], str]:
        if (path / "index.html").is_file():
            return self._page((path / "index.html").as_uri())
        if path.suffix in (".html", ".htm") or not path.exists():
            return self._page(path.as_uri())
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        sized = [{"url": f.as_uri(), "size": f.stat().st_size} for f in files if f.is_file()]
        return sized, path.as_uri()

    def _page(self, url: str) -> tuple[list[Entry], str]:
        page = io.BytesIO()
        reply = self._transport.fetch(url, page, _MOST_PAGE_BYTES, is_page=True)
        try:
            return entries_of(page.getvalue(), reply.content_type), reply.url
        except ValueError:
            raise UnavailableError(f"{shown(url)} sends a page that cannot be read") from None


def record_name(kind: str, *key: object) -> str:
    return f"{kind}-1-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"


def _url(location: str) -> str:
    """pip takes a path wherever it takes an address."""
    if "://" in location or location.startswith("file:") or "@" in location.partition("/")[0]:
        return location
    return Path(os.path.abspath(os.path.expanduser(location))).as_uri()


def _bare(entry: Entry) -> str:
    """Returns the entry's address for the cache, which must hold no password."""
    try:
        parts = urlsplit(str(entry.get("url", "")))
    except ValueError:
        return ""
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
