"""A finding as a terminal shows it: the line, the lines that cause it, and the edit."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence, Set

from click import style

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic, Location
from autofix.engine.lines import LineEdit
from autofix.report.fixes import verdict
from autofix.report.words import other_places, part, printable
from autofix.source.file import SourceFile

_SEVERITY_COLOUR = {"error": "red", "warning": "yellow"}
# Generated files have lines of megabytes.
_WIDEST = 200
_LONGEST_COPY_SHOWN = 8


def heading(finding: Diagnostic) -> str:
    label = f"{finding.severity}[{finding.rule}]"
    return style(label, fg=_SEVERITY_COLOUR[finding.severity], bold=True)


def diagnostic(finding: Diagnostic, changes: ChangeSet, *, is_short: bool = False) -> str:
    """With `is_short`, only the start of a long insertion is shown."""
    at = finding.location
    causes = (each for each in finding.related if not each.is_repeat)
    marks = [(at, "^", ""), *((each.location, "-", each.message) for each in causes)]
    edits = finding.fix.edits if finding.fix else ()
    last = max([m[0].line for m in marks] + [e.line + max(len(e.old), len(e.new)) for e in edits])
    gutter = len(str(last))
    lines = [f"{heading(finding)}: {style(printable(finding.message), bold=True)}"]
    for path in dict.fromkeys(part(location) for location, _, _ in marks):
        here = [mark for mark in marks if part(mark[0]) == path]
        first = here[0][0]
        lines.append(f"{'':{gutter}}--> {printable(path)}:{first.line}:{first.column}")
        shown = None
        for location, sign, note in sorted(here):
            text, before, marked = _excerpt(changes.code_at(location), location)
            if location.line != shown:
                lines.append(style(f"{location.line:{gutter}} | ", dim=True) + text)
            shown = location.line
            colour = _SEVERITY_COLOUR[finding.severity] if sign == "^" else "blue"
            underline = style(f"{sign * marked} {printable(note)}".rstrip(), fg=colour)
            lines.append(style(f"{'':{gutter}} | ", dim=True) + " " * before + underline)
    lines += [f"{style('also', bold=True)}: {printable(each)}" for each in other_places(finding)]
    if finding.advice:
        lines.append(f"{style('advice', bold=True)}: {printable(finding.advice)}")
    if finding.fix:
        colour = "green" if finding.fix.safety == "safe" else "yellow"
        why = printable(verdict(finding.fix)).removesuffix(".")
        lines.append(f"{style('fix', fg=colour, bold=True)}: This edit is {why}.")
        lines += edit_lines(edits, changes.copies, part(at), gutter, is_short=is_short)
    return "\n".join(lines)


def edit_lines(
    edits: Sequence[LineEdit],
    copies: Set[str],
    path: str = "",
    gutter: int = 4,
    *,
    is_short: bool = False,
) -> Iterator[str]:
    """`path` is the file that the reader has in view already."""
    for edit in edits:
        if part(edit) != path:
            path = part(edit)
            yield f"{'':{gutter}}--> {printable(path)}:{edit.line}"
        if edit.path in copies and not edit.old and len(edit.new) > _LONGEST_COPY_SHOWN:
            yield style(f"{'':{gutter}} + {len(edit.new)} lines, which `diff` shows", fg="green")
            continue
        is_cut = is_short and not edit.old and len(edit.new) > _LONGEST_COPY_SHOWN
        new = edit.new[: _LONGEST_COPY_SHOWN // 2] if is_cut else edit.new
        for sign, colour, texts in (("-", "red", edit.old), ("+", "green", new)):
            for number, text in enumerate(texts, edit.line):
                yield style(f"{number:{gutter}} {sign} {_shown(text)}".rstrip(), fg=colour)
        if is_cut:
            more = f"{len(edit.new) - len(new)} more lines, which `--verbose` shows"
            yield style(f"{'':{gutter}} + {more}", fg="green")


def _excerpt(source: SourceFile, at: Location) -> tuple[str, int, int]:
    """Returns the line as shown, the width before the mark, and the width of the mark."""
    line = "".join(source.lines[at.line - 1 : at.line]).rstrip("\r\n")
    start = at.column - 1
    end = at.end_column - 1 if at.end_line == at.line else len(line)
    head, marked, tail = line[:start], line[start:end], line[end:]
    if len(head) > _WIDEST:
        head = "..." + head[-_WIDEST // 2 :]
    if len(marked) > _WIDEST:
        marked, tail = marked[:_WIDEST], "..."
    if len(tail) > _WIDEST:
        tail = tail[: _WIDEST // 2] + "..."
    return _shown(head + marked + tail), _width(head), max(1, _width(marked))


def _shown(text: str) -> str:
    return printable(text).replace("\t", "    ")


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in _shown(text)
    )
