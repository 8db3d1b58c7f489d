"""Carries a codemod's changes over to the user's own text.

LibCST and Bowler lose line ends, form feeds and some spaces. So a codemod gets plain text, its
output is compared with what its library prints unchanged, and only that difference is kept.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from autofix.rules.rule import Transformed
from autofix.source.cells import MARK
from autofix.source.differences import common_ends
from autofix.source.file import HIDE_STRAY_BYTES, SHOW_STRAY_BYTES, SourceFile

_IMPORT_OR_BLANK = r"\s*(?:import\s|from\s+\S+\s+import\b|$)"
_LONGEST_ALIGNED = 50
_MARK = MARK.decode()


@dataclass(frozen=True)
class Rewrite:
    """Replaces `source.lines[first:stop]`."""

    first: int
    stop: int
    text: str


def plain_text(source: SourceFile) -> str:
    source = source.without_magics()
    text = "".join(line.rstrip("\r\n") + "\n" for line in source.lines) if source.text else ""
    return re.sub(r"(?m)^[ \t\f]*\f(?=.*\S)", "", text).translate(HIDE_STRAY_BYTES)


def rewrites(source: SourceFile, result: Transformed) -> Iterator[Rewrite]:
    before, after = (
        _lines(text.translate(SHOW_STRAY_BYTES)) for text in (result.before, result.after)
    )
    lines = source.lines if source.text else []
    if len(before) != len(lines):
        before = _lines(plain_text(source).translate(SHOW_STRAY_BYTES))
    for i, j, k, m in _differences(before, after):
        if source.cells and not any(_MARK in line for line in after[k:m]):
            i = _past_notebook_parts(lines, before, i, j)
        own = "".join(line.rstrip("\r\n") + "\n" for line in lines[i:j])
        new = _with_lost_parts(own, "".join(before[i:j]), "".join(after[k:m]))
        yield Rewrite(i, j, _with_line_ends(source, i, j, new))


def _past_notebook_parts(own: Sequence[str], plain: Sequence[str], first: int, stop: int) -> int:
    """Skips a cell's heading and magics, which a codemod takes for comments and may delete."""
    past = first
    for n in range(first, stop):
        if plain[n].strip()[:1] not in ("", "#"):
            break
        if _MARK in own[n] or own[n].strip() != plain[n].strip():
            past = n + 1
    return past


def _lines(text: str) -> list[str]:
    return [line.removesuffix("\n") + "\n" for line in io.StringIO(text, newline=None)]


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yields the smallest changed line ranges, so that neighbouring edits stay apart."""
    same, tail = common_ends(old, new)
    matcher = SequenceMatcher(None, old[same : len(old) - tail], new[same : len(new) - tail])
    blocks = [[same + n for n in at] for tag, *at in matcher.get_opcodes() if tag != "equal"]
    # Where lines repeat, the matcher can pair distant ones though none has moved.
    if len(old) == len(new):
        changed = [n for n in range(same, len(old) - tail) if old[n] != new[n]]
        if len(changed) <= sum(j - i for i, j, _, _ in blocks):
            blocks = [[n, n + 1, n, n + 1] for n in changed]
    for i, j, k, m in blocks:
        imports = _past_imports(old, i, j), _past_imports(new, k, m)
        if imports[0] == j or imports[1] == m:
            imports = i, k
        for a, b, c, d in ((i, imports[0], k, imports[1]), (imports[0], j, imports[1], m)):
            if b - a == d - c:
                pairs = zip(range(a, b), range(c, d), strict=True)
                yield from ((x, x + 1, y, y + 1) for x, y in pairs if old[x] != new[y])
            else:
                yield a, b, c, d


def _past_imports(lines: Sequence[str], first: int, stop: int) -> int:
    return next((n for n in range(first, stop) if not re.match(_IMPORT_OR_BLANK, lines[n])), stop)


def _with_lost_parts(own: str, printed: str, new: str) -> str:
    """Puts back what `own` has and `printed` lacks, where the codemod kept its surroundings."""
    if own == printed or printed.count("\n") > _LONGEST_ALIGNED:
        return new
    kept = SequenceMatcher(None, printed, new, autojunk=False).get_matching_blocks()[:-1]
    for tag, i, j, k, m in reversed(SequenceMatcher(None, printed, own, False).get_opcodes()):
        shifts = [b - a for a, b, size in kept if a <= i and j <= a + size]
        if tag != "equal" and new and (shifts or j == 0):
            shift = shifts[-1] if j else 0
            new = new[: i + shift] + own[k:m] + new[j + shift :]
    return new


def _with_line_ends(source: SourceFile, first: int, stop: int, text: str) -> str:
    """Ends each line like the one that it replaces, and further lines like their neighbour."""
    near = source.lines[first:stop] or source.lines[max(first - 1, 0) :][:1]
    ends = [line[len(line.rstrip("\r\n")) :] for line in near]
    lines = text.split("\n")[:-1]
    chosen = [ends[min(n, len(ends) - 1)] or source.newline for n in range(len(lines))]
    if lines and source.text:
        chosen[-1] = ends[-1]
    opening = source.newline if lines and source.text and first == stop and not ends[-1] else ""
    if first == stop < len(source.lines) and lines:
        opening, chosen[-1] = "", chosen[-1] or source.newline
    return opening + "".join(line + end for line, end in zip(lines, chosen, strict=True))
