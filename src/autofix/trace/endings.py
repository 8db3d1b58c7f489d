"""Decides from each Python's own end whether a command ran, since a shell may hide a failure."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

_LOG_TAIL = 8_000


@dataclass(frozen=True)
class Python:
    """One interpreter that the command started."""

    pid: int
    arguments: tuple[str, ...]
    in_project: bool
    """Its main script or module is the project's."""
    log: str
    """Where its standard error went."""
    status: int | None
    """None if it was killed, or is still running."""
    last_seen: float
    is_running: bool
    has_trained: bool
    beside: frozenset[int] = frozenset()
    """The Pythons that were running when it started."""
    is_dismissed: bool = False
    """Another Python of the command sent it a signal."""

    @property
    def fate(self) -> str:
        name = shlex.join(["python", *self.arguments])
        name = name if len(name) <= 80 else f"{name[:76]} ..."
        if self.is_running:
            return f"`{name}` was still running when the command ended"
        if self.status is None:
            return f"`{name}` was killed, as happens when memory runs out"
        return f"`{name}` ended with exit status {self.status}"

    def logged(self) -> str:
        """The end of its errors, if they went to a file."""
        with suppress(OSError):
            if os.path.isfile(self.log):
                with open(self.log, "rb") as file:
                    file.seek(max(0, os.path.getsize(self.log) - _LOG_TAIL))
                    return file.read().decode("utf-8", "replace")
        return ""


def bad_ends(
    pythons: Sequence[Python], was_stopped: bool, ran_tests: bool
) -> tuple[list[Python], list[Python]]:
    """Gives the Pythons that make the run fail, and those that failed but are excused.

    `was_stopped` says that autofix ended the command, so that a running Python is fine.
    """
    fine = [it for it in pythons if (was_stopped if it.is_running else it.status == 0)]
    bad = [it for it in pythons if it not in fine]
    failed = [it for it in bad if not _is_excused(it, fine, ran_tests)]
    return failed, [it for it in bad if it not in failed and it.status and not ran_tests]


def _is_excused(python: Python, fine: Sequence[Python], ran_tests: bool) -> bool:
    """Whether a failed Python was only a query, a dismissed helper or an expected test failure."""
    if python.is_running:
        return bool(fine) and not (python.in_project and python.has_trained)
    later = [it for it in fine if it.is_running or it.last_seen >= python.last_seen]
    if ran_tests or python.is_dismissed:
        return bool(later)
    if python.has_trained:
        return False
    if not python.in_project:
        return bool(later) or any(it.pid in python.beside for it in fine)
    trainers = [it for it in later if it.has_trained]
    if python.status is None:
        return any(python.pid in it.beside or it.pid in python.beside for it in trainers)
    return python.status == 1 and bool(trainers)
