"""Builds one commit a rule on a temporary index, and recognises such commits later."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.earlier import NEEDS, Earlier
from autofix.report.changed import by_rule, edited_places
from autofix.report.fixes import about_fixes
from autofix.report.releases import from_options
from autofix.report.words import printable
from autofix.source.former_pins import record_of
from autofix.vcs.repository import Repository
from autofix.vcs.tracked import Tracked

_SEAL = "Autofix-Seal: "
_MOST_PLACES = 40
LIST_IS_CUT = "  and more; see the diff"
# A forge would act on other code in a message, such as `fixes #1`, `@name` or `[skip ci]`.
_HARMLESS_CODE = re.compile(r"[\w.,=()* ]+")


@dataclass(frozen=True)
class Draft:
    tree: str
    message: str


@dataclass(frozen=True)
class Commit:
    draft: Draft
    parents: tuple[str, ...]
    seal: str
    is_signed: bool

    @classmethod
    def read(cls, repository: Repository, oid: str) -> Commit:
        raw = repository.run("cat-file", "commit", oid).decode("utf-8", "replace")
        header, _, body = raw.partition("\n\n")
        fields = [line.partition(" ")[::2] for line in header.split("\n")]
        message, _, seal = body.partition(f"\n{_SEAL}")
        parents = tuple(value for key, value in fields if key == "parent")
        is_signed = any(key.startswith("gpgsig") for key, _ in fields)
        return cls(Draft(fields[0][1], message), parents, seal.strip(), is_signed)

    def is_ours(self, branch: str) -> bool:
        """Whether nobody has amended, reworded, rebased or moved this commit or its parents."""
        return self.seal == _seal(self.draft, self.parents, branch)


def _seal(draft: Draft, parents: Sequence[str], branch: str) -> str:
    """Branches from every earlier release are recognised by this, so it must never change."""
    sealed = "\0".join([branch, draft.tree, *parents, draft.message])
    return hashlib.sha256(sealed.encode("utf-8", "surrogateescape")).hexdigest()[:20]


def draft_commits(
    repository: Repository, base: str, changes: ChangeSet, tracked: Mapping[str, Tracked]
) -> list[Draft]:
    """Builds each commit's tree and message. Those that are kept from the branch come first."""
    drafts, done, start = [], frozenset[int](), changes.only(lambda _: False)
    stored = {path: start.content(path) for path in tracked}
    with tempfile.TemporaryDirectory(prefix="autofix-") as scratch:
        index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        repository.run("read-tree", base, env=index)

        def tree_with(files: Mapping[str, tuple[str, bytes]]) -> str:
            oids = _store(repository, [blob for _, blob in files.values()], Path(scratch))
            rows = (f"{files[n][0]} {oid}\t{n}\0" for n, oid in zip(files, oids, strict=True))
            entries = os.fsencode("".join(rows))
            repository.run("update-index", "-z", "--index-info", data=entries, env=index)
            # A partial clone lacks blobs that we have no need to download.
            return repository.text("write-tree", "--missing-ok", env=index)

        for commit in changes.earlier.commits:
            drafts.append(Draft(tree_with(commit.files), commit.message))
        for _, step in changes.by_rule():
            contents = {path: step.content(path) for path in tracked}
            new = [(tracked[path], data) for path, data in contents.items() if stored[path] != data]
            stored = contents
            tree = tree_with({file.name: (file.mode, file.as_blob(data)) for file, data in new})
            added = replace(step, applied=step.applied - done)
            drafts.append(Draft(tree, _message(added, tracked)))
            done = step.applied
    return drafts


def _store(repository: Repository, blobs: Sequence[bytes], scratch: Path) -> list[str]:
    listing = b""
    for number, blob in enumerate(blobs):
        (scratch / str(number)).write_bytes(blob)
        listing += os.fsencode(scratch / str(number)) + b"\n"
    return repository.text(
        "hash-object", "-w", "--no-filters", "--stdin-paths", data=listing
    ).split()


