from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path

import click

from autofix import ChangeSet
from autofix.cli.delivery import OutputFile
from autofix.cli.delivery import dry_run as show
from autofix.cli.destination import Destination, destination_options
from autofix.cli.protection import snapshot_of
from autofix.cli.scan import Scan, scanning_here
from autofix.cli.terminal import note, progress_bar, say
from autofix.engine.earlier import Earlier
from autofix.engine.observing import Doubts, ObservingPlanner
from autofix.engine.own.output import printing_to_stderr
from autofix.environment.interpreter import objection_to
from autofix.report.json_report import json_report
from autofix.report.text import diagnostic
from autofix.report.trial import Trial, trial_fields
from autofix.report.words import count, printable
from autofix.source.discovery import Tree, discover
from autofix.trace.interpreters import interpreter_of
from autofix.trace.launch import Program
from autofix.trace.overlay import check_command, find_python
from autofix.trace.runner import Runner
from autofix.trace.session import run_and_mend
from autofix.vcs.atomic import write_report


@click.command(
    short_help="Run your program, and fix the lines that make it fail.",
    context_settings={"allow_interspersed_args": False},
)
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option(
    "--steps",
    type=click.IntRange(0),
    default=8,
    show_default=True,
    metavar="N",
    help="Stop each run after so many optimizer steps. 0 lets it end by itself.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="Stop each run after this time. 0 means no limit.",
)
@click.option(
    "--attempts",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    metavar="N",
    help="Give up after this many traced runs.",
)
@click.option(
    "--against",
    metavar="OLD_PYTHON",
    help="Compare with the unedited program under this interpreter.",
)
@destination_options
@click.option(
    "--json",
    "json_file",
    type=OutputFile(),
    help="Also write the findings and the verdict as JSON.",
)
@click.option("--dry-run", is_flag=True, help="Print the patch, and change no file or branch.")
@scanning_here
def run(
    scan: Scan,
    command: tuple[str, ...],
    steps: int,
    timeout: float,
    attempts: int,
    against: str | None,
    branch: str | None,
    in_place: bool,
    summary: Path | None,
    json_file: Path | None,
    dry_run: bool,
) -> None:
    """Run your program, find the lines that make it fail, fix them, and compare the gradients.

    As in `autofix run -- python train.py`. The command is run several times, in this folder. After
    each run your files are put back as they were, and what it wrote is set aside.
    """
    is_implied = scan.settings.python is None
    destination = None if dry_run else Destination.choose(scan, branch, in_place, summary)
    check_command(command)
    against = against and find_python(against)
    settings = scan.settings
    tree = discover(scan.paths, settings.exclude, settings.root.resolve())
    if settings.python is None:
        settings = replace(settings, python=_python_of(command, tree))
    snapshot = snapshot_of(scan.folder)
    earlier = destination.earlier(scan) if destination else Earlier()
    plans: list[ObservingPlanner] = []

    def start(doubts: Doubts) -> ObservingPlanner:
        with progress_bar() as progress:
            plan = ObservingPlanner.start(tree, settings, progress, doubts, earlier)
        if destination:
            destination.deliverable(plan.changes)
        plans[:] = [plan]
        return plan

    program = Program(command, scan.folder, steps or None, timeout or None, snapshot=snapshot)
    with snapshot, printing_to_stderr():
        limit = f", each time for at most {count(steps, 'optimizer step')}" if steps else ""
        note(f"`{printable(shlex.join(command))}` will be run several times{limit}.")
        runner = Runner(program, attempts, lambda text: note(printable(text)))
        result = run_and_mend(start, runner, against)
    trial = snapshot.account.added_to(result.trial, scan.folder)
    changes = plans[0].with_pins(result.changes, is_implied=is_implied)
    note()
    for finding in trial.found:
        say(diagnostic(finding, changes) + "\n", err=dry_run)
    if json_file:
        write_report(json_file, json_report(changes, run=trial_fields(trial)) + "\n")
    if destination is None:
        show(changes, scan, summary_file=summary, trial=trial)
    destination.deliver(changes, lambda delivered: _about(delivered, trial))


def _python_of(command: tuple[str, ...], tree: Tree) -> str | None:
    python = interpreter_of(command)
    why = objection_to(python, tree.roots) if python else "the command does not show what it loads"
    if why:
        note(f"The code is not checked against the command's Python, as {why}. Pass --python.")
    return None if why else python


def _about(delivered: ChangeSet, trial: Trial) -> Trial:
    if not delivered.held_back:
        return trial
    return replace(trial, notes=[*trial.notes, "That run also had the fixes that were held back."])
