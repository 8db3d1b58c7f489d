"""The texts that the bot posts. Each starts with a marker by which later runs know it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import PIN_RULE, Diagnostic
from autofix.report.fixes import about_fixes
from autofix.report.gaps import gap_sections
from autofix.report.markdown import code, finding_item, prose, section, section_lines, summary_lines
from autofix.report.next_command import Situation
from autofix.report.words import count, headline, not_checked, place

TITLE = "Fix code that breaks on current PyTorch and Python"
REQUEST = "<!-- autofix:request"
SUMMARY = "<!-- autofix:summary -->"
CLOSED = f"{REQUEST} -->\nautofix closed this, since the base branch no longer needs these fixes."
MOST_IN_A_STEP_SUMMARY = 1024 * 1024
"""GitHub drops a job's summary that has more bytes."""
_FOOTER = (
    "\n\n---\nautofix rebuilds this branch when the base moves, until someone else commits to it. "
    "If you close this, the same change is not proposed again."
)
_CUT = "\n\n**This list is cut short.** Run `autofix check` for all of it."


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def request_marker(changes: ChangeSet) -> str:
    """Names the change by its edited lines, wherever in their files they have moved to.

    Pins that follow from the fixes are left out, so a refusal of those fixes holds for them too.
    """
    fixed = [finding for finding in changes.fixed if finding.rule != PIN_RULE]
    kept = [commit.message for commit in changes.earlier.commits if commit.rules != (PIN_RULE,)]
    edits = sorted(
        (edit.path, edit.old, edit.new)
        for finding in (fixed if fixed or kept else changes.fixed)
        if finding.fix
        for edit in finding.fix.edits
    )
    return f"{REQUEST} {digest([*edits, *kept])} -->"


def request_body(changes: ChangeSet, limit: int) -> str:
    lines = [request_marker(changes), *summary_lines(changes, Situation(is_on_branch=True))]
    return fitted(lines, limit - len(_FOOTER)) + _FOOTER


def suggestion_text(marker: str, findings: Sequence[Diagnostic]) -> str:
    return "\n".join([marker, "\n\n".join("\n".join(_reasons(f)) for f in findings)])


def _reasons(finding: Diagnostic) -> Iterator[str]:
    yield f"**{finding.severity}** {code(finding.rule)}: {prose(headline(finding))}"
    yield from (f"- {code(place(r.location))}: {prose(r.message)}" for r in finding.related)
    if finding.advice:
        yield f"- Note: {prose(finding.advice)}"
    yield f"- {prose(about_fixes([finding]))}"


def summary_comment(
    changes: ChangeSet, rest: Sequence[Diagnostic], touched: Iterable[str], limit: int
) -> str:
    paths = set(touched)
    opening = f"{count(len(rest), 'finding')} without a suggestion" if rest else "nothing to add"
    lines = [SUMMARY, f"## autofix: {opening}"]
    if fixable := sum(finding.id in changes.applied for finding in rest):
        lines += ["", f"`autofix fix --in-place` mends {fixable:,} of them."]
    if changes.unknown_libraries:
        lines += ["", not_checked(changes)]
    inside, outside = list[str](), list[str]()
    for finding in rest:
        places = {finding.location.path, *(each.location.path for each in finding.repeats)}
        (inside if places & paths else outside).append(finding_item(finding))
    lines += section("In the changed files", inside)
    lines += [*section_lines(gap_sections(changes)), *section("In other files", outside)]
    return fitted(lines, limit)


def fitted(lines: Sequence[str], limit: int) -> str:
    """Cuts between lines. Bytes are counted, as no forge counts more than those."""
    whole = "\n".join(lines).encode()
    if len(whole) <= limit:
        return whole.decode()
    return whole[: whole.rfind(b"\n", 0, limit - len(_CUT))].decode() + _CUT


def same(stored: str, body: str) -> bool:
    """Whether two texts agree but for the trimming and line ends that forges change."""
    return stored.replace("\r\n", "\n").strip() == body.strip()
