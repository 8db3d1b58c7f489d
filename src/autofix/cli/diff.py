from __future__ import annotations

import click

from autofix.cli.delivery import dry_run
from autofix.cli.scan import Scan, scanning


@click.command()
@click.option("--stat", is_flag=True, help="Print lines changed per file instead of the patch.")
@scanning
def diff(scan: Scan, stat: bool) -> None:
    """Print the fixes as a patch. No source file is written.

    The patch goes to standard output, ready for `git apply`, and the summary to standard error.
    """
    dry_run(scan.plan(), as_stat=stat)
