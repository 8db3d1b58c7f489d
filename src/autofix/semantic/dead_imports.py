"""Dates a file by an import that it always runs, and that a release made impossible."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from autofix.semantic.fallbacks import names_read
from autofix.semantic.module import Import
from autofix.semantic.names import Names
from autofix.semantic.packages import Package, Release
from autofix.semantic.project import Project
from autofix.semantic.target import split_release

_IMPORT = re.compile(rb"^(?:from|import)\b(?:\\\r?\n|[^\n(])*(?:\([^)]*)?", re.MULTILINE)


class DeadImports:
    """An old name in a function proves less, as maintained files have code that nobody calls."""

    def __init__(self, files: Sequence[Path], roots: Sequence[Path]) -> None:
        # This project never sees the fixes, which remove the evidence.
        self._project = Project(files, roots)

    def first(self, file: Path, package: Package, release: Release) -> str | None:
        """A name that the file imports, and that the package had lost by this release."""
        self._project.begin_file(file)
        lines = b" ".join(_IMPORT.findall(self._project.code(file)))
        words = {word.decode() for word in re.findall(rb"\w+", lines)}
        if words.isdisjoint(package.imports):
            return None
        gone = {
            name
            for name, since in package.removed.items()
            if words.issuperset(name.split("."))
            and split_release(since)[0] == package.name
            and split_release(since)[1] <= release
        }
        return next((name for name in self._imported(file) if name in gone), None) if gone else None

    def _imported(self, file: Path) -> Iterator[str]:
        """The library names that the file's top level imports, and the modules on their way."""
        if module := self._project.module(file):
            names = Names(self._project)
            for statement in module.tree.body:
                if isinstance(statement, Import):
                    for name in filter(None, names_read(names, module, statement)):
                        yield from accumulate(name.split("."), "{}.{}".format)
