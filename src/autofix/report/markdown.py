"""The diff summary as Markdown. What comes from the scanned project stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.report import summary
from autofix.report.words import CODE_SPAN, account, next_step, other_places, place, printable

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


def markdown(changes: ChangeSet, *, done: bool, commands: Sequence[str] = ()) -> str:
    ending = ["", "### Review and merge", "", fenced(commands, "sh")] if commands else []
    return "\n".join([*summary_lines(changes, done=done), *ending, ""])


def summary_lines(changes: ChangeSet, *, done: bool) -> Iterator[str]:
    """Yields lines that each stand alone, so that the text may be cut after any."""
    has_fixes = changes.applied or changes.earlier.commits
    yield f"## autofix: {summary.totals(changes) if has_fixes else 'no fixes'}"
    yield ""
    yield account(changes, done)
    for entry in summary.by_rule(changes):
        yield from ("", f"### {code(entry.rule.id)}: {entry.size}", "")
        yield from (prose(entry.rule.summary), "")
        for (safety, reason), places in entry.reasons.items():
            yield f"- **{safety}**: {prose(reason)}"
            yield from (f"  - {code(path)}: {summary.line_list(at)}" for path, at in places.items())
    yield from remark_lines(summary.about_the_fixes(changes))
    yield from section("Left for a person", [finding_item(finding) for finding in changes.left])
    yield from remark_lines(summary.about_the_gaps(changes))


def remark_lines(remarks: summary.Remarks) -> Iterator[str]:
    for title, items in remarks.items():
        yield from section(title, [f"- {code(where)}: {prose(text)}" for where, text in items])


def section(title: str, items: Sequence[str]) -> list[str]:
    return ["", f"### {title}", "", *items] if items else []
