from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click

from autofix import ChangeSet, Diagnostic
from autofix.cli.delivery import before_fixing, summary_option, write_summary
from autofix.cli.scan import Scan, finish, scanning
from autofix.cli.terminal import note, say
from autofix.report import listing
from autofix.report.annotations import workflow_commands
from autofix.report.gaps import gap_sections
from autofix.report.installed import InstalledFault, about_installed
from autofix.report.json_report import json_report
from autofix.report.releases import about_releases
from autofix.report.sarif import sarif
from autofix.report.screen import on_screen, paragraphs
from autofix.report.summary import summarise
from autofix.report.text import diagnostic
from autofix.report.words import account, count, place, printable

_FOR_MACHINES = {"sarif": sarif, "github": workflow_commands}
_MOST_PLACES = 10
_TRY_A_RUN = "If the fault shows only in a run, `autofix run -- COMMAND` can find its line."


@click.command()
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "concise", "json", *_FOR_MACHINES]),
    default="text",
    help="How to print the findings.",
)
@click.option("--statistics", is_flag=True, help="Count the findings by rule instead.")
@click.option(
    "--traceback",
    type=click.File("rb"),
    metavar="FILE",
    help="Show first the findings that explain this error. - reads standard input.",
)
@summary_option
@scanning
def check(
    scan: Scan, style: str, statistics: bool, traceback: BinaryIO | None, summary: Path | None
) -> None:
    """Report what is broken. No source file is written."""
    if statistics and style not in ("text", "concise"):
        raise click.UsageError(f"--statistics prints a table, so it takes no --format {style}.")
    pasted = traceback.read() if traceback else None
    changes, suspects, is_certain = scan.plan(), None, False
    if pasted is not None:
        changes, suspects, is_certain = _suspects_first(pasted, changes)
    # A finding that has no fix, such as a failed import, may have its cause in a package.
    is_settled = is_certain and all(finding.fix for finding in suspects or ())
    fault = _in_packages(pasted, scan) if pasted and not is_settled else None
    fault = None if fault and is_certain and not fault.finding else fault
    outside = [fault.finding] if fault and fault.finding else []
    if statistics or style == "concise":
        for line in listing.statistics(changes) if statistics else listing.concise(changes):
            say(line)
    elif style == "text":
        _list(changes, suspects or (), is_certain, fault, scan.verbose)
    elif style == "json":
        click.echo(json_report(changes, suspects, fault))
    elif report := _FOR_MACHINES[style](changes):
        click.echo(report)
    about_the_error = [
        *(_conclusion(suspects, is_certain) if suspects or not outside else ()),
        *(["\n".join(map(printable, about_installed(fault)))] if fault else ()),
    ]
    situation = before_fixing(scan)
    also = " An installed package has 1 finding." if outside else ""
    if style == "text" and not statistics:
        shown = summarise(changes, situation, with_findings=False)
        # What was said about the installed package names its own commands.
        shown = replace(shown, tally=shown.tally + also, next=None if fault else shown.next)
        say(on_screen(shown, (), about_the_error, verbose=scan.verbose))
    else:
        releases = [about_releases(changes)] if changes.outdated_pins else []
        limits = paragraphs([*releases, *gap_sections(changes)])
        note("\n\n".join([*limits, *about_the_error, account(changes, done=False) + also]))
    write_summary(summary, changes, situation)
    finish(changes, [*changes.findings, *outside])


def _list(
    changes: ChangeSet,
    suspects: Sequence[Diagnostic],
    is_certain: bool,
    fault: InstalledFault | None,
    verbose: bool,
) -> None:
    if fault and fault.finding and fault.changes:
        say(click.style("In an installed package:", fg="magenta", bold=True))
        say(diagnostic(fault.finding, fault.changes) + "\n")
    for finding in filter(suspects.__contains__, changes.findings):
        verb = "Explains" if is_certain else "May explain"
        say(click.style(f"{verb} the traceback:", fg="magenta", bold=True))
        say(diagnostic(finding, changes) + "\n")
    others = [finding for finding in changes.findings if finding not in suspects]
    for text in listing.in_full(others, changes, verbose=verbose):
        say(text + "\n")


def _suspects_first(pasted: bytes, changes: ChangeSet) -> tuple[ChangeSet, list[Diagnostic], bool]:
    from autofix.trace.pasted import read_pasted
    from autofix.trace.suspects import is_certain, suspects

    error = read_pasted(pasted)
    found = suspects(error, changes)
    ids = {finding.id for finding in found}
    ordered = sorted(changes.findings, key=lambda finding: finding.id not in ids)
    return replace(changes, findings=tuple(ordered)), found, is_certain(error, found, changes)


def _in_packages(pasted: bytes, scan: Scan) -> InstalledFault | None:
    from autofix.environment.environment import Environment
    from autofix.trace.installed import installed_fault
    from autofix.trace.pasted import read_pasted

    python = scan.settings.python
    return installed_fault(read_pasted(pasted), Environment(python).path if python else ())


def _conclusion(suspects: Sequence[Diagnostic] | None, is_certain: bool) -> list[str]:
    if suspects is None:
        return []
    if not suspects:
        return [f"No finding explains the traceback. {_TRY_A_RUN}"]
    places = [printable(place(finding.location)) for finding in suspects[:_MOST_PLACES]]
    if is_certain:
        return [f"The finding at {places[0]} explains the traceback."]
    listed = ", ".join(places + ["..."] * (len(suspects) > _MOST_PLACES))
    return [f"{count(len(suspects), 'finding')} may explain the traceback: {listed}. {_TRY_A_RUN}"]
