"""Says in a sentence what a fix does, and why it is safe or what it assumes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from autofix.engine.diagnostics import PIN_RULE, Diagnostic, SuggestedFix
from autofix.engine.lines import LineEdit
from autofix.report.words import count, headline, part, place
from autofix.source.differences import common_ends

_TOKEN = re.compile(r"--[\w-]+|\d[\d.]*\w*|\w+|\s+|.")
_LONGEST_QUOTED = 60
_MOST_COMPARED = 2_000
_ASSUMES = "assumes "
Quotable = Callable[[str], object]


def verdict(fix: SuggestedFix) -> str:
    """Completes "The fix is ..."."""
    if fix.safety == "safe":
        return f"safe because {fix.reason}"
    is_clause = fix.reason.startswith(_ASSUMES)
    return f"unsafe because it {fix.reason}" if is_clause else f"unsafe: {fix.reason}"


def about_fixes(findings: Sequence[Diagnostic], may_quote: Quotable = bool) -> str:
    """Describes fixes that have one reason."""
    fix = findings[0].fix
    assert fix
    first, *others = dict.fromkeys(action(each, may_quote) for each in findings)
    subject = "The fix" if len(findings) == 1 else "Each fix"
    if others:
        return _sentence(f"The first fix {first}. Each is {verdict(fix)}")
    return _sentence(f"{subject} {first}. That is {verdict(fix)}")


def next_step(finding: Diagnostic, selection: Sequence[str] = ()) -> str:
    """Says what a person can do about an open finding. `selection` has the rules to keep."""
    return f"{finding.advice} {offer([finding], selection)}".strip()


def offer(findings: Sequence[Diagnostic], selection: Sequence[str] = ()) -> str:
    """Says how to get the unsafe fixes of open findings that have one reason."""
    if not (fix := findings[0].fix) or fix.safety == "safe":
        return ""
    rules = ",".join([findings[0].rule, *selection])
    flag = f"--select {rules}" if fix.on_request else "--unsafe-fixes"
    first, *others = dict.fromkeys(map(action, findings))
    subject = "The first one" if others else "It"
    risk = f"It {fix.reason}" if fix.reason.startswith(_ASSUMES) else f"The risk: {fix.reason}"
    return _sentence(f"`{flag}` applies an unsafe fix. {subject} {first}. {risk}")


def explanation(finding: Diagnostic) -> list[str]:
    """Returns the finding as plain lines, for formats that have only a text field."""
    lines = [headline(finding), *(f"{place(r.location)}: {r.message}" for r in finding.related)]
    return [*lines, *filter(None, [finding.advice, about_fixes([finding]) if finding.fix else ""])]


def _sentence(text: str) -> str:
    return text.removesuffix(".") + "."


def action(finding: Diagnostic, may_quote: Quotable = bool) -> str:
    """Completes "The fix ...", from the edit that is nearest to the fault."""
    assert finding.fix
    at, edits = finding.location, finding.fix.edits
    if not edits:
        return "changes nothing"
    if finding.rule == PIN_RULE and finding.related:
        return f"raises {count(len(finding.related) + 1, 'pin')}"

    def distance(edit: LineEdit) -> tuple[bool, int]:
        gap = max(edit.line - at.end_line, at.line - edit.stop + 1, 0)
        return (edit.path, edit.cell) != (at.path, at.cell), gap

    main, others = min(edits, key=distance), len(edits) - 1
    added = [each for each in edits if not each.old and part(each) == part(main)]
    if not main.new and len(added) == 1:  # The new code stands elsewhere, as an import does.
        main, others = replace(main, new=added[0].new), others - 1
    elsewhere = f", and edits {count(others, 'more place')}" * bool(others)
    return _edit_in_words(main, may_quote) + elsewhere


def _edit_in_words(edit: LineEdit, may_quote: Quotable) -> str:
    old, new = changed_code(edit)
    quoted = [each for each in (old, new) if each]
    # A quote across lines that each changed would join the end of one to the start of the next.
    is_by_line = len(edit.old) == len(edit.new) and sum(map(str.__ne__, edit.old, edit.new)) > 1
    if quoted and not is_by_line and all(_reads_well(each) and may_quote(each) for each in quoted):
        if old and new:
            return f"replaces `{old}` with `{new}`"
        return f"removes `{old}`" if old else f"adds `{new}`"
    if edit.old and edit.new:
        return f"rewrites {count(len(edit.old), 'line')}"
    return f"{'removes' if edit.old else 'adds'} {count(len(edit.old or edit.new), 'line')}"


def _reads_well(code: str) -> bool:
    if len(code) > _LONGEST_QUOTED or "`" in code:
        return False
    return min(depths := _depths(code)) == depths[-1] == 0


def changed_code(edit: LineEdit) -> tuple[str, str]:
    """Returns the old and the new code on one line each, without what they share at both ends."""
    texts = [" ".join(" ".join(lines).split()) for lines in (edit.old, edit.new)]
    if max(map(len, texts)) > _MOST_COMPARED:
        return texts[0], texts[1]
    old, new = (_TOKEN.findall(text) for text in texts)
    start, tail = common_ends(old, new)
    shared_end = tail
    while True:
        sides = ["".join(each[start : len(each) - tail]).strip(" ,") for each in (old, new)]
        if (start or tail) and any("import" in side.split() for side in sides):
            start = tail = 0
        elif start and any(map(_lacks_start, sides)):
            start -= 1
        elif (tail and any(map(_lacks_end, sides))) or (
            0 < tail < shared_end and old[-tail] == "." and old[-tail - 1].isidentifier()
        ):
            tail -= 1
        # One name in place of another says little without its owner, as in `np.float`.
        elif all(sides) and start > 1 and old[start - 1] == "." and old[start - 2].isidentifier():
            start -= 2
        else:
            return sides[0], sides[1]


def _lacks_start(code: str) -> bool:
    return min(_depths(code)) < 0 or code.startswith((".", "=", "(", "[")) or _is_in_string(code)


def _lacks_end(code: str) -> bool:
    return _depths(code)[-1] > 0 or code.endswith((".", "=")) or _is_in_string(code)


def _is_in_string(code: str) -> bool:
    return bool(code.count('"') % 2 or code.count("'") % 2)


def _depths(code: str) -> list[int]:
    depths = [0]
    for character in code:
        depths.append(depths[-1] + (character in "([{") - (character in ")]}"))
    return depths
