"""The diff summary: what each rule changed and why, and what is left for a person."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from click import style

from autofix.engine.changeset import ChangeSet, Diagnostic
from autofix.engine.rule import Rule, Safety
from autofix.report.patch import line_counts
from autofix.report.text import heading
from autofix.report.words import (
    INCOMPLETE,
    count,
    next_step,
    part,
    place,
    printable,
    why_incomplete,
)

Places = dict[str, set[int]]
"""Line numbers by path, and in a notebook by cell."""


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


def worth_knowing(changes: ChangeSet) -> list[Diagnostic]:
    """Findings that are fixed, yet have something more to tell the author."""
    return [finding for finding in changes.fixed if finding.advice]


def branch_sections(changes: ChangeSet) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """What became of the branch's earlier fixes: titles, with a place and a remark for each row."""
    kept = [
        (", ".join(commit.files), f"{', '.join(commit.rules)}, {count(commit.fixes, 'fix')}")
        for commit in changes.earlier.commits
    ]
    yield "Kept from the branch", kept
    dropped = [
        (it.place, f"{it.rule}, since {it.reason}" if it.rule else it.reason)
        for it in changes.earlier.dropped
    ]
    yield "Earlier fixes that were dropped", dropped


def summary(changes: ChangeSet) -> Iterator[str]:
    """Paragraphs for a terminal."""
    for entry in by_rule(changes):
        lines = [f"{style(entry.rule.id, bold=True)}: {entry.size}", f"  {entry.rule.summary}"]
        for (safety, reason), places in entry.reasons.items():
            label = style(safety, fg="green" if safety == "safe" else "yellow")
            lines.append(f"  {label}: {printable(reason)}")
            lines.extend(f"    {printable(p)}:{line_list(at)}" for p, at in places.items())
        yield "\n".join(lines)
    for title, rows in branch_sections(changes):
        yield from _section(title, (printable(f"{where}: {remark}") for where, remark in rows))
    noted = (f"{place(f.location)}: {f.advice}" for f in worth_knowing(changes))
    yield from _section("Fixed, but worth a look", map(printable, noted))
    yield from _section("Left for a person", (line for f in changes.left for line in _left(f)))
    held = (f"{file.path}: {file.reason}" for file in changes.held_back)
    yield from _section("Files whose fixes were held back", map(printable, held))
    yield from unchecked(changes)


def unchecked(changes: ChangeSet) -> Iterator[str]:
    """Yields the paragraphs that list skipped files, and functions that were not fully analysed."""
    yield from _section("Skipped", (printable(f"{s.path}: {s.reason}") for s in changes.skipped))
    scopes = (f"{place(each.location)}: {why_incomplete(each)}" for each in changes.incomplete)
    yield from _section(INCOMPLETE, map(printable, scopes))


def _left(finding: Diagnostic) -> Iterator[str]:
    yield f"{printable(place(finding.location))}: {heading(finding)} {printable(finding.message)}"
    if step := next_step(finding):
        yield f"  {printable(step)}"


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    if body := "".join(f"\n  {line}" for line in lines):
        yield style(title, bold=True) + body
