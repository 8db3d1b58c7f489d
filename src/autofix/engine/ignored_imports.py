"""Finds the Python that git ignores, and that the checked code imports all the same."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from autofix.environment.packages import is_standard
from autofix.semantic.layout import Layout
from autofix.semantic.outline import Outline


class IgnoredImport(NamedTuple):
    path: Path
    """The file or folder that git ignores."""
    importer: Path
    name: str


class IgnoredImports:
    def __init__(self, ignored: Sequence[Path], layout: Layout) -> None:
        self._layout = layout
        self._folders = [path for path in ignored if not path.suffix]
        self._by_name = defaultdict(list)
        for path in ignored:
            self._by_name[path.name.removesuffix(".py")].append(path)
        self._holding = cache(self._folders_holding)

    def among(self, outlines: Mapping[Path, Outline]) -> Iterator[IgnoredImport]:
        for importer, outline in outlines.items() if self._by_name else ():
            for statement in outline.imports:
                for name in statement.names.split():
                    for path in self._meant(importer, name.split("."), statement.level):
                        yield IgnoredImport(path, importer, name)

    def _meant(self, importer: Path, parts: list[str], level: int) -> Iterator[Path]:
        if not level and is_standard(parts[0]):
            return
        for index, part in enumerate(parts):
            for path in self._by_name.get(part, ()):
                if _is_on_the_way(path, importer, parts[:index], level):
                    is_code = path.suffix == ".py" or _has_module(path.parent, parts[index:])
                    if is_code and self._is_lost(importer, parts[: index + 1], level):
                        yield path
        # The code may have put such a folder on `sys.path`, or have it installed as editable.
        if not level and (folders := self._holding(parts[0])):
            yield from folders if self._is_lost(importer, parts[:1], 0) else ()

    def _is_lost(self, importer: Path, parts: list[str], level: int) -> bool:
        return not self._layout.candidate(str(importer.parent), ".".join(parts), level)[0]

    def _folders_holding(self, name: str) -> list[Path]:
        if name in self._layout.top_names:
            return []
        return [folder for folder in self._folders if _has_module(folder, [name])]


def _is_on_the_way(path: Path, importer: Path, above: list[str], level: int) -> bool:
    """Whether an import that starts with the names `above` can lead to the path's folder."""
    folders = path.parent.parts
    if list(folders[len(folders) - len(above) :]) != above:
        return False
    base = path.parents[len(above)]
    if level:
        return base in importer.parents[level - 1 : level]
    return importer.is_relative_to(base.parent if base.name == "src" else base)


def _has_module(folder: Path, parts: list[str]) -> bool:
    """A folder of logs or data may have a library's name, as `wandb` does, but no such file."""
    names = (os.path.join(folder, *parts[:end]) for end in range(1, len(parts) + 1))
    return any(os.path.isfile(n + end) for n in names for end in (".py", f"{os.sep}__init__.py"))
