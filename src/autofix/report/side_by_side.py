"""One edit as the rows of an HTML table: old on the left, new on the right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import groupby, zip_longest

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Number, Operator, String, is_token_subtype

from autofix.engine.lines import LineEdit, bare
from autofix.report.words import printable
from autofix.source.differences import differences
from autofix.source.file import SourceFile

_CONTEXT = 2
_LONGEST_HIGHLIGHTED = 1_000
_CLASSES = ((Comment, "c"), (String, "s"), (Number, "n"), (Keyword, "k"), (Operator.Word, "k"))
_LEXER = PythonLexer()


def rows(edits: Sequence[LineEdit], source: SourceFile) -> Iterator[str]:
    """Yields the rows for the sorted edits of one file."""
    shown = 0
    for edit, following in zip_longest(edits, edits[1:]):
        start = max(shown, edit.line - _CONTEXT, 1)
        if shown and start > shown:
            yield '<tr class="gap"><th></th><td></td><td></td></tr>'
        yield from context_rows(source, start, edit.line)
        for number, (old, new) in enumerate(zip_longest(edit.old, edit.new), edit.line):
            yield _changed_row(number, old, new)
        shown = min(edit.stop + _CONTEXT, following.line if following else len(source.lines) + 1)
        yield from context_rows(source, edit.stop, shown)


def context_rows(source: SourceFile, start: int, stop: int, sides: int = 2) -> Iterator[str]:
    for number, line in enumerate(bare(source.lines[start - 1 : stop - 1]), start):
        text = printable(line)
        if len(text) > _LONGEST_HIGHLIGHTED:
            text = text[:_LONGEST_HIGHLIGHTED] + "..."
        yield f"<tr><th>{number}</th>{f'<td>{_highlighted(text)}</td>' * sides}</tr>"


def _changed_row(number: int, old: str | None, new: str | None) -> str:
    before, after = printable(old or ""), printable(new or "")
    removed, added = _differences(before, after) if old and new else (frozenset[int](),) * 2
    left = "<td></td>" if old is None else f'<td class="old">{_highlighted(before, removed)}</td>'
    right = "<td></td>" if new is None else f'<td class="new">{_highlighted(after, added)}</td>'
    return f"<tr><th>{'' if old is None else number}</th>{left}{right}</tr>"


def _differences(old: str, new: str) -> tuple[frozenset[int], frozenset[int]]:
    """Returns the offsets of the characters that each side does not share with the other."""
    if max(len(old), len(new)) > _LONGEST_HIGHLIGHTED:
        return frozenset(), frozenset()
    removed, added, growth = set[int](), set[int](), 0
    for start, end, text in differences(old, new):
        removed.update(range(start, end))
        added.update(range(start + growth, start + growth + len(text)))
        growth += len(text) - (end - start)
    return frozenset(removed), frozenset(added)


@lru_cache(maxsize=4096)
def _highlighted(line: str, marked: frozenset[int] = frozenset()) -> str:
    if len(line) > _LONGEST_HIGHLIGHTED:
        return escape(line)
    kinds = [""] * len(line)
    for start, token, text in _LEXER.get_tokens_unprocessed(line + "\n"):
        name = next((name for kind, name in _CLASSES if is_token_subtype(token, kind)), "")
        kinds[start : start + len(text)] = [name] * len(text)
    html = []
    for (kind, is_marked), run in groupby(range(len(line)), lambda at: (kinds[at], at in marked)):
        text = escape("".join(line[at] for at in run))
        text = f'<span class="{kind}">{text}</span>' if kind else text
        html.append(f"<mark>{text}</mark>" if is_marked else text)
    return "".join(html)
