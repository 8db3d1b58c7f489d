"""The ways in which a command ends: a patch, a branch or edited files, then the summary."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import click

from autofix import ChangeSet, Diagnostic
from autofix.cli.scan import Scan, finish, options
from autofix.cli.terminal import note, say
from autofix.engine.workspace import display_path
from autofix.report.markdown import markdown
from autofix.report.patch import coloured, patch, patch_folder, stat
from autofix.report.summary import summary, totals
from autofix.report.trial import Trial, trial_markdown, trial_text
from autofix.report.words import account, count, printable
from autofix.vcs.atomic import write_report
from autofix.vcs.branch import Branch, branch_name, check_free, commit_to_branch
from autofix.vcs.in_place import write_in_place
from autofix.vcs.repository import Repository
from autofix.vcs.tracked import committable


class OutputFile(click.Path):
    """Refuses a file that cannot be made before any work is done."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True, path_type=Path)

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> Path:
        path = Path(str(super().convert(str(value), param, ctx)))
        if not path.parent.is_dir():
            self.fail(f"there is no folder {str(path.parent)!r}.", param, ctx)
        # As in `--html model.py`, where the option has swallowed the path to scan.
        if path.suffix in (".py", ".ipynb"):
            self.fail(f"{str(path)!r} is a source file, not a name for a report.", param, ctx)
        return path


summary_option = click.option(
    "--summary", type=OutputFile(), help="Also write the summary there, as Markdown."
)
destination_options = options(
    click.option("--branch", metavar="NAME", help="Default: autofix/ and the current branch."),
    click.option("--in-place", is_flag=True, help="Edit the files instead of making a branch."),
    summary_option,
)


def dry_run(
    changes: ChangeSet,
    *,
    as_stat: bool = False,
    summary_file: Path | None = None,
    trial: Trial | None = None,
) -> NoReturn:
    files = changes.changes
    if as_stat or sys.stdout.isatty():
        for line in stat(files) if as_stat else coloured(patch(files)):
            say(line)
    else:
        click.echo(patch(files), nl=False)
    closing = [f"Would make {totals(changes)}."] if files else []
    if not as_stat and (folder := display_path(patch_folder(files))) != ".":
        closing.append(f"The patch applies in {printable(folder)}.")
    note("\n" * bool(files) + _paragraphs(changes, closing, False, trial))
    write_summary(summary_file, changes, done=False, trial=trial)
    _finish(changes, changes.findings, trial)


@dataclass(frozen=True)
class Destination:
    branch: tuple[Repository, str] | None
    """None stands for the working files."""
    summary_file: Path | None

    @classmethod
    def choose(
        cls, scan: Scan, branch: str | None, in_place: bool, summary_file: Path | None
    ) -> Destination:
        """Call this first, so that a wrong choice fails before the work is done."""
        if in_place:
            if branch is not None:
                raise click.UsageError("--branch and --in-place cannot be used together.")
            return cls(None, summary_file)
        repository = Repository.around(scan.folder)
        return cls((repository, branch_name(repository, branch)), summary_file)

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
        self, changes: ChangeSet, try_out: Callable[[ChangeSet], Trial | None] = lambda _: None
    ) -> NoReturn:
        """`try_out` is given the fixes that were delivered."""
        closing, commands = list[str](), list[str]()
        if self.branch is None:
            changes = write_in_place(changes)
            closing = [f"Wrote {totals(changes)}." if changes.applied else "No file was changed."]
        else:
            repository, name = self.branch
            changes, branch = commit_to_branch(repository, changes, name)
            commands = _commands(repository, branch) if branch else []
            closing = [_branch_news(changes, branch), *(f"  {command}" for command in commands)]
        trial = try_out(changes)
        say(_paragraphs(changes, closing, True, trial))
        write_summary(self.summary_file, changes, done=True, commands=commands, trial=trial)
        _finish(changes, changes.left, trial)


def _finish(changes: ChangeSet, findings: Sequence[Diagnostic], trial: Trial | None) -> NoReturn:
    if trial and not trial.passed:
        sys.exit(1)
    finish(changes, findings)


def report(changes: ChangeSet, closing: Sequence[str], *, done: bool) -> None:
    say(_paragraphs(changes, closing, done))


def _paragraphs(
    changes: ChangeSet, closing: Sequence[str], done: bool, trial: Trial | None = None
) -> str:
    tried = trial_text(trial) if trial else ()
    return "\n\n".join([*summary(changes), *tried, "\n".join([*closing, account(changes, done)])])


def write_summary(
    file: Path | None,
    changes: ChangeSet,
    *,
    done: bool,
    commands: Sequence[str] = (),
    trial: Trial | None = None,
) -> None:
    if file:
        text = markdown(changes, done=done, commands=commands)
        write_report(file, text + (trial_markdown(trial) if trial else ""))


def _branch_news(changes: ChangeSet, branch: Branch | None) -> str:
    if branch is None:
        return "Nothing to commit, so no branch was made."
    name = click.style(printable(branch.name), bold=True)
    work = f"{totals(changes)} as {count(len(branch.drafts), 'commit')}"
    if branch.previous == branch.tip:
        return f"The branch {name} is up to date: {work}."
    if branch.previous:
        return f"The branch {name} (was {branch.previous[:12]}) now holds {work}."
    return f"The new branch {name} holds {work}."


def _commands(repository: Repository, branch: Branch) -> list[str]:
    git = ["git"]
    if _holder(Path.cwd().resolve()) != repository.top:
        git += ["-C", display_path(repository.top)]
    base = repository.current_branch() or branch.base[:12]
    return [
        printable(shlex.join([*git, "log", "-p", f"{base}..{branch.name}"])) + "  # review",
        printable(shlex.join([*git, "merge", branch.name])) + "  # take the fixes",
    ]


def _holder(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if (up / ".git").exists()), None)
