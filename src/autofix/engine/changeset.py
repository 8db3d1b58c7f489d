"""The result of a run: every finding, and the files as the fixes leave them.

Every report, the dry run and the commits are drawn from this one object. Positions refer to the
files as the user has them. Paths are relative to the working directory, with `/`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from autofix.engine.diagnostics import (
    PIN_RULE,
    Diagnostic,
    Incomplete,
    Location,
    NotDownloaded,
    OutdatedPin,
    Skipped,
    WrittenFor,
)
from autofix.engine.earlier import KEPT, Earlier
from autofix.engine.lines import LineEdit, line_edits, stored_edits
from autofix.engine.scripts import ImportGraph, Script
from autofix.engine.weave import Weave
from autofix.rules.rule import Rule
from autofix.semantic.target import LaterTarget, latest
from autofix.source.file import SourceFile
from autofix.source.text_file import TextFile


@dataclass(frozen=True)
class FileChange:
    path: str
    absolute_path: Path
    before: bytes
    after: bytes
    is_new: bool = False
    """The file is yet to be made, and `before` is empty."""


@dataclass(frozen=True)
class ChangeSet:
    findings: tuple[Diagnostic, ...]
    """Fixed and left alike, in file and line order."""
    skipped: tuple[Skipped, ...]
    files_read: int
    applied: frozenset[int]
    """The ids of the findings whose fixes are in `changes`."""
    _programs: Mapping[str, SourceFile] = field(repr=False, compare=False)
    """The original of each file that a finding points into."""
    _weaves: Mapping[str, Weave] = field(repr=False)
    held_back: tuple[Skipped, ...] = ()
    """Files whose fixes could not be committed or written."""
    rules: Mapping[str, Rule] = field(default_factory=dict, repr=False, compare=False)
    new_paths: frozenset[str] = frozenset()
    """The files that are not on the disk, and that some fix would make."""
    passed_over: tuple[Skipped, ...] = ()
    """Python that was not read though it belongs to the project, each with how to include it."""
    earlier: Earlier = field(default_factory=Earlier, repr=False)
    """What the branch held already. Those fixes are in `changes`, but have no findings."""
    incomplete: tuple[Incomplete, ...] = ()
    written_for: tuple[WrittenFor, ...] = ()
    later_targets: tuple[LaterTarget, ...] = ()
    unknown_libraries: tuple[str, ...] = ()
    """The imported libraries that neither the catalogue nor an environment checked."""
    copies: frozenset[str] = frozenset()
    """The files that get code from an old release. Locations count their lines once fixed."""
    not_downloaded: tuple[NotDownloaded, ...] = ()
    outdated_pins: tuple[OutdatedPin, ...] = ()
    raise_pins: Callable[[ChangeSet, Callable[[Diagnostic], bool]], ChangeSet] | None = field(
        default=None, repr=False, compare=False
    )
    """Draws the findings about pins again, since they follow from the other fixes."""
    is_narrowed: bool = False
    """The selection left out a rule that runs by default."""
    imports: ImportGraph | None = field(default=None, repr=False, compare=False)

    def rule(self, id: str) -> Rule:
        return self.rules[id]

    @property
    def needs(self) -> tuple[str, ...]:
        """The first release of each package that runs all the fixes, such as "torch 1.8"."""
        own = (need for finding in self.fixed if finding.fix for need in finding.fix.needs)
        return latest([*own, *(need for each in self.earlier.commits for need in each.needs)])

    @property
    def raised_pins(self) -> list[OutdatedPin]:
        return [pin for pin in self.outdated_pins if pin.finding in self.applied]

    @property
    def files(self) -> dict[SourceFile, Weave]:
        return {self._programs[path]: weave for path, weave in self._weaves.items()}

    def with_files(self, files: Mapping[str, tuple[SourceFile, Weave]]) -> ChangeSet:
        return replace(
            self,
            _programs={**self._programs, **{path: files[path][0] for path in files}},
            _weaves={**self._weaves, **{path: files[path][1] for path in files}},
        )

    def is_code(self, path: str) -> bool:
        return not isinstance(self._programs[path], TextFile)

    @cached_property
    def sources(self) -> Mapping[str, SourceFile]:
        """Each file that a finding points into, as it is on the disk."""
        return {path: program.stored for path, program in self._programs.items()}

    @cached_property
    def _by_id(self) -> Mapping[int, Diagnostic]:
        return {finding.id: finding for finding in self.findings}

    @cached_property
    def unchecked_paths(self) -> frozenset[str]:
        """The files in which the lack of a finding proves nothing."""
        partly = (each.location.path for each in self.incomplete)
        return frozenset([*(file.path for file in self.skipped), *partly])

    def code_at(self, at: Location | LineEdit) -> SourceFile:
        """Returns the file, or the notebook's cell, in which these lines count."""
        if at.path in self.copies and (isinstance(at, Location) or at.old):
            return SourceFile(self._programs[at.path].path, self._weaves[at.path].content())
        return self._programs[at.path].cell(at.cell)

    def on_disk(self, at: Location) -> Location:
        """Converts a location in a notebook's cell to one in its JSON."""
        position = self._programs[at.path].stored_position
        start, end = (
            position(at.cell, at.line, at.column),
            position(at.cell, at.end_line, at.end_column),
        )
        return Location(at.path, *start, *end)

    @property
    def fixed(self) -> list[Diagnostic]:
        return [finding for finding in self.findings if finding.id in self.applied]

    @property
    def left(self) -> list[Diagnostic]:
        return [finding for finding in self.findings if finding.id not in self.applied]

    @cached_property
    def scripts(self) -> list[Script]:
        """The entry scripts, each with the errors that are left in its way."""
        errors = (finding for finding in self.left if finding.severity == "error")
        return self.imports.scripts(errors) if self.imports else []

    @property
    def changes(self) -> list[FileChange]:
        """The files that differ, in path order."""
        return [
            FileChange(path, source.path, source.data, after, path in self.new_paths)
            for path, source in sorted(self.sources.items())
            if (after := self.content(path)) != source.data
        ]

    def content(self, path: str) -> bytes:
        return self._programs[path].as_stored(self._weaves[path].content(self.applied | {KEPT}))

    def only(self, wanted: Callable[[Diagnostic], bool]) -> ChangeSet:
        """Leaves the other fixes out, and those that build on them or raise a pin for them."""
        kept: set[int] = set()
        for finding in sorted(self.fixed, key=lambda finding: finding.id):
            if finding.rule != PIN_RULE and finding.requires <= kept and wanted(finding):
                kept.add(finding.id)
        rest = replace(self, applied=frozenset(kept))
        if self.raise_pins:
            return self.raise_pins(rest, lambda pins: pins.id in self.applied and wanted(pins))
        return rest

    def without_files(self, reasons: Mapping[str, str]) -> ChangeSet:
        """Leaves out every fix that touches one of these files, and keeps why in `held_back`."""
        rest = self.only(lambda f: not (f.fix and f.fix.paths & reasons.keys()))
        held = (Skipped(path, reasons[path]) for path in sorted(reasons))
        return replace(rest, held_back=(*self.held_back, *held))

    def edits_alone(self, findings: Iterable[Diagnostic]) -> list[LineEdit] | None:
        """Returns these fixes and those they build on, as edits to the user's files.

        None if a fix that was left out of the plan cannot be told apart from the ones before it.
        """
        by_id = self._by_id
        needed, waiting = set[int](), [finding.id for finding in findings]
        while waiting:
            needed.add(id := waiting.pop())
            waiting.extend(by_id[id].requires - needed)
        fixes = {id: fix for id in needed if (fix := by_id[id].fix)}
        edits = [
            edit
            for path in sorted({path for id in needed & self.applied for path in fixes[id].paths})
            for edit in line_edits(path, self._programs[path], self._weaves[path].hunks(needed))
        ]
        for edit in (edit for id in sorted(needed - self.applied) for edit in fixes[id].edits):
            if not edit.matches(self._programs[edit.path]) or any(map(edit.overlaps, edits)):
                return None
            edits.append(edit)
        edits.sort(key=lambda edit: (edit.path, edit.cell, edit.line, len(edit.old)))
        files = groupby(edits, key=lambda edit: edit.path)
        return [e for path, each in files for e in stored_edits(self._programs[path], list(each))]

    def by_rule(self) -> list[tuple[str, ChangeSet]]:
        """Returns one step for each rule. Each step also has the fixes of the earlier ones."""
        fixed = sorted(self.fixed, key=lambda finding: finding.id)
        rule_of = {finding.id: finding.rule for finding in fixed}
        needs: dict[str, set[str]] = {finding.rule: set() for finding in fixed}
        for finding in fixed:
            needs[finding.rule] |= {rule_of[id] for id in finding.requires} - {finding.rule}
        steps, done, so_far = [], set[str](), frozenset[int]()
        while waiting := sorted(needs.keys() - done, key=lambda rule: (rule == PIN_RULE, rule)):
            done.add(
                rule := next((r for r in waiting if needs[r] <= done and r != PIN_RULE), waiting[0])
            )
            # Where rules build on each other, all of one rule's fixes may have to wait.
            if (step := self.only(lambda finding: finding.rule in done)).applied != so_far:
                steps.append((rule, step))
            so_far = step.applied
        return steps
