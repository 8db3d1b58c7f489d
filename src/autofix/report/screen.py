"""The summary as a terminal shows it."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from itertools import groupby

from click import style

from autofix.report.document import SCREEN_LINES, SCREEN_WIDTH, Item, Section, abridged
from autofix.report.summary import Summary
from autofix.report.words import printable

_NARROWEST = 80
_SHORTENED = "This summary is shortened, and `--verbose` gives all of it."


def on_screen(
    summary: Summary, news: Sequence[str] = (), between: Sequence[str] = (), *, verbose: bool
) -> str:
    """`news` are lines on what was written, and `between` are paragraphs that precede them."""
    width = max(shutil.get_terminal_size((SCREEN_WIDTH, 0)).columns, _NARROWEST)
    ending = [*news, *summary.branch, summary.tally]
    if command := summary.next:
        line = style(f"{command.opening}: {command.line}", bold=True)
        ending.append(f"{line}  # {command.purpose}")
    room = SCREEN_LINES - 1 - sum(len(line) // width + 1 for line in ending)
    short = None if verbose else abridged(summary.sections, room, width)
    body = paragraphs(short or summary.sections, width)
    return "\n\n".join([*body, *between, "\n".join([*[_SHORTENED] * bool(short), *ending])])


def paragraphs(sections: Sequence[Section], width: int = SCREEN_WIDTH) -> Iterator[str]:
    shown = (section for section in sections if section.items)
    for _, group in groupby(shown, lambda section: section.question):
        yield "\n".join(line for section in group for line in _lines(section, width))


def _lines(section: Section, width: int) -> Iterator[str]:
    yield style(section.heading, bold=True)
    for item in section.items:
        for depth, each in item.walk():
            yield "  " * depth + _line(each, width - 2 * depth)


def _line(item: Item, width: int) -> str:
    label, line = printable(item.label), printable(item.line)
    if item.is_short and len(line) > width:
        line = line[: width - 3].rstrip() + "..."
    return style(line[: len(label)], fg="cyan") + line[len(label) :] if label else line
