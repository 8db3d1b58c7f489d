"""Output: colour and a progress bar on a terminal, neither in a pipe."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from autofix.engine.checks import Progress

_RUNNER_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)", re.MULTILINE)
_BAR = 30
_REDRAW_SECONDS = 0.1


def say(text: str = "", *, err: bool = False, nl: bool = True) -> None:
    """For people. What a program will read goes through `click.echo`."""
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
    drawn, width = float("-inf"), 0

    def draw(done: int, total: int) -> None:
        nonlocal drawn, width
        if time.monotonic() - drawn >= _REDRAW_SECONDS or done == total:
            text = f"Checking [{'#' * (_BAR * done // total):-<{_BAR}}] {done}/{total}"
            click.echo(f"\r{text}", err=True, nl=False)
            drawn, width = time.monotonic(), len(text)

    try:
        yield draw
    finally:
        click.echo(f"\r{'':{width}}\r", err=True, nl=False)
