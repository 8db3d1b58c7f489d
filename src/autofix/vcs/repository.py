"""Runs git's plumbing through GitPython, whose object layer fails on ordinary repositories."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autofix.errors import AutofixError

# Without these, plumbing runs the user's hooks and leaves files in `.git`.
_CONFIG = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "i18n.commitEncoding=UTF-8",
)
_OLDEST_GIT = (2, 31)
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_WAYS_OUT = "Use `autofix fix --in-place` to edit the files, or `autofix diff` to print a patch."


class GitError(AutofixError):
    """A git command failed. The message has git's own words."""


@dataclass(frozen=True)
class Repository:
    top: Path
    place: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The variables that tell git where the repository is, if the user has set any."""

    @classmethod
    def around(cls, folder: Path) -> Repository:
        """Returns the repository that holds `folder`, which must have a commit to build on."""
        if not shutil.which("git"):
            raise AutofixError(f"git is not on PATH, so no branch can be made. {_WAYS_OUT}")
        # Hooks get these. They count from the working directory, and we run git in another.
        place = {name: os.path.abspath(os.environ[name]) for name in _PLACES if os.getenv(name)}
        start = Path.cwd() if "GIT_DIR" in place else folder
        try:
            top = cls(start, place).run("rev-parse", "--show-toplevel", env={"LC_ALL": "C"})
        except GitError as problem:
            if "not a git repository" not in str(problem):
                raise
            raise AutofixError(f"{folder} is not in a git repository. {_WAYS_OUT}") from None
        repository = cls(Path(os.fsdecode(top.removesuffix(b"\n"))).resolve(), place)
        if not repository.commit_of("HEAD"):
            raise AutofixError(f"{repository.top} has no commit to branch from yet. {_WAYS_OUT}")
        return repository

    def run(
        self,
        *arguments: str,
        data: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        outlives_us: bool = False,
    ) -> bytes:
        from git import Git

        command = ["git", *(word for setting in _CONFIG for word in ("-c", setting)), *arguments]
        with tempfile.TemporaryFile() as stdin:
            stdin.write(data)
            stdin.seek(0)
            status, out, err = Git(self.top).execute(
                command,
                istream=stdin,
                env={"GIT_OPTIONAL_LOCKS": "0", **self.place, **(env or {})},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                kill_after_timeout=None if os.name == "nt" else timeout,
                start_new_session=outlives_us,
            )
        if status:
            raise GitError(f"git {arguments[0]} failed: {' '.join(err.split()) or status}")
        return bytes(out)

    def text(self, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*arguments, data=data, env=env)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """Runs a command that answers no by failing, and then returns None."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def advice_on_release(self) -> str:
        """Says that git is too old, if it is. Much works with an older one, so ask on failure."""
        found = re.search(r"(\d+)\.(\d+)", self.ask("version") or "")
        if not found or (int(found[1]), int(found[2])) >= _OLDEST_GIT:
            return ""
        return f"This is git {found[0]}; autofix needs {'.'.join(map(str, _OLDEST_GIT))} or later"

    def move_ref(self, ref: str, new: str, old: str | None) -> None:
        """Moves a ref. Git finishes even if autofix is killed, or its lock file would stay."""
        arguments = "update-ref", "--no-deref", "-m", "autofix", ref, new, old or ""
        self.run(*arguments, outlives_us=True)

    def commit_of(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def head(self) -> str:
        return self.text("rev-parse", "--verify", "HEAD^{commit}")

    def current_branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def is_being_rebased(self, branch: str) -> bool:
        """Whether any worktree is rebasing the branch. Git does not list it as checked out."""
        common = self.top / self.text("rev-parse", "--git-common-dir")
        return any(
            note.read_bytes().strip() == os.fsencode(f"refs/heads/{branch}")
            for folder in (common, *common.glob("worktrees/*"))
            for note in folder.glob("rebase-*/head-name")
        )

    def signs_commits(self) -> bool:
        return self.ask("config", "--type=bool", "commit.gpgsign") == "true"

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def files_changed(self, older: str, newer: str) -> list[str]:
        return self.text("diff-tree", "-r", "-z", "--name-only", older, newer).split("\0")[:-1]

    def renames(self, older: str, newer: str) -> dict[str, str]:
        options = "-r", "-z", "-M", "--diff-filter=R", "--name-status"
        fields = self.text("diff-tree", *options, older, newer).split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def name_of(self, path: Path) -> str | None:
        """Returns the path as git spells it, if it lies in this repository."""
        return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else None
