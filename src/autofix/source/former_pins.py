"""The pins that autofix has raised. Its commits and comments record them, as they date the code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from autofix.source.file import Unreadable
from autofix.source.git import ask_git
from autofix.source.history import is_whole, repository_of
from autofix.source.pins import Pin
from autofix.source.reading import read_stored
from autofix.source.requirements import Requirement, parse_requirement
from autofix.source.text_file import TextFile

_KEY = "Pinned-Before: "
# A squash may indent the messages that it joins.
_RECORD = re.compile(rf"^commit (\w{{40,}})$|^\s*{_KEY}`(.+)` in (.+)$", re.MULTILINE)
_COMMENT = re.compile(r"# autofix: the code was written for `([^`\n]+)`")


def record_of(pin: str, name: str) -> str:
    """Returns the line of a commit message. `name` is git's name for the pin's file."""
    return f"{_KEY}`{pin}` in {name}"


def comment_on(pin: str) -> str:
    """Returns the line that keeps a pin in its own file."""
    return f"# autofix: the code was written for `{pin.partition(';')[0].strip()}`"


def commented_pins(text: str) -> dict[str, tuple[str, Requirement]]:
    """Returns those in a file's comments by name. Of several, the newest claims the least."""
    found = [(each, it) for each in _COMMENT.findall(text) if (it := parse_requirement(each))]
    return {pair[1].name: pair for pair in sorted(found, key=lambda pair: pair[1].stop)}


class _Record(NamedTuple):
    commit: str
    """It is empty for a comment that no commit holds yet, which dates every file."""
    text: str
    requirement: Requirement
    is_sure: bool = True
    """False where a shallow clone hides which files were there at the time."""


class FormerPins:
    def __init__(self) -> None:
        self._records, self._stored = cache(_records), cache(_stored)
        self._comments, self._commented = cache(_comments), cache(self._record_of_comment)

    def restored(self, pins: Sequence[Pin], file: Path, root: Path, is_same: bool) -> list[Pin]:
        """Returns the pins with the raised ones as they were, if the file was there at the time.

        With `is_same`, nobody may have edited the file since.
        """
        top = repository_of(file, root) if pins else None
        return [self._restored(pin, file, top, is_same) for pin in pins]

    def _restored(self, pin: Pin, file: Path, top: str | None, is_same: bool) -> Pin:
        for commit, text, requirement, is_sure in self._about(pin, top):
            then = self._stored(top, commit, file) if top and commit else None
            if then is None or (then and (not is_same or (is_sure and then == _on_disk(file)))):
                until = f"commit {commit[:12]}" if commit else "autofix raised it"
                return pin._replace(requirement=requirement, text=text, until=until)
        return pin

    def _about(self, pin: Pin, top: str | None) -> Iterator[_Record]:
        name = pin.requirement.name
        yield from self._records(top).get((pin.path, name), ()) if top else ()
        if name in self._comments(pin.path):
            yield self._commented(pin.path, name, top)

    def _record_of_comment(self, path: Path, name: str, top: str | None) -> _Record:
        """Finds the commit since which the file has had the comment."""
        record = _Record("", *self._comments(path)[name])
        if not top or not path.is_relative_to(top):
            return record
        listing = ["rev-list", "HEAD", "--", f":(literal){path.relative_to(top).as_posix()}"]
        for commit in ask_git(top, listing).split():
            if name not in _comments_in(path, _blob(top, commit, path)):
                return record
            record = record._replace(commit=commit)
        return record._replace(is_sure=is_whole(top))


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


def _comments(path: Path) -> dict[str, tuple[str, Requirement]]:
    with suppress(Unreadable):
        return _comments_in(path, read_stored(path))
    return {}


def _comments_in(path: Path, stored: bytes) -> dict[str, tuple[str, Requirement]]:
    with suppress(Unreadable):
        return commented_pins(TextFile(path, stored).text)
    return {}


def _blob(top: str, commit: str, file: Path) -> bytes:
    name = file.relative_to(top).as_posix()
    return os.fsencode(ask_git(top, ["cat-file", "blob", f"{commit}:{name}"]))


def _stored(top: str, commit: str, file: Path) -> bytes:
    return _blob(top, commit, file).replace(b"\r\n", b"\n")


def _on_disk(file: Path) -> bytes:
    with suppress(Unreadable):
        return read_stored(file).replace(b"\r\n", b"\n")
    return b""
