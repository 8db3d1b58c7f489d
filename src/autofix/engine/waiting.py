"""Makes safe the fixes that wait until a library has no other error in the project."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autofix.engine.checker import Checker
from autofix.engine.diagnostics import Diagnostic
from autofix.engine.proposal import FileResult, ProposedFix
from autofix.rules.rule import DEPRECATED, Rule

Entry = tuple[Diagnostic, ProposedFix | None]


@dataclass(frozen=True)
class Waiting:
    checker: Checker
    rules: Collection[Rule]
    results: Mapping[Path, FileResult]

    def release(self, open: Mapping[Path, list[Entry]], fixed: Sequence[Diagnostic]) -> bool:
        """Changes the entries whose libraries are mended. Returns whether there were any."""
        others = (entry for entries in open.values() for entry in entries)
        failing = {f.group for f, fix in others if f.severity == "error" and not awaited(fix)}
        is_released = False
        for entries in open.values():
            for index, (finding, fix) in enumerate(entries):
                if not (fix and finding.fix and (libraries := awaited(fix))):
                    continue
                groups = {group for name in libraries for group in self._groups(name)}
                if groups.isdisjoint(failing) and self._is_all_seen(libraries, groups):
                    kept = tuple(each for each in fix.assumptions if not each.library)
                    fix = fix._replace(assumptions=kept)
                    shown = replace(finding.fix, safety=fix.safety, reason=fix.reason)
                    # Whoever leaves out one of the library's fixes must not get this one.
                    before = finding.requires.union(f.id for f in fixed if f.group in groups)
                    entries[index] = replace(finding, fix=shown, requires=before), fix
                    is_released = True
        return is_released

    def _groups(self, library: str) -> set[str]:
        """Its own group, and those with a rule about one of its releases."""
        about = (rule for rule in self.rules if (rule.breaks_in or "").startswith(f"{library} "))
        own = self.checker.target.packages[library].group
        return {own, *(rule.group for rule in about)} - {DEPRECATED}

    def _is_all_seen(self, libraries: Iterable[str], groups: set[str]) -> bool:
        """A rule that did not run, or a file that was not checked, may hide an error."""
        checker, results = self.checker, self.results
        words = (word for name in libraries for word in checker.target.packages[name].imports)
        files = (path for word in words for path in checker.project.mentioning(word))
        did_run = all(rule.id in checker.selected for rule in self.rules if rule.group in groups)
        return did_run and all(path in results and not results[path].skipped for path in files)


def awaited(fix: ProposedFix | None) -> list[str]:
    return [each.library for each in fix.assumptions if each.library] if fix else []
