"""The summary's first answer: what each rule changed, and why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import PIN_RULE, Diagnostic
from autofix.report.document import Item, Section, place_items, said_at
from autofix.report.fixes import about_fixes
from autofix.report.patch import line_counts
from autofix.report.words import count, grouped, part
from autofix.rules.rule import CUSTOM, DEPRECATED, Rule

_KINDS = (
    ("code that can give other results without an error", 4),
    ("code that fails with an error", 2),
    ("pins, and code that still works", 1),
)


class RuleSummary(NamedTuple):
    rule: Rule
    fixed: Sequence[Diagnostic]

    @property
    def size(self) -> str:
        files = {path for finding in self.fixed if finding.fix for path in finding.fix.paths}
        return f"{count(len(self.fixed), 'fix')} in {count(len(files), 'file')}"

    @property
    def by_reason(self) -> list[list[Diagnostic]]:
        """The unsafe fixes come first."""
        groups = grouped(self.fixed, lambda f: f.fix and (f.fix.safety, f.fix.reason))
        return sorted(groups, key=lambda group: not is_unsafe(group[0]))


def is_unsafe(finding: Diagnostic) -> bool:
    return bool(finding.fix and finding.fix.safety == "unsafe")


def by_rule(changes: ChangeSet, fixed: Iterable[Diagnostic]) -> list[RuleSummary]:
    groups = grouped(sorted(fixed, key=lambda finding: finding.rule), lambda finding: finding.rule)
    return [RuleSummary(changes.rule(group[0].rule), group) for group in groups]


def edited_places(fixed: Iterable[Diagnostic]) -> dict[str, set[int]]:
    """Returns line numbers by path, and in a notebook by cell."""
    places = defaultdict(set)
    for finding in fixed:
        assert finding.fix
        if (at := finding.location).path in finding.fix.paths:
            places[part(at)].add(at.line)
        # A fix may lie in another file than the fault.
        for edit in finding.fix.edits:
            if edit.path != at.path:
                places[part(edit)].add(edit.line)
    return places


def totals(changes: ChangeSet) -> str:
    counts = [line_counts(change) for change in changes.changes]
    added, removed = sum(a for a, _ in counts), sum(r for _, r in counts)
    kept = {name for commit in changes.earlier.commits for name in commit.files}
    # Files with uncommitted changes keep their earlier fixes too, but are not in the change set.
    files = len(counts) + len(kept) - len(changes.earlier.contents)
    size = f"{count(len(changes.applied) + changes.earlier.fixes, 'fix')} in {count(files, 'file')}"
    return f"{size} (+{added:,} -{removed:,})"


def in_order(changes: ChangeSet) -> list[list[RuleSummary]]:
    """Returns the rules for each kind of fault: unsafe fixes first, and then the most frequent."""

    def kind(finding: Diagnostic) -> int:
        still_works = finding.rule == PIN_RULE or finding.group in (DEPRECATED, CUSTOM)
        return 0 if finding.is_silent else 2 if still_works else 1

    def rank(entry: RuleSummary) -> tuple[bool, int]:
        return not any(map(is_unsafe, entry.fixed)), -len(entry.fixed)

    kinds = ([f for f in changes.fixed if kind(f) == number] for number in range(len(_KINDS)))
    return [sorted(by_rule(changes, fixed), key=rank) for fixed in kinds]


def about_the_fixes(changes: ChangeSet, *, done: bool, with_details: bool) -> Iterator[Section]:
    for (title, share), entries in zip(_KINDS, in_order(changes), strict=True):
        if any(entry.rule.group == CUSTOM for entry in entries) and share == 1:
            title = "other code"
        elif all(entry.rule.id == PIN_RULE for entry in entries):
            title = "pins"
        items = [_item(entry, with_details) for entry in entries]
        yield Section("changed", f"{'Fixed' if done else 'Fixable'}: {title}", items, share)
    code = (f for f in changes.fixed if f.rule != PIN_RULE)  # "Releases" has the advice on pins.
    advised = grouped((f for f in code if f.advice and with_details), lambda f: f.advice)
    looks = [said_at(group[0].advice, (f.location for f in group)) for group in advised]
    yield Section("changed", "Fixed, but worth a look", looks, 3)
    kept = [
        Item(", ".join(commit.files), f"{', '.join(commit.rules)}, {count(commit.fixes, 'fix')}")
        for commit in changes.earlier.commits
    ]
    yield Section("changed", "Kept from the branch", kept)
    dropped = [
        Item(each.place, f"{each.rule}, since {each.reason}" if each.rule else each.reason)
        for each in changes.earlier.dropped
    ]
    yield Section("changed", "Earlier fixes that were dropped", dropped, 4)


def _item(entry: RuleSummary, with_details: bool) -> Item:
    unsafe = sum(map(is_unsafe, entry.fixed))
    text = f"{entry.size}{f', {unsafe:,} unsafe' * bool(unsafe)}. {entry.rule.summary}"
    return Item(entry.rule.id, text, tuple(map(_reason, entry.by_reason)) if with_details else ())


def _reason(fixed: Sequence[Diagnostic]) -> Item:
    places = ((path, line) for path, lines in edited_places(fixed).items() for line in lines)
    return Item("", about_fixes(fixed), place_items(places))
