"""Tells what `.gitignore` files and git's other patterns leave out of a walk."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class Patterns(NamedTuple):
    """The `.gitignore` files that apply in a folder outside any repository, innermost first."""

    files: tuple[tuple[str, GitIgnoreSpec], ...] = ()

    def with_file(self, file: str) -> Patterns:
        from pathspec import GitIgnoreSpec

        spec = GitIgnoreSpec.from_lines([])
        with suppress(OSError):
            for line in Path(file).read_text("utf-8-sig", "surrogateescape").split("\n"):
                with suppress(ValueError, re.error):  # Git too passes over a malformed pattern.
                    spec += GitIgnoreSpec.from_lines([line])
        return Patterns(((os.path.dirname(file), spec), *self.files))

    def match(self, entry: os.DirEntry[str]) -> bool:
        ending = "/" * entry.is_dir(follow_symlinks=False)
        for folder, spec in self.files:
            verdict = spec.check_file(os.path.relpath(entry.path, folder) + ending).include
            if verdict is not None:
                return verdict
        return False


def in_repository(top: str) -> frozenset[str]:
    """Asks git for the ignored files and folders that are not tracked. A failure gives none."""
    listing = ["ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard"]
    names = _git(top, listing).split("\0")[:-1]
    return frozenset(os.path.normpath(os.path.join(top, name)) for name in names)


def would_be(top: str, file: str) -> bool:
    """Whether git would ignore a new file."""
    return bool(_git(top, ["check-ignore", "--", file]))


def _git(top: str, arguments: list[str]) -> str:
    """Returns what git prints, and nothing if it fails."""
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_CEILING_DIRECTORIES": os.path.dirname(top)}
    # A file system monitor is a program that the scanned repository's settings would choose.
    command = ["git", "-C", top, "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(done.stdout) if done.returncode == 0 else ""
