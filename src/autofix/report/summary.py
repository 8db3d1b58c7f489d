"""The summary of a change set. The terminal, the page and the pull request all show this."""

from __future__ import annotations

from dataclasses import dataclass

from autofix.engine.changeset import ChangeSet
from autofix.report.changed import about_the_fixes, totals
from autofix.report.document import Section
from autofix.report.gaps import about_the_libraries, gap_sections
from autofix.report.left import about_the_rest, about_the_scripts
from autofix.report.next_command import Command, Situation, about_the_branch, next_command
from autofix.report.releases import about_releases
from autofix.report.words import tally


@dataclass(frozen=True)
class Summary:
    sections: list[Section]
    branch: list[str]
    """Sentences on how to read and take the branch."""
    tally: str
    next: Command | None


def summarise(changes: ChangeSet, situation: Situation, *, with_findings: bool = True) -> Summary:
    """Without `with_findings`, it leaves out what a list of the findings beside it says."""
    sections = [
        *about_the_fixes(changes, done=situation.done, with_details=with_findings),
        *about_the_scripts(changes, situation.done),
        *(about_the_rest(changes) if with_findings else ()),
        about_the_libraries(changes),
        *gap_sections(changes),
        about_releases(changes),
    ]
    command = next_command(changes, situation)
    return Summary(
        [section for section in sections if section.items],
        about_the_branch(situation, command),
        tally(changes, situation.done),
        command,
    )


def title_of(changes: ChangeSet) -> str:
    has_fixes = changes.applied or changes.earlier.commits
    return f"autofix: {totals(changes) if has_fixes else 'no fixes'}"
