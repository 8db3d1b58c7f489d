"""The files of a project, parsed on demand, and how they import each other."""

from __future__ import annotations

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from autofix.analysis.garbage import collector
from autofix.analysis.module import Module, words_in
from autofix.source.file import SourceFile, Unreadable
from autofix.source.prose import without_prose
from autofix.source.reading import read_program

# Syntax trees take about 35 times the memory of their source.
_PARSED_BYTES_KEPT = 4_000_000
_READ_BYTES_KEPT = 32_000_000
# A folder of that name cannot be a copy of these, whose cores are compiled.
_NEVER_VENDORED = frozenset({"torch", "numpy", "builtins", "sys", "math", "time", "itertools"})
_LIBRARIES = sys.stdlib_module_names | {"torchvision", "transformers", "einops", "yaml", "PIL"}


class Project:
    def __init__(self, files: Sequence[Path], edited: Mapping[Path, bytes] | None = None) -> None:
        self.files = files
        self.consulted: set[Path] = set()
        """The files whose syntax trees were asked for since `begin_file`."""
        self.translated: set[Path] = set()
        """The files that were Python 2 when the run began."""
        self._edited = dict(edited or {})
        self._known = frozenset(files)
        self._modules: dict[Path, Module | SyntaxError | Unreadable] = {}
        self._parsed_bytes = 0
        self._words: dict[Path, bytes] = {}
        self._code: dict[Path, bytes] = {}
        self._contents: dict[Path, bytes] = {}
        self._read_bytes = 0
        self._requests: Counter[Path] = Counter()
        self._mentioning: dict[str, frozenset[Path]] = {}
        self._holding: dict[tuple[str, ...], list[Path]] = {}
        self._imports: dict[tuple[Path, str, int], Path | None] = {}

    def begin_file(self, path: Path) -> None:
        """Trees are dropped only here, so a node keeps its identity while a file is checked."""
        self.consulted = set()
        self._drop_trees(path)
        collector.collect()

    def _drop_trees(self, wanted: Path) -> None:
        """Drops the longest unused, but last those that several other files asked for."""
        if self._parsed_bytes > _PARSED_BYTES_KEPT:
            for path in sorted(self._modules, key=lambda path: self._requests[path] > 2):
                if path != wanted:
                    self._drop(path)
                if self._parsed_bytes <= _PARSED_BYTES_KEPT:
                    break

    def _drop(self, path: Path) -> None:
        if isinstance(module := self._modules.pop(path, None), Module):
            self._parsed_bytes -= len(module.source.data)
            module.release()

    def edit(self, edited: Mapping[Path, bytes]) -> None:
        """Read these bytes from now on. The word index stays, as edits add no project names."""
        for path, data in edited.items():
            if self._edited.get(path) != data:
                self._edited[path] = data
                self._drop(path)
                self._words.pop(path, None)
                self._code.pop(path, None)

    def read(self, path: Path) -> bytes:
        if path in self._edited:
            return self._edited[path]
        if (data := self._contents.get(path)) is None:
            data = read_program(path)
            if self._read_bytes + len(data) < _READ_BYTES_KEPT:
                self._contents[path] = data
                self._read_bytes += len(data)
        return data

    def code(self, path: Path) -> bytes:
        """The file without its comments and strings, to tell whether it is worth parsing."""
        if (code := self._code.get(path)) is None:
            code = without_prose(self.read(path))
            if path in self._contents:
                self._code[path] = code
        return code

    def parse(self, path: Path) -> Module:
        """Raises SyntaxError or Unreadable."""
        if path not in self.consulted:
            self._requests[path] += 1
            self.consulted.add(path)
            if path in self._modules:
                self._modules[path] = self._modules.pop(path)
        if path not in self._modules:
            try:
                source = SourceFile(path, self.read(path))
                with collector.parsing():
                    tree = source.parse()
                self._modules[path] = Module(source, tree, self._words.get(path))
                self._parsed_bytes += len(source.data)
            except (SyntaxError, Unreadable) as problem:
                self._modules[path] = problem
        found = self._modules[path]
        if isinstance(found, Exception):
            raise found.with_traceback(None)
        return found

    def module(self, path: Path) -> Module | None:
        """The module of a file or a package folder, if it has one that parses."""
        if path not in self._known:
            path = path / "__init__.py"
        try:
            return self.parse(path) if path in self._known else None
        except (SyntaxError, Unreadable):
            return None

    def mentioning(self, word: str) -> Sequence[Path]:
        """The files that hold `word` as a whole word, in code or in text."""
        return self._index.get(os.fsencode(word), ())

    def mentions_together(self, word: str, common_word: str) -> bool:
        """Whether one file holds both."""
        if common_word not in self._mentioning:
            self._mentioning[common_word] = frozenset(self.mentioning(common_word))
        return not self._mentioning[common_word].isdisjoint(self.mentioning(word))

    def holding(self, *texts: str) -> Sequence[Path]:
        """The files that held one of these texts when they were first asked for."""
        if texts not in self._holding:
            self._holding[texts] = []
            for path in self.files:
                with suppress(Unreadable):
                    data = self.read(path)
                    if any(os.fsencode(text) in data for text in texts):
                        self._holding[texts].append(path)
        return self._holding[texts]

    @cached_property
    def _index(self) -> dict[bytes, list[Path]]:
        index: dict[bytes, list[Path]] = defaultdict(list)
        for path in self.files:
            try:
                words = words_in(self.read(path))
            except Unreadable:
                continue
            self._words[path] = b" ".join(words)
            for word in words:
                index[word].append(path)
        return index

    @cached_property
    def _folders(self) -> frozenset[Path]:
        return frozenset(up for folder in {p.parent for p in self.files} for up in _upwards(folder))

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """Where each importable name lives, for imports that rely on a changed `sys.path`."""
        places = defaultdict(list)
        for path in self.files:
            named = path.parent if path.name == "__init__.py" else path
            places[named.stem].append(named.parent)
        return places

    def find(self, importer: Path, dotted: str, level: int = 0) -> Path | None:
        """The file or package folder that an import names, or None if it is not the project's."""
        key = (importer.parent, dotted, level)
        if key not in self._imports:
            self._imports[key] = self._find(importer.parent, dotted.split("."), level)
        return self._imports[key]

    def submodule(self, package: Path, name: str) -> Path | None:
        return self._below(package, [name])

    def _find(self, folder: Path, parts: list[str], level: int) -> Path | None:
        if level:
            start = _upwards(folder)[level - 1 : level]
            return self._below(start[0], [part for part in parts if part]) if start else None
        if parts[0] in _NEVER_VENDORED:
            return None
        is_library = parts[0] in _LIBRARIES
        upwards = _upwards(folder)
        bases = [base for base in upwards if not self._is_package(base)]
        bases += [base / "src" for base in bases]
        if not is_library:
            # A script inside a package imports from its own folder when it is run directly.
            bases += [base for base in upwards if self._is_package(base)]
            elsewhere = self._by_name.get(parts[0], [])
            if len(elsewhere) == 1 and not self._is_package(elsewhere[0]):
                bases += elsewhere
        elif parts[0] in sys.stdlib_module_names:
            bases = bases[:1]
        for base in bases:
            top = self._below(base, parts[:1])
            # An installed library wins over a bare folder of the same name.
            if top is None or (is_library and top not in self._known and not self._is_package(top)):
                continue
            if found := self._below(base, parts):
                return found
            if is_library:
                return top
        return None

    def _is_package(self, folder: Path) -> bool:
        return folder / "__init__.py" in self._known

    def _below(self, base: Path, parts: list[str]) -> Path | None:
        path = base.joinpath(*parts)
        if parts and not self._is_package(path):
            file = path.with_name(path.name + ".py")
            if file in self._known:
                return file
        return path if path in self._folders else None


def _upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]
