from __future__ import annotations

from pathlib import Path

import click

from autofix.cli.delivery import OutputFile, before_fixing, dry_run, summary_option
from autofix.cli.scan import Scan, scanning


@click.command()
@click.option("--stat", is_flag=True, help="Print lines changed per file instead of the patch.")
@click.option("--html", type=OutputFile(), help="Also write a page with side-by-side diffs.")
@summary_option
@scanning
def diff(scan: Scan, stat: bool, html: Path | None, summary: Path | None) -> None:
    """Print the fixes as a patch. No source file is written.

    The patch goes to standard output, ready for `git apply`, and the summary to standard error.
    """
    changes = scan.plan()
    if html:
        from autofix.report.page import page
        from autofix.vcs.atomic import write_report

        write_report(html, page(changes, before_fixing(scan)))
    dry_run(changes, scan, as_stat=stat, summary_file=summary)
