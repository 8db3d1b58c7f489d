"""The files of a project, parsed on demand. It notes every question, for the cache's sake."""

from __future__ import annotations

import ast
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path

from autofix.semantic.layout import Layout
from autofix.semantic.module import Module, Site, code_of
from autofix.semantic.searches import TEXT, WORD, Searches
from autofix.source.file import SourceFile, Unreadable
from autofix.source.reading import read_source

CONTENT, IMPORT, MEMBER = "content", "import", "member"
FILES, PACKAGES, ROOTS, SIZE = "files", "packages", "roots", "size"
Question = tuple[str, ...]
"""One of those kinds or a `Search`'s, then its arguments."""

# Syntax trees take about 35 times the memory of their source.
_PARSED_BYTES_KEPT = 4_000_000
_READ_BYTES_KEPT = 32_000_000
_MANY_FILES = 400
_folder_of = lru_cache(maxsize=256)(os.path.dirname)


class Project:
    def __init__(self, files: Sequence[Path], roots: Sequence[Path] = ()) -> None:
        self.consulted: set[Path] = set()
        """The files whose syntax trees were asked for since `begin_file`."""
        self.asked: set[Question] = set()
        """All that was asked since `begin_file`. A file's result follows from the answers."""
        self.exhausted: set[Site] = set()
        """The functions and scripts whose analysis has run out of budget since `begin_file`."""
        self.translated: set[Path] = set()
        """The files that were Python 2 when the run began."""
        self.edited: dict[Path, bytes] = {}
        self.searches = Searches(files, self._searchable)
        self.layout = Layout(files)
        self._files, self._roots = files, roots
        self._modules: dict[Path, Module | SyntaxError | Unreadable] = {}
        self._parsed_bytes = 0
        self._code: dict[Path, bytes] = {}
        self._edited_code: dict[Path, bytes] = {}
        self._contents: dict[Path, bytes] = {}
        self._read_bytes = 0
        self._requests: Counter[Path] = Counter()
        self._common: tuple[Sequence[Path], frozenset[Path]] = (), frozenset()

    @property
    def files(self) -> Sequence[Path]:
        self.asked.add((FILES,))
        return self._files

    @property
    def size(self) -> int:
        """The number of files, rounded up so that one more seldom changes it."""
        self.asked.add((SIZE,))
        step: int = 10 ** max(len(str(len(self._files))) - 2, 1)
        return -(-len(self._files) // step) * step

    @property
    def is_large(self) -> bool:
        """Too large to search all of it on a guess."""
        return self.size > _MANY_FILES

    @property
    def packages(self) -> tuple[str, ...]:
        """The folders of the outermost packages, each ending in a separator."""
        self.asked.add((PACKAGES,))
        return self.layout.packages

    @property
    def roots(self) -> Sequence[Path]:
        """The top of the repository, or else of what was given."""
        self.asked.add((ROOTS,))
        return self._roots

    def begin_file(self, path: Path) -> None:
        """Trees are dropped only here, so a node keeps its identity while a file is checked."""
        self.consulted, self.asked, self.exhausted = set(), set(), set()
        self._drop_trees(path)

    def _drop_trees(self, wanted: Path) -> None:
        """Drops the longest unused, but last those that several other files asked for."""
        if self._parsed_bytes <= _PARSED_BYTES_KEPT:
            return
        kept = list(self._modules)
        for path in chain((path for path in kept if self._requests[path] <= 2), kept):
            if path != wanted:
                self._drop(path)
            if self._parsed_bytes <= _PARSED_BYTES_KEPT:
                break

    def _drop(self, path: Path) -> None:
        if isinstance(module := self._modules.pop(path, None), Module):
            self._parsed_bytes -= len(module.source.data)
            module.release()

    def edit(self, edited: Mapping[Path, bytes]) -> None:
        """Read these bytes from now on. A file that a fix has made joins the project."""
        if new := edited.keys() - self.layout.known:
            self._files = sorted([*self._files, *new])
            self.layout = Layout(self._files)
        for path, data in edited.items():
            if self.edited.get(path) != data:
                self.edited[path] = data
                self._drop(path)
                self._edited_code[path] = code_of(SourceFile(path, data))
                self.searches.edit(path, self._edited_code[path])

    def read(self, path: Path) -> bytes:
        self.asked.add((CONTENT, str(path)))
        return self._read(path)

    def _read(self, path: Path) -> bytes:
        return self.edited[path] if path in self.edited else self._unedited(path)

    def _unedited(self, path: Path) -> bytes:
        if (data := self._contents.get(path)) is None:
            data = read_source(path).data
            if self._read_bytes > _READ_BYTES_KEPT:
                self._contents, self._code, self._read_bytes = {}, {}, 0
            self._contents[path] = data
            self._read_bytes += len(data)
        return data

    def _searchable(self, path: Path) -> bytes:
        if (code := self._code.get(path)) is None:
            code = b""
            with suppress(Unreadable):
                code = self._unedited(path)  # A file that cannot be decoded is searched as it is.
                code = code_of(SourceFile(path, code))
            self._code[path] = code
        return code

    def code(self, path: Path) -> bytes:
        """The file without its prose, to tell whether it is worth parsing."""
        self.asked.add((CONTENT, str(path)))
        return self._edited_code[path] if path in self.edited else self._searchable(path)

    def parse(self, path: Path) -> Module:
        """Raises SyntaxError or Unreadable."""
        if path not in self.consulted:
            self._requests[path] += 1
            self.consulted.add(path)
            self.asked.add((CONTENT, str(path)))
            if path in self._modules:
                self._modules[path] = self._modules.pop(path)
        if path not in self._modules:
            try:
                source = SourceFile(path, self._read(path))
                self._modules[path] = Module(source, source.parse(), self.code(path))
                self._parsed_bytes += len(source.data)
            except (SyntaxError, Unreadable) as problem:
                self._modules[path] = problem
        found = self._modules[path]
        if isinstance(found, Exception):
            raise found.with_traceback(None)
        return found

    def module(self, path: Path) -> Module | None:
        """The module of a file or a package folder, if it has one that parses."""
        if path not in self.layout.known:
            self.asked.add((CONTENT, str(path)))
            path = path / "__init__.py"
        if path not in self.layout.known:
            self.asked.add((CONTENT, str(path)))
            return None
        try:
            return self.parse(path)
        except (SyntaxError, Unreadable):
            return None

    def new_module(self, path: Path) -> Module:
        """An empty module for a fix to fill, where the project has no file."""
        self.consulted.add(path)
        self.asked.add((CONTENT, str(path)))
        return Module(SourceFile(path, b""), ast.Module([], []))

    def mentioning(self, word: str) -> Sequence[Path]:
        """The files that hold `word` as a whole word, in code or in a short string."""
        self.asked.add(search := (WORD, word))
        return self.searches.find(search)

    def mentions_together(self, word: str, common_word: str) -> bool:
        """Whether one file holds both."""
        common = self.mentioning(common_word)
        if self._common[0] is not common:
            self._common = common, frozenset(common)
        return not self._common[1].isdisjoint(self.mentioning(word))

    def holding(self, *texts: str) -> Sequence[Path]:
        """The files that hold one of these texts."""
        self.asked.add(search := (TEXT, *texts))
        return self.searches.find(search)

    def find(self, importer: Path, dotted: str, level: int = 0) -> Path | None:
        """The file or package folder that an import names, or None if it is not the project's."""
        folder = _folder_of(str(importer))
        self.asked.add((IMPORT, folder, dotted, str(level)))
        return self.layout.find(folder, dotted, level)

    def submodule(self, package: Path, name: str) -> Path | None:
        self.asked.add((MEMBER, str(package), name))
        return self.layout.below(package, [name])
