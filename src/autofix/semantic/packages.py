"""What the catalogue says of a library as a whole: its releases, its names and its classes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

Release = tuple[int, int]
_Names = Callable[[], Mapping[str, str]]
_TOKEN = re.compile(r"[{},]|\s+|[^{},\s]+")


class Package:
    def __init__(
        self,
        table: Mapping[str, Any],
        gone: _Names,
        successors: _Names,
        called: Callable[[], list[str]],
    ) -> None:
        """`table` is a file's `[library]`, and `gone` gives the names that its changes remove."""
        self._table, self._gone = table, gone
        self.successors = cache(successors)
        """Gives the names that its changes lead to, each with a release that surely has it."""
        self.called = cache(called)
        """Gives the functions and methods whose calls have a change. A `*` stands for any text."""
        self.name: str = table["name"]
        self.title: str = table.get("title", self.name)
        self.group: str = table.get("group", self.name)
        self.distributions = (self.name, *table.get("distributions", ()))
        """Its names in a requirement."""
        self.imports = tuple(table.get("imports", [self.name]))
        self.is_exhaustive: bool = table.get("exhaustive", False)
        """A name that the catalogue does not list as gone is taken to exist."""
        self.built_for: str = table.get("built_for", "")
        """From this release of another library on, each of its own installs with only one."""
        self.loads: Mapping[str, str] = table.get("loads", {})
        """Its modules that import a library which it does not require, each with that library."""
        self.tied: Sequence[str] = table.get("tied", ())
        """The distributions whose builds fit only some of its releases."""

    @cached_property
    def releases(self) -> dict[Release, str]:
        """The minor releases, oldest first, each with its ISO date or an empty string."""
        found: dict[Release, str] = {}
        for word in self._table["releases"].split():
            span, _, date = word.partition("@")
            first, last = parse_release(span.split("..")[0]), parse_release(span.split("..")[-1])
            if first[0] != last[0]:
                raise ValueError(f"the range {span} spans major releases; write one for each")
            found |= {(first[0], minor): date for minor in range(first[1], last[1] + 1)}
        return dict(sorted(found.items()))

    @cached_property
    def added(self) -> dict[str, str]:
        """The names that code probes for, each with its first release, as "torch 1.8"."""
        return self._by_name(self._table.get("added", {}))

    @cached_property
    def removed(self) -> dict[str, str]:
        """The names for which `hasattr` is false, each with the first release without it."""
        return {**self._gone(), **self._by_name(self._table.get("removed", {}))}

    @cached_property
    def optional(self) -> frozenset[str]:
        """The names that other packages add, so that no release says whether they are there."""
        return frozenset(expand(self._table.get("optional", "")))

    @cached_property
    def makers(self) -> dict[str, list[str]]:
        """For each function, method or attribute, the classes that its result can be of."""
        found: dict[str, list[str]] = {}
        for cls, makers in self._table.get("classes", {}).items():
            for maker in dict.fromkeys([cls, *expand(makers)]):
                found.setdefault(maker, []).append(cls)
        return found

    def on_index(self, top_module: str) -> str | None:
        """The distribution that gives one of its modules, unless the index has none."""
        return self._table.get("on_index", {}).get(top_module, self.name) or None

    def requirements(self, release: Release) -> list[str]:
        """The first releases of other packages that it installs with, as "python 3.8"."""
        rows = self._table.get("requires", {}).items()
        return [
            need for at, row in rows if parse_release(at) <= release for need in row.split(", ")
        ]

    def notes_of(self, release: str) -> str:
        """Where the library describes the changes of a release such as "1.3"."""
        return str(self._table.get("release_notes", "")).replace("{release}", release)

    def _by_name(self, table: Mapping[str, str]) -> dict[str, str]:
        return {name: f"{self.name} {at}" for at, names in table.items() for name in expand(names)}


def parse_release(text: str) -> Release:
    if not (found := re.fullmatch(r"(\d+)\.(\d+)", text)):
        raise ValueError(f"{text!r} is not a minor release such as 1.3")
    return int(found[1]), int(found[2])


def expand(patterns: str) -> Iterator[str]:
    """Splits at spaces and expands braces as a shell does: `a.{b,c} d` gives `a.b`, `a.c`, `d`."""
    yield from filter(None, _choices(iter(_TOKEN.findall(patterns)), is_nested=False))


def _choices(tokens: Iterator[str], is_nested: bool) -> list[str]:
    """Reads up to the brace that closes this list, which commas separate if it is in braces."""
    found: list[str] = []
    stems = [""]
    for token in tokens:
        if token == "}":
            break
        if token == "," or (token.isspace() and not is_nested):
            found, stems = found + stems, [""]
        elif not token.isspace():
            endings = _choices(tokens, is_nested=True) if token == "{" else [token]
            stems = [stem + ending for stem in stems for ending in endings]
    return found + stems
