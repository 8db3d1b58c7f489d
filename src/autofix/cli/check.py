from __future__ import annotations

import click

from autofix.cli.scan import Scan, finish, scanning
from autofix.cli.terminal import say
from autofix.report.annotations import workflow_commands
from autofix.report.json_report import json_report
from autofix.report.sarif import sarif
from autofix.report.summary import skipped_files
from autofix.report.text import diagnostic
from autofix.report.words import account

_FOR_MACHINES = {"json": json_report, "sarif": sarif, "github": workflow_commands}


@click.command()
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", *_FOR_MACHINES]),
    default="text",
    help="How to print the findings.",
)
@scanning
def check(scan: Scan, style: str) -> None:
    """Report what is broken. Nothing is written."""
    changes = scan.plan()
    if style == "text":
        for finding in changes.findings:
            say(diagnostic(finding, changes) + "\n")
    elif report := _FOR_MACHINES[style](changes):
        click.echo(report)
    say("\n\n".join([*skipped_files(changes), account(changes, done=False)]), err=style != "text")
    finish(changes, changes.findings)
