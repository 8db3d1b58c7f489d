"""What checking one file gives, as plain data that can leave a worker process.

Offsets count bytes of the files as that pass read them.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from autofix.rewrite.splice import Hunk
from autofix.rules.rule import Safety, Severity
from autofix.semantic.outline import Outline, Timing


class Span(NamedTuple):
    path: Path
    start: int
    end: int


class Change(NamedTuple):
    span: Span
    """The code that was rebuilt. No other fix may touch it in the same pass."""
    hunks: tuple[Hunk, ...]
    shared: bool

    @property
    def copied_order(self) -> int:
        """For a piece of copied code, its rank among those at one offset. For others, 0."""
        return self.hunks[0].origin if self.shared and self.hunks else 0


Proof = Literal["failure", "reference"]
"""What `autofix run` can show: that the code fails there, or that it matches a reference run."""


class Assumption(NamedTuple):
    claim: str
    proof: Proof | None = None
    """What would settle it, if a run can."""
    library: str = ""
    """It is settled once this library has no other error in the project."""


class Way(NamedTuple):
    """A fix's changes in the form that takes its definitions from a shared module."""

    home: Path
    exists: bool
    changes: tuple[Change, ...]
    extends_path: bool
    """The file reaches the module only after a line that changes `sys.path`."""
    is_long: bool
    """The definitions would crowd the file, so even one user takes them from the module."""


class ProposedFix(NamedTuple):
    effect: str
    """Why it keeps the numbers. A fix from `unsafe` has none."""
    changes: tuple[Change, ...]
    assumptions: tuple[Assumption, ...] = ()
    on_request: bool = False
    either_way: bool = False
    keeps_reference: bool = False
    definitions: tuple[tuple[str, str], ...] = ()
    """The name and a digest of each definition that it adds to the file, and of their helpers."""
    ways: tuple[Way, ...] = ()
    needs: tuple[str, ...] = ()
    """The first releases that run the new code, such as "torch 1.8"."""

    @property
    def safety(self) -> Safety:
        return "unsafe" if self.assumptions else "safe"

    @property
    def reason(self) -> str:
        claims = ", and that ".join(dict.fromkeys(each.claim for each in self.assumptions))
        return f"assumes that {claims}" if claims and self.effect else claims or self.effect

    def after(self, proof: Proof) -> ProposedFix:
        """Returns the fix without the assumptions that this proof settles."""
        return self._replace(assumptions=tuple(a for a in self.assumptions if a.proof != proof))


class Proposal(NamedTuple):
    rule: str
    severity: Severity
    span: Span
    message: str
    advice: str
    notes: tuple[tuple[Span, str], ...]
    fix: ProposedFix | None
    together: str = ""
    fold: str = ""
    subject: str = ""
    changed_in: str = ""
    is_drastic: bool = False
    no_copy: bool = False
    is_silent: bool = False
    timing: Timing = Timing()

    def assuming(self, claim: str) -> Proposal:
        """Returns the proposal with one more assumption on its fix, if it has one."""
        if not (fix := self.fix):
            return self
        return self._replace(fix=fix._replace(assumptions=(*fix.assumptions, Assumption(claim))))

    def without_fix(self, why: str) -> Proposal:
        return self._replace(fix=None, advice=f"{self.advice} No edit is offered: {why}.".strip())


class Dependencies(NamedTuple):
    """What a check asked of the project, for the cache."""

    fingerprints: dict[tuple[str, ...], str]
    words: dict[str, list[str]]
    """The files that hold each word which the worker has not sent before."""
    on_disk: dict[str, str]
    """The fingerprints of the unedited files that were read."""


@dataclass
class FileResult:
    path: Path
    proposals: list[Proposal] = field(default_factory=list)
    skipped: str | None = None
    """Why the file was not, or not wholly, checked."""
    consulted: frozenset[Path] = frozenset()
    skimmed: frozenset[Path] = frozenset()
    sought: frozenset[bytes] = frozenset()
    """Of the `skimmed` files, only the lines with these words matter."""
    digests: dict[Path, bytes] = field(default_factory=dict)
    """Of each file that an offset refers to, to notice one that changes during the run."""
    stages: list[FileResult] | None = None
    """What whole-file codemods propose if they ran, each for the file as the last one leaves it."""
    dependencies: Dependencies | None = None
    """None for a result that is not to be cached."""
    incomplete: tuple[tuple[Span, str], ...] = ()
    """The functions whose analysis ran out of budget, each with its qualified name."""
    verdicts: tuple[tuple[str, str, str], ...] = ()
    """What told which release the code was written for: the package, basis and evidence."""
    imports: tuple[str, ...] = ()
    """The top-level modules that the file imports, but for the standard library's."""
    outline: Outline = field(default_factory=Outline)

    def depends_on(self, edits: Mapping[Path, Set[bytes]]) -> bool:
        """Whether edits may change the result. Each file comes with its changed lines' words."""
        return not self.consulted.isdisjoint(edits) or any(
            not self.sought.isdisjoint(edits[path]) for path in self.skimmed.intersection(edits)
        )


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
