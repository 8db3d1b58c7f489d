"""The summary as Markdown. What comes from the scanned project stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.report.document import SCREEN_LINES, SCREEN_WIDTH, Item, Section, abridged
from autofix.report.fixes import next_step
from autofix.report.next_command import Situation
from autofix.report.summary import summarise, title_of
from autofix.report.words import CODE_SPAN, other_places, place, printable

_OTHER_LINES = 5
_BACKTICKS = re.compile("`+")
# Anything else could be markup, a mention, a reference or a link to some forge.
_PLAIN_WORD = re.compile(r"[(\"']*(?:[^\W_]|(?<=\w)[-'.](?=\w))*[)\"',.;:?]*")


def code(text: str) -> str:
    text = printable(text)
    ticks = "`" * (_longest_run(text) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fenced(lines: Sequence[str], language: str = "") -> str:
    body = "".join(f"{line}\n" for line in lines)
    fence = "`" * max(3, _longest_run(body) + 1)
    return f"{fence}{language}\n{body}{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)


def prose(text: str) -> str:
    """Escapes a message. Its code spans stay, and each word that is not plain becomes one."""
    # Forges find mentions after they undo backslash escapes, so only a code span is inert.
    parts: list[str] = []
    for index, part in enumerate(CODE_SPAN.split(printable(text))):
        words = re.split(r"(\s+)", part)
        parts += [code(part)] if index % 2 else [w if _is_plain(w) else code(w) for w in words if w]
    joined = ""
    for part in parts:
        joined += " " + part if joined.endswith("`") and part.startswith("`") else part
    return joined


def _is_plain(word: str) -> bool:
    is_link = word.lstrip("(\"'").lower().startswith(("www.", "gh-"))
    return word.isspace() or (bool(_PLAIN_WORD.fullmatch(word)) and not is_link)


def finding_item(finding: Diagnostic) -> str:
    label = f"{code(place(finding.location))} {finding.severity}, {code(finding.rule)}"
    step = next_step(finding)
    also = "".join(f". Also at {prose(each)}" for each in other_places(finding))
    return f"- {label}: {prose(finding.message)}{also}" + (f". {prose(step)}" if step else "")


def markdown(changes: ChangeSet, situation: Situation) -> str:
    return "\n".join([*summary_lines(changes, situation), ""])


def summary_lines(changes: ChangeSet, situation: Situation) -> Iterator[str]:
    """Yields lines that each stand alone, so that the text may be cut after any.

    A summary that is longer than a screen comes twice: shortened, and then in full.
    """
    summary = summarise(changes, situation)
    short = abridged(
        summary.sections, SCREEN_LINES - _OTHER_LINES, SCREEN_WIDTH, with_details=False
    )
    yield from (
        f"## {title_of(changes)}",
        "",
        " ".join([summary.tally, *map(prose, summary.branch)]),
    )
    if command := summary.next:
        yield from ("", f"**{command.opening}:** {code(command.line)}, which {command.purpose}.")
    yield from section_lines(short or summary.sections)
    pairs = zip(summary.sections, short or (), strict=False)
    if rest := [whole for whole, cut in pairs if cut.omitted or any(i.parts for i in whole.items)]:
        yield from ("", "## In full", *section_lines(rest))


def section_lines(sections: Iterable[Section]) -> Iterator[str]:
    for each in sections:
        rows = (row for item in each.items for row in item.walk(0))
        yield from section(each.heading, ["  " * depth + _bullet(item) for depth, item in rows])


def _bullet(item: Item) -> str:
    return "- " + ": ".join(filter(None, [item.label and code(item.label), prose(item.text)]))


def section(title: str, items: Sequence[str]) -> list[str]:
    return ["", f"### {title}", "", *items] if items else []
