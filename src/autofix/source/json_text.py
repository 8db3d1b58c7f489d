"""Finds and edits a text in JSON that is already known to be valid, keeping every other byte.

The JSON comes as Latin-1, so that an offset into it counts bytes.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from autofix.source.differences import differences

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_CHARACTER = re.compile(
    r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL
)


def items(raw: str, start: int) -> Iterator[tuple[int, int]]:
    """Yields the span of each value of an array, or of each key and value of an object."""
    at = _next(raw, start + 1)
    while raw[at] not in "]}":
        end = _DECODER.raw_decode(raw, at)[1]
        yield at, end
        at = _next(raw, end)


def member(raw: str, start: int, key: str) -> int:
    """Returns the start of a key's value. Of two with one key, the last counts."""
    found = list(items(raw, start))
    pairs = zip(found[::2], found[1::2], strict=True)
    return [value[0] for (at, _), value in pairs if _DECODER.raw_decode(raw, at)[0] == key][-1]


def _next(raw: str, at: int) -> int:
    found = _BETWEEN.match(raw, at)
    return found.end() if found else at


@dataclass(frozen=True)
class Text:
    """A text that is stored as one string, or as a list of strings. It is not empty."""

    raw: str
    characters: list[tuple[int, int]]
    """Where each is spelled."""
    separator: str
    """What stands between two lines, after the first one's line end."""

    @classmethod
    def at(cls, raw: str, start: int) -> Text:
        if raw[start] == '"':
            strings, separator = [(start, _DECODER.raw_decode(raw, start)[1])], ""
        elif len(strings := list(items(raw, start))) > 1:
            separator = raw[strings[0][1] - 1 : strings[1][0] + 1]
        else:
            space = raw[start + 1 : strings[0][0]] or " " * (raw[start - 1] == " ")
            separator = f'",{space}"'
        found = (_CHARACTER.finditer(raw, first + 1, end - 1) for first, end in strings)
        return cls(raw, [each.span() for string in found for each in string], separator)

    def edit(self, old: str, new: str, is_ascii: bool) -> tuple[int, int, str]:
        """Returns the span of the JSON that holds `old`, and what it must be to hold `new`."""
        spans, pieces, done = self.characters, list[tuple[str, str]](), 0
        # Each piece is some spelled text, and what must follow it if another piece does.
        for start, end, text in [*differences(old, new), (len(old), len(old), "")]:
            if start > done:
                last = spans[start - 1][1]
                gap = self.separator * old.endswith("\n")
                gap = self.raw[last : spans[start][0]] if start < len(old) else gap
                pieces.append((self.raw[spans[done][0] : last], gap))
            for each in text:
                known = self.raw[slice(*spans[old.index(each)])] if each in old else None
                pieces.append((known or _spelled(each, is_ascii), self.separator * (each == "\n")))
            done = end
        return spans[0][0], spans[-1][1], "".join([part for piece in pieces for part in piece][:-1])


def _spelled(character: str, is_ascii: bool) -> str:
    escapes = is_ascii or "\ud800" <= character <= "\udfff"
    return json.dumps(character, ensure_ascii=escapes)[1:-1].encode().decode("latin-1")
