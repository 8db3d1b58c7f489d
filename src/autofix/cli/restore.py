from __future__ import annotations

import sys
from pathlib import Path

import click

from autofix.cli.protection import stores_around
from autofix.cli.terminal import say
from autofix.report.words import printable


@click.command(short_help="Put back the files of a run that was cut off.")
def restore() -> None:
    """Put back the files that the command of `run` or `--verify` had changed.

    This is needed only if all of autofix's processes were killed at once, or the disk was full.
    Whatever is in the files' place now is set aside, not removed.
    """
    here, sentences, is_whole = Path.cwd().resolve(), list[str](), True
    for store in stores_around(here):
        from autofix.trace.snapshot import location
        from autofix.trace.snapshot.keeper import recover

        if location.is_active(store):
            raise location.in_use(here)
        if store.exists():
            account = recover(store)
            sentences += account.sentences(here)
            is_whole &= not account.warning(here)
    say("\n".join(map(printable, sentences)) or "There is nothing to put back.")
    sys.exit(0 if is_whole else 1)
