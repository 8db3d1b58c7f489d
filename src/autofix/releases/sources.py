"""The Python source of one release, or the reason why it cannot be had."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from autofix.errors import AutofixError


class UnavailableError(AutofixError):
    """An index or an archive cannot be used. The message holds no credentials."""


@dataclass(frozen=True)
class Unavailable:
    reason: str


@dataclass(frozen=True, eq=False)
class Sources:
    name: str
    version: str
    files: Mapping[str, str] = field(repr=False)
    """The text of each `.py` and `.pyi` file, by the path at which it would be installed."""
    compiled: frozenset[str] = frozenset()
    """The modules that are compiled code. An sdist shows only those written in Cython."""
    licence: str = ""
    """Its short name, if the metadata gives one."""
    licence_text: str = field(default="", repr=False)
    """The licence and notice files."""
    archive: str = ""
    """The name of the file that was read."""

    @cached_property
    def modules(self) -> dict[str, str]:
        """The path of each module that has source, by its dotted name."""
        paths = sorted((path for path in self.files if path.endswith(".py")), key=len)
        return {module_name(path): path for path in paths}

    @cached_property
    def packages(self) -> frozenset[str]:
        """The dotted name of each folder, whether or not it has an `__init__.py`."""
        folders = {path.rpartition("/")[0].replace("/", ".") for path in self.files}
        folders |= {name.rpartition(".")[0] for name in self.compiled}
        parts = (folder.split(".") for folder in folders if folder)
        return frozenset(".".join(each[: end + 1]) for each in parts for end in range(len(each)))

    def has(self, module: str) -> bool:
        return module in self.modules or module in self.packages or module in self.compiled

    def text(self, module: str) -> str | None:
        """Returns None for a module that is missing or compiled, and "" for a bare folder."""
        if path := self.modules.get(module):
            return self.files[path]
        return "" if module in self.packages and module not in self.compiled else None


def module_name(path: str) -> str:
    """Both `a/b/__init__.py` and `a/b.cpython-37m-darwin.so` give `a.b`."""
    folder, _, name = path.rpartition("/")
    parts = [*folder.split("/"), name.partition(".")[0]]
    return ".".join(part for part in parts if part not in ("", "__init__"))
