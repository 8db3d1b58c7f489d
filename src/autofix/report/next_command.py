"""The summary's last answer: the one command that takes the project furthest from here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autofix.engine.changeset import ChangeSet
from autofix.report.changed import is_unsafe
from autofix.report.words import count, for_the_shell


@dataclass(frozen=True)
class Situation:
    """What the command that ends has done."""

    done: bool = True
    """The fixes were made, and not only offered."""
    arguments: Sequence[str] = ()
    """The paths and options that make another command see the same code."""
    destination: Sequence[str] = ("--in-place",)
    """The options that send more fixes to where these go."""
    log: Sequence[str] = ()
    """The command that shows the branch, if one was made."""
    merge: Sequence[str] = ()
    offers_review: bool = True
    has_passed: bool | None = None
    """Whether the user's command ran well on the mended code, if it was run."""
    is_on_branch: bool = False
    """The fixes are in a pull request, whose branch the reader has to check out."""


class Command(NamedTuple):
    line: str
    purpose: str
    opening: str = "Next"


def next_command(changes: ChangeSet, situation: Situation) -> Command | None:
    command = _best(changes, situation)
    is_on_branch = situation.is_on_branch and (changes.applied or changes.earlier.commits)
    return command._replace(opening="Next, on the branch") if command and is_on_branch else command


def about_the_branch(situation: Situation, command: Command | None) -> list[str]:
    """Says how to read the branch, and how to take it unless that is the next command."""
    merge = for_the_shell(situation.merge)
    also = "" if command and command.line == merge else f", and `{merge}` takes them"
    return [f"`{for_the_shell(situation.log)}` shows the commits{also}."] * bool(situation.log)


def _best(changes: ChangeSet, situation: Situation) -> Command | None:
    arguments, destination = situation.arguments, situation.destination
    merge = _command(situation.merge, "takes the fixes") if situation.merge else None
    if situation.has_passed is not None:  # The report of the run says what else to do.
        return merge if situation.has_passed else None
    fix = ["autofix", "fix", *arguments, *destination]
    if changes.applied and not situation.done:
        where = "in the files" if "--in-place" in destination else "on a branch"
        return _command(fix, f"makes {count(len(changes.applied), 'fix')} {where}")
    errors = [finding for finding in changes.left if finding.severity == "error"]
    gone = sum("`--download`" in error.advice and not error.fix for error in errors)
    if gone and "--download" not in arguments:
        purpose = (
            f"looks in the old releases for what {count(gone, 'error')} need{'s' * (gone == 1)}"
        )
        return _command([*fix, "--download"], purpose)
    if situation.offers_review and (unsafe := sum(map(is_unsafe, errors))):
        purpose = f"lets you decide on the unsafe fixes of {count(unsafe, 'error')}"
        return _command(["autofix", "review", *arguments, *destination], purpose)
    if merge:
        return merge
    if errors or changes.skipped:
        what = count(len(errors), "error") if errors else "what was skipped"
        return _command(
            ["autofix", "check", *arguments], f"checks again, once you have mended {what}"
        )
    scripts = [each.path for each in changes.scripts if ".ipynb" not in each.path.lower()]
    if not scripts or changes.held_back:
        return None
    name = "./" * scripts[0].startswith("-") + scripts[0] if len(scripts) == 1 else "SCRIPT"
    purpose = "looks for faults in a run; add the script's arguments"
    return _command(["autofix", "run", "--", "python", name], purpose)


def _command(words: Sequence[str], purpose: str) -> Command:
    return Command(for_the_shell(words), purpose)
