"""Words the findings about one file's pins, and builds the edit that raises them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import (
    PIN_RULE,
    Diagnostic,
    Location,
    OutdatedPin,
    Related,
    SuggestedFix,
)
from autofix.engine.pins.comments import comments_for
from autofix.engine.pins.conflicts import Conflict
from autofix.engine.pins.floors import NEEDED
from autofix.engine.proposal import Change, ProposedFix, Span
from autofix.engine.suppression import silenced_by
from autofix.engine.weave import Weave
from autofix.engine.workspace import Workspace, display_path
from autofix.rewrite.splice import Hunk
from autofix.semantic.target import Target
from autofix.source.file import Unreadable, is_notebook
from autofix.source.pins import Pin, lock_files, locking_command
from autofix.source.requirements import NEWEST, bounds_in

_GROUP = "pins"
_SAFE = "the pins allow the releases that the mended code is for"


class PinFile:
    def __init__(self, path: Path, workspace: Workspace, target: Target, is_given: bool) -> None:
        self._path, self._source = path, workspace.open(path)
        self._workspace, self._target, self._is_given = workspace, target, is_given

    def is_heeded(self, conflict: Conflict) -> bool:
        return not silenced_by(self._source.lines[_line(conflict.pin) - 1], PIN_RULE, _GROUP)

    def obstacle(self, conflict: Conflict) -> str:
        """Says why a pin is not raised, and what to do. It is empty if the pin can be."""
        if not conflict.bounds:
            return "autofix lowers no pin. Install a release that it allows, or change it."
        if conflict.pin.is_locked:
            return _relock(self._path)
        if not self._is_given:
            return "Raise it, or give this file too: autofix edits only the files that it is given."
        if not self._hunks(conflict):
            return "Raise it by hand, since its version is not written out as a range."
        return ""

    def finding(self, conflicts: Sequence[Conflict], advice: str) -> Diagnostic:
        first, *others = (
            Related(self._locate(each.pin), f"`{each.pin.text}` excludes {each.excluded}")
            for each in sorted(conflicts, key=lambda each: not each.excluded.endswith(NEEDED))
        )
        return _warning(first.location, first.message, advice, tuple(others))

    def raised(
        self,
        finding: Diagnostic,
        conflicts: Sequence[Conflict],
        commented: Sequence[Pin],
        changes: ChangeSet,
    ) -> tuple[Diagnostic, Weave]:
        """Returns the finding with its fix, and the file's weave with that fix."""
        bounds = (hunk for each in conflicts for hunk in self._hunks(each))
        hunks = tuple(sorted([*bounds, *comments_for(commented, self._source)], key=_span))
        change = Change(Span(self._path, hunks[0].start, hunks[-1].end), hunks, False)
        edits = self._workspace.preview(ProposedFix(_SAFE, (change,)))
        fix = SuggestedFix("safe", _SAFE, edits)
        if claim := self._claim(conflicts, changes):
            fix = SuggestedFix("unsafe", claim, edits)
        weave = self._workspace.weaves[self._path]
        return (
            replace(finding, fix=fix),
            weave.with_hunks(dict.fromkeys(hunks, frozenset([finding.id]))),
        )

    def outdated(self, conflict: Conflict, finding: int, is_raised: bool) -> OutdatedPin:
        pin, new = conflict.pin, ""
        start, old = bounds_in(pin.text)
        if is_raised and start is not None:
            new = pin.text[:start] + conflict.bounds + pin.text[start + len(old) :]
        releases = self._last_allowed(conflict)
        return OutdatedPin(finding, self._locate(pin), pin.text, new, *releases, pin.is_locked)

    def _last_allowed(self, conflict: Conflict) -> tuple[str, str]:
        """Returns the pin's last release for `--from` and for `--target`. Either may be empty."""
        name, _, stop = conflict.pin.requirement
        if not conflict.bounds or stop == NEWEST:
            return "", ""
        major, minor = stop
        if not (package := self._target.distribution(name)):
            return f"{name}=={major}.{minor - 1}" if minor else "", ""
        earlier = (release for release in package.releases if release < stop)
        target = "{}=={}.{}".format(package.name, *max(earlier, default=min(package.releases)))
        return f"{package.name}=={major}.{minor - 1}" if minor else target, target

    def _claim(self, conflicts: Sequence[Conflict], changes: ChangeSet) -> str:
        """With the new release, an open drastic change would give wrong numbers."""
        dated = {each.package for each in changes.written_for if each.basis == "pin"}
        drastic = {f.changed_in.partition(" ")[0] for f in changes.left if f.is_drastic} & dated
        raised = {self._last_allowed(each)[0].partition("==")[0] for each in conflicts}
        names = " and ".join(sorted(drastic & raised))
        return names and f"assumes that the results which {names} has changed are mended by hand"

    def _hunks(self, conflict: Conflict) -> list[Hunk]:
        pin, source, new = conflict.pin, self._source, conflict.bounds
        if pin.start is None:
            return []
        start, (before, old) = source.line_start(pin.start[0]) + pin.start[1], bounds_in(pin.text)
        if not source.text.startswith(old, start):
            return []
        end, word = start + len(old), start - (before or 0)
        changes = [(start, end, new)]
        # A shell would take `>` and `<` for redirections.
        is_command = is_notebook(self._path) or self._path.suffix == ".sh"
        if is_command and set("<>") & set(new) and source.text[word - 1].isspace():
            changes = [(word, word, '"'), (start, end, f'{new}"')]
        at = source.byte_offset
        return [Hunk(at(first), at(last), text.encode()) for first, last, text in changes]

    def _locate(self, pin: Pin) -> Location:
        source, line = self._source, _line(pin)
        text = source.lines[line - 1].rstrip()
        first, last = len(text) - len(text.lstrip()), len(text)
        if pin.start:
            first, last = pin.start[1], pin.start[1] + len(bounds_in(pin.text)[1])
        start, end = (source.byte_offset(source.line_start(line) + at) for at in (first, last))
        return self._workspace.locate(Span(self._path, start, end))


def stale_locks(raised: Iterable[Path], workspace: Workspace) -> Iterator[tuple[Diagnostic, Path]]:
    """Yields a finding for each lock file beside these lists of requirements."""
    folders = {path.parent: path.name for path in sorted(raised) if not is_notebook(path)}
    for path in (lock for folder in folders for lock in lock_files(folder)):
        with suppress(Unreadable):
            workspace.open(path)
            message = f"this lock file is older than the raised pins of {folders[path.parent]}"
            yield _warning(Location(display_path(path), 1, 1, 1, 1), message, _relock(path)), path


def _warning(at: Location, message: str, advice: str, more: tuple[Related, ...] = ()) -> Diagnostic:
    return Diagnostic(-1, PIN_RULE, _GROUP, "warning", at, message, advice, more, None)


def _relock(path: Path) -> str:
    command = locking_command(path)
    tool = f"`{command}`" if command else "the tool that wrote it, which also renews any hashes"
    return f"autofix edits no lock file. Make it again with {tool}."


def _span(hunk: Hunk) -> tuple[int, int]:
    return hunk.start, hunk.end


def _line(pin: Pin) -> int:
    return pin.start[0] if pin.start else pin.line or 1
