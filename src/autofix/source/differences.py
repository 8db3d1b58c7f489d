"""The smallest changes that turn one text into another."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any, TypeVar

Line = TypeVar("Line")
_TOKEN = re.compile(r"\w+|\r\n|.", re.DOTALL)
# Aligning takes time in the square of this, and worse where tokens repeat.
_MOST_TOKENS_ALIGNED = 600


def differences(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of each stretch of `old` that changes, and its new text."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if len(before) <= _MOST_TOKENS_ALIGNED:
        yield from _aligned(before, after, 0)
        return
    for start, end, text in _aligned(old.splitlines(True), new.splitlines(True), 0, autojunk=True):
        before, after = _TOKEN.findall(old[start:end]), _TOKEN.findall(text)
        same, tail = common_ends(before, after)
        start += sum(map(len, before[:same]))
        before, after = before[same : len(before) - tail], after[same : len(after) - tail]
        yield from _aligned(before, after, start, autojunk=len(before) > _MOST_TOKENS_ALIGNED)


def _aligned(
    before: Sequence[str], after: Sequence[str], offset: int, autojunk: bool = False
) -> Iterator[tuple[int, int, str]]:
    starts = list(accumulate(map(len, before), initial=offset))
    for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk).get_opcodes():
        if tag != "equal":
            yield starts[i], starts[j], "".join(after[k:m])


class LineMatcher(SequenceMatcher[Line]):
    """Spends no time on the lines that two files start and end with."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        self._same, self._tail = same, tail = common_ends(old, new)
        super().__init__(None, old[same : len(old) - tail], new[same : len(new) - tail])

    def get_opcodes(self) -> list[Any]:
        same, tail = self._same, self._tail
        codes = [("equal", 0, same, 0, same)]
        for tag, i, j, k, m in super().get_opcodes():
            codes.append((tag, same + i, same + j, same + k, same + m))
        _, _, j, _, m = codes[-1]
        codes.append(("equal", j, j + tail, m, m + tail))
        return [code for code in codes if code[1] < code[2] or code[3] < code[4]]


def common_start(old: Sequence[object], new: Sequence[object]) -> int:
    """Compares whole slices, as a notebook can be one line of many megabytes."""
    same, most = 0, min(len(old), len(new))
    while same < most:
        middle = (same + most + 1) // 2
        same, most = (middle, most) if old[same:middle] == new[same:middle] else (same, middle - 1)
    return same


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How much is the same at the start, and how much of the rest at the end."""
    same = common_start(old, new)
    return same, common_start(old[same:][::-1], new[same:][::-1])
