"""Reads where pip would look for packages, from its files and variables. pip is not needed."""

from __future__ import annotations

import configparser
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from autofix.releases.sources import UnavailableError

_DEFAULT_INDEX = "https://pypi.org/simple"
_DEFAULT_TIMEOUT = 15.0
_FILE = "pip.ini" if sys.platform == "win32" else "pip.conf"
_SECTIONS = ("global", "install", "download")
_SYNONYMS = {"default-timeout": "timeout", "pypi-url": "index-url"}


@dataclass(frozen=True)
class PipSettings:
    indexes: tuple[str, ...] = field(default=(), repr=False)
    find_links: tuple[str, ...] = field(default=(), repr=False)
    trusted_hosts: tuple[str, ...] = ()
    proxy: str = field(default="", repr=False)
    cert: str = ""
    client_cert: str = ""
    timeout: float = _DEFAULT_TIMEOUT


def pip_settings(scanned: Sequence[Path] = ()) -> PipSettings:
    """The file of a virtual environment does not count if it lies in a `scanned` folder."""
    sections: dict[str, dict[str, str]] = {name: {} for name in _SECTIONS}
    for file in _files(scanned):
        for name, options in _read(file):
            sections[name] |= options
    variables = {_key(k[4:]): v for k, v in os.environ.items() if k.startswith("PIP_")}
    found = {k: v for each in (*sections.values(), variables) for k, v in each.items() if v}
    indexes = [found.get("index-url", _DEFAULT_INDEX), *found.get("extra-index-url", "").split()]
    has_none = found.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on")
    timeout = _DEFAULT_TIMEOUT
    with suppress(ValueError):
        timeout = float(found.get("timeout", ""))
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or ""
    return PipSettings(
        indexes=() if has_none else tuple(dict.fromkeys(each.strip() for each in indexes)),
        find_links=tuple(found.get("find-links", "").split()),
        trusted_hosts=tuple(found.get("trusted-host", "").lower().split()),
        proxy=found.get("proxy", ""),
        cert=os.path.expanduser(found.get("cert", bundle)),
        client_cert=os.path.expanduser(found.get("client-cert", "")),
        timeout=timeout if timeout > 0 else _DEFAULT_TIMEOUT,
    )


def _files(scanned: Sequence[Path]) -> Iterator[Path]:
    """Yields pip's configuration files. A later one overrules an earlier one."""
    from platformdirs import PlatformDirs

    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return
    folders = PlatformDirs("pip", appauthor=False, roaming=True, multipath=True)
    yield from (Path(each, _FILE) for each in folders.site_config_dir.split(os.pathsep))
    if sys.platform not in ("win32", "darwin"):
        yield Path("/etc", _FILE)
    if not os.path.exists(named):
        home = Path(os.path.expanduser("~"))
        yield home / ("pip" if sys.platform == "win32" else ".pip") / _FILE
        is_unused = sys.platform == "darwin" and not os.path.isdir(folders.user_config_dir)
        yield Path(home / ".config/pip" if is_unused else folders.user_config_dir, _FILE)
    prefixes = (Path(sys.prefix), Path(os.path.realpath(sys.prefix)))
    if not any(prefix.is_relative_to(folder) for prefix in prefixes for folder in scanned):
        yield Path(sys.prefix, _FILE)
    if named:
        yield Path(named)


def _read(file: Path) -> Iterator[tuple[str, dict[str, str]]]:
    parser = configparser.RawConfigParser()
    try:
        parser.read(file)
    except (configparser.Error, UnicodeError):
        # The parser's message quotes the line, which may hold a password.
        raise UnavailableError(f"pip's configuration file {file} cannot be parsed") from None
    for name in filter(parser.has_section, _SECTIONS):
        yield name, {_key(key): value for key, value in parser.items(name)}


def _key(name: str) -> str:
    name = name.lower().replace("_", "-").removeprefix("--")
    return _SYNONYMS.get(name, name)
