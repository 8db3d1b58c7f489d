"""How a command ends: with the patch if it is a dry run, and with the summary."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from autofix import ChangeSet, Diagnostic
from autofix.cli.scan import finish
from autofix.cli.terminal import note, say
from autofix.engine.workspace import display_path
from autofix.report.patch import coloured, patch, patch_folder, stat
from autofix.report.summary import summary, totals
from autofix.report.words import account, printable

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
    note("\n" * bool(files) + paragraphs(changes, closing, False, trial))
    write_summary(summary_file, changes, done=False, trial=trial)
    conclude(changes, changes.findings, trial)


def conclude(changes: ChangeSet, findings: Sequence[Diagnostic], trial: Trial | None) -> NoReturn:
    if trial and not trial.passed:
        sys.exit(1)
    finish(changes, findings)


def paragraphs(
    changes: ChangeSet, closing: Sequence[str], done: bool, trial: Trial | None = None
) -> str:
    parts = list(summary(changes))
    if trial:
        from autofix.report.trial import trial_text

        parts += trial_text(trial)
    return "\n\n".join([*parts, "\n".join([*closing, account(changes, done)])])


def write_summary(
    file: Path | None,
    changes: ChangeSet,
    *,
    done: bool,
    commands: Sequence[str] = (),
    trial: Trial | None = None,
) -> None:
    if file:
        from autofix.report.markdown import markdown
        from autofix.report.trial import trial_markdown
        from autofix.vcs.atomic import write_report

        text = markdown(changes, done=done, commands=commands)
        text += trial_markdown(trial) if trial else ""
        if file.absolute() == Path(os.getenv("GITHUB_STEP_SUMMARY", "")).absolute():
            from autofix.forge.bodies import MOST_IN_A_STEP_SUMMARY, fitted

            text = fitted(text.split("\n"), MOST_IN_A_STEP_SUMMARY)
        write_report(file, text)
