"""Which files of a project hold a word or a text."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from autofix.analysis.module import words_in

WORD, TEXT = "word", "text"
Search = tuple[str, ...]
"""`WORD` and one whole word, or `TEXT` and texts of which any will do."""

# An index of all words costs about as much as this many searches without it.
_SEARCHES_WITHOUT_INDEX = 40


class Searches:
    def __init__(self, files: Sequence[Path], read: Callable[[Path], bytes]) -> None:
        """`read` gives no bytes for a file that cannot be read."""
        self.known: dict[Search, tuple[Path, ...]] = {}
        """Each answer is in the order of `files`."""
        self._searches_left = _SEARCHES_WITHOUT_INDEX
        self.words: dict[Path, bytes] = {}
        """Each indexed file's distinct words, with spaces between, until it is asked for them."""
        self._files, self._read = files, read
        self._index: dict[bytes, list[Path]] | None = None
        self._since_index: dict[Path, set[bytes]] = {}

    def find(self, search: Search) -> tuple[Path, ...]:
        if search not in self.known:
            find = self._with_word if search[0] == WORD else self._with_text
            self.known[search] = tuple(find(search))
        return self.known[search]

    def refresh(self, changed: Collection[Path]) -> None:
        """Brings every answer up to date with these files."""
        if not changed or (not self.known and self._index is None):
            return
        by_word = {os.fsencode(search[1]): search for search in self.known if search[0] == WORD}
        texts = [search for search in self.known if search[0] == TEXT]
        found: dict[Search, list[Path]] = defaultdict(list)
        for path in changed:
            words = words_in(data := self._read(path))
            self.words.pop(path, None)
            if self._index is not None:
                self._since_index[path] = words
            for search in (
                *(by_word[word] for word in words & by_word.keys()),
                *(search for search in texts if _has_text(data, search)),
            ):
                found[search].append(path)
        gone = set(changed)
        for search, before in self.known.items():
            if gone.intersection(before) != set(found[search]):
                kept = (path for path in before if path not in gone)
                self.known[search] = tuple(sorted([*kept, *found[search]]))

    def _with_text(self, search: Search) -> list[Path]:
        return [path for path in self._files if _has_text(self._read(path), search)]

    def _with_word(self, search: Search) -> list[Path]:
        word = os.fsencode(search[1])
        if self._index is None and self._searches_left > 0:
            self._searches_left -= 1
            return [path for path in self._files if _has_word(self._read(path), word)]
        found, changed = self.index().get(word, []), self._since_index
        if not changed:
            return found
        kept = (path for path in found if path not in changed)
        return sorted([*kept, *(path for path, words in changed.items() if word in words)])

    def index(self) -> dict[bytes, list[Path]]:
        """Built on first use. Before many searches, or before a fork, it pays to ask early."""
        if self._index is None:
            index = self._index = defaultdict(list)
            for path in self._files:
                words = words_in(self._read(path))
                self.words[path] = b" ".join(words)
                for word in words:
                    index[word].append(path)
        return self._index


def _has_text(data: bytes, search: Search) -> bool:
    return any(os.fsencode(text) in data for text in search[1:])


def _has_word(data: bytes, word: bytes) -> bool:
    at = data.find(word) if word else -1
    while at >= 0:
        if word in words_in(data[max(at - 1, 0) : at + len(word) + 1]):
            return True
        at = data.find(word, at + 1)
    return False
