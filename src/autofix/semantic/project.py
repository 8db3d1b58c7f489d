"""The files of a project, parsed on demand. It records each query, for the cache."""

from __future__ import annotations

import ast
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from autofix.semantic.layout import Layout
from autofix.semantic.module import Module, Site
from autofix.semantic.plan import Plan
from autofix.source.file import SourceFile, Unreadable, is_licence
from autofix.source.option_files import is_option_file, option_files
from autofix.source.reading import read_source
from autofix.source.words import WordIndex, changed_words, code_of

if TYPE_CHECKING:
    from autofix.environment.environment import Environment
    from autofix.releases.releases import Releases
    from autofix.semantic.dating import Dating, Verdict

CONFIG, DATE, OPTIONS, PIN = "config", "date", "options", "pin"
CONTENT, FILES, IMPORT, MEMBER, ROOTS, WORD = "content files import member roots word".split()
Query = tuple[str, ...]
"""One of those kinds, then its arguments."""

# Syntax trees take about 35 times the memory of their source.
_PARSED_BYTES_KEPT = 16_000_000
_READ_BYTES_KEPT = 32_000_000
_T = TypeVar("_T")


class Project:
    def __init__(
        self, files: Sequence[Path], roots: Sequence[Path] = (), installed: Set[str] = frozenset()
    ) -> None:
        self.consulted: set[Path] = set()
        """The files whose syntax trees were asked for since `begin_file`."""
        self.skimmed: set[Path] = set()
        self.sought: set[bytes] = set()
        """Of the `skimmed` files, the check has seen only the code around these words."""
        self.asked: set[Query] = set()
        """All that was asked since `begin_file`. A file's result follows from the answers."""
        self.exhausted: set[Site] = set()
        """The functions and scripts whose analysis has run out of budget since `begin_file`."""
        self.dating: Callable[[], Dating] | None = None
        """Gives the one object that reads pins and dates. Most runs never need it."""
        self.environment: Environment | None = None
        """The one that `--python` names. Only the main process has it."""
        self.releases: Releases | None = None
        """The package index, with `--download`. Only the main process has it."""
        self.verdicts: set[tuple[str, str, str]] = set()
        """The package, basis and evidence of each `verdict` since `begin_file`."""
        self.translated: set[Path] = set()
        """The files that were Python 2 when the run began."""
        self.plan = Plan()
        self.edited: dict[Path, bytes] = {}
        self.words = WordIndex(files, self._searchable)
        self.layout = Layout(files, installed)
        self._files, self._roots = files, roots
        self._modules: dict[Path, Module | SyntaxError | Unreadable] = {}
        self._parsed_bytes = 0
        self._code: dict[Path, bytes] = {}
        self._edited_code: dict[Path, bytes] = {}
        self._contents: dict[Path, bytes] = {}
        self._read_bytes = 0
        self._requests: Counter[Path] = Counter()
        self._lasting: dict[object, tuple[Any, tuple[set[Any], ...]]] = {}
        self._matches: dict[tuple[str, ...], dict[Path, bool]] = defaultdict(dict)
        self._config_keys: dict[str, set[str]] | None = None
        self._option_texts: dict[Path, bytes] | None = None
        self._option_files: dict[Path, Module] = {}

    @property
    def files(self) -> Sequence[Path]:
        self.asked.add((FILES,))
        return self._files

    @property
    def roots(self) -> Sequence[Path]:
        """The top of the repository, or else of what was given."""
        self.asked.add((ROOTS,))
        return self._roots

    def begin_file(self, path: Path) -> None:
        """Starts a check. Trees are dropped only here, so nodes keep their identity during one."""
        self.consulted, self.asked, self.exhausted = set(), set(), set()
        self.skimmed, self.sought = set(), set()
        self.verdicts = set()
        self._drop_trees(path)

    @contextmanager
    def lasting(self, key: object, make: Callable[[], _T]) -> Iterator[_T]:
        """Lends an analysis that the checks share until an edit. It needs a model of its own.

        What it asks inside the block is recorded with it, and counts for each check that uses it.
        """
        if key not in self._lasting:
            self._lasting[key] = make(), (set(), set(), set(), set())
        # It is put back only if the block ends well.
        value, record = self._lasting.pop(key)
        outer: tuple[set[Any], ...] = self.consulted, self.skimmed, self.sought, self.asked
        self.consulted, self.skimmed, self.sought, self.asked = record
        try:
            yield value
        finally:
            self.consulted, self.skimmed, self.sought, self.asked = outer
            for whole, part in zip(outer, record, strict=True):
                whole.update(part)
        self._lasting[key] = value, record

    def _drop_trees(self, wanted: Path) -> None:
        """Drops the least recently used trees, and last those that several checks asked for."""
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
            self._lasting = {k: v for k, v in self._lasting.items() if path not in v[1][0]}

    def edit(self, edited: Mapping[Path, bytes]) -> dict[Path, set[bytes]]:
        """Serves these bytes from now on, and returns the words on the lines that have changed.

        A file that a fix has made joins the project.
        """
        edited = {path: data for path, data in edited.items() if not is_licence(path)}
        options = set(filter(is_option_file, edited.keys() - self.layout.known))
        self.edited |= {path: edited[path] for path in options}
        if new := edited.keys() - self.layout.known - options:
            self._files = sorted([*self._files, *new])
            self.layout = Layout(self._files, self.layout.installed)
        changed = {path: set[bytes]() for path in edited}
        for path, data in edited.items():
            if self.edited.get(path) != data:
                old = self._edited_code[path] if path in self.edited else self._searchable(path)
                self.edited[path], self._edited_code[path] = data, code_of(SourceFile(path, data))
                self._drop(path)
                self._lasting.clear()
                for results in self._matches.values():
                    results.pop(path, None)
                self.words.edit(path, self._edited_code[path])
                changed[path] = changed_words(old, self._edited_code[path])
        return changed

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
        """Returns the file without its prose, to tell whether it is worth parsing."""
        self.asked.add((CONTENT, str(path)))
        return self._edited_code[path] if path in self.edited else self._searchable(path)

    def matching(self, paths: Iterable[Path], *patterns: str) -> list[Path]:
        """Returns the files whose code has one of the patterns. Many checks ask the same."""
        known, found = self._matches[patterns], []
        for path in paths:
            self.asked.add((CONTENT, str(path)))
            if (is_match := known.get(path)) is None:
                code = self.code(path)
                is_match = known[path] = any(re.search(os.fsencode(p), code) for p in patterns)
            if is_match:
                found.append(path)
        return found

    def parse(self, path: Path) -> Module:
        """Raises SyntaxError or Unreadable."""
        if path not in self.consulted:
            self._request(path)
            self.consulted.add(path)
        return self._parsed(path)

    def skim(self, path: Path, word: str) -> Module | None:
        """Returns a file's module, for a yes or no that only the lines with `word` decide.

        An edit elsewhere in the file then spares this check a repeat. To use a node, ask `module`.
        """
        if path not in self.consulted:
            self._request(path)
            self.skimmed.add(path)
            self.sought.add(word.encode())
            with suppress(SyntaxError, Unreadable):
                if not (module := self._parsed(path)).source.faulty_cells:
                    return module
        return self.module(path)

    def _request(self, path: Path) -> None:
        if path not in self.skimmed:
            self._requests[path] += 1
            self.asked.add((CONTENT, str(path)))
            if path in self._modules:
                self._modules[path] = self._modules.pop(path)

    def _parsed(self, path: Path) -> Module:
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
        """Returns the module of a file or a package folder, if it has one that parses."""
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
        """Returns an empty module for a fix to fill, where the project has no file."""
        self.consulted.add(path)
        self.asked.add((CONTENT, str(path)))
        return Module(SourceFile(path, b""), ast.Module([], []))

    def mentioning(self, *words: str) -> Collection[Path]:
        """Returns the files that hold all these whole words, in code or in a short string."""
        self.asked.update((WORD, word) for word in words)
        fewest, *others = sorted(map(self.words.find, words), key=len)
        for found in others:
            fewest = [path for path in fewest if path in found]
        return fewest

    def find(self, importer: Path, dotted: str, level: int = 0) -> Path | None:
        """Returns the file or package folder that an import names, if it is the project's."""
        folder = self.layout.start_of(str(importer))
        self.asked.add((IMPORT, folder, dotted, str(level)))
        return self.layout.find(folder, dotted, level, lambda: b"sys.path" in self.code(importer))

    def has_top_level(self, name: str) -> bool:
        """Whether some folder that is no package has a module of that name, for `sys.path`."""
        self.asked.add((FILES,))
        return self.layout.has_top_level(name)

    def has_name(self, dotted: str) -> bool:
        """Whether an import of the name would find a file or folder from any of the folders."""
        self.asked.add((FILES,))
        return self.layout.has_name(dotted)

    def verdict(self, path: Path, since: str) -> Verdict:
        """Tells whether a file was written before a release, such as "pillow 7.0"."""
        assert self.dating
        self.asked.add((DATE, str(path), since))
        verdict = self.dating().verdict(path, since)
        self.verdicts.add((since.split()[0], verdict.basis, verdict.evidence))
        return verdict

    def pinned(self, path: Path, distribution: str) -> tuple[int, ...]:
        assert self.dating
        self.asked.add((PIN, str(path), distribution))
        return self.dating().pinned(path, distribution)

    def config_keys(self, section: str) -> set[str]:
        """Returns the keys that the YAML and JSON files near the code have in such a section."""
        self.asked.add((CONFIG, section))
        if self._config_keys is None:
            from autofix.source.config_files import config_keys

            self._config_keys = config_keys({*self._roots, *(path.parent for path in self._files)})
        return self._config_keys.get(section, set())

    def option_texts(self) -> dict[Path, bytes]:
        """Returns each configuration file and shell script, as the fixes so far leave it."""
        self.asked.add((OPTIONS,))
        if self._option_texts is None:
            self._option_texts = option_files(self._roots)
        texts = (each for each in self._option_texts.items() if each[0] not in self.layout.known)
        return {path: self.edited.get(path, data) for path, data in texts}

    def option_files(self, words: Iterable[str]) -> Iterator[Module]:
        """Yields those that hold one of the words, each as a module without statements."""
        wanted = list(map(os.fsencode, words))
        for path, data in self.option_texts().items():
            if any(word in data for word in wanted):
                self.consulted.add(path)
                self.asked.add((CONTENT, str(path)))
                if path not in self._option_files or self._option_files[path].source.data != data:
                    source = SourceFile(path, data, "utf-8")
                    self._option_files[path] = Module(source, ast.Module([], []), b"")
                yield self._option_files[path]

    def submodule(self, package: Path, name: str) -> Path | None:
        self.asked.add((MEMBER, str(package), name))
        return self.layout.below(package, [name])
