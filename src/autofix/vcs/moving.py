"""Moves the commits of a branch onto today's files, without the edits that no longer apply."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from autofix.engine.earlier import Dropped, KeptCommit
from autofix.engine.workspace import display_path
from autofix.report.words import count
from autofix.source.file import SourceFile
from autofix.vcs.commits import LIST_IS_CUT
from autofix.vcs.contexts import Version
from autofix.vcs.patches import Drift, LineHunk, line_hunks, new_line, patched

Files = Mapping[str, tuple[str, bytes]]
"""Modes and contents, by git's names."""

_SUBJECT = re.compile(r"Fix ([^:\n]+)(?:: ([\d,]+) fix.*)?")
_PLACES = re.compile(r"^  (.+):([\d, ]+)$", re.MULTILINE)
_CHANGED = "its lines have changed"
_AROUND = "the code that it rests on has changed"
_TOGETHER = "it may belong with an edit that was dropped"
_REMARK = "Some of these places have changed since, and their edits were dropped."


@dataclass(frozen=True)
class ScanResult:
    """What today's scan knows about the branch's edits."""

    objection: Callable[[str, str], str]
    """Takes a rule's id and a file's name, and says why the scan is against that fix, if it is."""
    made: Mapping[str, bytes]
    """The files as the scan's own fixes leave them."""
    rests_on_reads: Callable[[str], bool]
    """Whether the edits of this rule depend on what else reads their variables."""


@dataclass(eq=False)
class _Edit:
    """One hunk of a commit, and what becomes of it. With neither field, the file has it already."""

    name: str
    hunk: LineHunk
    moved: LineHunk | None = None
    why_not: str = ""
    is_made_again: bool = False
    """The scan makes the same edit at the same place, which shows that it is right there."""

    def drop(self, why: str) -> None:
        if self.moved:
            self.moved, self.why_not = None, why


class Mover:
    """Takes the commits one by one, oldest first."""

    def __init__(self, top: Path, head: Files, scan: ScanResult) -> None:
        self._top, self._scan, self._files = top, scan, dict(head)
        self.dropped: list[Dropped] = []

    def move(self, message: str, before: Files, after: Files) -> KeptCommit | None:
        subject = _SUBJECT.match(message)
        rules = tuple(subject[1].split(", ")) if subject else ()
        fixes = int(subject[2].replace(",", "")) if subject and subject[2] else 0
        edits = [edit for name in after for edit in self._edits(name, rules, before, after)]
        unshared = [edit for edit in edits if not edit.hunk.is_shared]
        are_separate = min(fixes, _places(message)) >= len(unshared)
        while True:
            _drop_related(edits, unshared, are_separate)
            files = self._patch(edits, after)
            if not (stale := list(self._stale(edits, rules, after, files))):
                break
            for edit in stale:
                edit.drop(_AROUND)
        for edit in unshared or edits:
            if edit.why_not and not edit.is_made_again:
                place = f"{display_path(self._top / edit.name)}:{edit.hunk.start + 1}"
                self.dropped.append(Dropped(", ".join(rules), place, edit.why_not))
        if not files:
            return None
        self._files |= files
        left = sum(edit.moved is not None for edit in unshared)
        if left == len(unshared):
            return KeptCommit(rules, fixes or left, message, files)
        fixes, body = min(left, fixes or left), message.partition("\n")[2]
        size = f"{count(fixes, 'fix')} in {count(len(files), 'file')}"
        remark = "" if _REMARK in body else f"\n{_REMARK}\n"
        return KeptCommit(rules, fixes, f"Fix {', '.join(rules)}: {size}\n{body}{remark}", files)

    def _edits(
        self, name: str, rules: tuple[str, ...], before: Files, after: Files
    ) -> Iterator[_Edit]:
        drift = Drift(lines_of(before, name), lines_of(self._files, name))
        made = self._scan.made.get(name)
        fresh = Drift(drift.now, drift.now if made is None else made.splitlines(True))
        objection = next(filter(None, (self._scan.objection(rule, name) for rule in rules)), "")
        if (name in before) != (name in self._files):
            objection = "the file is gone" if name in before else "a file has taken its name"
        for hunk in line_hunks(drift.then, lines_of(after, name)):
            if drift.has_already(hunk):
                yield _Edit(name, hunk)
            elif objection or (moved := drift.moved(hunk)) is None:
                yield _Edit(name, hunk, why_not=objection or _CHANGED)
            else:
                yield _Edit(name, hunk, moved, is_made_again=fresh.has_already(moved))

    def _patch(self, edits: list[_Edit], after: Files) -> dict[str, tuple[str, bytes]]:
        files = {}
        for name in dict.fromkeys(edit.name for edit in edits if edit.moved):
            hunks = (edit.moved for edit in edits if edit.moved and edit.name == name)
            lines = patched(lines_of(self._files, name), hunks)
            files[name] = self._files.get(name, after[name])[0], b"".join(lines)
        return files

    def _stale(
        self, edits: list[_Edit], rules: tuple[str, ...], after: Files, files: Files
    ) -> Iterator[_Edit]:
        """Yields the edits that fit the text, but may mean something else in it than they did."""
        with_reads = any(map(self._scan.rests_on_reads, rules))
        for name, (_, data) in files.items():
            if data == after[name][1]:
                continue
            own = [edit for edit in edits if edit.name == name]
            old = SourceFile(Path(name), b"".join(lines_of(self._files, name)))
            if name.endswith(".py") and not SourceFile(Path(name), data).is_sound_edit_of(old):
                yield from (edit for edit in own if edit.moved)
                continue
            then, now = Version(after[name][1]), Version(data)
            made, moved = [it.hunk for it in own], [it.moved for it in own if it.moved]
            for edit in own:
                if edit.moved and not edit.hunk.is_shared and not edit.is_made_again:
                    was = then.context(new_line(edit.hunk, made), with_reads)
                    if was != now.context(new_line(edit.moved, moved), with_reads):
                        yield edit


def _places(message: str) -> float:
    """Counts the lines that the message lists. Two fixes on one line count once."""
    if LIST_IS_CUT in message:
        return math.inf
    return len({(path, n) for path, lines in _PLACES.findall(message) for n in lines.split(", ")})


def _drop_related(edits: list[_Edit], unshared: list[_Edit], are_separate: bool) -> None:
    """Drops the edits that may belong with a dropped one, as half a fix can change numbers."""
    with_unshared = {edit.name for edit in unshared}
    with_work = {edit.name for edit in unshared if edit.moved}

    def is_needless(edit: _Edit) -> bool:
        """Whether it is an import or a definition that no remaining edit can need."""
        is_unused = edit.name not in with_work if edit.name in with_unshared else not with_work
        return edit.hunk.is_shared and bool(unshared) and is_unused

    failed = (edit for edit in edits if edit.why_not and not is_needless(edit))
    is_torn = any(edit.hunk.is_shared or not are_separate for edit in failed)
    for edit in edits if is_torn else filter(is_needless, edits):
        edit.drop(_TOGETHER)


def lines_of(files: Files, name: str) -> list[bytes]:
    return files[name][1].splitlines(True) if name in files else []
