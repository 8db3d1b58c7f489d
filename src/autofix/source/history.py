"""Asks git when a repository's code was written."""

from __future__ import annotations

import os
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from autofix.source.git import ask_git

_CODE = ("--", "*.py", "*.ipynb")
_NOT_OURS = ("--no-merges", "--invert-grep", "--grep=^Autofix-Seal: ")


class History(NamedTuple):
    first: date | None
    """The day of the first commit. A shallow clone does not show it."""
    last: date
    """The day on which code last changed, other than by autofix."""
    files: frozenset[str]
    """The tracked files, of which alone it says something."""


def history_of(top: str) -> History | None:
    if not (last := _days(top, "--max-count=1", *_NOT_OURS, "HEAD", *_CODE)):
        return None
    starts = _days(top, "--max-parents=0", "HEAD", "--") if is_whole(top) else []
    first = min(starts, default=None)
    names = ask_git(top, ["ls-files", "-z"]).split("\0")[:-1]
    return History(first, last[0], frozenset(str(Path(top, name)) for name in names))


def is_whole(top: str) -> bool:
    return ask_git(top, ["rev-parse", "--is-shallow-repository"]).strip() == "false"


def repository_of(file: Path, root: Path) -> str | None:
    """Returns the innermost repository, which may be a submodule, up to the project's top."""
    folders = (folder for folder in file.parents if folder.is_relative_to(root))
    return next((str(folder) for folder in folders if os.path.exists(folder / ".git")), None)


def _days(top: str, *arguments: str) -> list[date]:
    # Unlike `git log`, this starts no program that the repository's settings name.
    lines = ask_git(top, ["rev-list", "--format=%at", *arguments]).split("\n")
    seconds = [int(line) for line in lines if line.isdigit() and len(line) in (9, 10)]
    return [date(1970, 1, 1) + timedelta(seconds=each) for each in seconds]
