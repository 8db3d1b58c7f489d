"""Wording that several reports share."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic, Incomplete, Location
from autofix.engine.lines import LineEdit

# Controls, line separators, bidirectional overrides, and the surrogates of undecodable bytes.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)
# Colours, and what a progress bar uses to redraw itself.
_DECORATION = re.compile(r"\x1b\[(?:[0-9;]*[mAK]|\?25[hl])")
CODE_SPAN = re.compile(r"`([^`]+)`")
INCOMPLETE = "Not fully analysed"
_MOST_NAMED = 3
_MOST_RELEASES = 10


def printable(text: str) -> str:
    """Returns one line that cannot steer a terminal and can be encoded as UTF-8."""
    return _UNPRINTABLE.sub(lambda found: _escape(found[0]), text)


def without_colour(text: str) -> str:
    return _DECORATION.sub("", text)


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return ascii(character)[1:-1]


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("x") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def place(location: Location) -> str:
    return f"{part(location)}:{location.line}"


def part(at: Location | LineEdit) -> str:
    """Names the file, or the notebook's cell, in which the lines count."""
    return at.path if at.cell is None else f"{at.path}:cell {at.cell}"


def account(changes: ChangeSet, done: bool) -> str:
    """Returns the line of totals. `done` says that the fixes were made, and not only offered."""
    files = f"Read {count(changes.files_read, 'file')}, skipped {len(changes.skipped):,}."
    if kept := changes.earlier.fixes:
        files += f" Kept {count(kept, 'earlier fix')}."
    if incomplete := changes.incomplete:
        named = ", ".join(f"`{each.function}`" for each in incomplete[:_MOST_NAMED])
        others = len(incomplete) - _MOST_NAMED
        files += f" Did not fully analyse {named}{f' and {others:,} more' * (others > 0)}."
    files += _written_for(changes) + _downloads(changes)
    for package, release, newest in changes.later_targets:
        files += f" Knows {package} only up to {newest}, so may miss what {release} changed."
    if changes.unknown_libraries:
        files += f" {not_checked(changes)}"
    if not changes.findings:
        where = " in what was checked" if changes.unknown_libraries else ""
        where = " in the files read" if changes.skipped else where
        where = " in what was analysed" if incomplete else where
        return f"{files} No {'other findings' if kept else 'findings'}{where}."
    left = changes.left
    errors = sum(finding.severity == "error" for finding in left)
    kinds = [count(n, k) for n, k in ((errors, "error"), (len(left) - errors, "warning")) if n]
    return (
        f"{files} {count(len(changes.findings), 'finding')}: "
        f"{len(changes.applied):,} {'fixed' if done else 'fixable'}, {len(left):,} left"
        f"{' (' + ', '.join(kinds) + ')' if kinds else ''}."
    )


def not_checked(changes: ChangeSet) -> str:
    """Names the libraries that autofix has no knowledge of, and says how to check them."""
    names = changes.unknown_libraries
    return (
        f"Has no knowledge of {listed([f'`{name}`' for name in names])}; `--python PATH` checks "
        f"the code against {'them' if len(names) > 1 else 'it'} in that interpreter's environment."
    )


def _written_for(changes: ChangeSet) -> str:
    dated = (each for each in changes.written_for if each.evidence and not each.release)
    evidence = list(dict.fromkeys(each.evidence for each in dated))
    others = len(evidence) - _MOST_NAMED
    named = "; ".join(evidence[:_MOST_NAMED]) + f"; and {others:,} more" * (others > 0)
    return f" Dated the code by: {printable(named)}." if evidence else ""


def _downloads(changes: ChangeSet) -> str:
    chosen = [f"{e.package} {e.release} ({e.evidence})" for e in changes.written_for if e.release]
    others = len(chosen) - _MOST_RELEASES
    named = "; ".join(chosen[:_MOST_RELEASES]) + f"; and {others:,} more" * (others > 0)
    sentences = [f" Took the code to be written for {named}."] if named else []
    for each in changes.not_downloaded:
        sentences.append(f" Could not download {listed(each.packages)}: {each.reason}.")
    return printable("".join(sentences))


def other_places(finding: Diagnostic) -> list[str]:
    """Lists where else a folded warning holds, with the message where that differs."""
    places: dict[str, dict[str, list[str]]] = {}
    for each in finding.repeats:
        lines = places.setdefault(each.message, {}).setdefault(part(each.location), [])
        lines.append(str(each.location.line))
    return [
        "; ".join(f"{path}:{', '.join(dict.fromkeys(lines))}" for path, lines in files.items())
        + f": {message}" * (message != finding.message)
        for message, files in places.items()
    ]


def why_incomplete(scope: Incomplete) -> str:
    return f"the analysis of `{scope.function}` ran out of budget, so faults there may be missed"


def next_step(finding: Diagnostic, selection: Sequence[str] = ()) -> str:
    """Says what a person can do about an open finding. `selection` has the rules to keep."""
    if finding.fix and finding.fix.safety == "unsafe":
        rules = ",".join([finding.rule, *selection])
        flag = f"--select {rules}" if finding.fix.on_request else "--unsafe-fixes"
        return f"{finding.advice} `{flag}` applies an unsafe fix: {finding.fix.reason}".strip()
    return finding.advice


def headline(finding: Diagnostic) -> str:
    """Returns the message with its cell, for formats that point only at a notebook's JSON."""
    at = finding.location
    return ("" if at.cell is None else f"Cell {at.cell}, line {at.line}: ") + finding.message


def explanation(finding: Diagnostic) -> list[str]:
    """Returns the finding as plain lines, for formats that have only a text field."""
    lines = [headline(finding), *(f"{place(r.location)}: {r.message}" for r in finding.related)]
    if finding.advice:
        lines.append(finding.advice)
    if finding.fix:
        lines.append(f"Fix ({finding.fix.safety}): {finding.fix.reason}")
    return lines
