"""Decides which fixes on the branch still apply, and moves them onto today's `HEAD`.

It needs only the commits' diffs and subjects, so it reads the branches of every release.
"""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.earlier import Dropped, Earlier, KeptCommit
from autofix.engine.workspace import display_path
from autofix.report.words import count, printable
from autofix.source.file import SourceFile, Unreadable
from autofix.vcs.commits import Commit, own_commits
from autofix.vcs.patches import Drift, LineHunk, Lines, line_hunks, patched
from autofix.vcs.repository import Repository
from autofix.vcs.tracked import committable, files_at

Objection = Callable[[str, Path, bool], str]
"""Says why this scan is against a rule's fixes in a file, if it is.

It takes the rule's id, the file, and whether the file is on the disk as `HEAD` has it.
"""

_SUBJECT = re.compile(r"Fix ([^:\n]+)(?:: ([\d,]+) fix.*)?")
_CHANGED = "its lines have changed"
_AROUND = "the code around it has changed"
_TOGETHER = "it may belong with an edit that was dropped"
_COMMON_WORDS = {word.encode() for word in (*keyword.kwlist, "self", "torch")}


def earlier_fixes(
    repository: Repository, branch: str, tip: str, fresh: ChangeSet, objection: Objection
) -> Earlier:
    """`fresh` is the plan that takes no notice of the branch."""
    if not (commits := own_commits(repository, tip, branch)):
        return Earlier(tip)
    names = sorted(
        {name for oid, old in commits for name in repository.files_changed(old.parents[0], oid)}
    )
    head, final = (files_at(repository, commit, names) for commit in (repository.head(), tip))
    mover = _Mover(repository, head, fresh, objection)
    kept = list[KeptCommit]()
    for oid, commit in commits:
        changed = repository.files_changed(commit.parents[0], oid)
        # A file that `HEAD` has as the branch leaves it was merged by a squash or a rebase.
        changed = [name for name in changed if head.get(name) != final.get(name)]
        kept += filter(None, [mover.move(oid, commit, changed)])
    earlier = Earlier(tip, dropped=tuple(dict.fromkeys(mover.dropped)))
    files = {name: content for commit in kept for name, (_, content) in commit.files.items()}
    if _makes_again(repository, fresh, head, files):
        return earlier
    contents = {
        repository.top / name: working
        for name, blob in files.items()
        if (working := _checked_out(repository.top / name, head.get(name), blob)) is not None
    }
    return replace(earlier, commits=tuple(kept), contents=contents)


@dataclass
class _Edit:
    """One hunk of a commit, and what becomes of it."""

    name: str
    hunk: LineHunk
    moved: LineHunk | None = None
    why_not: str = ""


