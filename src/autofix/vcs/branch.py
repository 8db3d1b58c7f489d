"""Leaves a change set on a branch. The working tree, the index and HEAD are never touched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from autofix.engine.changeset import ChangeSet
from autofix.errors import AutofixError
from autofix.vcs.commits import Commit, Draft, draft_commits, holds, write_commits
from autofix.vcs.keeping import with_left_out
from autofix.vcs.repository import GitError, Repository
from autofix.vcs.signals import uninterrupted
from autofix.vcs.tracked import committable

PREFIX = "autofix/"


@dataclass(frozen=True)
class Branch:
    name: str
    base: str
    tip: str
    previous: str | None
    """Where it pointed before this run."""
    drafts: Sequence[Draft]


def branch_name(repository: Repository, wanted: str | None) -> str:
    if wanted is None:
        return PREFIX + (repository.current_branch() or repository.head()[:12])
    # Git would also take `@{-1}`, and answer with the branch that it stands for.
    if repository.ask("check-ref-format", "--branch", wanted) != wanted:
        raise AutofixError(f"{wanted!r} is not a valid branch name")
    return wanted


def commit_to_branch(
    repository: Repository, changes: ChangeSet, name: str, *, move_ref: bool = True
) -> tuple[ChangeSet, Branch | None]:
    """Returns what was committed, and the branch unless there was nothing to commit.

    Without `move_ref` the commits are only drafted, for a dry run.
    """
    base = repository.head()
    changes, tracked = committable(repository, base, changes)
    if not changes.changes and not changes.earlier.commits:
        return changes, None
    changes = with_left_out(repository, changes, tracked)
    with uninterrupted():
        drafts = draft_commits(repository, base, changes, tracked)
    previous = repository.commit_of(f"refs/heads/{name}")
    if previous and holds(repository, previous, base, drafts):
        return changes, Branch(name, base, previous, previous, drafts)
    if not move_ref:
        return changes, Branch(name, base, base, previous, drafts)
    check_free(repository, name)
    if previous != changes.earlier.tip:
        raise _changed_meanwhile(name)
    tip = write_commits(repository, base, drafts, name)
    try:
        # With the old value given, the slower of two runs at once overwrites nothing.
        repository.move_ref(f"refs/heads/{name}", tip, previous)
    except GitError:
        rival = repository.commit_of(f"refs/heads/{name}")
        if not rival or rival == previous:
            raise
        if not holds(repository, rival, base, drafts):
            raise _changed_meanwhile(name) from None
        tip = previous = rival
    return changes, Branch(name, base, tip, previous, drafts)


def _changed_meanwhile(name: str) -> AutofixError:
    return AutofixError(f"the branch {name} was changed during the run; run again")


def check_free(repository: Repository, name: str) -> None:
    """Raises unless the branch can be made or moved without harm."""
    way_out = "choose another name with --branch"
    try:
        listing = repository.text(
            "for-each-ref", "--format=%(refname:lstrip=2) %(worktreepath)", "refs/heads"
        )
    except GitError as problem:
        raise GitError(repository.advice_on_release() or str(problem)) from None
    for other, _, worktree in (row.partition(" ") for row in listing.split("\n")):
        if name.startswith(f"{other}/") or other.startswith(f"{name}/"):
            raise AutofixError(f"git cannot have a branch {name} beside {other}; {way_out}")
        if other == name and worktree:
            raise AutofixError(f"the branch {name} is checked out in {worktree}; {way_out}")
    previous = repository.commit_of(f"refs/heads/{name}")
    if previous and repository.is_being_rebased(name):
        raise AutofixError(f"the branch {name} is being rebased; finish that, or {way_out}")
    if previous and not may_replace(repository, name, previous):
        raise AutofixError(
            f"the branch {name} ends in a commit that autofix did not make ({previous[:12]}), "
            f"so it was left as it is; merge or delete it, or {way_out}"
        )


def may_replace(repository: Repository, name: str, tip: str) -> bool:
    """Whether the branch holds only our commits, or is one of ours that has been merged."""
    if Commit.read(repository, tip).is_ours(name):
        return True
    return name.startswith(PREFIX) and repository.is_ancestor(tip, "HEAD")
