"""Mends indentation whose meaning depends on the width of a tab, which Python 3 refuses."""

from __future__ import annotations

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence


def reindented(lines: Sequence[str], statements: Sequence[int], others: Iterable[int]) -> list[str]:
    """Keeps the blocks that Python 2 saw, and writes them in the file's commonest indentation.

    `statements` are the indices of the lines that start one. `others` are those of comments and
    of continued lines, which move with their statement.
    """
    old, result = [_indent(lines[row]) for row in statements], list(lines)
    parents = list(_parents(old))
    if all(_is_clear(each, *around) for each, around in zip(old, parents, strict=True)):
        return result
    if any(lines[row].lstrip(" \t").startswith(("\f ", "\f\t")) for row in statements):
        return result  # A form feed starts the count again, so the blocks are not known.
    new = _rebuilt(old, parents)
    for row, before, after in zip(statements, old, new, strict=True):
        result[row] = after + lines[row][len(before) :]
    for row in others:
        below = bisect(statements, row)
        is_heading = lines[row].lstrip().startswith("#") and old[below:][:1] == [
            _indent(lines[row])
        ]
        index = below if is_heading else max(below - 1, 0)
        if lines[row].startswith(old[index]):
            result[row] = new[index] + lines[row][len(old[index]) :]
    return result


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _parents(indents: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields the indentation of the header and of the first line of each line's block."""
    blocks = [""]
    for indent in indents:
        while _width(indent) < _width(blocks[-1]):
            blocks.pop()
        if _width(indent) > _width(blocks[-1]):
            blocks.append(indent)
        yield blocks[-2] if len(blocks) > 1 else "", blocks[-1]


def _width(indent: str) -> int:
    return len(indent.expandtabs(8))


def _is_clear(indent: str, header: str, first: str) -> bool:
    """Python 3 wants the same blocks if a tab counts as one column."""
    return len(indent) == len(first) and (not indent or len(indent) > len(header))


def _rebuilt(old: Sequence[str], parents: Sequence[tuple[str, str]]) -> list[str]:
    steps = [first[len(header) :] if first.startswith(header) else "" for header, first in parents]
    usual = Counter(step for step in steps if len(set(step)) == 1).most_common(1)
    unit = usual[0][0] if usual else "    "
    new, by_width = [], {0: ""}
    for indent, (header, _), step in zip(old, parents, steps, strict=True):
        if indent:
            kept = step if set(step) == set(unit) else unit
            by_width[_width(indent)] = by_width[_width(header)] + kept
        new.append(by_width[_width(indent)])
    return new
