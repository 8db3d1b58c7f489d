"""The user's cache folder: JSON records that are whole or absent, and bounded in size."""

from __future__ import annotations

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

MOST_BYTES = 100_000_000
_MOST_RECORDS = 500
_SUFFIX, _UNFINISHED = ".record", ".unfinished"
_ABANDONED_AFTER_SECONDS = 3600


def location() -> Path | None:
    """Returns None for a user without a home."""
    from platformdirs import user_cache_path

    try:
        folder = user_cache_path("autofix", appauthor=False, opinion=False)
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None


def load(name: str) -> Any:
    """Returns None if the record is missing, damaged, or someone else's."""
    if (folder := location()) is None:
        return None
    try:
        with open(folder / (name + _SUFFIX), "rb") as file:
            # A record can put edits into the user's code.
            if hasattr(os, "geteuid") and os.fstat(file.fileno()).st_uid != os.geteuid():
                return None
            # The stream ends in a checksum.
            stored_name, record = json.loads(zlib.decompress(file.read(MOST_BYTES)))
            with suppress(OSError):
                os.utime(file.name)
    except (OSError, ValueError, TypeError, zlib.error):
        return None
    return record if stored_name == name else None


def save(name: str, record: object) -> None:
    if (folder := location()) is None:
        return
    data = zlib.compress(json.dumps([name, record], separators=(",", ":")).encode(), 1)
    unfinished = folder / f"{name}-{os.urandom(8).hex()}{_UNFINISHED}"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        unfinished.write_bytes(data)
        unfinished.replace(folder / (name + _SUFFIX))
        _trim(folder)
    except OSError:
        with suppress(OSError):
            unfinished.unlink()


def _trim(folder: Path) -> None:
    """Drops the longest unused records, and what killed runs left behind."""
    records = []
    for entry in os.scandir(folder):
        with suppress(OSError):
            status = entry.stat()
            if entry.name.endswith(_SUFFIX):
                records.append((status.st_mtime_ns, status.st_size, entry.path))
            elif entry.name.endswith(_UNFINISHED) and (
                time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS
            ):
                os.unlink(entry.path)
    total = 0
    for rank, (_, size, path) in enumerate(sorted(records, reverse=True)):
        total += size
        if total > MOST_BYTES or rank >= _MOST_RECORDS:
            with suppress(OSError):
                os.unlink(path)
