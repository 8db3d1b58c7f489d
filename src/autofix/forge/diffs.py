"""Which lines a request's diff shows, since only those can carry a comment."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_FILE = re.compile(rb"^diff --git .*\n", re.MULTILINE)
_NEW_NAME = re.compile(rb'^\+\+\+ (?:"b/(.*)"|b/(.*?))\t?$', re.MULTILINE)


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    hunks: tuple[dict[int, int | None], ...]
    """Each maps its lines in the new file to the old one's, or to None if they were added."""
    after_deletions: frozenset[int]
    """The lines of the new file that the diff shows just below a deleted line."""

    @classmethod
    def parse(cls, path: str, old_path: str, patch: str) -> FileDiff:
        hunks: list[dict[int, int | None]] = []
        old, new, after_deletions = 0, 0, set[int]()
        for line in patch.split("\n"):
            if header := _HUNK.match(line):
                old, new = int(header[1]), int(header[2])
                hunks.append({})
            elif hunks:
                if line.startswith((" ", "+")):
                    hunks[-1][new] = old if line[0] == " " else None
                    new += 1
                elif line.startswith("-"):
                    after_deletions.add(new)
                old += line.startswith((" ", "-"))
        return cls(path, old_path, tuple(hunks), frozenset(after_deletions))

    def shows(self, first: int, last: int) -> bool:
        return any(first in hunk and last in hunk for hunk in self.hunks)

    def deletes_between(self, first: int, last: int) -> bool:
        return not self.after_deletions.isdisjoint(range(first + 1, last + 1))

    def old_line(self, line: int) -> int | None:
        return next(hunk[line] for hunk in self.hunks if line in hunk)


def split_git_diff(diff: bytes) -> Iterator[FileDiff]:
    for part in _FILE.split(diff):
        if name := _NEW_NAME.search(part.partition(b"\n@@ ")[0]):
            quoted, plain = name.groups()
            path = os.fsdecode(plain or codecs.decode(quoted, "unicode_escape").encode("latin-1"))
            yield FileDiff.parse(path, path, part.decode("latin-1"))
