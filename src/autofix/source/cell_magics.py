"""What a cell magic does with the text below it."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple

NOT_CODE = rb"(?:[ \t\f]*(?:#[^\r\n]*)?[\r\n])*"
CELL_MAGIC = re.compile(NOT_CODE + rb"[ \t]*(%%([^\s?]*)([^\r\n]*))(?:\r\n?|\n)?")
MAY_HOLD_A_FILE = re.compile(rb"%%(?:writefile|file|python|pypy|script)")

_IN_THE_NOTEBOOK = frozenset(b"time capture prun debug memit mprun wandb ipytest".split())
_PYTHON_APART = frozenset(b"timeit px".split())
_OTHER_LANGUAGES = frozenset(
    b"""! ai bash bigquery cmd cpp cu cuda cython file html java javascript js julia latex markdown
    perl pypy python python2 python3 r ruby scala script sh shell sql svg sx system writefile
    """.split()
)
_INTERPRETER = re.compile(r"(?:.*/)?(?:python|pypy)(?:3[\d.]*)?")
_LOOKS_LIKE_PYTHON = re.compile(rb"#!.*python|(?m:^(?:import \w+|from [\w.]+ import )[^;]*$)")
_HAS_A_SUFFIX = re.compile(r"\.\w+$")


class Destination(NamedTuple):
    """Where the Python below a cell magic goes, if that is not the notebook's own program."""

    name: str
    """The file as the cell spells it. Empty for a script that runs without a file."""
    appends: bool
    offset: int
    """Where the Python starts in the cell."""


def destination(cell: bytes) -> Destination | None:
    """Reads `%%writefile model.py`, `%%python` and their like."""
    if not (magic := CELL_MAGIC.match(cell)) or not MAY_HOLD_A_FILE.match(magic[1]):
        return None
    command, *words = _words(magic[1][2:].decode(errors="replace"))
    names = [word for word in words if not word.startswith("-")]
    if command in ("writefile", "file") and names:
        appends = "-a" in words or "--append" in words
        is_unnamed = not _HAS_A_SUFFIX.search(names[0])
        looks_so = is_unnamed and _LOOKS_LIKE_PYTHON.search(cell[magic.end() :])
        is_python = looks_so or names[0].endswith((".py", ".pyw"))
        return Destination(names[0], appends, magic.end()) if is_python else None
    is_run = any(map(_INTERPRETER.fullmatch, names if command == "script" else [command]))
    return Destination("", False, magic.end()) if is_run else None


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line.replace("\\", "/"))
    except ValueError:
        return line.split()


def is_python(cell: bytes) -> bool | None:
    """Whether a cell holds Python. None under a magic that autofix does not know."""
    if not (magic := CELL_MAGIC.match(cell)) or magic[2] in _IN_THE_NOTEBOOK | _PYTHON_APART:
        return True
    return bool(destination(cell)) if magic[2].lower() in _OTHER_LANGUAGES else None


def keeps_names(cell: bytes) -> bool:
    """Whether later cells surely see what this one imports and defines."""
    return not (magic := CELL_MAGIC.match(cell)) or magic[2] in _IN_THE_NOTEBOOK
