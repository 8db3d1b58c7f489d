"""Finds the pins that govern a file, in the files as the fixes leave them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from autofix.engine.workspace import Workspace
from autofix.semantic.target import Target
from autofix.source.file import Unreadable, is_notebook
from autofix.source.pins import Pin, lock_files, pins_in, pins_near, pins_of_lock, pins_of_notebook
from autofix.source.requirements import Requirement, canonical

_Scope = dict[str, list[Pin]]
"""The pins of one folder or notebook, by library."""


class Governing:
    def __init__(self, roots: Sequence[Path], target: Target, workspace: Workspace) -> None:
        self._roots, self._target, self._read = roots, target, workspace.open
        self._of_folder, self._of_notebook = cache(self._folder), cache(self._notebook)
        self._scopes = cache(self._scopes_around)

    def library(self, name: str) -> str:
        """The catalogue's name for a distribution, or else its canonical one."""
        package = self._target.distribution(name)
        return package.name if package else canonical(name)

    def has_pins(self, file: Path) -> bool:
        return bool(self._scopes(self.place(file)))

    def differ(self, files: Iterable[Path]) -> bool:
        """Whether some of these files are under other pins than the rest."""
        places = {self.place(file) for file in files}
        return len({tuple(map(id, self._scopes(place))) for place in places}) > 1

    def place(self, file: Path) -> Path:
        """What decides which pins govern a file: a notebook itself, and else the folder."""
        return file if is_notebook(file) else file.parent

    def pins(self, place: Path, library: str) -> list[Pin]:
        """Returns those of the nearest notebook or folder that bounds the library."""
        return next((scope[library] for scope in self._scopes(place) if library in scope), [])

    def beside(self, pin: Pin) -> list[Pin]:
        """Returns all the pins of the same file."""
        root = next(root for root in self._roots if pin.path.is_relative_to(root))
        is_own = is_notebook(pin.path)
        scope = self._of_notebook(pin.path) if is_own else self._of_folder(pin.path.parent, root)
        return [each for pins in scope.values() for each in pins if each.path == pin.path]

    def _scopes_around(self, place: Path) -> list[_Scope]:
        if not (root := next((root for root in self._roots if place.is_relative_to(root)), None)):
            return []
        own = self._of_notebook(place) if is_notebook(place) else self._of_folder(place, root)
        outer = self._scopes(place.parent) if place != root else []
        return [own, *outer] if own else outer

    def _folder(self, folder: Path, root: Path) -> _Scope:
        locked = (pin for path in lock_files(folder) for pin in pins_of_lock(path, self._read))
        listed = [*pins_in(folder, root, self._read), *pins_near(folder, root, self._read)]
        return self._scope([*dict.fromkeys(listed), *locked])

    def _notebook(self, file: Path) -> _Scope:
        with suppress(Unreadable):
            return self._scope(pins_of_notebook(self._read(file)))
        return {}

    def _scope(self, pins: Sequence[Pin]) -> _Scope:
        scope = defaultdict(list)
        for pin in pins:
            # `sklearn==0.0` is a stand-in that installs the newest scikit-learn.
            is_stand_in = pin.requirement == ("sklearn", (0, 0), (0, 1))
            if pin.requirement != Requirement(pin.requirement.name) and not is_stand_in:
                scope[self.library(pin.requirement.name)].append(pin)
        return dict(scope)
