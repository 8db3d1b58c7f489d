"""Tells what `.gitignore` files and git's other patterns leave out of a walk."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from autofix.source.git import ask_git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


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
    names = ask_git(top, listing).split("\0")[:-1]
    return frozenset(os.path.normpath(os.path.join(top, name)) for name in names)


def would_be(top: str, file: str) -> bool:
    """Whether git would ignore a new file."""
    return bool(ask_git(top, ["check-ignore", "--", file]))
