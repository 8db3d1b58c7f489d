"""The latest result of each file in each phase, and which of them an edit outdates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from autofix.engine.last_resorts import merged
from autofix.engine.proposal import FileResult, Proposal
from autofix.rules.rule import Phase, Rule
from autofix.source.file import is_notebook


class Phases:
    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self._rules = rules
        self.results: dict[Phase, dict[Path, FileResult]] = {
            "first": {},
            "deferred": {},
            "last": {},
        }

    def __iter__(self) -> Iterator[FileResult]:
        return (result for results in self.results.values() for result in results.values())

    def copy(self) -> Phases:
        other = Phases(self._rules)
        other.results = {phase: dict(results) for phase, results in self.results.items()}
        return other

    def due(self, phase: Phase) -> list[Path]:
        """Returns the readable files that have no result in a later phase."""
        # A notebook counts as skipped for one faulty cell, and its other cells are still checked.
        first = self.results["first"].items()
        readable = (path for path, result in first if not result.skipped or is_notebook(path))
        return sorted(path for path in readable if path not in self.results[phase])

    def forget(self, edits: Mapping[Path, Set[bytes]]) -> set[Path]:
        """Drops the later phases' results that the edits may change, and returns their files."""
        dropped = set[Path]()
        for results in (self.results["deferred"], self.results["last"]):
            for path in [path for path, result in results.items() if result.depends_on(edits)]:
                dropped.add(results.pop(path).path)
        return dropped

    def proposals(self, path: Path) -> list[Proposal]:
        """Returns what all rules say of a file, with the best proposal for each fault."""
        first, deferred, last = (
            results[path].proposals if path in results else [] for results in self.results.values()
        )
        return merged([*first, *deferred], last, self._rules)

    def refusals(self) -> Iterator[Proposal]:
        proposals = (each for result in self.results["last"].values() for each in result.proposals)
        return (each for each in proposals if self._rules[each.rule].needs_option == "python")
