"""The questions of `review`: one for each set of equal fixes."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice

import click

from autofix import AutofixError, ChangeSet, Diagnostic
from autofix.cli.terminal import say
from autofix.engine.diagnostics import SuggestedFix
from autofix.report.fixes import changed_code
from autofix.report.listing import with_repeats
from autofix.report.text import diagnostic, edit_lines
from autofix.report.words import grouped, place, printable

_HELP = """\
y - take what is shown
n - skip what is shown
s - split equal fixes, and go through them one by one
a - take this and the rest of this rule (from a safe fix, unsafe ones are still asked)
d - skip this and the rest of this rule
q - quit: skip this and all that follows, and keep the fixes already taken
? - print this help
Ctrl-C writes nothing at all."""
_WORDS = ("yes", "no", "split", "all", "d", "quit")
_ANSWERS = {spelling: word[0] for word in _WORDS for spelling in (word[0], word)}
_ONE_FOR_EACH = (
    "the input has an answer for each fix, but equal fixes are one question, so nothing was "
    "written; pass --one-by-one to be asked about each"
)


class Interview:
    _changes: ChangeSet

    def __init__(self, *, one_by_one: bool) -> None:
        self._one_by_one = one_by_one
        self._fixes: dict[int, Diagnostic] = {}
        self._decided: dict[int, bool] = {}
        self._answers: dict[object, bool] = {}
        """By the edits, which findings that belong together share."""
        self._standing: dict[tuple[str, str], bool] = {}
        self._split = set[int]()
        self._keys = list[str]()
        """The answer to each question so far."""
        self._spared = 0
        """How many more questions there would have been, one by one."""
        self._has_quit = False

    def about(self, changes: ChangeSet) -> set[int]:
        """Asks about the fixes that are not decided yet, and returns all that were taken."""
        self._changes = changes
        self._fixes |= {finding.id: finding for finding in changes.fixed}
        return {id for id, finding in self._fixes.items() if self._decide(finding)}

    def check_input(self) -> None:
        """Raises if piped answers were meant fix by fix, and so have gone to the wrong fixes."""
        if self._spared and not sys.stdin.isatty():
            unread = _waiting_answers(self._spared + 1)
            if len(unread) == self._spared and len({*self._keys, *unread}) > 1:
                raise AutofixError(_ONE_FOR_EACH)

    def _decide(self, finding: Diagnostic) -> bool:
        if finding.id not in self._decided:
            if all(self._decide(self._fixes[id]) for id in sorted(finding.requires)):
                self._decided[finding.id] = self._wants(finding)
            else:
                self._decided[finding.id] = False
                if not self._has_quit:
                    where = printable(place(finding.location))
                    say(f"Skipping the fix at {where}: it builds on one that you skipped.\n")
        return self._decided[finding.id]

    def _wants(self, finding: Diagnostic) -> bool:
        fix = _fix(finding)
        if fix.edits in self._answers:
            return self._answers[fix.edits]
        if (finding.rule, fix.safety) in self._standing:
            return self._answers.setdefault(fix.edits, self._standing[finding.rule, fix.safety])
        if self._has_quit:
            return False
        questions = self._questions(finding)
        answer = self._put(equal := questions[0], len(questions))
        if answer == "s":
            self._split.update(each.id for each in equal)
            for each in equal:
                self._decide(each)
            return self._answers[fix.edits]
        if answer == "a":
            self._standing[finding.rule, fix.safety] = True
            self._standing.setdefault((finding.rule, "safe"), True)
        elif answer == "d":
            self._standing |= {(finding.rule, "safe"): False, (finding.rule, "unsafe"): False}
        self._keys.append(answer)
        self._spared += (len(equal) - 1) * (answer in "yn")
        self._has_quit = answer == "q"
        self._answers |= {_fix(each).edits: answer in "ya" for each in equal}
        return answer in "ya"

    def _questions(self, first: Diagnostic) -> list[list[Diagnostic]]:
        """Returns the fixes that still need an answer, by question. `first` opens the first."""
        waiting = (
            each
            for each in (first, *self._fixes.values())
            if each.id not in self._decided and _fix(each).edits not in self._answers
            if (each.rule, _fix(each).safety) not in self._standing
            if all(self._decided.get(id, True) for id in each.requires)
        )
        distinct = (group[0] for group in grouped(waiting, lambda each: _fix(each).edits))
        return grouped(distinct, self._likeness)

    def _likeness(self, finding: Diagnostic) -> object:
        if self._one_by_one or finding.id in self._split:
            return finding.id
        fix = _fix(finding)
        # A whole-file codemod has one message for all that it does.
        edits = _edited_code(finding) if self._changes.rule(finding.rule).transform else ()
        return finding.rule, finding.message, finding.advice, fix.safety, fix.reason, edits

    def _put(self, equal: Sequence[Diagnostic], open_questions: int) -> str:
        say("\n".join(_shown(equal, self._changes)))
        asked = len(self._keys)
        safety, counter = _fix(equal[0]).safety, f"{asked + 1}/{asked + open_questions}"
        if len(equal) == 1:
            return _ask(f"({counter}) Take this {safety} fix", "ynadq")
        return _ask(f"({counter}) Take these {len(equal)} {safety} fixes", "ynsadq")


def _fix(finding: Diagnostic) -> SuggestedFix:
    assert finding.fix
    return finding.fix


def _edited_code(finding: Diagnostic) -> object:
    return tuple(map(changed_code, _fix(finding).edits))


def _shown(equal: Sequence[Diagnostic], changes: ChangeSet) -> Iterator[str]:
    """Shows each different edit once, with all its places, so that none is taken unseen."""
    (first, *same), *others = grouped(equal, _edited_code)
    yield diagnostic(with_repeats(first, same), changes)
    for group in others:
        places = printable(", ".join(place(each.location) for each in group))
        yield f"{click.style('also', bold=True)}: {places}, with this edit"
        yield from edit_lines(_fix(group[0]).edits, changes.copies)


def _ask(question: str, keys: str) -> str:
    while True:
        say(click.style(f"{question} [{','.join(keys)},?]? ", fg="blue", bold=True), nl=False)
        line = sys.stdin.readline()
        say()
        if not line:
            raise AutofixError("the input ended before the review did, so nothing was written")
        if (answer := _ANSWERS.get(line.strip().lower())) and answer in keys:
            return answer
        say(_HELP)


def _waiting_answers(most: int) -> list[str]:
    """Reads what has arrived. A program that holds the pipe open may send no more."""
    if not hasattr(os, "set_blocking"):  # Windows has it from Python 3.12.
        return []
    lines = list[str]()
    with ExitStack() as stack, suppress(BlockingIOError):
        with suppress(OSError):  # A stream in memory has no descriptor, and never waits.
            descriptor = sys.stdin.fileno()
            was_blocking = os.get_blocking(descriptor)
            os.set_blocking(descriptor, False)
            stack.callback(os.set_blocking, descriptor, was_blocking)
        lines += islice(iter(sys.stdin.readline, ""), most)
    return [key for line in lines if (key := _ANSWERS.get(line.strip().lower()))]
