"""The pins that autofix has raised. Its commits record them, as they still date the code."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from autofix.source.file import Unreadable
from autofix.source.git import ask_git
from autofix.source.history import repository_of
from autofix.source.pins import Pin
from autofix.source.reading import read_stored
from autofix.source.requirements import Requirement, parse_requirement

_KEY = "Pinned-Before: "
# A squash may indent the messages that it joins.
_RECORD = re.compile(rf"^commit (\w{{40,}})$|^\s*{_KEY}`(.+)` in (.+)$", re.MULTILINE)


def record_of(pin: str, name: str) -> str:
    """Returns the line of a commit message. `name` is git's name for the pin's file."""
    return f"{_KEY}`{pin}` in {name}"


class _Record(NamedTuple):
    commit: str
    text: str
    requirement: Requirement


class FormerPins:
    def __init__(self) -> None:
        self._records, self._stored = cache(_records), cache(_stored)

    def restored(self, pins: Sequence[Pin], file: Path, root: Path, is_same: bool) -> list[Pin]:
        """Returns the pins with the raised ones as they were, if the file was there at the time.

        With `is_same`, nobody may have edited the file since.
        """
        if not pins or not (top := repository_of(file, root)) or not self._records(top):
            return list(pins)
        return [self._restored(pin, file, top, is_same) for pin in pins]

    def _restored(self, pin: Pin, file: Path, top: str, is_same: bool) -> Pin:
        for record in self._records(top).get((pin.path, pin.requirement.name), ()):
            then = self._stored(top, record.commit, file)
            if then and (not is_same or then == _on_disk(file)):
                commit, text, requirement = record
                return pin._replace(requirement=requirement, text=text, until=commit)
        return pin


def _records(top: str) -> dict[tuple[Path, str], list[_Record]]:
    """Returns them by file and name, oldest first."""
    log = ask_git(top, ["rev-list", "--reverse", "--format=%B", f"--grep={_KEY}", "HEAD", "--"])
    found, commit = dict[tuple[Path, str], list[_Record]](), ""
    for oid, text, name in _RECORD.findall(log):
        commit = oid or commit
        if requirement := parse_requirement(text):
            key = Path(top, name.strip()), requirement.name
            found.setdefault(key, []).append(_Record(commit, text, requirement))
    return found


def _stored(top: str, commit: str, file: Path) -> bytes:
    blob = ask_git(top, ["cat-file", "blob", f"{commit}:{file.relative_to(top).as_posix()}"])
    return os.fsencode(blob).replace(b"\r\n", b"\n")


def _on_disk(file: Path) -> bytes:
    with suppress(Unreadable):
        return read_stored(file).replace(b"\r\n", b"\n")
    return b""
