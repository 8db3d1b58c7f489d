"""`diff --html`: one page that needs no other file and no network."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence, Set
from html import escape
from importlib.resources import files
from itertools import groupby

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.report.changed import in_order
from autofix.report.document import SCREEN_WIDTH, Item, Question, Section, abridged
from autofix.report.fixes import about_fixes
from autofix.report.left import left_in_order, rules_in_order
from autofix.report.next_command import Situation
from autofix.report.side_by_side import context_rows, rows
from autofix.report.summary import Summary, summarise, title_of
from autofix.report.words import CODE_SPAN, count, grouped, part, place, printable

_LINES_OPEN = 45
_CARDS_OPEN = 2
_COLUMNS: tuple[tuple[Question, ...], ...] = (("changed", "limits"), ("scripts", "left"))
_CARDS = {"changed": "fixes", "left": "left"}
"""The part of the page that has the cards for each part of the summary."""
_FILTERS = """\
<form id="filters">
<label>Rule <select name="rule"><option value="">all</option>{rules}</select></label>
<label>Safety <select name="safety"><option value="">all</option><option>safe</option>
<option>unsafe</option><option value="none">no fix</option></select></label>
<label>File <input name="path" type="search" placeholder="part of a path"></label>
<output id="shown" aria-live="polite"></output>
</form>"""


def page(changes: ChangeSet, situation: Situation | None = None) -> str:
    css, script = (
        files("autofix.report").joinpath(name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    policy = f"default-src 'none'; style-src {_pinned(css)}; script-src {_pinned(script)}"
    title, summary = title_of(changes), summarise(changes, situation or Situation(done=False))
    fixed = (f for entries in in_order(changes) for entry in entries for f in entry.fixed)
    parts = map(rules_in_order, left_in_order(changes).values())
    left = (finding for groups in parts for group in groups for finding in group)
    rules = sorted({finding.rule for finding in changes.findings})
    options = "".join(f"<option>{_text(id)}</option>" for id in rules)
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            f"<title>{title}</title>\n<style>{css}</style>\n</head>\n<body>",
            f"<h1>{title}</h1>",
            *_summary(summary, set(rules)),
            *[_FILTERS.format(rules=options)] * bool(rules),
            *_section("fixes", "Fixes", fixed, changes),
            *_section("left", "Left for a person", left, changes),
            f"<script>{script}</script>\n</body>\n</html>\n",
        ]
    )


def _pinned(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _text(text: str) -> str:
    return escape(printable(text))


def _prose(text: str) -> str:
    return CODE_SPAN.sub(r"<code>\1</code>", _text(text))


def _summary(summary: Summary, rules: Set[str]) -> Iterator[str]:
    yield f"<p>{_prose(summary.tally)} Nothing has been written.</p>"
    if command := summary.next:
        line = f"<code>{_text(command.line)}</code>"
        yield f'<p id="next"><b>{command.opening}:</b> {line}, which {_text(command.purpose)}.</p>'
    yield '<div id="summary">'
    short = abridged(summary.sections, _LINES_OPEN, SCREEN_WIDTH, with_details=False)
    pairs = list(zip(summary.sections, short or summary.sections, strict=True))
    for questions in _COLUMNS:
        if panels := "".join(line for each in questions for line in _panel(pairs, each, rules)):
            yield f'<div class="column">{panels}</div>'
    yield "</div>"


def _panel(
    pairs: Sequence[tuple[Section, Section]], question: Question, rules: Set[str]
) -> Iterator[str]:
    """Takes each section with its short form, which is the part that stays unfolded."""
    if own := [pair for pair in pairs if pair[0].question == question]:
        yield f'<div class="panel {question}">'
        for section, short in own:
            lines = [_row(item, _CARDS.get(question), rules) for item in section.items]
            yield f"<h2>{_text(section.title)}</h2>"
            yield _folded(lines, len(short.items), "<ul>{}</ul>")
        yield "</div>"


def _row(item: Item, cards: str | None, rules: Set[str]) -> str:
    """A rule leads to its cards, which have its details. Any other item unfolds."""
    label, is_rule = f"<code>{_text(item.label)}</code>", cards and item.label in rules
    label = f'<a href="#{cards}-{_text(item.label)}">{label}</a>' if is_rule else label
    line = ": ".join(filter(None, [item.label and label, _prose(item.text)]))
    if item.parts and not is_rule:
        parts = "".join(_row(each, None, rules) for each in item.parts)
        line = f"<details><summary>{line}</summary><ul>{parts}</ul></details>"
    return f"<li>{line}</li>"


def _folded(parts: Sequence[str], most: int, frame: str = "{}") -> str:
    if len(parts) <= most + 1:
        return frame.format("".join(parts))
    shown, rest = (frame.format("".join(each)) for each in (parts[:most], parts[most:]))
    more = f"<summary>{len(parts) - most:,} more</summary>"
    return f'{shown}<details class="more">{more}{rest}</details>'


def _section(id: str, title: str, found: Iterable[Diagnostic], changes: ChangeSet) -> Iterator[str]:
    if groups := grouped(found, lambda finding: finding.rule):
        yield f'<section id="{id}"><h2>{title}</h2>'
        for group in groups:
            rule = changes.rule(group[0].rule)
            size = count(len(group), "fix" if id == "fixes" else "finding")
            yield f'<div class="group" id="{id}-{_text(rule.id)}">'
            yield f"<h3><code>{_text(rule.id)}</code>: {size}</h3><p>{_prose(rule.summary)}</p>"
            yield from _by_advice(group, changes)
            yield "</div>"
        yield "</section>"


def _by_advice(findings: Sequence[Diagnostic], changes: ChangeSet) -> Iterator[str]:
    """Gives each piece of advice once, above the cards for which it holds."""
    groups = grouped(findings, lambda finding: finding.advice)
    for group in sorted(groups, key=lambda group: bool(group[0].advice)):
        yield '<div class="group">'
        if advice := group[0].advice:
            yield f'<p class="advice"><b>Advice:</b> {_prose(advice)}</p>'
        cards = ["".join(_card(finding, changes)) for finding in group]
        yield _folded(cards, _CARDS_OPEN if len(groups) == 1 else 1)
        yield "</div>"


def _card(finding: Diagnostic, changes: ChangeSet) -> Iterator[str]:
    at, fix = finding.location, finding.fix
    yield f'<article data-rule="{_text(finding.rule)}" data-path="{_text(at.path)}"'
    yield f' data-safety="{fix.safety if fix else "none"}"><div class="why">'
    yield f"<h4>{_text(place(at))}</h4>"
    yield f'<p><b class="{finding.severity}">{finding.severity}</b> {_prose(finding.message)}</p>'
    for related in finding.related:
        yield f'<p class="note">{_text(place(related.location))}: {_prose(related.message)}</p>'
    if fix:
        label = f"{fix.safety} fix" + (
            "" if finding.id in changes.applied else ", not in the patch"
        )
        yield f'<p><b class="{fix.safety}">{label}</b></p><p>{_prose(about_fixes([finding]))}</p>'
    yield '</div><div class="code">'
    for path, group in groupby(fix.edits if fix else (), key=part):
        edits = list(group)
        caption = f"<caption>{_text(path)}</caption>" if path != part(at) else ""
        yield f"<table>{caption}{''.join(rows(edits, changes.code_at(edits[0])))}</table>"
    if not fix:
        stop = min(at.end_line, at.line + 5) + 1
        yield f"<table>{''.join(context_rows(changes.code_at(at), at.line, stop, 1))}</table>"
    yield "</div></article>"
