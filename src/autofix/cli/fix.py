from __future__ import annotations

from pathlib import Path

import click

from autofix import ChangeSet
from autofix.cli.delivery import dry_run as show
from autofix.cli.destination import Destination, destination_options
from autofix.cli.protection import snapshot_of
from autofix.cli.scan import Scan, scanning
from autofix.cli.terminal import note, say
from autofix.report.trial import Trial
from autofix.report.words import printable


@click.command()
@destination_options
@click.option("--dry-run", is_flag=True, help="Print the patch, as `autofix diff` does.")
@click.option("--verify", metavar="CMD", help="Run this shell command on the mended tree.")
@scanning
def fix(
    scan: Scan,
    branch: str | None,
    in_place: bool,
    summary: Path | None,
    dry_run: bool,
    verify: str | None,
) -> None:
    """Commit the fixes to a new branch, one commit per rule.

    Your working tree, index and HEAD stay as they are, unless you pass --in-place.
    """
    if verify is not None and not verify.strip():
        raise click.UsageError("--verify needs a command.")

    def trial(changes: ChangeSet) -> Trial | None:
        is_written = in_place and not dry_run
        return _verified(verify, changes, scan.folder, is_written) if verify else None

    if dry_run:
        changes = scan.plan()
        show(changes, scan, summary_file=summary, trial=trial(changes))
    destination = Destination.choose(scan, branch, in_place, summary)
    destination.deliver(destination.plan(scan), trial)


def _verified(command: str, changes: ChangeSet, folder: Path, is_written: bool) -> Trial:
    here = Path.cwd().resolve()
    snapshot = snapshot_of(here, folder)
    from autofix.trace.verify import verify

    note(f"Running `{printable(command)}` on the mended tree.")
    edits = {} if is_written else {each.absolute_path: each.after for each in changes.changes}
    with snapshot:
        trial = verify(command, edits, lambda text: say(text, err=True, nl=False), snapshot)
    return snapshot.account.added_to(trial, here)
