"""What a run may consult outside the project, with `--python` and `--download`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from autofix.engine.diagnostics import NotDownloaded, WrittenFor
from autofix.engine.registry import known_packages
from autofix.engine.settings import Settings
from autofix.rules.rule import Option
from autofix.semantic.target import Target
from autofix.source.discovery import Tree

if TYPE_CHECKING:
    from autofix.environment.environment import Environment
    from autofix.releases.releases import Releases


class Lookups:
    """One object serves all the plans of a run, so that nothing is looked up twice."""

    def __init__(self, settings: Settings, tree: Tree) -> None:
        self._settings, self._tree = settings, tree

    @property
    def options(self) -> set[Option]:
        given: dict[Option, object] = {
            "python": self._settings.python is not None,
            "download": self._settings.download,
        }
        return {option for option, value in given.items() if value}

    @cached_property
    def environment(self) -> Environment | None:
        if (python := self._settings.python) is None:
            return None
        from autofix.environment.environment import Environment

        return Environment(python, self._tree.roots, self._settings.cache)

    @cached_property
    def releases(self) -> Releases | None:
        if not self._settings.download:
            return None
        from autofix.releases.releases import Releases

        # No settings file can name a catalogue file, so the project has no say in this list.
        packages = known_packages(self._settings.codemods, self._settings.cache)
        known = {package.on_index(top) for package in packages for top in package.imports}
        known.update(self.environment.installed if self.environment else ())
        return Releases(known.__contains__, self._tree.roots, cache=self._settings.cache)

    @property
    def old_releases(self) -> list[WrittenFor]:
        return [WrittenFor(*each) for each in sorted(self.releases.chosen)] if self.releases else []

    @property
    def not_downloaded(self) -> tuple[NotDownloaded, ...]:
        problems = self.releases.problems.items() if self.releases else ()
        return tuple(NotDownloaded(tuple(sorted(names)), reason) for reason, names in problems)

    @cached_property
    def target(self) -> Sequence[str]:
        """The requirements of the settings, and the installed release of each other package."""
        settings, environment = self._settings, self.environment
        if environment is None:
            return settings.target
        stated = Target.parse(settings.target, known_packages(settings.codemods, settings.cache))
        versions = {**environment.installed, "python": environment.python_version}
        return [*settings.target, *stated.requirements_for(versions)]

    @property
    def cache_key(self) -> Sequence[str]:
        """Changes whenever the results of a check may."""
        fingerprint = self.environment.fingerprint if self.environment else ""
        return [*self.target, *sorted(self.options), fingerprint]

    def close(self) -> None:
        """Ends the environment's processes, and stores its answers."""
        if environment := vars(self).get("environment"):
            environment.close()
