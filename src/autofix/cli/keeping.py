"""Plans a scan on top of the fixes that its branch already holds."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from autofix import ChangeSet
from autofix.cli.scan import Scan
from autofix.engine.diagnostics import PIN_RULE
from autofix.engine.earlier import Earlier
from autofix.engine.registry import selected_rules
from autofix.engine.workspace import display_path
from autofix.source.discovery import Tree, discover
from autofix.vcs.keeping import earlier_fixes
from autofix.vcs.repository import Repository


def plan_for_branch(scan: Scan, repository: Repository, branch: str) -> ChangeSet:
    fresh = scan.plan()
    earlier = read_branch(scan, repository, branch, fresh)
    return scan.plan(earlier) if earlier.contents else replace(fresh, earlier=earlier)


def read_branch(
    scan: Scan, repository: Repository, branch: str, fresh: ChangeSet | None = None
) -> Earlier:
    if (tip := repository.commit_of(f"refs/heads/{branch}")) is None:
        return Earlier()
    fresh = fresh or scan.plan()
    return earlier_fixes(repository, branch, tip, fresh, _Scope(scan, fresh).objection)


class _Scope:
    """A scan's objections to earlier fixes. It has none to what it did not check."""

    def __init__(self, scan: Scan, fresh: ChangeSet) -> None:
        self._scan, self._fresh = scan, fresh

    @cached_property
    def _tree(self) -> Tree:
        settings = self._scan.settings
        return discover(self._scan.paths, settings.exclude, settings.root.resolve())

    @cached_property
    def _selected(self) -> set[str]:
        return {rule.id for rule in selected_rules(self._scan.settings)}

    @cached_property
    def _found(self) -> set[tuple[str, str]]:
        return {
            (finding.rule, path)
            for finding in self._fresh.findings
            for place in (finding.location, *(each.location for each in finding.repeats))
            for path in (place.path, *(finding.fix.paths if finding.fix else ()))
        }

    def objection(self, id: str, file: Path, is_clean: bool) -> str:
        rule, path = self._fresh.rules.get(id), display_path(file)
        if id == PIN_RULE and rule and not {id, rule.group}.isdisjoint(self._scan.settings.ignore):
            return "its rule is ignored now"
        # A pin may have been raised for fixes or an environment that this scan does not see.
        if file not in self._tree.targets or id == PIN_RULE:
            tests = (test for folder, test in self._tree.folders if file.is_relative_to(folder))
            return "the file is excluded now" if any(test(str(file)) for test in tests) else ""
        if rule is None:
            return ""
        if id not in self._selected:
            is_ignored = not {id, rule.group}.isdisjoint(self._scan.settings.ignore)
            return "its rule is ignored now" if is_ignored else ""
        is_read = is_clean and path not in self._fresh.unchecked_paths
        # A rule that explains failures also makes fixes that no scan finds.
        if is_read and rule.explain is None and (id, path) not in self._found:
            return "the fault is not found any more"
        return ""
