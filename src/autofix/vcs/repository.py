"""Runs git's plumbing through GitPython, whose object layer fails on ordinary repositories."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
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
_WAYS_OUT = "Use `autofix fix --in-place` to edit the files, or `autofix diff` to print a patch."


class GitError(AutofixError):
    """A git command failed. The message has git's own words."""


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> Repository:
        """The repository that holds `folder`, which must have a commit to build on."""
        if not shutil.which("git"):
            raise AutofixError(f"git is not on PATH, so no branch can be made. {_WAYS_OUT}")
        try:
            top = cls(folder).run("rev-parse", "--show-toplevel", env={"LC_ALL": "C"})
        except GitError as problem:
            if "not a git repository" not in str(problem):
                raise
            raise AutofixError(f"{folder} is not in a git repository. {_WAYS_OUT}") from None
        repository = cls(Path(os.fsdecode(top.removesuffix(b"\n"))).resolve())
        if not repository.commit_of("HEAD"):
            raise AutofixError(f"{repository.top} has no commit to branch from yet. {_WAYS_OUT}")
        return repository

    def run(
        self,
        *arguments: str,
        data: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> bytes:
        from git import Git

        command = ["git", *(word for setting in _CONFIG for word in ("-c", setting)), *arguments]
        with tempfile.TemporaryFile() as stdin:
            stdin.write(data)
            stdin.seek(0)
            status, out, err = Git(self.top).execute(
                command,
                istream=stdin,
                env={"GIT_OPTIONAL_LOCKS": "0", **(env or {})},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                kill_after_timeout=None if os.name == "nt" else timeout,
            )
        if status:
            raise GitError(f"git {arguments[0]} failed: {' '.join(err.split()) or status}")
        return bytes(out)

    def text(self, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*arguments, data=data, env=env)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """For commands that answer no by failing."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def commit_of(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def head(self) -> str:
        return self.text("rev-parse", "--verify", "HEAD^{commit}")

    def current_branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def files_changed(self, older: str, newer: str) -> list[str]:
        return self.text("diff-tree", "-r", "-z", "--name-only", older, newer).split("\0")[:-1]

    def name_of(self, path: Path) -> str | None:
        """The path as git spells it, if it lies in this repository."""
        return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else None
