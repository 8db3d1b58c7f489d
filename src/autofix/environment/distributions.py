"""Reads what is installed from the metadata on an interpreter's path. Nothing is imported."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from autofix.source.requirements import canonical

_METADATA = (".dist-info", ".egg-info", "EGG-INFO")
_RECORDED = re.compile(r"^(\w+)(?:/[^,\n]*|\.[\w.-]*)?\.(?:py|so|pyd),", re.MULTILINE)
_PROJECT_NAME = {
    "pyproject.toml": r"^\[(?:project|tool\.poetry)\](?:\n(?!\[).*)*?\nname\s*=\s*.([\w.-]+)",
    "setup.cfg": r"^\[metadata\](?:\n(?!\[).*)*?\nname\s*=\s*([\w.-]+)",
    "setup.py": r"""\bsetup\(\s*(?:#.*\s*)*name\s*=\s*["']([\w.-]+)""",
    "PKG-INFO": r"^Name: *(\S+)",
}


@dataclass(frozen=True)
class Distribution:
    name: str
    """In its canonical form, as `pytorch-lightning`."""
    version: str
    metadata: Path
    """Its `.dist-info` or `.egg-info`."""

    @cached_property
    def modules(self) -> frozenset[str]:
        """The top-level modules that it installs."""
        listed = _text(self.metadata / "top_level.txt").split()
        found = listed or _RECORDED.findall(_text(self.metadata / "RECORD"))
        return frozenset(found or [self.name.replace("-", "_")])

    @cached_property
    def requirements(self) -> list[str]:
        """What it has to be installed with, each with any marker."""
        head = _text(self.metadata / "METADATA").partition("\n\n")[0]
        return re.findall(r"^Requires-Dist: *(.+)", head, re.MULTILINE)

    @property
    def source(self) -> Path | None:
        """The folder on this machine from which it was installed."""
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            url = urlsplit(json.loads(_text(self.metadata / "direct_url.json"))["url"])
            if url.scheme == "file":
                path = unquote(url.path)
                return Path(path.lstrip("/") if os.name == "nt" else path).resolve()
        return None


def installed_on(path: Iterable[str]) -> dict[str, Distribution]:
    """Of two with one name, the first on the path counts."""
    found: dict[str, Distribution] = {}
    for entry in (each for folder in path for each in entries(folder)):
        if entry.name.endswith(_METADATA) and (distribution := _read(Path(entry.path))):
            found.setdefault(distribution.name, distribution)
    return found


def modules_on(path: Iterable[str]) -> frozenset[str]:
    return frozenset(
        entry.name.partition(".")[0]
        for folder in path
        for entry in entries(folder)
        if entry.name.endswith((".py", ".so", ".pyd"))
        or os.path.isfile(os.path.join(entry.path, "__init__.py"))
    )


def entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def copies_of(roots: Sequence[Path], installed: Iterable[Distribution]) -> list[Distribution]:
    """The distributions that are the project itself, by their names or by where they came from."""
    names = {canonical(name) for root in roots for name in _declared_names(root)}
    return [each for each in installed if each.name in names or each.source in roots]


def _declared_names(root: Path) -> Iterator[str]:
    for file, pattern in _PROJECT_NAME.items():
        if found := re.search(pattern, _text(root / file), re.MULTILINE):
            yield found[1]


def _read(metadata: Path) -> Distribution | None:
    files = (metadata / "METADATA", metadata / "PKG-INFO", metadata)
    text = next(filter(None, (_text(file, 4096) for file in files)), "")
    name, version = (re.search(rf"^{key}: *(\S+)", text, re.M) for key in ("Name", "Version"))
    return Distribution(canonical(name[1]), version[1], metadata) if name and version else None


def _text(file: Path, most: int = 20_000_000) -> str:
    if file.is_file():
        with suppress(OSError), open(file, encoding="utf-8", errors="replace") as stream:
            return stream.read(most)
    return ""
