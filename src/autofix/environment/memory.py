"""Keeps an environment's answers in the user's cache folder, until the environment changes."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from autofix import cache_folder
from autofix.environment.distributions import entries

_RETRY_AFTER_SECONDS = 3600
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH")
_LOADER_CACHE = "/etc/ld.so.cache"


class Memory:
    """Installing changes the listing of a folder on the path, and an edit the stamp of a file."""

    def __init__(self, identity: object, path: Iterable[str], is_kept: bool) -> None:
        self._name, self._is_kept = f"environment-{_digest(identity)}", is_kept
        probe = sorted(Path(__file__).with_name("probe").glob("*.py"))
        self._state = _digest(
            [_listing(folder) for folder in path],
            [file.read_bytes() for file in probe],
            [*map(os.environ.get, _LOADER_VARIABLES), _stamp(_LOADER_CACHE)],
        )
        record: Any = cache_folder.load(self._name) if is_kept else None
        self._record: dict[str, Any] = record if self._holds(record) else self._blank()
        self._is_changed = self._record is not record
        self.answers: dict[str, Any] = self._record["answers"]
        self.losses: dict[str, Any] = self._record["losses"]
        """The names whose import has ended the probe."""
        self.fingerprint: str = self._record["fingerprint"]

    def keep(self, question: str, answer: object) -> None:
        self.answers[question], self._is_changed = answer, True

    def keep_loss(self, name: str, answer: object) -> None:
        """A busy machine may be the cause, so the library gets another chance later."""
        self.losses[name], self._is_changed = answer, True
        self._record["expires"] = time.time() + _RETRY_AFTER_SECONDS

    def watch(self, files: Iterable[str]) -> None:
        stamps = self._record["stamps"]
        stamps.update({file: _stamp(file) for file in files if file not in stamps})

    def watch_variables(self, names: Iterable[str]) -> None:
        """Only digests are stored, since a value may be a secret."""
        self._record["variables"].update({name: _digest(os.environ.get(name)) for name in names})

    def save(self) -> None:
        if self._is_kept and self._is_changed:
            cache_folder.save(self._name, self._record)
            self._is_changed = False

    def _blank(self) -> dict[str, Any]:
        # The files to watch are not known yet, so the fingerprint cannot be made of their stamps.
        unique = os.urandom(16).hex()
        return {
            "state": self._state,
            "fingerprint": unique,
            "answers": {},
            "losses": {},
            "stamps": {},
            "variables": {},
        }

    def _holds(self, record: Any) -> bool:
        return (
            isinstance(record, dict)
            and record.get("state") == self._state
            and time.time() < record.get("expires", float("inf"))
            and all(_stamp(file) == stamp for file, stamp in record["stamps"].items())
            and all(_digest(os.environ.get(k)) == v for k, v in record["variables"].items())
        )


def _listing(folder: str) -> list[object]:
    """A package's folder has no stamp here, as Python changes it by writing bytecode."""
    return [
        (entry.path, _stamp(entry.path) if "." in entry.name else 0)
        for entry in entries(folder)
        if entry.name != "__pycache__"
    ]


def _stamp(file: str) -> list[int]:
    try:
        status = os.stat(file)
    except OSError:
        return []
    return [status.st_mtime_ns, status.st_size]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
