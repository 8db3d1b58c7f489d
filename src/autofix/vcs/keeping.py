"""Reads the fixes that a branch already holds, and decides whether a new plan must build on them.

It needs only the commits' diffs and subjects, so it reads the branches of every release.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import PIN_RULE
from autofix.engine.earlier import Dropped, Earlier, KeptCommit
from autofix.engine.workspace import display_path
from autofix.vcs.commits import own_commits
from autofix.vcs.moving import Files, Mover, ScanResult, lines_of
from autofix.vcs.patches import Drift, LineHunk, line_hunks
from autofix.vcs.repository import Repository
from autofix.vcs.tracked import Tracked, committable, files_at

Objection = Callable[[str, Path, bool], str]
"""Says why this scan is against a rule's fixes in a file, if it is.

It takes the rule's id, the file, and whether the file is on the disk as `HEAD` has it.
"""


def earlier_fixes(
    repository: Repository, branch: str, tip: str, fresh: ChangeSet, objection: Objection
) -> Earlier:
    """Reads the branch's fixes. `fresh` is the plan that takes no notice of the branch."""
    if not (commits := own_commits(repository, tip, branch)):
        return Earlier(tip)
    base, top = commits[0][1].parents[0], repository.top
    renamed = repository.renames(base, "HEAD")

    def read(commit: str, names: list[str]) -> Files:
        found = files_at(repository, commit, names)
        return {renamed.get(name, name): file for name, file in found.items()}

    changed = {oid: repository.files_changed(commit.parents[0], oid) for oid, commit in commits}
    names = sorted({name for each in changed.values() for name in each})
    head = files_at(repository, "HEAD", [renamed.get(name, name) for name in names])
    merged = set(_merged(read(base, names), read(tip, names), head))
    made = _blobs(*committable(repository, repository.head(), fresh))

    @cache
    def objects(rule: str, name: str) -> str:
        return objection(rule, top / name, _checked_out(top, name, head, b"") is not None)

    def rests_on_reads(rule: str) -> bool:
        return rule in fresh.rules and fresh.rule(rule).group == "autograd"

    mover, kept = Mover(top, head, ScanResult(objects, made, rests_on_reads)), list[KeptCommit]()
    for oid, commit in commits:
        names = [name for name in changed[oid] if renamed.get(name, name) not in merged]
        moved = mover.move(commit.draft.message, read(commit.parents[0], names), read(oid, names))
        kept += filter(None, [moved])
    earlier = Earlier(tip, dropped=tuple(dict.fromkeys(mover.dropped)))
    others = [commit for commit in kept if commit.rules != (PIN_RULE,)]
    if mover.dropped and not any(_lacking(head, _contents(others), made)):
        kept = others  # The pins may have been raised for a dropped fix, so they are drawn again.
    files = _contents(kept)
    if not any(_lacking(head, files, made)):
        return replace(earlier, made_again=files)
    working = {top / name: _checked_out(top, name, head, blob) for name, blob in files.items()}
    contents = {path: data for path, data in working.items() if data is not None}
    return replace(earlier, commits=tuple(kept), contents=contents)


def _contents(commits: Sequence[KeptCommit]) -> dict[str, bytes]:
    return {name: content for commit in commits for name, (_, content) in commit.files.items()}


def with_left_out(
    repository: Repository, changes: ChangeSet, tracked: Mapping[str, Tracked]
) -> ChangeSet:
    """Names the earlier fixes that the plan made again, but that a review or a run refused."""
    if not (files := (earlier := changes.earlier).made_again):
        return changes
    lacking = _lacking(files_at(repository, "HEAD", list(files)), files, _blobs(changes, tracked))
    left_out = (
        Dropped(
            "", f"{display_path(repository.top / name)}:{hunk.start + 1}", "it was not taken now"
        )
        for name, hunk in lacking
        if not hunk.is_shared
    )
    return replace(changes, earlier=replace(earlier, dropped=(*earlier.dropped, *left_out)))


def _merged(base: Files, tip: Files, head: Files) -> Iterator[str]:
    """Yields the files whose edits `HEAD` has taken by a squash or a rebase."""
    for name in tip.keys() & head.keys():
        drift = Drift(lines_of(base, name), lines_of(head, name))
        if all(map(drift.has_already, line_hunks(drift.then, lines_of(tip, name)))):
            yield name


def _blobs(changes: ChangeSet, tracked: Mapping[str, Tracked]) -> dict[str, bytes]:
    return {tracked[it.path].name: tracked[it.path].as_blob(it.after) for it in changes.changes}


def _lacking(
    head: Files, wanted: Mapping[str, bytes], made: Mapping[str, bytes]
) -> Iterator[tuple[str, LineHunk]]:
    """Yields the changes to `head` that `wanted` has and `made` has not."""
    for name, content in wanted.items():
        lines = lines_of(head, name)
        others = set(line_hunks(lines, made[name].splitlines(True))) if name in made else set()
        yield from (
            (name, it) for it in line_hunks(lines, content.splitlines(True)) if it not in others
        )


def _checked_out(top: Path, name: str, head: Files, blob: bytes) -> bytes | None:
    """Gives a blob the working file's line ends. Returns None if the user changed that file."""
    on_disk = (top / name).read_bytes() if (top / name).is_file() else None
    committed = head[name][1] if name in head else None
    if on_disk == committed:
        return blob
    if on_disk and on_disk.replace(b"\r\n", b"\n") == committed:
        return blob.replace(b"\n", b"\r\n")
    return None