class _Mover:
    def __init__(
        self,
        repository: Repository,
        head: Mapping[str, tuple[str, bytes]],
        fresh: ChangeSet,
        objection: Objection,
    ) -> None:
        self._repository, self._fresh, self._objection = repository, fresh, objection
        self._head, self._files = head, dict(head)
        self._lost_names: dict[str, set[bytes]] = {}
        """In each file, the names from the imports and definitions that were dropped."""
        self.dropped: list[Dropped] = []

    def move(self, oid: str, commit: Commit, names: list[str]) -> KeptCommit | None:
        subject = _SUBJECT.match(commit.draft.message)
        rules = tuple(subject[1].split(", ")) if subject else ("unknown",)
        before, after = (files_at(self._repository, at, names) for at in (commit.parents[0], oid))
        edits = [
            edit
            for name in after
            for edit in self._edits(name, rules, before.get(name), after[name][1])
        ]
        spots = [edit for edit in edits if not edit.hunk.is_shared]
        fixes = int(subject[2].replace(",", "")) if subject and subject[2] else 0
        self._drop_related(edits, spots, are_separate=fixes >= len(spots))
        files = self._patch(edits, after)
        failed = [edit for edit in spots or edits if edit.why_not]
        for edit in failed:
            path = display_path(self._repository.top / edit.name)
            self.dropped.append(Dropped(rules[0], f"{path}:{edit.hunk.start + 1}", edit.why_not))
        for edit in edits:
            if edit.why_not and edit.hunk.is_shared:
                self._lost_names.setdefault(edit.name, set()).update(_words(edit.hunk.new))
        if not files:
            return None
        self._files |= files
        left = sum(edit.moved is not None for edit in spots)
        if left == len(spots):
            return KeptCommit(rules, fixes or left, commit.draft.message, files)
        fixes = min(left, fixes or left)
        size = f"{count(fixes, 'fix')} in {count(len(files), 'file')}"
        body = commit.draft.message.partition("\n")[2]
        remark = f"\nOf those places, only {printable(', '.join(files))} still had edits to make.\n"
        return KeptCommit(rules, fixes, f"Fix {', '.join(rules)}: {size}\n{body}{remark}", files)

    def _edits(
        self, name: str, rules: tuple[str, ...], before: tuple[str, bytes] | None, after: bytes
    ) -> Iterator[_Edit]:
        now, path = self._files.get(name), self._repository.top / name
        drift = Drift(_lines(before), _lines(now))
        is_clean = _checked_out(path, self._head.get(name), b"") is not None
        objections = (self._objection(rule, path, is_clean) for rule in rules)
        objection = next(filter(None, objections), "")
        if (before is None) != (now is None):
            objection = "the file is gone" if before else "a file of that name has been added"
        known = (self._fresh.rules[rule] for rule in rules if rule in self._fresh.rules)
        # Whether an edit of a write is right depends on what else reads the tensor.
        rests_on_context = any(rule.group == "autograd" for rule in known)
        for hunk in line_hunks(drift.then, after.splitlines(True)):
            if drift.has_already(hunk):
                yield _Edit(name, hunk)
            elif objection or (moved := drift.moved(hunk)) is None:
                yield _Edit(name, hunk, why_not=objection or _CHANGED)
            elif rests_on_context and _has_new_context(hunk, drift, path):
                yield _Edit(name, hunk, why_not=_AROUND)
            elif _words(hunk.new) & self._lost_names.get(name, set()) - _words(drift.now):
                yield _Edit(name, hunk, why_not=_TOGETHER)
            else:
                yield _Edit(name, hunk, moved)

    def _drop_related(self, edits: list[_Edit], spots: list[_Edit], are_separate: bool) -> None:
        """Half a fix can turn an error into wrong numbers, and a diff does not show the halves."""
        with_work = {edit.name for edit in spots if edit.moved}
        with_spots = {edit.name for edit in spots}
        idle = [
            edit
            for edit in edits
            if edit.hunk.is_shared
            and spots
            and edit.name not in with_work
            and (edit.name in with_spots or not with_work)
        ]
        needed = (edit for edit in edits if edit not in idle and edit.why_not)
        is_torn = any(edit.hunk.is_shared or not are_separate for edit in needed)
        for edit in edits if is_torn else idle:
            if edit.moved:
                edit.moved, edit.why_not = None, _TOGETHER

    def _patch(
        self, edits: list[_Edit], after: Mapping[str, tuple[str, bytes]]
    ) -> dict[str, tuple[str, bytes]]:
        """All of the files, or none if one of them would no longer compile."""
        files = {}
        for name in dict.fromkeys(edit.name for edit in edits if edit.moved):
            mode, old = self._files.get(name, (after[name][0], b""))
            hunks = (edit.moved for edit in edits if edit.moved and edit.name == name)
            files[name] = mode, b"".join(patched(old.splitlines(True), hunks))
            was, now = (SourceFile(Path(name), data) for data in (old, files[name][1]))
            if name.endswith(".py") and not now.is_sound_edit_of(was):
                for edit in filter(lambda edit: edit.moved, edits):
                    edit.moved, edit.why_not = None, _AROUND
                return {}
        return files


def _lines(file: tuple[str, bytes] | None) -> list[bytes]:
    return file[1].splitlines(True) if file else []


def _words(lines: Lines) -> set[bytes]:
    code = b" ".join(line.partition(b"#")[0] for line in lines)
    return set(re.findall(rb"(?<![\w.])[^\W\d]\w*", code)) - _COMMON_WORDS


def _has_new_context(hunk: LineHunk, drift: Drift, path: Path) -> bool:
    """Whether a line of the same function has changed that names one of the hunk's variables."""
    if hunk.is_shared:
        return False
    first, last = 0, len(drift.then)
    with suppress(SyntaxError, Unreadable):
        for node in ast.walk(SourceFile(path, b"".join(drift.then)).parse()):
            if isinstance(node, ast.FunctionDef) and node.lineno <= hunk.start < (
                node.end_lineno or 0
            ):
                first, last = node.lineno, node.end_lineno or last
    return not _words(hunk.new).isdisjoint(_words(drift.changed_between(first, last)))


def _makes_again(
    repository: Repository,
    fresh: ChangeSet,
    head: Mapping[str, tuple[str, bytes]],
    files: Mapping[str, bytes],
) -> bool:
    fresh, tracked = committable(repository, repository.head(), fresh)
    made = {tracked[it.path].name: tracked[it.path].as_blob(it.after) for it in fresh.changes}

    def hunks(name: str, content: bytes) -> set[LineHunk]:
        return set(line_hunks(_lines(head.get(name)), content.splitlines(True)))

    return all(
        name in made and hunks(name, content) <= hunks(name, made[name])
        for name, content in files.items()
    )


def _checked_out(path: Path, committed: tuple[str, bytes] | None, blob: bytes) -> bytes | None:
    """The blob with the line ends of the working file. None if the user has changed that file."""
    on_disk = path.read_bytes() if path.is_file() else None
    if on_disk == (committed and committed[1]):
        return blob
    if on_disk and committed and on_disk.replace(b"\r\n", b"\n") == committed[1]:
        return blob.replace(b"\n", b"\r\n")
    return None
