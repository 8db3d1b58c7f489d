"""The diff summary: what each rule changed and why, and what is left for a person."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from click import style

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.report.patch import line_counts
from autofix.report.releases import RELEASES, about_releases
from autofix.report.text import heading
from autofix.report.words import (
    INCOMPLETE,
    count,
    next_step,
    other_places,
    part,
    place,
    printable,
    why_incomplete,
)
from autofix.rules.rule import Rule, Safety

Places = dict[str, set[int]]
"""Line numbers by path, and in a notebook by cell."""
Remarks = dict[str, list[tuple[str, str]]]
"""Lists by their titles. Each item is a place and what is said about it."""


class RuleSummary(NamedTuple):
    rule: Rule
    fixes: int
    files: int
    reasons: dict[tuple[Safety, str], Places]

    @property
    def size(self) -> str:
        return f"{count(self.fixes, 'fix')} in {count(self.files, 'file')}"


def by_rule(changes: ChangeSet) -> list[RuleSummary]:
    grouped: dict[str, list[Diagnostic]] = defaultdict(list)
    for finding in changes.fixed:
        grouped[finding.rule].append(finding)
    return [_summarise(changes.rule(id), grouped[id]) for id in sorted(grouped)]


def _summarise(rule: Rule, fixed: list[Diagnostic]) -> RuleSummary:
    reasons: dict[tuple[Safety, str], Places] = defaultdict(lambda: defaultdict(set))
    files = set[str]()
    for finding in fixed:
        assert finding.fix
        at, places = finding.location, reasons[finding.fix.safety, finding.fix.reason]
        files |= finding.fix.paths
        # A fix may lie in another file than the fault.
        elsewhere = [(part(edit), edit.line) for edit in finding.fix.edits if edit.path != at.path]
        for path, line in [(part(at), at.line)] * (at.path in finding.fix.paths) + elsewhere:
            places[path].add(line)
    return RuleSummary(rule, len(fixed), len(files), reasons)


def line_list(lines: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(lines)))


def totals(changes: ChangeSet) -> str:
    counts = [line_counts(change) for change in changes.changes]
    added, removed = sum(a for a, _ in counts), sum(r for _, r in counts)
    kept = {name for commit in changes.earlier.commits for name in commit.files}
    # Files with uncommitted changes keep their earlier fixes too, but are not in the change set.
    files = len(counts) + len(kept) - len(changes.earlier.contents)
    size = f"{count(len(changes.applied) + changes.earlier.fixes, 'fix')} in {count(files, 'file')}"
    return f"{size} (+{added:,} -{removed:,})"


def about_the_fixes(changes: ChangeSet) -> Remarks:
    earlier = changes.earlier
    return {
        "Kept from the branch": [
            (", ".join(commit.files), f"{', '.join(commit.rules)}, {count(commit.fixes, 'fix')}")
            for commit in earlier.commits
        ],
        "Earlier fixes that were dropped": [
            (each.place, f"{each.rule}, since {each.reason}" if each.rule else each.reason)
            for each in earlier.dropped
        ],
        "Fixed, but worth a look": [
            (place(finding.location), finding.advice) for finding in changes.fixed if finding.advice
        ],
        RELEASES: about_releases(changes),
    }


def about_the_gaps(changes: ChangeSet) -> Remarks:
    """Lists what the run could not write, read or fully analyse."""
    return {
        "Files whose fixes were held back": [(it.path, it.reason) for it in changes.held_back],
        "Skipped": [(file.path, file.reason) for file in changes.skipped],
        "Passed over": [(file.path, file.reason) for file in changes.passed_over],
        INCOMPLETE: [(place(each.location), why_incomplete(each)) for each in changes.incomplete],
    }


def summary(changes: ChangeSet) -> Iterator[str]:
    """Yields the summary's paragraphs for a terminal."""
    for entry in by_rule(changes):
        lines = [f"{style(entry.rule.id, bold=True)}: {entry.size}", f"  {entry.rule.summary}"]
        for (safety, reason), places in entry.reasons.items():
            label = style(safety, fg="green" if safety == "safe" else "yellow")
            lines.append(f"  {label}: {printable(reason)}")
            lines.extend(f"    {printable(p)}:{line_list(at)}" for p, at in places.items())
        yield "\n".join(lines)
    yield from remark_paragraphs(about_the_fixes(changes))
    yield from _section("Left for a person", (line for f in changes.left for line in _left(f)))
    yield from remark_paragraphs(about_the_gaps(changes))


def remark_paragraphs(remarks: Remarks) -> Iterator[str]:
    for title, items in remarks.items():
        yield from _section(title, (printable(f"{where}: {remark}") for where, remark in items))


def _left(finding: Diagnostic) -> Iterator[str]:
    yield f"{printable(place(finding.location))}: {heading(finding)} {printable(finding.message)}"
    yield from (f"  Also at {printable(each)}" for each in other_places(finding))
    if step := next_step(finding):
        yield f"  {printable(step)}"


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    if body := "".join(f"\n  {line}" for line in lines):
        yield style(title, bold=True) + body
