"""Wording that several reports share."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic, Incomplete, Location
from autofix.engine.lines import LineEdit

# Controls, line separators, bidirectional overrides, and the surrogates of undecodable bytes.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)
# Colours, and what a progress bar uses to redraw itself.
_DECORATION = re.compile(r"\x1b\[(?:[0-9;]*[mAK]|\?25[hl])")
_FOR_CMD = re.compile(r'[^"]*[&|<>^;()][^"]*')
CODE_SPAN = re.compile(r"`([^`]+)`")
INCOMPLETE = "Not fully analysed"
MOST_NAMED = 3
_MOST_RELEASES = 10
_T = TypeVar("_T")


def printable(text: str) -> str:
    """Returns one line that cannot steer a terminal and can be encoded as UTF-8."""
    return _UNPRINTABLE.sub(lambda found: _escape(found[0]), text)


def without_colour(text: str) -> str:
    return _DECORATION.sub("", text)


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return ascii(character)[1:-1]


def for_the_shell(words: Sequence[str]) -> str:
    """Returns a command that a person can paste. `cmd.exe` knows only double quotes."""
    if sys.platform == "win32":
        from subprocess import list2cmdline

        # It quotes only for blanks, and `cmd.exe` also acts on other signs.
        quoted = (list2cmdline([word]) for word in words)
        return printable(" ".join(f'"{w}"' if _FOR_CMD.fullmatch(w) else w for w in quoted))
    return printable(shlex.join(words))


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("x") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def some(names: Sequence[str]) -> str:
    """Lists the first few names as code."""
    others = len(names) - MOST_NAMED
    return listed(
        [*(f"`{name}`" for name in names[:MOST_NAMED]), *[f"{others:,} more"] * (others > 0)]
    )


def grouped(things: Iterable[_T], key: Callable[[_T], object]) -> list[list[_T]]:
    """Returns the things with equal keys together, in the order in which each key first comes."""
    groups: dict[object, list[_T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return list(groups.values())


def place(location: Location) -> str:
    return f"{part(location)}:{location.line}"


def part(at: Location | LineEdit) -> str:
    """Names the file, or the notebook's cell, in which the lines count."""
    return at.path if at.cell is None else f"{at.path}:cell {at.cell}"


def account(changes: ChangeSet, done: bool) -> str:
    """Returns the totals with what limits them, for where no summary is shown."""
    named = some([each.function for each in changes.incomplete])
    remarks = [
        *[f"autofix did not fully analyse {named}."] * bool(named),
        *dated_by(changes),
        *not_known(changes),
        *[not_checked(changes)] * bool(changes.unknown_libraries),
    ]
    return printable(" ".join([_files(changes), *remarks, _findings(changes, done)]))


def tally(changes: ChangeSet, done: bool) -> str:
    """Returns the line of totals. `done` says that the fixes were made, and not only offered."""
    return f"{_files(changes)} {_findings(changes, done)}"


def _files(changes: ChangeSet) -> str:
    files = f"Read {count(changes.files_read, 'file')}, skipped {len(changes.skipped):,}."
    if kept := changes.earlier.fixes:
        files += f" Kept {count(kept, 'earlier fix')}."
    return files


def _findings(changes: ChangeSet, done: bool) -> str:
    if not changes.findings:
        where = " in what was checked" if changes.unknown_libraries else ""
        where = " in the files read" if changes.skipped or changes.passed_over else where
        where = " in what was analysed" if changes.incomplete else where
        return f"No {'other findings' if changes.earlier.fixes else 'findings'}{where}."
    left = changes.left
    errors = sum(finding.severity == "error" for finding in left)
    kinds = [count(n, k) for n, k in ((errors, "error"), (len(left) - errors, "warning")) if n]
    return (
        f"{count(len(changes.findings), 'finding')}: "
        f"{len(changes.applied):,} {'fixed' if done else 'fixable'}, {len(left):,} left"
        f"{' (' + ', '.join(kinds) + ')' if kinds else ''}."
    )


def not_checked(changes: ChangeSet) -> str:
    """Names the libraries that autofix has no knowledge of, and says how to check them."""
    names = changes.unknown_libraries
    return (
        f"autofix has no knowledge of {listed([f'`{name}`' for name in names])}; `--python PATH` "
        f"checks the code against {'them' if len(names) > 1 else 'it'} in that interpreter's "
        "environment."
    )


def not_known(changes: ChangeSet) -> Iterator[str]:
    """Yields a sentence for each release that autofix would have needed to know or to read."""
    for each in changes.not_downloaded:
        yield f"autofix could not download {listed(each.packages)}: {each.reason}."
    for package, release, newest in changes.later_targets:
        yield f"autofix knows {package} only up to {newest}, so may miss what {release} changed."


def dated_by(changes: ChangeSet) -> Iterator[str]:
    """Yields sentences on what told which releases the code was written for."""
    dated = (each for each in changes.written_for if each.evidence and not each.release)
    if evidence := list(dict.fromkeys(each.evidence for each in dated)):
        yield f"The code was dated by: {_first(evidence, MOST_NAMED)}."
    chosen = [f"{e.package} {e.release} ({e.evidence})" for e in changes.written_for if e.release]
    if chosen:
        yield f"The code was taken to be written for {_first(chosen, _MOST_RELEASES)}."


def _first(phrases: Sequence[str], most: int) -> str:
    others = len(phrases) - most
    return "; ".join(phrases[:most]) + f"; and {others:,} more" * (others > 0)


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


def headline(finding: Diagnostic) -> str:
    """Returns the message with its cell, for formats that point only at a notebook's JSON."""
    at = finding.location
    return ("" if at.cell is None else f"Cell {at.cell}, line {at.line}: ") + finding.message
