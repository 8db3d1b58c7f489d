"""The records of a run: its findings, and what it says about files, pins and releases."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from autofix.engine.lines import LineEdit
from autofix.rules.rule import Safety, Severity
from autofix.semantic.outline import Timing

PIN_RULE = "outdated-pin"


@dataclass(frozen=True, order=True)
class Location:
    """Lines and columns count from 1, columns in characters; the end is exclusive."""

    path: str
    cell: int | None = field(default=None, kw_only=True)
    """In a notebook, the cell in which the lines count. All its cells count, from 1."""
    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True)
class Related:
    location: Location
    message: str
    is_repeat: bool = False
    """It is another place with the same warning, and not a cause."""


@dataclass(frozen=True)
class SuggestedFix:
    safety: Safety
    reason: str
    edits: tuple[LineEdit, ...]
    on_request: bool = False
    """Applied only when its rule is selected by id."""
    keeps_reference: bool = False
    """`autofix run` holds it to the numbers of the unedited program with saved tensors cloned."""
    needs: tuple[str, ...] = ()
    """The first releases that run the new code, such as "torch 1.8"."""

    @property
    def paths(self) -> frozenset[str]:
        return frozenset(edit.path for edit in self.edits)


@dataclass(frozen=True)
class Diagnostic:
    id: int
    """Unique within one change set."""
    rule: str
    group: str
    severity: Severity
    location: Location
    message: str
    advice: str
    related: tuple[Related, ...]
    fix: SuggestedFix | None
    requires: frozenset[int] = frozenset()
    """The findings whose fixes this one's fix builds on."""
    fold: str = ""
    """The open warnings of a rule that share this are reported as one."""
    subject: str = ""
    """The name or keyword that an environment refuses."""
    changed_in: str = ""
    """The release that changed the result in silence, if the finding rests on the code's age."""
    is_drastic: bool = False
    is_silent: bool = False
    """The fault can give other results without an error."""
    timing: Timing = field(default_factory=Timing, compare=False)
    file: Path | None = field(default=None, compare=False)
    """The file that runs the code. For a `%%writefile` cell, that is the file which it writes."""

    @property
    def repeats(self) -> list[Related]:
        return [each for each in self.related if each.is_repeat]

    @property
    def occurrences(self) -> list[Related]:
        """The finding's own place and message, and those of its repeats."""
        return [Related(self.location, self.message, is_repeat=True), *self.repeats]


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, order=True)
class Incomplete:
    """A function whose analysis ran out of budget, so that it may hold faults not found."""

    location: Location
    function: str
    """The qualified name, or `<module>` for a file's top-level code."""


@dataclass(frozen=True, order=True)
class WrittenFor:
    """What told a rule which release of a package the code was written for."""

    package: str
    basis: str
    """One of `from`, `import`, `pin`, `names`, `dates` and `nothing`."""
    evidence: str
    release: str = ""
    """The release that `--download` chose on this evidence."""


@dataclass(frozen=True)
class NotDownloaded:
    """Why `--download` could not read the old releases of some distributions."""

    packages: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class OutdatedPin:
    finding: int
    location: Location
    old: str
    new: str
    """Empty if it cannot be raised."""
    written_for: str
    """The last release that it allows, for `--from`."""
    target: str
    """The same for `--target`, which takes only the packages and releases that autofix knows."""
    is_locked: bool
    is_commented: bool = False
    """A comment in its file keeps the old pin for later runs."""
