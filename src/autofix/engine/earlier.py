"""The fixes that a branch holds from earlier commands, on which a new plan builds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

KEPT = -2
"""The id under which a weave holds these fixes. No finding has it."""
NEEDS = "Needs: "
"""Opens the line of a commit message with the releases that its fixes need."""


@dataclass(frozen=True)
class KeptCommit:
    """One commit of the branch, moved onto today's `HEAD`."""

    rules: tuple[str, ...]
    fixes: int
    message: str
    files: Mapping[str, tuple[str, bytes]]
    """The mode and content of each file that it changes, by git's name for it."""

    @property
    def needs(self) -> list[str]:
        lines = re.findall(rf"^{NEEDS}(.+)", self.message, re.MULTILINE)
        return re.findall(r"[\w.-]+ \d+\.\d+", " ".join(lines))


@dataclass(frozen=True)
class Dropped:
    rule: str
    """Empty if it is not known."""
    place: str
    """The file and line on the branch."""
    reason: str


@dataclass(frozen=True)
class Earlier:
    tip: str | None = None
    """Where the branch pointed when it was read."""
    commits: tuple[KeptCommit, ...] = ()
    """Empty if the new plan makes all of these fixes again by itself."""
    contents: Mapping[Path, bytes] = field(default_factory=dict)
    """The working files as the commits leave them, except those with uncommitted changes."""
    made_again: Mapping[str, bytes] = field(default_factory=dict)
    """Where there are no `commits` for that reason, the files as those would have left them."""
    dropped: tuple[Dropped, ...] = ()

    @property
    def fixes(self) -> int:
        return sum(commit.fixes for commit in self.commits)

    def needs_by_file(self) -> Iterator[tuple[Path, tuple[str, ...]]]:
        """Yields each file of a commit, with the releases that the commit's fixes need."""
        for commit in self.commits:
            if needs := tuple(commit.needs):
                names = tuple(f"/{name}" for name in commit.files)
                yield from ((it, needs) for it in self.contents if it.as_posix().endswith(names))