def _message(changes: ChangeSet, tracked: Mapping[str, Tracked]) -> str:
    entries = by_rule(changes, changes.fixed)
    subject = "Fix " + ", ".join(entry.rule.id for entry in entries)
    paragraphs = [f"{subject}: {entries[0].size}" if len(entries) == 1 else subject]
    for entry in entries:
        paragraphs += map(_wrapped, [entry.rule.summary, *entry.rule.why.split("\n\n")])
        rows = []
        for fixed in entry.by_reason:
            rows.append(_wrapped(printable(about_fixes(fixed, _HARMLESS_CODE.fullmatch))))
            places = edited_places(fixed)
            for path in filter(tracked.__contains__, places):
                lines = ", ".join(map(str, sorted(places[path])))
                rows.append(f"  {printable(tracked[path].name)}:{lines}")
        cut = [LIST_IS_CUT] * (len(rows) > _MOST_PLACES)
        paragraphs.append("\n".join(rows[:_MOST_PLACES] + cut))
    if needs := replace(changes, earlier=Earlier()).needs:
        paragraphs.append(NEEDS + ", ".join(needs))
    paragraphs += _about_pins(changes, tracked)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _about_pins(changes: ChangeSet, tracked: Mapping[str, Tracked]) -> Iterator[str]:
    """Keeps what the raised pins said about the code, for people and for later runs."""
    if former := from_options(changes):
        yield f"These options say what the code was written for:\n  {printable(former)}"
    records = (record_of(pin.old, tracked[pin.location.path].name) for pin in changes.raised_pins)
    yield "\n".join(dict.fromkeys(map(printable, records)))


def _wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph, 72, break_long_words=False, break_on_hyphens=False)


def write_commits(repository: Repository, base: str, drafts: Sequence[Draft], branch: str) -> str:
    """Returns the last commit. No ref is moved."""
    # Plumbing ignores the setting that makes `git commit` sign.
    signs = repository.signs_commits()
    identity, tip = _missing_identity(repository), base
    for draft in drafts:
        message = f"{draft.message}\n{_SEAL}{_seal(draft, [tip], branch)}\n"
        arguments = ["commit-tree", *["-S"] * signs, "-p", tip, draft.tree]
        tip = repository.text(*arguments, data=message.encode(), env=identity)
    return tip


def _missing_identity(repository: Repository) -> dict[str, str]:
    identity: dict[str, str] = {}
    for role in ("AUTHOR", "COMMITTER"):
        if not repository.ask("var", f"GIT_{role}_IDENT"):
            identity |= {f"GIT_{role}_NAME": "autofix", f"GIT_{role}_EMAIL": "autofix@localhost"}
    return identity


def holds(repository: Repository, tip: str, base: str, drafts: Sequence[Draft]) -> bool:
    """Whether `tip` is just these commits on top of `base`, signed if they should be."""
    signs = repository.signs_commits()
    for draft in reversed(drafts):
        commit = Commit.read(repository, tip)
        if commit.draft != draft or len(commit.parents) != 1 or (signs and not commit.is_signed):
            return False
        tip = commit.parents[0]
    return tip == base


def own_commits(repository: Repository, tip: str, branch: str) -> list[tuple[str, Commit]]:
    """Returns autofix's commits at the end of the branch that `HEAD` lacks, oldest first."""
    found = []
    while (commit := Commit.read(repository, tip)).is_ours(branch):
        if repository.is_ancestor(tip, "HEAD"):
            break
        found.append((tip, commit))
        (tip,) = commit.parents
    return found[::-1]


def built_on(repository: Repository, tip: str, branch: str) -> str:
    """Returns the base of the run that made this branch."""
    if commits := own_commits(repository, tip, branch):
        return commits[0][1].parents[0]
    last = Commit.read(repository, tip)
    return last.parents[0] if last.is_ours(branch) else tip
