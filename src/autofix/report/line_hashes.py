"""The fingerprint by which GitHub's code scanning knows an alert again after its line has moved.

It has to be the one that `upload-sarif` works out, or that action warns of every result.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property, reduce

_UNITS, _BASE = 100, 37


class LineHashes:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def of(self, line: int) -> str:
        window, nth = self._windows[min(line, len(self._windows)) - 1]
        units = (int.from_bytes(window[at : at + 2], "little") for at in range(0, len(window), 2))
        return f"{reduce(lambda total, unit: total * _BASE + unit, units) % 2**64:x}:{nth}"

    @cached_property
    def _windows(self) -> list[tuple[bytes, int]]:
        """The UTF-16 text from each line on, without blanks, and which of its equals that is."""
        lines = (line.translate(None, b" \t") for line in (self._data + b" ").splitlines())
        parts = [f"{line.decode(errors='replace')}\n".encode("utf-16-le") for line in lines]
        text = b"".join(parts)[:-2] + b"\xff\xff" + bytes(2 * _UNITS)
        found, seen, start = [], Counter[bytes](), 0
        for part in parts:
            seen[window := text[start : start + 2 * _UNITS]] += 1
            found.append((window, seen[window]))
            start += len(part)
        return found
