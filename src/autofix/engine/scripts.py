"""A project's entry scripts, and the open errors that each reaches through its imports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from autofix.engine.diagnostics import Diagnostic
from autofix.engine.ignored_imports import IgnoredImport
from autofix.engine.workspace import display_path
from autofix.semantic.layout import Layout
from autofix.semantic.outline import Imported, Outline
from autofix.source.file import is_notebook

_NO_SCRIPTS = ("__init__.py", "setup.py", "conf.py", "conftest.py", "test_*.py", "*_test.py")
"""Tools load these. One that acts like a script is still one, unless it imports a test runner."""
_RUNNERS = frozenset({"unittest", "pytest", "setuptools", "distutils"})


@dataclass(frozen=True)
class Script:
    path: str
    errors: tuple[Diagnostic, ...]
    """Those that it meets as it starts, in that order, and then those that it may reach."""
    fails_early: bool
    """The first error is met as the script starts."""
    unchecked: tuple[str, ...]
    """The files that it loads, itself included, and that were skipped, ignored or not given."""


class ImportGraph:
    def __init__(
        self,
        outlines: Mapping[Path, Outline],
        skipped: Set[Path],
        layout: Layout,
        ignored: Iterable[IgnoredImport],
    ) -> None:
        self._outlines, self._skipped, self._layout = outlines, skipped, layout
        self._ignored: dict[Path, set[Path]] = defaultdict(set)
        for each in ignored:
            self._ignored[each.importer].add(each.path)

    def scripts(self, errors: Iterable[Diagnostic]) -> list[Script]:
        by_file: dict[Path, list[Diagnostic]] = defaultdict(list)
        for error in errors:
            if error.file:
                by_file[error.file].append(error)
        unchecked = self._skipped | (self._importers.keys() - self._outlines.keys())
        leading = self._leading_to(by_file.keys() | unchecked | self._ignored.keys())
        found = []
        for path in filter(self._is_script, sorted(self._outlines)):
            early = list(self._on_start(path, by_file, leading))
            reached = self._reached(path, leading)
            later = (e for f in reached for e in by_file.get(f, ()) if _runs(e, f == path))
            in_order = tuple({error.id: error for error in (*early, *later)}.values())
            ignored = sorted({each for file in reached for each in self._ignored.get(file, ())})
            gaps = tuple(map(display_path, [*filter(unchecked.__contains__, reached), *ignored]))
            found.append(Script(display_path(path), in_order, bool(early), gaps))
        return found

    def _is_script(self, path: Path) -> bool:
        outline = self._outlines[path]
        if any(fnmatchcase(path.name, each) for each in _NO_SCRIPTS):
            tops = (_top(name) for each in outline.imports for name in each.names.split())
            is_started = outline.reads_arguments and path not in self._importers
            return (outline.has_main or is_started) and _RUNNERS.isdisjoint(tops)
        if outline.has_main or path.name == "__main__.py" or is_notebook(path):
            return True
        return outline.does_work and path not in self._importers

    @cached_property
    def _edges(self) -> dict[Path, list[tuple[int, Imported, Path]]]:
        """For each file, the project's files that it imports, each with its statement's number."""
        files = self._layout.known
        # Most imports name a library, and these words spare them the search.
        words = {word.removesuffix(".py") for file in files for word in file.parts}
        return {
            path: [
                (number, statement, target)
                for number, statement in enumerate(outline.imports)
                if statement.level or any(_top(name) in words for name in statement.names.split())
                for target in self._targets(path, statement)
            ]
            for path, outline in self._outlines.items()
        }

    def _targets(self, importer: Path, statement: Imported) -> Iterator[Path]:
        """Yields the packages before their modules, as Python loads them."""
        layout, folder = self._layout, self._layout.start_of(str(importer))
        outline, start = self._outlines[importer], 0 if statement.level else 1
        dotted = (name.split(".") for name in statement.names.split())
        names = (".".join(parts[:end]) for parts in dotted for end in range(start, len(parts) + 1))
        for name in dict.fromkeys(names):
            if found := layout.find(folder, name, statement.level, lambda: outline.sets_path):
                file = found if found in layout.known else found / "__init__.py"
                if file in layout.known and file != importer:
                    yield file

    @cached_property
    def _importers(self) -> dict[Path, set[Path]]:
        found = defaultdict(set)
        for path, edges in self._edges.items():
            for _, _, target in edges:
                found[target].add(path)
        return dict(found)

    def _leading_to(self, files: Set[Path]) -> set[Path]:
        """Returns the files with all that import them. No other file needs a visit."""
        found, waiting = set(files), list(files)
        while waiting:
            new = self._importers.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    def _reached(self, script: Path, leading: Set[Path]) -> list[Path]:
        """Returns the files that a script may load, the nearest first."""
        found, seen = [script], {script}
        for path in found:
            for _, statement, target in self._edges.get(path, ()):
                is_run = path == script or not statement.needs_main
                if is_run and target in leading and target not in seen:
                    seen.add(target)
                    found.append(target)
        return found

    def _on_start(
        self, script: Path, errors: Mapping[Path, Sequence[Diagnostic]], leading: Set[Path]
    ) -> Iterator[Diagnostic]:
        """Yields the errors in code that always runs, in the order in which Python gets there."""
        seen = set[Path]()
        waiting: list[Path | Diagnostic] = [script]
        while waiting:
            if isinstance(step := waiting.pop(), Diagnostic):
                yield step
            elif step in leading and step not in seen:
                seen.add(step)
                waiting += reversed(self._steps(step, errors.get(step, ()), step == script))

    def _steps(
        self, path: Path, errors: Sequence[Diagnostic], is_script: bool
    ) -> list[Path | Diagnostic]:
        steps: list[tuple[int, Path | Diagnostic]] = [
            (error.timing.imports_before, error)
            for error in errors
            if error.timing.is_sure and _runs(error, is_script)
        ]
        for number, statement, target in self._edges.get(path, ()):
            if statement.is_sure and (is_script or not statement.needs_main):
                steps.append((number, target))
        return [step for _, step in sorted(steps, key=lambda pair: pair[0])]


def _runs(error: Diagnostic, is_in_script: bool) -> bool:
    return is_in_script or not error.timing.needs_main


def _top(dotted: str) -> str:
    return dotted.partition(".")[0]
