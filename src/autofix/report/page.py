"""`diff --html`: one page that needs no other file and no network."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import groupby

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.report.releases import RELEASES, about_releases
from autofix.report.side_by_side import context_rows, rows
from autofix.report.summary import Remarks, about_the_gaps, totals
from autofix.report.words import CODE_SPAN, account, part, place, printable

_FILTERS = """\
<form id="filters">
<label>Rule <select name="rule"><option value="">all</option>{rules}</select></label>
<label>Safety <select name="safety"><option value="">all</option><option>safe</option>
<option>unsafe</option><option value="none">no fix</option></select></label>
<label>File <input name="path" type="search" placeholder="part of a path"></label>
<output id="shown" aria-live="polite"></output>
</form>"""


def page(changes: ChangeSet) -> str:
    css, script = (
        files("autofix.report").joinpath(name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    policy = f"default-src 'none'; style-src {_pinned(css)}; script-src {_pinned(script)}"
    title = f"autofix: {totals(changes) if changes.applied else 'no fixes'}"
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            f"<title>{title}</title>\n<style>{css}</style>\n</head>\n<body>",
            f"<h1>{title}</h1>",
            f"<p>{_prose(account(changes, done=False))} Nothing has been written.</p>",
            *_remarks({RELEASES: about_releases(changes)}),
            *_overview(changes),
            *_section("fixes", "Fixes", changes.fixed, changes),
            *_section("left", "Left for a person", changes.left, changes),
            *_remarks(about_the_gaps(changes)),
            f"<script>{script}</script>\n</body>\n</html>\n",
        ]
    )


def _pinned(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _text(text: str) -> str:
    return escape(printable(text))


def _prose(text: str) -> str:
    return CODE_SPAN.sub(r"<code>\1</code>", _text(text))


def _overview(changes: ChangeSet) -> Iterator[str]:
    fixed, left = (Counter(f.rule for f in found) for found in (changes.fixed, changes.left))
    if not (ids := sorted(fixed + left)):
        return
    yield '<table id="overview"><tr><th>Rule</th><th><a href="#fixes">Fixes</a></th>'
    yield '<th><a href="#left">Left</a></th><th>Why</th></tr>'
    for id in ids:
        why = _prose(changes.rule(id).summary)
        cells = f"<code>{_text(id)}</code>", fixed[id], left[id], why
        yield f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
    yield "</table>"
    yield _FILTERS.format(rules="".join(f"<option>{_text(id)}</option>" for id in ids))


def _section(id: str, title: str, found: Sequence[Diagnostic], changes: ChangeSet) -> Iterator[str]:
    if found:
        yield f'<section id="{id}"><h2>{title}</h2>'
        yield from ("".join(_card(finding, changes)) for finding in found)
        yield "</section>"


def _card(finding: Diagnostic, changes: ChangeSet) -> Iterator[str]:
    at, fix = finding.location, finding.fix
    yield f'<article data-rule="{_text(finding.rule)}" data-path="{_text(at.path)}"'
    yield f' data-safety="{fix.safety if fix else "none"}"><div class="why">'
    yield f"<h3>{_text(place(at))}</h3>"
    yield f'<p><b class="{finding.severity}">{finding.severity}</b> '
    yield f"<code>{_text(finding.rule)}</code></p><p>{_prose(finding.message)}</p>"
    for related in finding.related:
        yield f'<p class="note">{_text(place(related.location))}: {_prose(related.message)}</p>'
    if finding.advice:
        yield f"<p>{_prose(finding.advice)}</p>"
    if fix:
        label = fix.safety + ("" if finding.id in changes.applied else ", not in the patch")
        yield f'<p><b class="{fix.safety}">{label}</b> {_prose(fix.reason)}</p>'
    yield '</div><div class="code">'
    for path, group in groupby(fix.edits if fix else (), key=part):
        edits = list(group)
        caption = f"<caption>{_text(path)}</caption>" if path != part(at) else ""
        yield f"<table>{caption}{''.join(rows(edits, changes.code_at(edits[0])))}</table>"
    if not fix:
        stop = min(at.end_line, at.line + 5) + 1
        yield f"<table>{''.join(context_rows(changes.code_at(at), at.line, stop, 1))}</table>"
    yield "</div></article>"


def _remarks(remarks: Remarks) -> Iterator[str]:
    for title, items in remarks.items():
        if items:
            yield f"<h2>{title}</h2><ul>"
            yield from (f"<li><code>{_text(at)}</code>: {_prose(text)}</li>" for at, text in items)
            yield "</ul>"
