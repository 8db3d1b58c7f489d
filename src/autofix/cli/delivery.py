"""How a command ends: with the patch if it is a dry run, and with the summary."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from autofix import ChangeSet, Diagnostic
from autofix.cli.scan import Scan, finish
from autofix.cli.terminal import note, say
from autofix.engine.workspace import display_path
from autofix.report.changed import totals
from autofix.report.next_command import Situation
from autofix.report.patch import coloured, patch, patch_folder, repository_top, stat
from autofix.report.screen import on_screen
from autofix.report.summary import summarise
from autofix.report.words import printable

if TYPE_CHECKING:
    from autofix.report.trial import Trial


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


def before_fixing(scan: Scan, trial: Trial | None = None) -> Situation:
    """Describes a command that has written nothing."""
    return Situation(
        done=False,
        arguments=scan.arguments,
        destination=() if repository_top(scan.folder) else ("--in-place",),
        offers_review=not scan.refuses_unsafe,
        has_passed=trial.passed if trial else None,
    )


def dry_run(
    changes: ChangeSet,
    scan: Scan,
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
    news = [f"The patch holds {totals(changes)}."] if files else []
    if not as_stat and (folder := display_path(patch_folder(files))) != ".":
        news.append(f"The patch applies in {printable(folder)}.")
    situation = before_fixing(scan, trial)
    note("\n" * bool(files) + summary_text(changes, scan, situation, news, trial))
    write_summary(summary_file, changes, situation, trial)
    conclude(changes, changes.findings, trial)


def conclude(changes: ChangeSet, findings: Sequence[Diagnostic], trial: Trial | None) -> NoReturn:
    if trial and not trial.passed:
        sys.exit(1)
    finish(changes, findings)


def summary_text(
    changes: ChangeSet,
    scan: Scan,
    situation: Situation,
    news: Sequence[str],
    trial: Trial | None = None,
) -> str:
    about_the_run = []
    if trial:
        from autofix.report.trial import trial_text

        about_the_run = list(trial_text(trial))
    return on_screen(summarise(changes, situation), news, about_the_run, verbose=scan.verbose)


def write_summary(
    file: Path | None, changes: ChangeSet, situation: Situation, trial: Trial | None = None
) -> None:
    if file:
        from autofix.report.markdown import markdown
        from autofix.report.trial import trial_markdown
        from autofix.vcs.atomic import write_report

        text = markdown(changes, situation)
        text += trial_markdown(trial) if trial else ""
        if file.absolute() == Path(os.getenv("GITHUB_STEP_SUMMARY", "")).absolute():
            from autofix.forge.bodies import MOST_IN_A_STEP_SUMMARY, fitted

            text = fitted(text.split("\n"), MOST_IN_A_STEP_SUMMARY)
        write_report(file, text)
