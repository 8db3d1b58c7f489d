"""The environment that the code must run in, as questions that can be asked of it."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from autofix.environment.distributions import (
    Distribution,
    copies_of,
    installed_on,
    modules_on,
)
from autofix.environment.interpreter import Lost, Probe, locate, survey
from autofix.environment.members import Member, OwnCall, Parameter, Signature
from autofix.environment.memory import Memory
from autofix.errors import AutofixError
from autofix.source.requirements import canonical

_MOST_PROBES = 32
_MOST_LOSSES = 3
"""A library is given up once this many of its modules have ended the probe."""


class Environment:
    """Each library is asked in a process of its own, so that none can change another's answers."""

    def __init__(
        self, python: str | os.PathLike[str], roots: Sequence[Path] = (), cache: bool = True
    ) -> None:
        """Nothing under `roots`, the project's folders, is imported. Raises AutofixError."""
        self.python = locate(python)
        self._roots = [root.resolve() for root in roots]
        try:
            found = survey(self.python, self._roots)
        except Lost as lost:
            raise AutofixError(f"--python {self.python} cannot be used: {lost.reason}") from None
        self.python_version: str = ".".join(map(str, found["version"]))
        self.platform: dict[str, str] = found["platform"]
        """The values of `sys.platform`, `os.name` and `platform.system()`."""
        self.path: tuple[str, ...] = tuple(found["path"])
        """The interpreter's `sys.path`, without the project."""
        present = installed_on(self.path)
        copies = copies_of(self._roots, present.values())
        self.own_modules = frozenset(module for each in copies for module in each.modules)
        """The top-level modules of an installed copy of the project."""
        self.modules = modules_on(self.path) - self.own_modules
        """The top-level modules and packages of the libraries, without namespace packages."""
        self.distributions: dict[str, Distribution] = {
            name: each for name, each in present.items() if each not in copies
        }
        self.installed = {name: each.version for name, each in self.distributions.items()}
        """The version of each distribution, by its canonical name."""
        # Projects share the answers, unless the fence around one may have shaped them.
        fenced = [*map(str, self._roots)] if copies or found["is_fenced"] else []
        identity = [self.python, self.python_version, self.path, fenced, sorted(self.own_modules)]
        self._memory = Memory(identity, self.path, cache)
        self.fingerprint = self._memory.fingerprint
        """It changes whenever an answer may."""
        self._probes: dict[str, Probe] = {}
        self._members: dict[tuple[str, ...], Member] = {}

    def distributions_of(self, top_module: str) -> list[str]:
        """The canonical names of the installed distributions that hold a top-level module."""
        if "holders" not in self._memory.answers:
            holders = defaultdict(list)
            for name, distribution in self.distributions.items():
                for module in distribution.modules:
                    holders[module].append(name)
            self._memory.keep("holders", holders)
        return list(self._memory.answers["holders"].get(top_module, ()))

    def version_of(self, distribution: str) -> str | None:
        """Takes any spelling of a distribution's name, and `python`."""
        name = canonical(distribution)
        return self.python_version if name == "python" else self.installed.get(name)

    def look_up(self, dotted: str) -> Member:
        """A submodule counts as a member of its package, whether or not that imports it."""
        return self._member("name", dotted)

    def import_module(self, dotted: str) -> Member:
        """As `look_up`, for the name in `import a.b` or `from a.b import c`."""
        return self._member("module", dotted)

    def method(self, cls: str, name: str) -> Member:
        """As `look_up`, for a member of an instance of the class."""
        return self._member("method", cls, name)

    def own_calls(self, cls: str, method: str) -> list[OwnCall]:
        """The calls that the methods of a class make of `self.method`."""
        calls = self._ask("calls", cls, method)
        rows = calls if isinstance(calls, list) else []
        return [OwnCall(caller, count, (*names,), *rest) for caller, count, names, *rest in rows]

    def users_of(self, cls: str, method: str) -> list[str]:
        """The methods of a class that name one of its others."""
        users = self._ask("users", cls, method)
        return users if isinstance(users, list) else []

    def assigns(self, cls: str, name: str) -> bool:
        """Whether the libraries of a class may set such an attribute on an object, from outside."""
        return self._ask("assigns", cls, name) is not False

    def is_added_by(self, module: str, dotted: str) -> bool:
        """Whether importing a module puts in a name that is missing without it."""
        return self._ask("added", module, dotted) is True

    def imports_after(self, earlier: str, module: str) -> bool:
        """Whether a module imports once another has, as an extension of torch does after torch."""
        key = f"after {earlier} {module}"
        if key not in self._memory.answers:
            works = False
            # The library's usual process must not see the other one.
            with suppress(Lost), closing(Probe(self.python, self._roots, self.own_modules)) as both:
                both.ask("module", earlier)
                works = (both.ask("module", module) or {}).get("status") == "present"
                self._memory.watch(both.files)
            self._memory.keep(key, works)
        return bool(self._memory.answers[key])

    def close(self) -> None:
        """Ends the processes and stores the answers. A later question starts what it needs."""
        for library in list(self._probes):
            self._end(library)
        self._memory.save()

    def _member(self, *question: str) -> Member:
        if question not in self._members:
            reply = self._ask(*question) or {"name": ".".join(question[1:]), "status": "unknown"}
            fields: dict[str, Any] = {k: (*v,) if type(v) is list else v for k, v in reply.items()}
            fields |= {key: _signature(reply.get(key)) for key in ("parameters", "unwrapped")}
            self._members[question] = Member(**fields)
        return self._members[question]

    def _ask(self, kind: str, dotted: str, *more: str) -> Any:
        memory, key = self._memory, " ".join([kind, dotted, *more])
        if key in memory.answers:
            return memory.answers[key]
        for name, loss in memory.losses.items():
            if f"{dotted}.".startswith(f"{name}."):
                return loss
        top = dotted.partition(".")[0]
        library = "" if top in sys.stdlib_module_names else top
        try:
            answer = self._probe(library).ask(kind, dotted, *more)
        except Lost as lost:
            self._end(library)
            is_hopeless = sum(name.startswith(f"{top}.") for name in memory.losses) >= _MOST_LOSSES
            name = lost.reading if f"{dotted}.".startswith(f"{lost.reading}.") else dotted
            status = "broken" if lost.is_fault and lost.reading and not is_hopeless else "unknown"
            answer = {"name": top if is_hopeless else name, "status": status, "reason": lost.reason}
            memory.keep_loss(answer["name"], answer)
            return answer
        memory.keep(key, answer)
        if isinstance(answer, dict):
            memory.watch_variables(answer.get("variables", ()))
            if library and answer["status"] == "not installed":
                self._end(library)
        return answer

    def _probe(self, library: str) -> Probe:
        """The processes are kept in the order of their last use."""
        probe = self._probes.pop(library, None)
        if len(self._probes) >= _MOST_PROBES:
            self._end(next(iter(self._probes)))
        self._probes[library] = probe or Probe(self.python, self._roots, self.own_modules)
        return self._probes[library]

    def _end(self, library: str) -> None:
        if probe := self._probes.pop(library, None):
            probe.close()
            self._memory.watch(probe.files)


def _signature(rows: list[list[Any]] | None) -> Signature | None:
    return None if rows is None else tuple(Parameter(*row) for row in rows)
