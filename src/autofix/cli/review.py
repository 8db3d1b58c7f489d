from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from autofix import ChangeSet
from autofix.cli.destination import Destination, destination_options
from autofix.cli.interview import Interview
from autofix.cli.scan import Scan, scanning
from autofix.engine.diagnostics import PIN_RULE
from autofix.engine.registry import selected_rules
from autofix.source.file import SourceFile


@click.command()
@click.option("--one-by-one", is_flag=True, help="Ask about each fix, also among equal ones.")
@destination_options
@scanning
def review(
    scan: Scan, one_by_one: bool, branch: str | None, in_place: bool, summary: Path | None
) -> None:
    """Accept or skip each fix, unsafe ones too, then do as `fix` does.

    Equal fixes are one question, which `s` splits.
    """
    destination = Destination.choose(scan, branch, in_place, summary)
    settings = scan.settings
    if not scan.refuses_unsafe:
        # Naming every rule brings up the fixes that wait to be asked for, too.
        named = [rule.id for rule in selected_rules(settings)]
        settings = replace(settings, unsafe_fixes=True, select=named or settings.select)
    changes = destination.deliverable(destination.plan(replace(scan, settings=settings)))
    interview = Interview(one_by_one=one_by_one)
    taken = interview.about(changes.only(lambda finding: finding.rule != PIN_RULE))
    changes = _without_unsound(changes.only(lambda f: f.id in taken or f.rule == PIN_RULE))
    # The pins come last, as the fixes that were taken decide what they become.
    taken = interview.about(changes)
    interview.check_input()
    destination.deliver(changes.only(lambda finding: finding.id in taken), is_reviewed=True)


def _without_unsound(changes: ChangeSet) -> ChangeSet:
    """Holds back the files that do not compile with only the fixes that were taken."""
    unsound = (
        change.path
        for change in changes.changes
        if changes.is_code(change.path)
        and not SourceFile(change.absolute_path, change.after).is_sound_edit_of(
            changes.sources[change.path]
        )
    )
    why = "the fixes that you took do not compile without those that you skipped"
    return changes.without_files(dict.fromkeys(unsound, why))
