"""Which files of a project hold a word or a text."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from functools import cached_property
from pathlib import Path

from autofix.semantic.module import words_in

WORD, TEXT = "word", "text"
Search = tuple[str, ...]
"""`WORD` and one whole word, or `TEXT` and texts of which any will do."""

# An index of all words costs about as much as this many searches without it.
_SEARCHES_WITHOUT_INDEX = 40
_WHOLE_WORD = re.compile(r"""(?<=[ .("'])\w+(?=[ =(.["'])""", re.ASCII)


class Searches:
    def __init__(self, files: Sequence[Path], read: Callable[[Path], bytes]) -> None:
        """`read` gives a file's code before any edit, and no bytes if it cannot be read."""
        self.known: dict[Search, tuple[Path, ...]] = {}
        """The answers for the unedited files, each in the order of `files`."""
        self._files, self._read = files, read
        self._searches_left = _SEARCHES_WITHOUT_INDEX
        self._index: dict[bytes, list[Path]] | None = None
        self._edited: dict[Path, _Text] = {}
        self._with_edits: dict[Search, tuple[Path, ...]] = {}

    def find(self, search: Search) -> tuple[Path, ...]:
        if search not in self.known:
            self.known[search] = tuple(self._search(search))
        if not self._edited:
            return self.known[search]
        if search not in self._with_edits:
            found = [path for path, text in self._edited.items() if text.answers(search)]
            self._with_edits[search] = _updated(self.known[search], self._edited.keys(), found)
        return self._with_edits[search]

    def edit(self, path: Path, data: bytes) -> None:
        self._edited[path], self._with_edits = _Text(data), {}

    def take_over(self, known: Mapping[Search, tuple[Path, ...]], changed: Set[Path]) -> None:
        """Starts from the answers of an earlier run, since which these files have changed."""
        found: dict[Search, list[Path]] = {search: [] for search in known}
        for path in changed if known else ():
            for search in filter(_Text(self._read(path)).answers, known):
                found[search].append(path)
        self.known = {search: _updated(known[search], changed, found[search]) for search in known}

    def index(self) -> dict[bytes, list[Path]]:
        """Built on first use. Before many searches, or before a fork, it pays to ask early."""
        if self._index is None:
            index = self._index = defaultdict(list)
            for path in self._files:
                for word in words_in(self._read(path)):
                    index[word].append(path)
        return self._index

    def _search(self, search: Search) -> list[Path]:
        if search[0] == TEXT:
            return [path for path in self._may_hold(search) if _has_text(self._read(path), search)]
        word = os.fsencode(search[1])
        if self._index is None and self._searches_left > 0:
            self._searches_left -= 1
            return [path for path in self._files if _has_word(self._read(path), word)]
        return self.index().get(word, [])

    def _may_hold(self, search: Search) -> Sequence[Path]:
        """Where all the texts have one whole word in common, the index narrows the search."""
        whole = [set(_WHOLE_WORD.findall(text)) for text in search[1:]]
        if self._index is None or not whole or not (shared := set.intersection(*whole)):
            return self._files
        return min((self._index.get(word.encode(), []) for word in shared), key=len)


class _Text:
    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _words(self) -> set[bytes]:
        return words_in(self._data)

    def answers(self, search: Search) -> bool:
        if search[0] == WORD:
            return os.fsencode(search[1]) in self._words
        return _has_text(self._data, search)


def _updated(before: tuple[Path, ...], changed: Set[Path], found: list[Path]) -> tuple[Path, ...]:
    if not changed or changed & set(before) == set(found):
        return before
    return tuple(sorted([*(path for path in before if path not in changed), *found]))


def _has_text(data: bytes, search: Search) -> bool:
    return any(os.fsencode(text) in data for text in search[1:])


def _has_word(data: bytes, word: bytes) -> bool:
    at = data.find(word) if word else -1
    while at >= 0:
        if word in words_in(data[max(at - 1, 0) : at + len(word) + 1]):
            return True
        at = data.find(word, at + 1)
    return False
