"""Reads a library's releases and wheels from the package index that pip is set to use.

pip itself would show only the releases that the running Python can install, and no dates.
"""

from __future__ import annotations

import ast
import ssl
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

Release = tuple[int, int]
_DEFAULT_INDEX = "https://pypi.org/simple"
_JSON = "application/vnd.pypi.simple.v1+json"


class UpdateError(Exception):
    """A failure whose message says all that the user needs."""


@dataclass(frozen=True)
class File:
    name: str
    url: httpx.URL
    version: Version
    size: int


class Distribution:
    def __init__(self, name: str) -> None:
        self.name = name
        self.files: dict[Release, list[File]] = defaultdict(list)
        """The files of each minor release, without pre-releases and yanked files."""
        self.dates: dict[Release, str] = {}
        """The day on which each minor release came out, even if it was yanked later."""
        index = _pip_setting("index-url") or _DEFAULT_INDEX
        page = _get(httpx.URL(f"{index.rstrip('/')}/{canonicalize_name(name)}/"), _JSON)
        if _JSON not in page.headers.get("content-type", ""):
            raise UpdateError("the package index does not offer the JSON form, which has the dates")
        for entry in page.json()["files"]:
            version = _version_of(entry["filename"])
            if version is None or version.is_prerelease:
                continue
            release = version.major, version.minor
            if date := (entry.get("upload-time") or "")[:10]:
                self.dates[release] = min(date, self.dates.get(release, date))
            if not entry.get("yanked"):
                url, size = page.url.join(entry["url"]), entry.get("size", 0)
                self.files[release].append(File(entry["filename"], url, version, size))

    def wheel(self, release: Release, folder: Path) -> Path:
        """A wheel of the release's last patch. It is downloaded unless it is there."""
        wheels = [each for each in self.files.get(release, ()) if _is_wheel_for_python_3(each.name)]
        if not wheels:
            raise UpdateError(f"the package index has no wheel of {self.name} {shown(release)}")
        # Wheels for macOS hold no GPU code, and two for one system differ only by the release.
        best = max(wheels, key=lambda each: (each.version, "macosx" in each.name, -each.size))
        path = folder / Path(best.name).name
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".part")
            partial.write_bytes(_get(best.url, "*/*").content)
            partial.replace(path)
        return path


def shown(release: Release) -> str:
    return "{}.{}".format(*release)


def _is_wheel_for_python_3(filename: str) -> bool:
    tags = parse_wheel_filename(filename)[3] if filename.endswith(".whl") else ()
    return any(tag.interpreter.startswith(("py3", "cp3")) for tag in tags)


def _version_of(filename: str) -> Version | None:
    try:
        parse = parse_wheel_filename if filename.endswith(".whl") else parse_sdist_filename
        return parse(filename)[1]
    except ValueError:
        return None


def _get(url: httpx.URL, accept: str) -> httpx.Response:
    trusted = ssl.create_default_context(cafile=cert) if (cert := _pip_setting("cert")) else True
    try:
        with httpx.Client(verify=trusted, follow_redirects=True, timeout=120) as client:
            response = client.get(url, headers={"Accept": accept})
    except httpx.HTTPError as problem:
        raise UpdateError(f"cannot read {url.host}{url.path}: {problem}") from problem
    if not response.is_success:
        raise UpdateError(f"{url.host}{url.path} answers {response.status_code}")
    return response


def _pip_setting(name: str) -> str:
    settings = _pip_settings()
    found = (settings.get(f"{section}.{name}") for section in (":env:", "download", "global"))
    return next(filter(None, found), "")


@cache
def _pip_settings() -> dict[str, str]:
    command = [sys.executable, "-m", "pip", "config", "list"]
    listed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    pairs = (line.partition("=") for line in listed.splitlines())
    return {key: ast.literal_eval(value) for key, _, value in pairs}
