"""Checks, applies the fixes in memory, and checks again until nothing more can be fixed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count, filterfalse
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.checks import Checks, Progress, halves
from autofix.engine.claims import Claims
from autofix.engine.copies import import_failures
from autofix.engine.diagnostics import (
    Diagnostic,
    Incomplete,
    Related,
    SuggestedFix,
    WrittenFor,
)
from autofix.engine.earlier import Earlier
from autofix.engine.ignored_imports import IgnoredImports
from autofix.engine.imported import loaded_libraries, unknown_libraries
from autofix.engine.last_resorts import authors, is_among, plan_view
from autofix.engine.lookups import Lookups
from autofix.engine.phases import Phases
from autofix.engine.proposal import FileResult, Proposal, ProposedFix
from autofix.engine.registry import available_rules, is_narrowed
from autofix.engine.safety import joined
from autofix.engine.scripts import ImportGraph
from autofix.engine.settings import Settings
from autofix.engine.sharing import shared
from autofix.engine.unread import passed_over, skipped_files
from autofix.engine.waiting import Waiting
from autofix.engine.workspace import Workspace, display_path
from autofix.rules.rule import Phase
from autofix.semantic.outline import Outline
from autofix.source.discovery import Tree
from autofix.source.option_files import is_option_file
from autofix.source.written import holder

_MOST_PASSES = 12
_LATER: tuple[Phase, ...] = ("deferred", "last")
_CHANGED = "a file changed during the run; run again"


@dataclass(frozen=True)
class Lessons:
    """What earlier plans showed about their fixes."""

    futile: frozenset[object] = frozenset()
    """The attempts after which their finding was still there."""
    held: Mapping[Path, str] = field(default_factory=dict)
    """What must hold before a fix may let each of these Python 2 files start."""
    refused: Mapping[object, str] = field(default_factory=dict)
    """The attempts whose new code the environment refuses, each with its objection."""
    failing: Mapping[tuple[Path, str], str] = field(default_factory=dict)
    """The words on which copies of old code could not be imported, each with the fault."""


class Planner:
    def __init__(
        self,
        tree: Tree,
        settings: Settings,
        earlier: Earlier,
        lookups: Lookups,
        lessons: Lessons,
    ) -> None:
        self._earlier = earlier
        self._tree = tree
        self._editable = frozenset(tree.targets) - tree.read_only
        self._settings = settings
        self._checks = Checks(tree, settings, lookups)
        self._checker = self._checks.checker
        self._existing = self._checker.project.layout.known
        self._has_room_for = cache(tree.has_room_for)
        self._workspace = Workspace(self._checks.is_sound_edit, self._existing)
        self._ids = count()
        self._open: dict[Path, list[tuple[Diagnostic, ProposedFix | None]]] = {}
        self._fixed: list[Diagnostic] = []
        self._repairs: dict[Path, list[int]] = defaultdict(list)
        self._rules = {r.id: r for r in available_rules(settings.codemods, settings.cache)}
        self._stages: dict[Path, list[FileResult]] = {}
        self._left_by_stages: list[Diagnostic] = []
        self._lookups, self._lessons = lookups, lessons
        self._phases = Phases(self._rules)
        self._second_half: Progress | None = None
        self._tried = set(lessons.futile)
        self.futile: set[object] = set()
        """The attempts after which their finding was still there."""
        self._held = dict(lessons.held)
        self.refused: dict[object, str] = {}
        self._show_plan()
        self._started = set[Path]()
        self._verdicts = set[tuple[str, str, str]]()
        self.first_pass: Sequence[FileResult] = ()
        """The results before any fix, which a fresh start need not work out again."""

    @property
    def _results(self) -> dict[Path, FileResult]:
        return self._phases.results["first"]

    def _show_plan(self) -> None:
        """Lets the rules that run last see this plan's results."""
        view = plan_view(self._results, self._has_room_for, self._lessons.failing)
        self._checker.project.plan = view

    @property
    def rash(self) -> dict[Path, str]:
        """The claim for each Python 2 file that a safe fix let start with a difference left."""
        left = {path: self._differences(path) for path in self._started}
        return {path: _claim_about(found[0]) for path, found in left.items() if found}

    @property
    def failing(self) -> dict[tuple[Path, str], str]:
        copies = {path: self._workspace.weaves[path] for path in self._workspace.copies}
        left = (each for path in copies for each in self._phases.proposals(path))
        return dict(import_failures(left, copies))

    def run(self, progress: Progress | None, first_pass: Sequence[FileResult] = ()) -> ChangeSet:
        if progress and "deferred" in self._checker.phases:
            progress, self._second_half = halves(progress, len(self._tree.targets))
        with self._checks.running():
            self._checker.project.edit(self._workspace.start_from(self._earlier.contents))
            self.first_pass = first_pass or self._checks.of(self._tree.targets, "first", progress)
            self._take_all(self.first_pass)
            # Repairs go first, so that every other fix is made in sight of the repaired files.
            self._check(self._apply_pass(only_repairs=True) or ())
            self._check(self._apply_stages())
            changes = self._settle()
            self.refused = dict(self._refused_attempts())
            return changes

    def with_pins(self, changes: ChangeSet, *, is_implied: bool = False) -> ChangeSet:
        """Raises the pins that the finished changes outgrow. See `Raiser` for `is_implied`."""
        if not changes.needs and not self._lookups.environment:
            return changes
        from autofix.engine.pins.raising import Raiser

        imports = loaded_libraries(self._results, self._checker.target)
        context = self._tree, self._settings, self._checker.target, self._lookups.environment
        return Raiser(changes, *context, imports, is_implied).first(changes)

    def _settle(self) -> ChangeSet:
        waiting = Waiting(self._checker, self._rules.values(), self._results)
        for _ in range(_MOST_PASSES * max(len(self._checker.phases), 1)):
            stale = self._apply_pass()
            for phase in _LATER:
                if stale is None and self._check_later(phase):
                    stale = self._apply_pass()
            if stale is None and waiting.release(self._open, self._fixed):
                stale = self._apply_pass()
            if stale is None:
                break
            self._check(stale)
        for phase in _LATER:
            self._check_later(phase)
        return self._change_set()

    def _check_later(self, phase: Phase) -> bool:
        """Checks the files that are due in a later phase. Returns whether any were."""
        if phase not in self._checker.phases:
            return False
        if phase == "last":  # The environment also tests the files that fixes made.
            made = self._checker.project.edited.keys() - self._existing
            for path in filterfalse(is_option_file, made):
                self._results.setdefault(path, FileResult(path))
        progress, self._second_half = self._second_half, None
        due = self._phases.due(phase)
        for result in self._checks.of(due, phase, progress):
            if not self._workspace.admit(result):
                result = FileResult(result.path, skipped=_CHANGED)
            self._phases.results[phase][result.path] = result
            self._verdicts.update(result.verdicts)
            if result.proposals:
                self._list(result.path, self._phases.proposals(result.path))
        if due:
            self._take_all(())
        return bool(due)

    def _refused_attempts(self) -> Iterator[tuple[object, str]]:
        """Yields the fixes that brought a refusal about. Those from a download test themselves."""
        fixed = {each.id: each for each in self._fixed if not self._rules[each.rule].needs_option}
        before = cache(lambda path: self._checks.unedited.check(path, "last").proposals)
        for refusal in self._phases.refusals():
            path = refusal.span.path
            ids = authors(refusal.span, self._workspace.weaves[path]) & fixed.keys()
            if ids and not is_among(refusal, before(path)):
                # A repair only lets the file be read, so the fault was there before it.
                blamed = (fixed[id] for id in ids if not self._rules[fixed[id].rule].is_repair)
                yield from ((_attempt(each), refusal.message) for each in blamed)

    def _check(self, paths: Sequence[Path]) -> None:
        self._take_all(self._checks.of(paths))

    def _take_all(self, results: Iterable[FileResult]) -> None:
        for result in results:
            self._take(result)
        found = {path: self._phases.proposals(path) for path in self._results}
        moved = shared(found, self._is_wanted, self._may_edit)
        found = {path: [moved.get(each, each) for each in own] for path, own in found.items()}
        together = joined(each for own in found.values() for each in own)
        for path, own in found.items():
            if any(each.together or (each.fix and each.fix.ways) for each in own):
                self._list(path, (together.get(each, each) for each in own))

    def _take(self, result: FileResult) -> None:
        if not self._workspace.admit(result):
            result = FileResult(result.path, skipped=_CHANGED)
        self._results[result.path] = result
        self._verdicts.update(result.verdicts)
        if result.stages is not None:
            self._stages[result.path] = result.stages
        elif result.path not in self._checker.transformed:
            self._stages.pop(result.path, None)
        # A notebook with a faulty cell gets another turn, as a repair may bring that cell in.
        if not result.skipped:
            self._checker.transformed.add(result.path)
        self._list(result.path, self._phases.proposals(result.path))

    def _list(self, path: Path, proposals: Iterable[Proposal]) -> None:
        in_order = sorted(dict.fromkeys(proposals), key=lambda p: (p.span, p.rule))
        self._open[path] = [self._describe(proposal) for proposal in in_order]
        if any(self._starts(each.rule) for each in in_order) and (claim := self._claim(path)):
            held = (each.assuming(claim) if self._starts(each.rule) else each for each in in_order)
            self._open[path] = list(map(self._describe, held))

    def _starts(self, rule: str) -> bool:
        return self._rules[rule].python2 == "starts"

    def _claim(self, path: Path) -> str:
        """What must hold before a file may start, if it is Python 2 and has a difference left."""
        if path not in self._held and (left := self._differences(path)):
            return "" if self._checker.signs_of_python2(path).is_no else _claim_about(left[0])
        return self._held.get(path, "")

    def _differences(self, path: Path) -> list[Diagnostic]:
        """The findings that may give other results without an error, and have no safe fix."""
        found = (
            each for each, _ in self._open[path] if self._rules[each.rule].python2 == "differs"
        )
        return [each for each in found if not (each.fix and each.fix.safety == "safe")]

    def _apply_stages(self) -> list[Path]:
        """Applies what the whole-file codemods propose. Returns the files to check again."""
        due = set[Path]()
        self._checker.transformed.update(self._stages)
        for path, stages in [each for each in self._stages.items() if each[1]]:
            for stage in stages:
                if not self._workspace.admit(stage):
                    self._take(FileResult(path, skipped=_CHANGED))
                    break
                found = {next(self._ids): self._describe(each) for each in stage.proposals}
                fixes = {id: fix for id, (_, fix) in found.items() if fix}
                edited, broken = self._workspace.apply(fixes)
                self._checker.project.edit(edited)
                for id, (finding, fix) in found.items():
                    if fix and id not in broken:
                        self._fixed.append(replace(finding, id=id))
                    else:
                        self._left_by_stages.append(replace(finding, fix=None))
            else:
                due.add(path)
        results = self._results.items()
        return [path for path, result in results if (result.consulted | result.skimmed) & due]

    def _describe(self, proposal: Proposal) -> tuple[Diagnostic, ProposedFix | None]:
        workspace, fix = self._workspace, proposal.fix
        finding = Diagnostic(
            id=-1,
            rule=proposal.rule,
            group=self._rules[proposal.rule].group,
            severity=proposal.severity,
            location=workspace.locate(proposal.span),
            message=proposal.message,
            advice=proposal.advice,
            related=tuple(Related(workspace.locate(at), text) for at, text in proposal.notes),
            fix=self._suggested(fix) if fix else None,
            requires=self._prerequisites(fix) if fix else frozenset(),
            fold=proposal.fold,
            subject=proposal.subject,
            changed_in=proposal.changed_in,
            is_drastic=proposal.is_drastic,
            is_silent=proposal.is_silent,
            timing=proposal.timing,
            file=proposal.span.path,
        )
        if fix and (
            others := {c.span.path for c in fix.changes if not self._may_edit(c.span.path)}
        ):
            outside = display_path(holder(min(others)))
            is_linked = min(others) in self._tree.read_only
            how = "was given only through a link" if is_linked else "was not given"
            return withdrawn(finding, f"it would change {outside}, which {how}"), None
        if finding.fix and not finding.fix.edits:
            return withdrawn(finding, "the edit would change nothing"), None
        if fix and (objection := self._lessons.refused.get(_attempt(finding))):
            return withdrawn(finding, f"the environment refuses its new code, as {objection}"), None
        if fix and _attempt(finding) in self._tried:
            self.futile.add(_attempt(finding))
            return withdrawn(finding, "the edit did not mend it"), None
        return finding, fix

    def _may_edit(self, path: Path) -> bool:
        if is_option_file(path):
            return self._tree.may_edit_list(path)
        return path in self._editable or (path not in self._existing and self._has_room_for(path))

    def _suggested(self, fix: ProposedFix) -> SuggestedFix:
        return SuggestedFix(
            fix.safety,
            fix.reason,
            self._workspace.preview(fix),
            fix.on_request,
            fix.keeps_reference,
            fix.needs,
        )

    def _prerequisites(self, fix: ProposedFix) -> frozenset[int]:
        repairs = (id for change in fix.changes for id in self._repairs[change.span.path])
        return self._workspace.builds_on(fix).union(repairs)

    def _is_wanted(self, rule: str, fix: ProposedFix) -> bool:
        if fix.on_request:
            return rule in self._settings.select
        return fix.safety == "safe" or self._settings.unsafe_fixes

    def _apply_pass(self, only_repairs: bool = False) -> Sequence[Path] | None:
        """Applies the fixes that do not collide. Returns the files to check again; None if done."""
        seen = set[object]()
        claims, defined = Claims(), dict[tuple[Path, str], str]()
        chosen: dict[int, tuple[Path, int, ProposedFix]] = {}
        for path, entries in self._open.items():
            for index, (finding, fix) in enumerate(entries):
                if not fix or not self._is_wanted(finding.rule, fix):
                    continue
                if only_repairs and not self._rules[finding.rule].is_repair:
                    continue
                if self._starts(finding.rule) and self._waits(path):
                    continue
                if any(map(claims.collide_with, fix.changes)):
                    continue
                # Of two definitions with one name, the second gets another in the next pass.
                own = {(c.span.path, n): text for c in fix.changes for n, text in fix.definitions}
                if any(defined.get(name, text) != text for name, text in own.items()):
                    continue
                # A fault can show from several files; it is fixed once.
                if (identity := (finding.rule, finding.location, fix.changes)) in seen:
                    continue
                # A finding that comes twice offers two ways, and the first counts.
                if (fault := (finding.rule, finding.location, finding.message)) in seen:
                    continue
                seen.update((identity, fault))
                defined |= own
                for change in fix.changes:
                    claims.add(change)
                chosen[next(self._ids)] = path, index, fix
        if not chosen:
            return None
        edited, broken = self._workspace.apply({id: fix for id, (_, _, fix) in chosen.items()})
        copied = set[Path]()
        for id, (path, index, fix) in chosen.items():
            finding = self._open[path][index][0]
            if id in broken:
                self._open[path][index] = withdrawn(finding, "the result would not compile"), None
            else:
                self._fixed.append(replace(finding, id=id))
                self._tried.add(_attempt(finding))
                if self._rules[finding.rule].is_repair:
                    self._repairs[path].append(id)
                if self._rules[finding.rule].needs_option:
                    copied.update(change.span.path for change in fix.changes)
                if self._starts(finding.rule):
                    self._note_start(path, finding.rule, fix)
        changed = self._checker.project.edit(edited)
        stale = [path for path, result in self._results.items() if result.depends_on(changed)]
        for path in self._phases.forget(changed).difference(stale):
            self._list(path, self._phases.proposals(path))
        # Code that was copied from an old release is mended like the project's own.
        made = copied - self._existing - set(stale)
        return [*stale, *sorted(path for path in made if path.suffix == ".py")]

    def _waits(self, path: Path) -> bool:
        """Whether unsafe fixes are due that need the signs of Python 2, which a start removes."""
        is_due = self._settings.unsafe_fixes and any(each.fix for each in self._differences(path))
        if is_due and (claim := self._claim(path)):
            self._held[path] = claim
        return is_due and path in self._held

    def _note_start(self, path: Path, rule: str, fix: ProposedFix) -> None:
        """Remembers that a file was Python 2, since the fix removes the sign of it."""
        if path in self._started or self._workspace.originals[path].names_python_3:
            return
        if self._rules[rule].is_repair or self._checker.signs_of_python2(path).is_yes:
            self._checker.project.translated.add(path)
            self._started.update([] if fix.assumptions else [path])

    def _change_set(self) -> ChangeSet:
        # A fault can show from several files; it is reported once.
        unique = {
            (finding.rule, finding.location, finding.message): finding
            for entries in self._open.values()
            for finding, _ in entries
        }
        still_open = [*unique.values(), *self._left_by_stages]
        left = [replace(finding, id=next(self._ids)) for finding in still_open]
        results = list(self._phases)
        skipped = {each.path: each.skipped for each in results if each.skipped}
        workspace, weaves = self._workspace, self._workspace.woven
        fixed = map(workspace.relocated, self._fixed)
        incomplete = {
            Incomplete(workspace.locate(span), function)
            for result in results
            for span, function in result.incomplete
        }
        unchecked = () if "python" in self._lookups.options else results
        layout, target = self._checker.project.layout, self._checker.target
        outlines = dict.fromkeys(workspace.made, Outline())
        outlines |= {path: result.outline for path, result in self._results.items()}
        ignored = list(IgnoredImports(self._tree.ignored, layout).among(outlines))
        own = {each.name.partition(".")[0] for each in ignored}
        return ChangeSet(
            tuple(sorted([*fixed, *left], key=lambda f: (f.location, f.rule, f.id))),
            tuple(skipped_files(skipped, self._tree, workspace)),
            len({*map(holder, self._results.keys() & self._existing)} - {*map(holder, skipped)}),
            frozenset(finding.id for finding in self._fixed),
            {display_path(path): workspace.originals[path] for path in weaves},
            {display_path(path): weave for path, weave in weaves.items()},
            rules=self._rules,
            earlier=self._earlier,
            new_paths=frozenset(map(display_path, workspace.made)),
            passed_over=tuple(passed_over(self._tree, ignored)),
            incomplete=tuple(sorted(incomplete)),
            written_for=(
                *(WrittenFor(*each) for each in sorted(self._verdicts)),
                *self._lookups.old_releases,
            ),
            not_downloaded=self._lookups.not_downloaded,
            later_targets=tuple(target.later),
            unknown_libraries=tuple(
                name for name in unknown_libraries(unchecked, layout, target) if name not in own
            ),
            copies=frozenset(map(display_path, workspace.copies)),
            is_narrowed=is_narrowed(self._settings),
            imports=ImportGraph(outlines, set(skipped), layout, ignored),
        )


def _claim_about(difference: Diagnostic) -> str:
    return f"line {difference.location.line} gives the same results, though {difference.message}"


def _attempt(finding: Diagnostic) -> object:
    """Tells a fix that keeps coming back from a different fix for the same place."""
    edits = finding.fix.edits if finding.fix else ()
    return finding.rule, finding.location, finding.message, tuple((e.path, e.line) for e in edits)


def withdrawn(finding: Diagnostic, why: str) -> Diagnostic:
    return replace(finding, fix=None, advice=f"{finding.advice} No edit is offered: {why}.".strip())
