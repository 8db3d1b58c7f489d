"""Finds the keys of a project's YAML and JSON settings. A faulty file is passed over."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from autofix.source.file import Unreadable
from autofix.source.reading import read_stored

_FOR_SETTINGS = re.compile(r"(?i)conf|cfg|param|setting|experiment|yaml")
_YAML_KEY = re.compile(r"""^([ -]*)["']?(\w+)["']?\s*:(?!\S)""", re.MULTILINE)
_LARGEST = 100_000
"""A larger file holds data."""


def config_keys(folders: Iterable[Path]) -> dict[str, set[str]]:
    """The keys of each section, by its name, in the folders and in their folders of settings.

    The top of a file counts under an empty name, and under its folder's, as it does for Hydra.
    """
    found = defaultdict(set)
    for path in {path for folder in folders for path in _files(folder)}:
        with suppress(OSError, Unreadable, ValueError, RecursionError):
            text = read_stored(path).decode("utf-8-sig") if path.stat().st_size < _LARGEST else ""
            pairs = _of_json(json.loads(text), "") if path.suffix == ".json" else _of_yaml(text)
            for section, key in pairs:
                found[section].add(key)
                found[section or path.parent.name].add(key)
    return dict(found)


def _files(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        if folder == str(top):
            inner[:] = filter(_FOR_SETTINGS.search, inner)
        yield from (Path(folder, n) for n in names if n.endswith((".yaml", ".yml", ".json")))


def _of_json(value: object, section: str) -> Iterator[tuple[str, str]]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield section, key
        yield from _of_json(inner, key)


def _of_yaml(text: str) -> Iterator[tuple[str, str]]:
    """Reads the block style only, by its indentation."""
    around = [(-1, "")]
    for indent, key in _YAML_KEY.findall(text):
        while around[-1][0] >= len(indent):
            around.pop()
        yield around[-1][1], key
        around.append((len(indent), key))
