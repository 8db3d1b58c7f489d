"""The word index: which files hold a word in their code, found without parsing them.

A search only ever skips files. Comments and docstrings are blanked first, so they never count.
"""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from autofix.source.cells import MARK
from autofix.source.file import SourceFile
from autofix.source.scanning import blank

_TOKEN = re.compile(
    rb"#[^\r\n]*"
    rb'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'
    rb"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"
    rb'|"[^"\\\r\n]*(?:\\(?:\r\n|.)[^"\\\r\n]*)*"'
    rb"|'[^'\\\r\n]*(?:\\(?:\r\n|.)[^'\\\r\n]*)*'",
    re.DOTALL,
)
_FORMAT_PREFIX = re.compile(rb"\b(?:[fFtT][rR]?|[rR][fFtT])$")
_REST_OF_LINE = re.compile(rb"[^\r\n]*")
_BEFORE_A_CELL = re.compile(b"(?=%s)" % MARK)
_WORD_BYTES = bytes(c if chr(c).isalnum() or c == ord("_") or c > 127 else 32 for c in range(256))


class WordIndex:
    def __init__(self, files: Sequence[Path], code: Callable[[Path], bytes]) -> None:
        """`code` gives a file's code before any edit, and no bytes if it cannot be read."""
        self.known: dict[str, Collection[Path]] = {}
        """The results for the unedited files, each in path order."""
        self._files, self._code = files, code
        self._all: dict[bytes, list[Path]] = defaultdict(list)
        self._edited: dict[Path, set[bytes]] = {}
        self._with_edits: dict[str, Collection[Path]] = {}

    def build(self) -> None:
        """Reads every file, once. A run that the cache serves never needs to."""
        for path in () if self._all else self._files:
            for word in words_in(self._code(path)):
                self._all[word].append(path)

    def find(self, word: str) -> Collection[Path]:
        if word not in self.known:
            self.build()
            self.known[word] = dict.fromkeys(self._all.get(os.fsencode(word), ()))
        if word not in self._with_edits:
            self._with_edits[word] = _updated(word, self.known[word], self._edited)
        return self._with_edits[word]

    def edit(self, path: Path, code: bytes) -> None:
        self._edited[path], self._with_edits = words_in(code), {}

    def resume(self, known: Mapping[str, Iterable[Path]], changed: Iterable[Path]) -> None:
        """Starts from the results of an earlier run, since which these files have changed."""
        words = {path: words_in(self._code(path)) for path in changed if known}
        self.known = {word: _updated(word, dict.fromkeys(known[word]), words) for word in known}


def _updated(word: str, old: Collection[Path], new: Mapping[Path, set[bytes]]) -> Collection[Path]:
    encoded = os.fsencode(word)
    differing = {path for path, words in new.items() if (encoded in words) != (path in old)}
    return dict.fromkeys(sorted(differing.symmetric_difference(old))) if differing else old


def words_in(data: bytes) -> set[bytes]:
    return set(data.removeprefix(BOM_UTF8).translate(_WORD_BYTES).split())


def changed_words(old: bytes, new: bytes) -> set[bytes]:
    """Returns the words of the lines that have come or gone."""
    before, after = Counter(old.splitlines()), Counter(new.splitlines())
    return words_in(b" ".join([*(before - after), *(after - before)]))


def code_of(source: SourceFile) -> bytes:
    """Returns the file in UTF-8 without comments and docstrings. Nodes keep their positions."""
    if source.cells:  # An unclosed string in one cell must not reach into the next.
        data = bytearray(source.data)
        for cell in (cell for cell in source.cells if cell.destination):
            data[cell.start : cell.start + len(cell.data)] = cell.python
        return b"".join(map(without_prose, _BEFORE_A_CELL.split(bytes(data))))
    return without_prose(source.text.encode("utf-8", "surrogateescape"))


def without_prose(data: bytes) -> bytes:
    """Puts spaces in place of comments and of plain triple-quoted strings in UTF-8 code."""
    code, at = bytearray(data), 0
    while token := _TOKEN.search(data, at):
        (start, at), text = token.span(), token[0]
        if text[0] == ord("#"):
            code[start:at] = blank(text)
        elif b"{" in text and _FORMAT_PREFIX.search(data, max(start - 2, 0), start):
            # Since Python 3.12 a field can hold the string's own quotes, and `#` between them.
            if text.count(b"{") > text.count(b"}") and (rest := _REST_OF_LINE.match(data, at)):
                at = rest.end()
        elif text.startswith((b'"""', b"'''")):
            code[start + 3 : at - 3] = blank(text[3:-3])
    return bytes(code)
