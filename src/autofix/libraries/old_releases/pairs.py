"""An old release of a library, side by side with what the code must run on."""

from __future__ import annotations

import sys
from functools import cached_property
from typing import Any

from autofix.environment.members import Member
from autofix.libraries.old_releases.today import is_defunct, once, todays_api, todays_sources
from autofix.releases.definitions import Reader, reader_of
from autofix.releases.sources import Sources
from autofix.rules.facts import Facts
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer


class Today:
    """The environment. Without one, only the target release of the one library is read."""

    def __init__(self, top: str, facts: Facts) -> None:
        self._top, self._api = top, todays_api(top, facts)
        self._environment = facts.environment

    def look_up(self, dotted: str) -> Member:
        api = self._api if dotted.partition(".")[0] == self._top else self._environment
        return api.look_up(dotted) if api else Member(dotted, "unknown")


class Pair:
    def __init__(self, top: str, sources: Sources, facts: Facts) -> None:
        self.top, self._facts = top, facts
        self.old, self.today = reader_of(sources), Today(top, facts)
        self.title = f"{sources.name} {sources.version}"
        self.is_defunct = is_defunct(top, facts)
        self.memo: dict[object, Any] = {}

    @cached_property
    def new(self) -> Reader | None:
        """Today's source, if it can be had."""
        sources = todays_sources(self.top, self._facts)
        return reader_of(sources) if sources else None

    @property
    def has_newer_python(self) -> bool:
        """Whether the environment's Python may have syntax that autofix's lacks."""
        environment = self._facts.environment
        version = environment.python_version.split(".")[:2] if environment else ()
        return tuple(map(int, version)) > sys.version_info[:2]

    def is_installed(self, dotted: str) -> Answer:
        """Whether the package that has a name can be imported where the code is to run."""
        top, facts = dotted.partition(".")[0], self._facts
        if top in sys.stdlib_module_names or top == "builtins" or top in self.old.modules:
            return YES
        if facts.environment:
            status = facts.environment.look_up(top).status
            return YES if status == "present" else UNKNOWN if status == "unknown" else NO
        return YES if top in ("numpy", "torch") and facts.references.is_named(top) else UNKNOWN


def pair_of(top: str, sources: Sources, facts: Facts) -> Pair:
    return once(facts, (Pair, top, sources), lambda: Pair(top, sources, facts))
