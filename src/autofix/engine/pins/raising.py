"""Adds the findings about pins to a change set, and draws them again for any part of its fixes."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import filterfalse, groupby
from pathlib import Path
from typing import TYPE_CHECKING

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import PIN_RULE, Diagnostic, OutdatedPin
from autofix.engine.pins.governing import Governing
from autofix.engine.pins.users import Users
from autofix.engine.registry import selected_rules
from autofix.engine.settings import Settings
from autofix.engine.weave import Weave
from autofix.engine.workspace import Workspace, display_path
from autofix.semantic.target import Target
from autofix.source.discovery import Tree
from autofix.source.pins import Pin

if TYPE_CHECKING:
    from autofix.engine.pins.conflicts import Conflict, Conflicts
    from autofix.environment.environment import Environment

_ByPlace = dict[Path, set[str]]
_Needs = frozenset[tuple[str, tuple[str, ...]]]
"""Each edited file, with the releases that a fix in it needs."""


class Raiser:
    def __init__(
        self,
        changes: ChangeSet,
        tree: Tree,
        settings: Settings,
        target: Target,
        environment: Environment | None,
        imports: Mapping[Path, Collection[str]],
        is_implied: bool,
    ) -> None:
        """With `is_implied`, the user named no environment, and it only counts beside a fix."""
        self._tree, self._settings, self._target = tree, settings, target
        self._environment, self._imports, self._is_implied = environment, imports, is_implied
        self._workspace = Workspace.of(changes.files)
        self._governing = Governing(tree.roots, target, self._workspace)
        # A finding keeps its id in each part of the change set, though its edit may differ.
        self._first_id = max((finding.id for finding in changes.findings), default=0) + 1
        self._ids: dict[object, int] = {}
        self._conflicts = cache(self._find)

    def first(self, changes: ChangeSet) -> ChangeSet:
        """A narrow `select` leaves the rule on, since its fixes would break the project without."""
        settings, names = self._settings, {PIN_RULE, changes.rule(PIN_RULE).group}
        is_off = PIN_RULE in settings.ignore or (
            PIN_RULE not in settings.select and not names.isdisjoint(settings.ignore)
        )
        return changes if is_off else self(changes, lambda _: True)

    def __call__(self, changes: ChangeSet, wanted: Callable[[Diagnostic], bool]) -> ChangeSet:
        """Replaces the change set's findings about pins with those that its other fixes need."""
        findings = [finding for finding in changes.findings if finding.rule != PIN_RULE]
        applied = {finding.id for finding in findings} & changes.applied
        bare = replace(changes, findings=tuple(findings), applied=frozenset(applied))
        fixes = (finding.fix for finding in bare.fixed if finding.fix)
        needs = frozenset((path, fix.needs) for fix in fixes for path in fix.paths)
        needs |= {(str(path), releases) for path, releases in changes.earlier.needs_by_file()}
        weaves, pins = dict[Path, Weave](), list[OutdatedPin]()
        for path, group in groupby(self._conflicts(needs), lambda conflict: conflict.pin.path):
            for finding, weave, outdated in self._findings(path, list(group), bare):
                findings.append(finding)
                pins += outdated
                weaves[path] = weave or weaves.get(path) or self._workspace.weaves[path]
                is_allowed = finding.fix and finding.fix.safety == "safe"
                if finding.fix and (is_allowed or self._settings.unsafe_fixes) and wanted(finding):
                    applied.add(finding.id)
        for finding, path in self._stale_locks(findings, applied, pins):
            findings.append(finding)
            weaves.setdefault(path, self._workspace.weaves[path])
        findings.sort(key=lambda finding: (finding.location, finding.rule, finding.id))
        originals = self._workspace.originals
        return replace(
            changes.with_files({display_path(p): (originals[p], weaves[p]) for p in weaves}),
            findings=tuple(findings) if pins else bare.findings,
            applied=frozenset(applied),
            outdated_pins=tuple(pins),
            raise_pins=self if pins else None,
        )

    def _find(self, needs: _Needs) -> list[Conflict]:
        governing = self._governing
        needed, imported = _ByPlace(), _ByPlace()
        for file, releases in self._by_file(needs).items():
            if governing.has_pins(file):
                needed.setdefault(governing.place(file), set()).update(releases)
        if self._environment and self._is_implied:
            every = {name for names in self._imports.values() for name in names}
            imported = dict.fromkeys(needed, every)
        elif self._environment:
            for file in filter(governing.has_pins, self._imports):
                imported.setdefault(governing.place(file), set()).update(self._imports[file])
        if not needed and not imported:
            return []
        return self._judge.among(needed, imported)

    @cached_property
    def _judge(self) -> Conflicts:
        from autofix.engine.pins.conflicts import Conflicts

        return Conflicts(self._governing, self._target, self._environment)

    def _by_file(self, needs: _Needs) -> dict[Path, set[str]]:
        by_file: dict[Path, set[str]] = {}
        for name, releases in needs:
            if releases or self._environment:
                by_file.setdefault(Path(os.path.abspath(name)), set()).update(releases)
        return self._users.sharing(by_file) if by_file and self._users else by_file

    @cached_property
    def _users(self) -> Users | None:
        """None if the same pins govern every file, so that it matters not which runs which."""
        if not self._governing.differ(self._imports):
            return None
        return Users(self._imports, self._tree, self._workspace)

    def _id(self, *key: object) -> int:
        return self._ids.setdefault(key, self._first_id + len(self._ids))

    def _findings(
        self, path: Path, conflicts: Sequence[Conflict], changes: ChangeSet
    ) -> Iterator[tuple[Diagnostic, Weave | None, list[OutdatedPin]]]:
        """A file's pins are raised together, as only then can they be installed together."""
        from autofix.engine.pins.findings import PinFile

        file = PinFile(path, self._workspace, self._target, self._tree.may_edit_list(path))
        by_obstacle = defaultdict(list)
        for conflict in filter(file.is_heeded, conflicts):
            by_obstacle[file.obstacle(conflict)].append(conflict)
        for obstacle, own in by_obstacle.items():
            id, weave = self._id(path, obstacle), None
            finding = replace(file.finding(own, obstacle), id=id)
            pins = [file.outdated(each, id, not obstacle) for each in own]
            if not obstacle:
                kept = [each.pin for each in own if self._is_still_needed(each.pin, changes)]
                finding, weave = file.raised(finding, own, kept, changes)
                finding = replace(finding, advice=self._doubts(own))
                pins = [
                    replace(pin, is_commented=each.pin in kept)
                    for pin, each in zip(pins, own, strict=True)
                ]
            yield finding, weave, pins

    def _is_still_needed(self, pin: Pin, changes: ChangeSet) -> bool:
        from autofix.engine.pins.comments import is_still_needed

        return is_still_needed(pin, changes, self._target, self._is_narrow)

    @cached_property
    def _is_narrow(self) -> bool:
        """Whether `select` leaves out rules that would run without it."""
        if not self._settings.select:
            return False
        both = self._settings, replace(self._settings, select=())
        chosen, usual = ({rule.id for rule in selected_rules(each)} for each in both)
        return not usual <= chosen

    def _doubts(self, raised: Sequence[Conflict]) -> str:
        from autofix.engine.pins.staying import doubts_about

        moved = {each.pin for each in raised}
        others = (pin for pin in self._governing.beside(raised[0].pin) if pin not in moved)
        return doubts_about([*filterfalse(self._judge.is_met, others)], raised, self._target)

    def _stale_locks(
        self, findings: Sequence[Diagnostic], applied: Collection[int], pins: Sequence[OutdatedPin]
    ) -> list[tuple[Diagnostic, Path]]:
        """Names the lock files beside a raised pin that hold no outdated pin themselves."""
        if not (raised := [pin.location.path for pin in pins if pin.finding in applied]):
            return []
        from autofix.engine.pins.findings import stale_locks

        named = {finding.location.path for finding in findings}
        return [
            (replace(finding, id=self._id(path)), path)
            for finding, path in stale_locks(
                {Path(os.path.abspath(n)) for n in raised}, self._workspace
            )
            if display_path(path) not in named
        ]
