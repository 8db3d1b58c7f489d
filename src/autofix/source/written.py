"""The Python files that a notebook's cells write, and the scripts that they run apart.

Each is a file of the project, whose path leads through the notebook as if that were a folder:
`train.ipynb/model.py`. So it has its own names, and the notebook can import it.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from autofix.source.cells import Cell
from autofix.source.file import SourceFile, Unreadable, is_notebook

_PLAIN_NAME = re.compile(r"(?:[\w-]+/)*[\w.-]+\.py")


class Part(NamedTuple):
    """What one cell adds to a file."""

    cell: Cell
    skip: int
    """How many bytes of the cell stand before it."""
    start: int
    """Its offset in the file."""

    @property
    def data(self) -> bytes:
        return self.cell.data[self.skip :]

    @property
    def end(self) -> int:
        return self.start + len(self.data)

    @property
    def in_notebook(self) -> tuple[int, int]:
        return self.cell.start + self.skip, self.cell.start + len(self.cell.data)


@dataclass(frozen=True)
class Written:
    name: str
    parts: list[Part]
    """There are several if later cells append."""

    @cached_property
    def data(self) -> bytes:
        return b"".join(part.data for part in self.parts)

    def part_at(self, offset: int) -> Part:
        return next((part for part in self.parts if offset < part.end), self.parts[-1])

    def in_notebook(self, start: int, end: int) -> tuple[int, int]:
        """Converts a span of the file to the notebook's program, cut at the end of its cell."""
        part = self.part_at(start)
        first, last = part.in_notebook
        return first + start - part.start, min(first + end - part.start, last)


def holder(path: Path) -> Path:
    """Returns the notebook whose cells hold a file, or else the file itself."""
    if f".ipynb{os.sep}" not in str(path).lower():
        return path
    return next((each for each in path.parents if is_notebook(each) and each.is_file()), path)


def written_file(notebook: SourceFile, path: Path) -> Written:
    """Raises Unreadable."""
    if found := written_files(notebook).get(path):
        return found
    raise Unreadable("a file changed during the run; run again")


def written_files(notebook: SourceFile) -> dict[Path, Written]:
    files, latest = list[tuple[Written, bool]](), dict[str, Written]()
    for cell in notebook.cells:
        if not (to := cell.destination) or to.offset == len(cell.data):
            continue
        name = PurePosixPath(to.name or f"cell_{cell.number}.py").as_posix()
        if not (to.appends and name in latest):
            latest[name] = Written(name, [])
            files.append((latest[name], not to.appends))
        parts = latest[name].parts
        parts.append(Part(cell, to.offset, parts[-1].end if parts else 0))
    times = Counter(file.name for file, _ in files)
    return {
        _path_of(file, notebook.path, is_whole and times[file.name] == 1): file
        for file, is_whole in files
    }


def _path_of(file: Written, notebook: Path, is_the_only_text: bool) -> Path:
    """A file whose place is in doubt, or that would hide a real package, gets a folder apart."""
    if is_the_only_text and _PLAIN_NAME.fullmatch(file.name):
        top = file.name.partition("/")[0]
        if not (notebook.parent / top).is_dir():
            return notebook / file.name
    stem = re.sub(r"\W", "_", PurePosixPath(file.name).stem)[:100]
    return notebook / f"cell {file.parts[0].cell.number}" / f"{stem}.py"
