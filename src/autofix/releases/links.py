"""Reads the archives that a page of the simple API lists, in its JSON or HTML form."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from html.parser import HTMLParser
from typing import Any
from urllib.parse import parse_qsl, unquote, urldefrag, urljoin, urlsplit

from packaging.utils import canonicalize_name
from packaging.version import Version

Entry = dict[str, Any]
"""One file as the JSON form gives it."""
_HASHES = ("sha512", "sha384", "sha256", "sha224", "sha1", "md5")
_ARCHIVE = re.compile(r"([\w.!+-]+?)\.(whl|zip|tar\.gz|tgz|tar\.bz2|tar\.xz|tar)", re.ASCII)


@dataclass(frozen=True)
class Link:
    filename: str
    url: str = field(repr=False)
    version: Version
    hash: tuple[str, str] | None
    """The strongest algorithm that the index gives, and the digest."""
    size: int
    """It is 0 if the index does not say."""
    day: date | None
    is_yanked: bool

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")

    @property
    def is_for_python_3(self) -> bool:
        return not self.is_wheel or bool(re.search(r"[a-z]3", self.filename.split("-")[-3]))


def entries_of(page: bytes, content_type: str) -> list[Entry]:
    """Raises a ValueError for a page that is in neither form."""
    if "json" not in content_type:
        anchors = _Anchors()
        with suppress(AssertionError):
            anchors.feed(page.decode(errors="replace"))
        return anchors.entries
    try:
        return [_kept(entry) for entry in json.loads(page)["files"]]
    except (TypeError, KeyError, AttributeError, RecursionError):
        raise ValueError from None


def links_of(entries: Iterable[Entry], page_url: str, distribution: str) -> Iterator[Link]:
    """Passes over faulty entries, and those of other distributions."""
    is_local = urlsplit(page_url).scheme == "file"
    for entry in entries:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            url, fragment = urldefrag(urljoin(page_url, entry["url"]))
            name = entry.get("filename") or unquote(urlsplit(url).path.rpartition("/")[2])
            version = _version_of(name, distribution)
            # A server must not point at the user's own files.
            if version and (is_local or urlsplit(url).scheme in ("http", "https")):
                hashes = dict(parse_qsl(fragment)) | entry.get("hashes", {})
                best = next(
                    ((each, hashes[each].lower()) for each in _HASHES if each in hashes), None
                )
                size, is_yanked = int(entry.get("size", 0)), bool(entry.get("yanked"))
                yield Link(name, url, version, best, size, _day_of(entry), is_yanked)


def best_of(links: Iterable[Link]) -> Link:
    """The cheapest archive of one release that holds its Python source."""
    links = list(links)
    # For some systems a release has only a stub, which depends on another distribution.
    least = max((each.size for each in links if each.is_wheel), default=0) // 1000

    def cost(link: Link) -> tuple[object, ...]:
        # Wheels for macOS hold no GPU code.
        platform = [word not in link.filename for word in ("-any.", "macosx", "-win")]
        size = (not link.size, link.size) if link.hash else (True, link.size)
        is_stub = 0 < link.size < least
        return (not link.is_for_python_3, not link.is_wheel, is_stub, *size, *platform)

    return min(links, key=cost)


def _kept(entry: Entry) -> Entry:
    keys = ("filename", "url", "hashes", "size", "upload-time", "yanked")
    return {key: entry[key] for key in keys if entry.get(key)}


def _day_of(entry: Entry) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(entry.get("upload-time"))[:10])
    return None


def _version_of(filename: str, distribution: str) -> Version | None:
    if not (found := _ARCHIVE.fullmatch(filename)):
        return None
    parts = found[1].split("-")
    if found[2] == "whl":
        is_theirs = len(parts) in (5, 6) and canonicalize_name(parts[0]) == distribution
        return Version(parts[1]) if is_theirs else None
    for end in range(1, len(parts)):
        if canonicalize_name("-".join(parts[:end])) == distribution:
            return Version("-".join(parts[end:]))
    return None


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._base = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "base":
            self._base = self._base or given.get("href") or ""
        elif tag == "a" and (href := given.get("href")):
            entry = {"url": urljoin(self._base, href), "yanked": "data-yanked" in given}
            self.entries.append(_kept(entry | {"upload-time": given.get("data-upload-time")}))
