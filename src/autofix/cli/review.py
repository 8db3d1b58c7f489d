from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import click

from autofix import AutofixError, ChangeSet, Diagnostic
from autofix.cli.destination import Destination, destination_options
from autofix.cli.scan import Scan, scanning
from autofix.cli.terminal import say
from autofix.engine.diagnostics import PIN_RULE
from autofix.engine.registry import selected_rules
from autofix.report.text import diagnostic
from autofix.report.words import place, printable
from autofix.source.file import SourceFile

_HELP = """\
y - take this fix
n - skip this fix
a - take this fix and the rest of this rule (from a safe fix, unsafe ones are still asked)
d - skip this fix and the rest of this rule
q - quit: skip this fix and all that follow, and keep those already taken
? - print this help
Ctrl-C writes nothing at all."""
_ANSWERS = {word[:n]: word[0] for word in ("yes", "no", "all", "d", "quit") for n in (1, 4)}


@click.command()
@destination_options
@scanning
def review(scan: Scan, branch: str | None, in_place: bool, summary: Path | None) -> None:
    """Accept or skip each fix, unsafe ones too, then do as `fix` does."""
    destination = Destination.choose(scan, branch, in_place, summary)
    settings = scan.settings
    if not scan.refuses_unsafe:
        # Naming every rule brings up the fixes that wait to be asked for, too.
        named = [rule.id for rule in selected_rules(settings)]
        settings = replace(settings, unsafe_fixes=True, select=named or settings.select)
    changes = destination.deliverable(destination.plan(replace(scan, settings=settings)))
    interview = _Interview()
    taken = interview.about(changes.only(lambda finding: finding.rule != PIN_RULE))
    changes = _without_unsound(changes.only(lambda f: f.id in taken or f.rule == PIN_RULE))
    # The pins come last, as the fixes that were taken decide what they become.
    taken = interview.about(changes)
    destination.deliver(changes.only(lambda finding: finding.id in taken))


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


class _Interview:
    _changes: ChangeSet

    def __init__(self) -> None:
        self._fixes: dict[int, Diagnostic] = {}
        self._decided: dict[int, bool] = {}
        self._answers: dict[object, bool] = {}
        self._standing: dict[tuple[str, str], bool] = {}
        self._has_quit = False

    def about(self, changes: ChangeSet) -> set[int]:
        """Asks about the fixes that are not decided yet, and returns all that were taken."""
        self._changes = changes
        self._fixes |= {finding.id: finding for finding in changes.fixed}
        return {id for id, finding in self._fixes.items() if self._decide(finding)}

    def _decide(self, finding: Diagnostic) -> bool:
        if finding.id not in self._decided:
            if all(self._decide(self._fixes[id]) for id in sorted(finding.requires)):
                assert finding.fix
                # Findings that belong together share their edits, so one answer is for them all.
                if finding.fix.edits not in self._answers:
                    self._answers[finding.fix.edits] = self._wants(finding)
                self._decided[finding.id] = self._answers[finding.fix.edits]
            else:
                self._decided[finding.id] = False
                if not self._has_quit:
                    where = printable(place(finding.location))
                    say(f"Skipping the fix at {where}: it builds on one that you skipped.\n")
        return self._decided[finding.id]

    def _wants(self, finding: Diagnostic) -> bool:
        assert finding.fix
        rule, safety = finding.rule, finding.fix.safety
        if (rule, safety) in self._standing:
            return self._standing[rule, safety]
        if self._has_quit:
            return False
        say(diagnostic(finding, self._changes))
        answer = _ask(f"({len(self._decided) + 1}/{len(self._fixes)}) Take this {safety} fix")
        if answer == "a":
            self._standing[rule, safety] = True
            self._standing.setdefault((rule, "safe"), True)
        elif answer == "d":
            self._standing |= {(rule, "safe"): False, (rule, "unsafe"): False}
        self._has_quit = answer == "q"
        return answer in "ya"


def _ask(question: str) -> str:
    while True:
        say(click.style(f"{question} [y,n,a,d,q,?]? ", fg="blue", bold=True), nl=False)
        line = sys.stdin.readline()
        say()
        if not line:
            raise AutofixError("the input ended before the review did, so nothing was written")
        if answer := _ANSWERS.get(line.strip().lower()):
            return answer
        say(_HELP)
