"""Output: colour and a progress bar on a terminal, neither in a pipe."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from autofix.engine.checks import Progress

# Colours count as blanks, since they are taken out afterwards.
_RUNNER_COMMAND = re.compile(r"^(?:\s|\x1b\[[\d;]*m)*:(?=:)|##(?=\[)", re.MULTILINE)
_BAR = "Checking [%(bar)s] %(info)s"


def say(text: str = "", *, err: bool = False, nl: bool = True) -> None:
    """Prints text for people. Output for programs goes through `click.echo`."""
    if os.environ.get("GITHUB_ACTIONS"):
        # The runner would obey a file name or a line of code that looks like one of its commands.
        text = _RUNNER_COMMAND.sub(r"\g<0>\\", text)
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, err=err, nl=nl, color=False if plain else None)


def note(text: str = "") -> None:
    say(text, err=True)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    with ExitStack() as stack:
        bar = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                made = click.progressbar(
                    length=total, show_pos=True, bar_template=_BAR, file=sys.stderr
                )
                bar = stack.enter_context(made)
            bar.update(done - bar.pos)

        yield advance
