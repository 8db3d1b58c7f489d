"""Finds the smallest changes that turn one text into another, and applies changes."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate
from typing import Any, AnyStr, TypeVar

Line = TypeVar("Line")
_TOKEN = re.compile(r"\w+|\r\n|.", re.DOTALL)
# `difflib` takes time in the square of these, and more where items repeat.
_MOST_TOKENS_ALIGNED = 600
_MOST_LINES_ALIGNED = 100


def spliced(old: AnyStr, changes: Iterable[Sequence[Any]], start: int, end: int) -> AnyStr:
    """Returns `old[start:end]` with sorted changes, each a start, an end and the new text."""
    parts: list[Any] = []
    for first, last, text, *_ in changes:
        parts += [old[start:first], text]
        start = max(start, last)
    return old[:0].join(parts) + old[start:end]


def differences(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start and end of each stretch of `old` that changes, and its new text."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if len(before) <= _MOST_TOKENS_ALIGNED:
        yield from _changes(SequenceMatcher(None, before, after, autojunk=False), before, after, 0)
        return
    before, after = old.splitlines(True), new.splitlines(True)
    for start, end, text in _changes(LineMatcher(before, after), before, after, 0):
        tokens = _TOKEN.findall(old[start:end]), _TOKEN.findall(text)
        yield from _changes(LineMatcher(*tokens), *tokens, start)


def _changes(
    matcher: SequenceMatcher[str], before: Sequence[str], after: Sequence[str], offset: int
) -> Iterator[tuple[int, int, str]]:
    starts = list(accumulate(map(len, before), initial=offset))
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag != "equal":
            yield starts[i], starts[j], "".join(after[k:m])


class LineMatcher(SequenceMatcher[Line]):
    """A patience diff. It leaves `difflib` only the gaps between lines that surely correspond."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        super().__init__(None, (), ())
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for block in _matches(self._old, self._new):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == block[:2]:
                blocks[-1] = last._replace(size=last.size + block.size)
            elif block.size:
                blocks.append(block)
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _matches(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Match]:
    same, tail = common_ends(old, new)
    yield Match(0, 0, same)
    old_end, new_end = len(old) - tail, len(new) - tail
    is_long = old_end - same > _MOST_LINES_ALIGNED
    pairs = _anchors(old[same:old_end], new[same:new_end]) if is_long else []
    anchors = (Match(same + a, same + b, 1) for a, b in pairs)
    i = k = same
    for anchor in (*anchors, Match(old_end, new_end, tail)):
        if i < anchor.a and k < anchor.b:
            gap = SequenceMatcher(None, old[i : anchor.a], new[k : anchor.b])
            yield from (Match(i + a, k + b, size) for a, b, size in gap.get_matching_blocks())
        yield anchor
        i, k = anchor.a + 1, anchor.b + 1


def _anchors(old: Sequence[Line], new: Sequence[Line]) -> list[tuple[int, int]]:
    """Pairs the lines that both sides have equally often, and keeps the longest ordered chain."""
    counts, places = Counter(old), defaultdict(list)
    for index in reversed(range(len(new))):
        places[new[index]].append(index)
    shared = {line for line, count in counts.items() if count == len(places[line])}
    ends: list[int] = []
    ranked = []
    for a, b in ((a, places[line].pop()) for a, line in enumerate(old) if line in shared):
        rank = bisect_left(ends, b)
        ends[rank : rank + 1] = [b]
        ranked.append((rank, a, b))
    chain: list[tuple[int, int]] = []
    for rank, a, b in reversed(ranked):
        if rank == len(ends) - len(chain) - 1:
            chain.append((a, b))
    return chain[::-1]


def common_start(old: Sequence[object], new: Sequence[object]) -> int:
    """Compares whole slices, as a notebook can be one line of many megabytes."""
    same, most = 0, min(len(old), len(new))
    while same < most:
        middle = (same + most + 1) // 2
        same, most = (middle, most) if old[same:middle] == new[same:middle] else (same, middle - 1)
    return same


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """Returns how much is the same at the start, and how much of the rest at the end."""
    same = common_start(old, new)
    return same, common_start(old[same:][::-1], new[same:][::-1])
