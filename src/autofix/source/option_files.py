"""Finds the files that may hold a program's options: JSON, YAML, shell scripts and Markdown."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from autofix.source import ignored
from autofix.source.file import Unreadable
from autofix.source.reading import read_stored
from autofix.source.text_file import TextFile
from autofix.source.walk import NEVER_SOURCE

if TYPE_CHECKING:
    from autofix.source.option_syntax import Syntax

SYNTAXES: dict[str, Syntax] = {
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".sh": "shell",
    ".bash": "shell",
    ".slurm": "shell",
    ".sbatch": "shell",
    ".md": "markdown",
}
# A larger file or folder holds data.
_LARGEST, _MOST_NAMES, _MOST_FOLDERS = 100_000, 2_000, 5_000
_IN_AN_ENVIRONMENT = frozenset({"pyvenv.cfg", "conda-meta"})


def is_option_file(path: Path) -> bool:
    return path.suffix in SYNTAXES


def is_data(path: Path) -> bool:
    return SYNTAXES.get(path.suffix) in ("json", "yaml")


def is_shell_script(path: Path) -> bool:
    return SYNTAXES.get(path.suffix) == "shell" and path.suffix != ".md"


def spelled(value: object, syntax: Syntax) -> str:
    """Writes a number or a plain word. YAML would take a bare `no` for False."""
    is_bare = syntax == "shell" or (syntax == "yaml" and value != "no")
    return str(value) if is_bare else json.dumps(value)


def option_files(roots: Iterable[Path]) -> dict[Path, bytes]:
    """Returns the text of each, in UTF-8. Links and what git ignores are left out."""
    found = {}
    for path in sorted(path for root in roots for path in _below(root)):
        with suppress(OSError, Unreadable):
            if path.is_file() and not path.is_symlink() and path.stat().st_size < _LARGEST:
                found[path] = TextFile(path, read_stored(path)).data
    return found


def _below(root: Path) -> Iterator[Path]:
    left_out = ignored.in_repository(str(root)) if (root / ".git").exists() else frozenset()
    for folder, inner, names in islice(os.walk(root), _MOST_FOLDERS):
        everything = {*inner, *names}
        if len(everything) > _MOST_NAMES or everything & _IN_AN_ENVIRONMENT:
            inner.clear()
            continue
        kept = {name for name in everything if os.path.join(folder, name) not in left_out}
        inner[:] = sorted(kept.intersection(inner) - NEVER_SOURCE)
        yield from filter(is_option_file, (Path(folder, n) for n in kept.intersection(names)))
