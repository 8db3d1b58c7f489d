from __future__ import annotations

from pathlib import Path

import click

from autofix.cli.delivery import Destination, destination_options
from autofix.cli.delivery import dry_run as show
from autofix.cli.scan import Scan, scanning


@click.command()
@destination_options
@click.option("--dry-run", is_flag=True, help="Print the patch, as `autofix diff` does.")
@scanning
def fix(
    scan: Scan, branch: str | None, in_place: bool, summary: Path | None, dry_run: bool
) -> None:
    """Commit the fixes to a new branch, one commit a rule.

    Your working tree, index and HEAD stay as they are, unless you pass --in-place.
    """
    if dry_run:
        show(scan.plan(), summary_file=summary)
    Destination.choose(scan, branch, in_place, summary).deliver(scan.plan())
