"""What the snapshot could not protect and what it has put back, in words."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autofix.report.trial import Trial
from autofix.report.words import count

FULL_LIST = "put-back.txt"
_MOST_NAMED = 10


@dataclass(frozen=True)
class Account:
    """What the snapshot has to tell. Its paths are absolute, and are shown relative to `here`."""

    exposed: Sequence[str] = ()
    """The files that a writer which the probe does not see would change for good."""
    can_be_removed: bool = False
    """Whether some of those would not even survive being removed."""
    unfollowed: Sequence[str] = ()
    """The links to folders that are too large to be kept."""
    large: Sequence[str] = ()
    """The watched files that a slow disk may not copy in time."""
    restored: Sequence[str] = ()
    new_outside: Sequence[str] = ()
    lost: Sequence[str] = ()
    is_destroyed: bool = False
    """The command has removed the store."""
    errors: Sequence[str] = ()
    folder: str = ""
    """Where the runs' own files were set aside."""
    files: int = 0
    size: int = 0

    @property
    def has_full_list(self) -> bool:
        """More files were put back than a sentence can name, so the folder lists them."""
        return bool(self.folder) and len(self.restored) > _MOST_NAMED

    def gaps(self, here: Path) -> list[str]:
        gaps, them = [], "them" if len(self.exposed) > 1 else "it"
        if self.exposed:
            harm = "overwrite or remove" if self.can_be_removed else "overwrite"
            gaps.append(
                f"Not fully protected: {_named(self.exposed, here, 3)}. autofix can neither copy "
                f"nor watch {them} here, so native code or a shell command could {harm} {them} for "
                "good. Any file that changes will be named."
            )
        if self.large:
            gaps.append(
                f"Too large to copy ahead: {_named(self.large, here, 3)}. Native code that opens "
                "such a file for writing waits for a copy, but Linux lets it go on after about 45 "
                "seconds. Any file that changes will be named."
            )
        if self.unfollowed:
            gaps.append(
                f"Behind the links {_named(self.unfollowed, here, 3)} there is too much to keep. "
                "Only what Python writes there is put back or named."
            )
        return gaps

    def notes(self, here: Path) -> list[str]:
        notes = []
        if self.restored:
            # Code comes first, as it is what a person may have saved in the meantime.
            files = sorted(self.restored, key=lambda path: not path.endswith((".py", ".ipynb")))
            rest = f" (listed in {FULL_LIST} in the folder below)" if self.has_full_list else ""
            notes.append(f"Put back as they were: {_named(files, here, _MOST_NAMED)}{rest}.")
        if self.folder:
            notes.append(
                f"What was written meanwhile, by the command or by anything else, is set aside in "
                f"{_shown(self.folder, here)} ({count(self.files, 'file')}, {_size(self.size)})."
            )
        if self.folder and self.new_outside:
            names = _named(self.new_outside, here, _MOST_NAMED)
            notes.append(f"That includes all that is new outside the project at {names}.")
        return notes

    def warning(self, here: Path) -> str:
        if self.errors:
            return (
                f"Not every file could be put back: {self.errors[0]}. The snapshot has it; remove "
                "the cause, then run `autofix restore`."
            )
        if self.is_destroyed:
            names = _named(self.lost, here, len(self.lost)) or "none"
            return f"The command removed the snapshot. Files that it changed for good: {names}."
        if self.lost:
            names = _named(self.lost, here, len(self.lost))
            return f"Changed while the command ran, with no copy to put back: {names}."
        return ""

    def sentences(self, here: Path) -> list[str]:
        return [*self.notes(here), *filter(None, [self.warning(here)])]

    def added_to(self, trial: Trial, here: Path) -> Trial:
        warning = self.warning(here)
        return replace(
            trial,
            passed=trial.passed and not warning,
            notes=[*trial.notes, *self.notes(here)],
            warning=f"{warning} {trial.warning}".strip(),
        )


def _named(paths: Sequence[str], here: Path, most: int) -> str:
    names = ", ".join(_shown(path, here) for path in paths[:most])
    return names + (f" and {count(len(paths) - most, 'other file')}" if len(paths) > most else "")


def _shown(path: str, here: Path) -> str:
    is_near = Path(path).is_relative_to(here.parent) and here.parent != Path(here.anchor)
    return os.path.relpath(path, here) if is_near else path


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else count(size, "byte")
