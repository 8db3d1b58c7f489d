"""What a run may consult outside the project, with `--python` and `--download`."""

from __future__ import annotations

from collections.abc import Sequence

from autofix.engine.settings import Settings
from autofix.rules.rule import Option
from autofix.source.discovery import Tree


class Lookups:
    """One object serves all the plans of a run, so that nothing is looked up twice."""

    def __init__(self, settings: Settings, tree: Tree) -> None:
        self._settings, self._tree = settings, tree

    @property
    def options(self) -> set[Option]:
        given: dict[Option, object] = {
            "python": self._settings.python,
            "download": self._settings.download,
        }
        return {option for option, value in given.items() if value}

    @property
    def target(self) -> Sequence[str]:
        return self._settings.target

    @property
    def cache_key(self) -> Sequence[str]:
        """Changes whenever the results of a check may."""
        return [*self.target, *sorted(self.options), str(self._settings.python)]
