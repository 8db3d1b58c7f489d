"""The one way in for a project's files, so that none can stall a run or exhaust its memory."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from autofix.source.cell_magics import MAY_HOLD_A_FILE
from autofix.source.file import SourceFile, Unreadable, is_notebook
from autofix.source.written import holder, written_file, written_files

MOST_CODE_BYTES = 5_000_000
# Nearly all of a large notebook is output, which is only passed over.
MOST_NOTEBOOK_BYTES = 200_000_000


def read_source(path: Path) -> SourceFile:
    """Returns all that rules see of a file, or of a notebook's code cells. Raises Unreadable."""
    if (notebook := holder(path)) != path:
        return SourceFile(path, written_file(read_source(notebook), path).data)
    return source_of(path, read_stored(path))


def source_of(path: Path, stored: bytes) -> SourceFile:
    """Returns the file at this path, if it held these bytes. Raises Unreadable."""
    if not is_notebook(path):
        return SourceFile(path, stored)
    from autofix.source.notebook import Notebook

    notebook = Notebook(path, stored)
    if len(notebook.data) > MOST_CODE_BYTES:
        raise Unreadable(f"its code is {_too_large(len(notebook.data), MOST_CODE_BYTES)}")
    return notebook


def files_written_by(notebook: Path) -> list[Path]:
    try:
        stored = read_stored(notebook)
        has_some = MAY_HOLD_A_FILE.search(stored)
        return list(written_files(source_of(notebook, stored))) if has_some else []
    except Unreadable:
        return []


def read_stored(path: Path) -> bytes:
    """Returns the file as it is on the disk. Raises Unreadable."""
    most = MOST_NOTEBOOK_BYTES if is_notebook(path) else MOST_CODE_BYTES
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("not a regular file")
        if status.st_size > most:
            raise Unreadable(_too_large(status.st_size, most))
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as problem:
        raise Unreadable(problem.strerror or str(problem)) from problem
    except MemoryError as problem:
        raise Unreadable("too large for the memory at hand") from problem


def _too_large(size: int, most: int) -> str:
    return f"too large: {size:,} bytes, and the limit is {most // 1_000_000} MB"
