from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click

from autofix import ChangeSet, Diagnostic
from autofix.cli.delivery import summary_option, write_summary
from autofix.cli.scan import Scan, finish, scanning
from autofix.cli.terminal import say
from autofix.report.annotations import workflow_commands
from autofix.report.installed import InstalledFault, about_installed
from autofix.report.json_report import json_report
from autofix.report.releases import RELEASES, about_releases
from autofix.report.sarif import sarif
from autofix.report.summary import about_the_gaps, remark_paragraphs
from autofix.report.text import diagnostic
from autofix.report.words import account, count, place, printable

_FOR_MACHINES = {"sarif": sarif, "github": workflow_commands}
_MOST_PLACES = 10
_TRY_A_RUN = "If the fault shows only in a run, `autofix run -- COMMAND` can find its line."


@click.command()
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", *_FOR_MACHINES]),
    default="text",
    help="How to print the findings.",
)
@click.option(
    "--traceback",
    type=click.File("rb"),
    metavar="FILE",
    help="Show first the findings that explain this error. - reads standard input.",
)
@summary_option
@scanning
def check(scan: Scan, style: str, traceback: BinaryIO | None, summary: Path | None) -> None:
    """Report what is broken. No source file is written."""
    pasted = traceback.read() if traceback else None
    changes, suspects, is_certain = scan.plan(), None, False
    if pasted is not None:
        changes, suspects, is_certain = _suspects_first(pasted, changes)
    # A finding that has no fix, such as a failed import, may have its cause in a package.
    is_settled = is_certain and all(finding.fix for finding in suspects or ())
    fault = _in_packages(pasted, scan) if pasted and not is_settled else None
    fault = None if fault and is_certain and not fault.finding else fault
    outside = [fault.finding] if fault and fault.finding else []
    if style == "text":
        if fault and fault.finding and fault.changes:
            say(click.style("In an installed package:", fg="magenta", bold=True))
            say(diagnostic(fault.finding, fault.changes) + "\n")
        for finding in changes.findings:
            if suspects and finding in suspects:
                verb = "Explains" if is_certain else "May explain"
                say(click.style(f"{verb} the traceback:", fg="magenta", bold=True))
            say(diagnostic(finding, changes) + "\n")
    elif style == "json":
        click.echo(json_report(changes, suspects, fault))
    elif report := _FOR_MACHINES[style](changes):
        click.echo(report)
    closing = [
        *remark_paragraphs({RELEASES: about_releases(changes)} if changes.outdated_pins else {}),
        *remark_paragraphs(about_the_gaps(changes)),
        *(_conclusion(suspects, is_certain) if suspects or not outside else ()),
        *(["\n".join(map(printable, about_installed(fault)))] if fault else ()),
        account(changes, done=False) + (" An installed package has 1 finding." if outside else ""),
    ]
    say("\n\n".join(closing), err=style != "text")
    write_summary(summary, changes, done=False)
    finish(changes, [*changes.findings, *outside])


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
