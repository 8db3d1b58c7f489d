"""Matches the files that were analysed with their blobs in a commit.

The engine reads the working tree, so its edits hold for a commit only where the two agree.
"""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from autofix.engine.changeset import ChangeSet, FileChange
from autofix.vcs.repository import Repository

_REGULAR_MODES = ("100644", "100755")
_GO_ON = "commit it and run again, or use --in-place"


@dataclass(frozen=True)
class Tracked:
    name: str
    mode: str
    checked_out_with_crlf: bool

    def as_blob(self, data: bytes) -> bytes:
        return data.replace(b"\r\n", b"\n") if self.checked_out_with_crlf else data


def committable(
    repository: Repository, commit: str, changes: ChangeSet
) -> tuple[ChangeSet, dict[str, Tracked]]:
    """Holds back the files that the commit does not have as they were analysed."""
    tracked, obstacles = _match_blobs(repository, commit, changes.changes)
    return changes.without_files(obstacles), tracked


def _match_blobs(
    repository: Repository, commit: str, changes: Sequence[FileChange]
) -> tuple[dict[str, Tracked], dict[str, str]]:
    entries = _entries(repository, commit)
    names = {change.path: repository.name_of(change.absolute_path) or "" for change in changes}
    blobs = _regular_blobs(repository, entries, names.values())
    filtered = _filtered(repository, list(blobs))
    tracked, obstacles = {}, {}
    for change in changes:
        name = names[change.path]
        if change.is_new:
            if why := _why_not_added(repository, name, entries):
                obstacles[change.path] = why
            else:
                tracked[change.path] = Tracked(name, "100644", checked_out_with_crlf=False)
            continue
        if name not in blobs:
            obstacles[change.path] = _why_absent(repository, name)
            continue
        mode, oid = entries[name]
        if name in filtered:
            obstacles[change.path] = "git stores it through a filter; use --in-place"
        elif change.before == blobs[name]:
            tracked[change.path] = Tracked(name, mode, checked_out_with_crlf=False)
        elif repository.text("hash-object", "--stdin", f"--path={name}", data=change.before) != oid:
            obstacles[change.path] = f"has uncommitted changes; {_GO_ON}"
        elif change.before.replace(b"\r\n", b"\n") == blobs[name]:
            tracked[change.path] = Tracked(name, mode, checked_out_with_crlf=True)
        else:
            obstacles[change.path] = "git converts it on checkout; use --in-place"
    return tracked, obstacles


def _why_not_added(repository: Repository, name: str, entries: Collection[str]) -> str | None:
    if name in entries:
        return f"deleted, but still in the last commit; {_GO_ON}"
    folder = PurePosixPath(name).parent
    while not os.path.lexists(repository.top / folder):  # The fix makes the folder too.
        folder = folder.parent
    if not name or not any(PurePosixPath(entry).is_relative_to(folder) for entry in entries):
        return _why_absent(repository, name)
    return (
        "git stores it through a filter; use --in-place" if _filtered(repository, [name]) else None
    )


def _why_absent(repository: Repository, name: str) -> str:
    if not name:
        return "outside this repository; run autofix there, or use --in-place"
    for folder in PurePosixPath(name).parents[:-1]:
        if (repository.top / folder / ".git").exists():
            return f"in the submodule or nested repository {folder}; run autofix there"
    return f"not committed yet; {_GO_ON}"


def files_at(
    repository: Repository, commit: str, names: Sequence[str]
) -> dict[str, tuple[str, bytes]]:
    """Returns the mode and content of each of these regular files that the commit has."""
    entries = _entries(repository, commit)
    blobs = _regular_blobs(repository, entries, names)
    return {name: (entries[name][0], blob) for name, blob in blobs.items()}


def _regular_blobs(
    repository: Repository, entries: Mapping[str, tuple[str, str]], names: Iterable[str]
) -> dict[str, bytes]:
    present = [name for name in names if entries.get(name, ("",))[0] in _REGULAR_MODES]
    return dict(zip(present, _blobs(repository, [entries[n][1] for n in present]), strict=True))


def _entries(repository: Repository, commit: str) -> dict[str, tuple[str, str]]:
    """Returns the mode and object id of each path."""
    entries = {}
    for row in repository.text("ls-tree", "-rz", "--full-tree", commit).split("\0")[:-1]:
        details, _, name = row.partition("\t")
        mode, _, oid = details.split()
        entries[name] = mode, oid
    return entries


def _blobs(repository: Repository, oids: Sequence[str]) -> list[bytes]:
    request = "".join(f"{oid}\n" for oid in oids).encode()
    stream = io.BytesIO(repository.run("cat-file", "--batch", data=request))
    return [stream.read(int(stream.readline().split()[2]) + 1)[:-1] for _ in oids]


def _filtered(repository: Repository, names: Sequence[str]) -> set[str]:
    request = b"".join(os.fsencode(name) + b"\0" for name in names)
    fields = repository.text("check-attr", "-z", "--stdin", "filter", data=request).split("\0")
    pairs = zip(fields[0::3], fields[2::3], strict=False)
    return {name for name, value in pairs if value not in ("unspecified", "unset")}
