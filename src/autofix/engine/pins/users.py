"""Passes what a mended file needs on to the files that run it, which may have their own pins."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from autofix.engine.workspace import Workspace
from autofix.semantic.layout import Layout
from autofix.source.discovery import Tree
from autofix.source.file import Unreadable, is_notebook
from autofix.source.magics import magics

_SCRIPT = re.compile(rb"[\w./-]+\.py\b")


class Users:
    def __init__(
        self, imports: Mapping[Path, Collection[str]], tree: Tree, workspace: Workspace
    ) -> None:
        self._roots, self._workspace = tree.roots, workspace
        self._of: dict[Path, set[Path]] = defaultdict(set)
        layout = Layout(tree.files)
        for file, names in imports.items():
            used = [layout.candidate(str(file.parent), name, 0)[0] for name in names]
            if is_notebook(file):
                # A notebook that imports nothing installs for the code around it.
                used += self._scripts(file) if names else [file.parent, *self._scripts(file)]
            for path in filter(None, used):
                self._of[path].add(file)

    def sharing(self, needs: Mapping[Path, set[str]]) -> dict[Path, set[str]]:
        """Returns the needs of each file, with those of all that it imports or starts."""
        shared = {file: set(own) for file, own in needs.items()}
        waiting = list(shared)
        while waiting:
            if is_notebook(file := waiting.pop()):
                continue
            for user in (each for path in (file, *file.parents) for each in self._of[path]):
                if not shared[file] <= shared.get(user, set()):
                    shared.setdefault(user, set()).update(shared[file])
                    waiting.append(user)
        return shared

    def _scripts(self, notebook: Path) -> Iterator[Path]:
        """Yields the files that lines such as `!python train.py` may mean."""
        with suppress(Unreadable):
            cells = (cell for cell in self._workspace.open(notebook).cells if b".py" in cell.data)
            lines = b"\n".join(line for cell in cells for line in magics(cell.data))
            for name in _SCRIPT.findall(lines):
                for folder in (notebook.parent, *self._roots):
                    yield Path(os.path.normpath(folder / name.decode()))
