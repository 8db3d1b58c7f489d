"""Where the fixes go: to a branch, or into the files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import click

from autofix import ChangeSet
from autofix.cli.delivery import conclude, summary_option, summary_text, write_summary
from autofix.cli.keeping import plan_for_branch, read_branch
from autofix.cli.scan import Scan, options
from autofix.cli.terminal import say
from autofix.engine.earlier import Earlier
from autofix.engine.workspace import display_path
from autofix.report.changed import totals
from autofix.report.next_command import Situation
from autofix.report.patch import repository_top
from autofix.report.releases import from_options
from autofix.report.trial import Trial
from autofix.report.words import count, printable
from autofix.vcs.branch import Branch, branch_name, check_free, commit_to_branch
from autofix.vcs.in_place import write_in_place
from autofix.vcs.repository import Repository
from autofix.vcs.tracked import committable

destination_options = options(
    click.option("--branch", metavar="NAME", help="Default: autofix/ and the current branch."),
    click.option("--in-place", is_flag=True, help="Edit the files instead of making a branch."),
    summary_option,
)


@dataclass(frozen=True)
class Destination:
    branch: tuple[Repository, str] | None
    """None stands for the working files."""
    summary_file: Path | None
    scan: Scan
    options: Sequence[str]
    """Those that chose it."""

    @classmethod
    def choose(
        cls, scan: Scan, branch: str | None, in_place: bool, summary_file: Path | None
    ) -> Destination:
        """Checks the choice. It comes first, so that a wrong one fails before the work."""
        if in_place:
            if branch is not None:
                raise click.UsageError("--branch and --in-place cannot be used together.")
            return cls(None, summary_file, scan, ["--in-place"])
        repository = Repository.around(scan.folder)
        named = [] if branch is None else ["--branch", branch]
        return cls((repository, branch_name(repository, branch)), summary_file, scan, named)

    def plan(self, scan: Scan) -> ChangeSet:
        return plan_for_branch(scan, *self.branch) if self.branch else scan.plan()

    def earlier(self, scan: Scan) -> Earlier:
        return read_branch(scan, *self.branch) if self.branch else Earlier()

    def deliverable(self, changes: ChangeSet) -> ChangeSet:
        """Holds back now what would be held back later, so that nobody reviews in vain."""
        if self.branch is None:
            return changes
        repository, name = self.branch
        changes, _ = committable(repository, repository.head(), changes)
        if changes.applied:
            check_free(repository, name)
        return changes

    def deliver(
        self,
        changes: ChangeSet,
        try_out: Callable[[ChangeSet], Trial | None] = lambda _: None,
        *,
        is_reviewed: bool = False,
    ) -> NoReturn:
        """Writes or commits the fixes, passes those to `try_out`, reports, and exits."""
        arguments, log, merge = list(self.scan.arguments), list[str](), list[str]()
        if self.branch is None:
            changes = write_in_place(changes)
            news = [f"Wrote {totals(changes)}." if changes.applied else "No file was changed."]
            if not self.scan.settings.written_for:  # The raised pins no longer date the code.
                arguments += from_options(changes).split()
        else:
            repository, name = self.branch
            changes, branch = commit_to_branch(repository, changes, name)
            news = [_branch_news(changes, branch)]
            log, merge = _commands(repository, branch) if branch else (log, merge)
        trial = try_out(changes)
        offers_review = not (is_reviewed or self.scan.refuses_unsafe)
        has_passed = trial.passed if trial else None
        situation = Situation(True, arguments, self.options, log, merge, offers_review, has_passed)
        say(summary_text(changes, self.scan, situation, news, trial))
        write_summary(self.summary_file, changes, situation, trial)
        conclude(changes, changes.left, trial)


def _branch_news(changes: ChangeSet, branch: Branch | None) -> str:
    if branch is None and changes.earlier.dropped:
        return "Nothing to commit. The branch was left as it is, and may be deleted."
    if branch is None:
        return "Nothing to commit, so no branch was made."
    name = click.style(printable(branch.name), bold=True)
    work = f"{totals(changes)} as {count(len(branch.drafts), 'commit')}"
    if branch.previous == branch.tip:
        return f"The branch {name} is up to date: {work}."
    if branch.previous:
        return f"The branch {name} (was {branch.previous[:12]}) now holds {work}."
    return f"The new branch {name} holds {work}."


def _commands(repository: Repository, branch: Branch) -> tuple[list[str], list[str]]:
    """Returns the command that shows the branch, and the one that merges it."""
    git = ["git"]
    if repository_top(Path.cwd().resolve()) != repository.top:
        git += ["-C", display_path(repository.top)]
    base = repository.current_branch() or branch.base[:12]
    return [*git, "log", "-p", f"{base}..{branch.name}"], [*git, "merge", branch.name]
