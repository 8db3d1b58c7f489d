"""The findings as `check` lists them: in full, on one line each, or counted by rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.report.changed import is_unsafe
from autofix.report.text import diagnostic, heading
from autofix.report.words import grouped, part, place, printable


def in_full(findings: Sequence[Diagnostic], changes: ChangeSet, *, verbose: bool) -> Iterator[str]:
    """Unless `verbose`, findings that say the same are shown as one, and advice is given once."""
    if verbose:
        yield from (diagnostic(finding, changes) for finding in findings)
        return
    said: dict[str, Diagnostic] = {}
    for first, *others in grouped(findings, _likeness):
        if first.advice and (earlier := said.setdefault(first.advice, first)) is not first:
            first = replace(
                first, advice=f"The advice for {place(earlier.location)} holds here too."
            )
        yield diagnostic(with_repeats(first, others), changes, is_short=True)


def with_repeats(finding: Diagnostic, others: Sequence[Diagnostic]) -> Diagnostic:
    repeats = (each for other in others for each in other.occurrences)
    return replace(finding, related=(*finding.related, *repeats))


def _likeness(finding: Diagnostic) -> object:
    if len(finding.related) > len(finding.repeats):  # Its causes are its own.
        return finding.id
    fix = finding.fix and (finding.fix.safety, finding.fix.reason)
    message = finding.message if fix or not finding.advice else ""
    return finding.rule, finding.severity, finding.advice, fix, message


def concise(changes: ChangeSet) -> Iterator[str]:
    for finding in changes.findings:
        mark = f" [{finding.fix.safety} fix]" if finding.fix else ""
        for each in finding.occurrences:
            where = f"{part(each.location)}:{each.location.line}:{each.location.column}"
            yield f"{printable(where)}: {heading(finding)} {printable(each.message)}{mark}"
            mark = ""  # Only the first place of a folded warning is known to have the fix.


def statistics(changes: ChangeSet) -> Iterator[str]:
    groups = grouped(changes.findings, lambda finding: finding.rule)
    if groups:
        yield "findings  errors  safe fix  unsafe fix  no fix  rule"
    for group in sorted(groups, key=lambda group: (-len(group), group[0].rule)):
        errors = sum(finding.severity == "error" for finding in group)
        unsafe, none = sum(map(is_unsafe, group)), sum(finding.fix is None for finding in group)
        safe = len(group) - unsafe - none
        yield f"{len(group):8}{errors:8}{safe:10}{unsafe:12}{none:8}  {printable(group[0].rule)}"
