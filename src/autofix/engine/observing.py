"""A plan that is kept between runs of the program, and takes in what each run shows."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.checks import Progress
from autofix.engine.diagnostics import Diagnostic
from autofix.engine.earlier import Earlier
from autofix.engine.folding import folded
from autofix.engine.lookups import Lookups
from autofix.engine.planner import Lessons, Planner, withdrawn
from autofix.engine.planning import planned
from autofix.engine.proposal import Proposal, ProposedFix, Span
from autofix.engine.registry import selected_rules
from autofix.engine.settings import Settings
from autofix.errors import AutofixError
from autofix.failures import Failure
from autofix.source.discovery import Tree
from autofix.source.file import SourceFile

# No file has this path, so checking a file again leaves the observed findings as they are.
_OBSERVED = Path()


def fix_key(finding: Diagnostic) -> object:
    return finding.rule, finding.location, finding.fix and finding.fix.edits


def _is_guess(fix: ProposedFix) -> bool:
    return bool(fix.assumptions) and not fix.after("reference").assumptions


@dataclass
class Doubts:
    """What the runs so far have shown about the fixes."""

    vetoed: dict[object, str] = field(default_factory=dict)
    """For the `fix_key` of each fix that must not be made, why not."""
    unconfirmed: set[object] = field(default_factory=set)
    """The `fix_key` of each guessed edit that no reference run confirms, so that it is unsafe."""


class ObservingPlanner(Planner):
    """A plan that never changes once started. `adopt` gives a new one, to try an edit."""

    changes: ChangeSet
    adopted: tuple[Diagnostic, ...] = ()
    _originals: dict[Path, SourceFile]
    """The original of each file that this plan or a related one may have edited."""

    _doubts: Doubts
    _guessed: frozenset[object] = frozenset()

    @classmethod
    def start(
        cls,
        tree: Tree,
        settings: Settings,
        progress: Progress | None,
        doubts: Doubts | None = None,
        earlier: Earlier | None = None,
    ) -> ObservingPlanner:
        lookups, own_doubts = Lookups(settings, tree), deepcopy(doubts or Doubts())

        def make(lessons: Lessons) -> ObservingPlanner:
            planner = cls(tree, settings, earlier or Earlier(), lookups, lessons)
            planner._doubts = own_doubts
            return planner

        with closing(lookups):
            planner, changes = planned(make, progress)
        planner.changes, planner._originals = folded(changes), {}
        return planner

    @property
    def selection(self) -> Sequence[str]:
        """What `--select` must also name if the rules in force are to stay so."""
        groups = (rule.group for rule in selected_rules(self._settings))
        return self._settings.select or sorted(set(groups))

    def open_proposals(self) -> Iterator[Proposal]:
        """Yields what the rules found in the source, and have not fixed."""
        return (proposal for result in self._phases for proposal in result.proposals)

    def explain(self, failure: Failure, path: Path) -> list[Proposal]:
        """Returns ways to mend a failure of `changes`, which showed in the file at `path`."""
        self._show_files()
        result = self._checker.explain(failure, path)
        if not self._workspace.admit(result):
            raise AutofixError("a file changed during the run; run again")
        return list(dict.fromkeys(result.proposals))

    def observed(self) -> list[Diagnostic]:
        """Returns the findings of `changes` that runs showed, in the order of the runs."""
        findings = {replace(finding, id=-1): finding for finding in self.changes.findings}
        return [findings[each] for each in self.adopted if each in findings]

    def guesses(self) -> list[Diagnostic]:
        """Returns the guessed edits that have been made, and are called safe so far."""
        made = (each for each in self.changes.fixed if fix_key(each) in self._guessed)
        return [each for each in made if each.fix and each.fix.safety == "safe"]

    def read(self, path: Path) -> bytes:
        """Returns a file as this plan leaves it."""
        weaves = self._workspace.weaves
        return weaves[path].content() if path in weaves else path.read_bytes()

    def edited_line(self, path: Path, original: int) -> int:
        """Returns the last line of an edited file that stands for this line of the user's."""
        lines = range(1, self.read(path).count(b"\n") + 2)
        return bisect_right(lines, original, key=lambda n: self.original_place(path, n, 0)[0])

    def lines_of(self, span: Span) -> range:
        """Returns a span's lines in the file as this plan leaves it."""
        source = self._source(span.path)
        return range(source.line_and_column(span.start)[0], source.line_and_column(span.end)[0] + 1)

    def original_place(self, path: Path, line: int, column: int | None) -> tuple[int, int]:
        """Maps the end of some code in an edited file to its end in the user's file."""
        if path not in self._workspace.weaves:
            return line, column or 0
        source, original = self._source(path), self._workspace.originals[path]
        offset = source.byte_offset(source.offset(min(line, len(source.lines)), column or 0))
        offset = self._workspace.weaves[path].original_offset(offset, is_end=bool(column))
        line, from_one = original.line_and_column(offset)
        return line, from_one - 1 if column else 0

    def lines_edited_since(self, earlier: ObservingPlanner) -> set[tuple[Path, int]]:
        known = {change.path: change.after for change in earlier.changes.changes}
        found = set[tuple[Path, int]]()
        for change in self.changes.changes:
            old = set(known.get(change.path, change.before).splitlines())
            lines = enumerate(change.after.splitlines(), 1)
            found |= {(change.absolute_path, number) for number, text in lines if text not in old}
        return found

    def _source(self, path: Path) -> SourceFile:
        return SourceFile(path, self._workspace.weaves[path].content())

    def _describe(self, proposal: Proposal) -> tuple[Diagnostic, ProposedFix | None]:
        finding, fix = super()._describe(proposal)
        # A guess is applied on trial, and stays safe unless no reference run confirms it.
        if fix and _is_guess(fix) and fix_key(finding) not in self._doubts.unconfirmed:
            finding, fix = super()._describe(proposal._replace(fix=fix.after("reference")))
        if fix and (why := self._doubts.vetoed.get(fix_key(finding))):
            return withdrawn(finding, why), None
        return finding, fix

    def adopt(self, proposal: Proposal) -> ObservingPlanner:
        """Returns the plan with this finding, its fix if wanted, and the fixes that follow."""
        other = copy(self)
        other._workspace, other._phases = self._workspace.copy(), self._phases.copy()
        other._open = {path: list(entries) for path, entries in self._open.items()}
        other._fixed, other._repairs = list(self._fixed), deepcopy(self._repairs)
        other._tried = set(self._tried)
        other._show_files()
        other._take_observed(proposal)
        with closing(self._lookups):
            other.changes = folded(other._without_guesses(other._settle()))
        self._originals.update(other._workspace.originals)
        return other

    def _show_files(self) -> None:
        """Gives this plan's files and results to the project, which related plans share."""
        files = {path: source.data for path, source in self._originals.items()}
        files |= {path: weave.content() for path, weave in self._workspace.weaves.items()}
        self._checker.project.edit(files)
        self._show_plan()

    def _take_observed(self, proposal: Proposal) -> None:
        left, known = self._open.get(_OBSERVED, []), len(self._fixed)
        self._open[_OBSERVED] = [self._describe(proposal._replace(fold=""))]
        self.adopted = (*self.adopted, self._open[_OBSERVED][0][0])
        if proposal.fix and _is_guess(proposal.fix):
            self._guessed |= {fix_key(self.adopted[-1])}
        stale = self._apply_pass() or ()
        if len(self._fixed) == known:
            left = [*left, (self._open[_OBSERVED][0][0], None)]
        self._open[_OBSERVED] = left
        self._check(stale)

    def _without_guesses(self, changes: ChangeSet) -> ChangeSet:
        """Drops a rule's static finding on a line where a run showed one."""
        seen = {(f.rule, f.location.path, f.location.line) for f in self.adopted}
        kept = (
            finding
            for finding in changes.findings
            if finding.id in changes.applied
            or replace(finding, id=-1) in self.adopted
            or (finding.rule, finding.location.path, finding.location.line) not in seen
        )
        return replace(changes, findings=tuple(kept))
