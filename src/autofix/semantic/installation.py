"""One choice of target releases, and what the libraries then say about themselves."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import total_ordering
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from autofix.semantic.names import Library
from autofix.semantic.target import Target, split_release

_T = TypeVar("_T")
Version = tuple[int, int, int]
# A target names minor releases, and a check such as `>= "1.7.1"` can fall inside one.
_PATCHES = (0, 1, 99)


class Unknown(Exception):
    """The source does not show the value."""


class _Undecided(Exception):
    def __init__(self, package: str) -> None:
        self.package = package


@dataclass
class Installation:
    target: Target
    chosen: dict[str, Version]
    trusting: bool
    """Takes a library name that no table knows for one that the newest release has."""
    questions: int = 0
    """How often it was asked. A value that never asked is a setting, not a version check."""

    def version(self, package: str) -> Version:
        self.questions += 1
        if installed := self._installed(package):
            return installed
        if package in self.chosen:
            return self.chosen[package]
        if package in self.target.ranges:
            raise _Undecided(package)
        return (*self.target.newest(package), 0)

    def is_at_least(self, since: str) -> bool:
        package, release = split_release(since)
        return self.version(package)[:2] >= release

    def has(self, name: str) -> bool | None:
        """Whether a dotted library name exists."""
        self.questions += 1
        target, package = self.target, self.target.package_of(name)
        if target.environment and (found := target.environment.look_up(name)).status != "unknown":
            return found.is_present
        for prefix in _prefixes(name):
            if (gone := target.removed_in(prefix)) and self.is_at_least(gone):
                return False
            if (added := target.added_in(prefix)) and not self.is_at_least(added):
                return False
            if package and prefix in package.optional:
                return None
        if target.added_in(name) or target.removed_in(name):
            return True
        if package and (since := package.successors().get(name)) and self.is_at_least(since):
            return True
        if not self.trusting or (package and not package.is_exhaustive):
            return None
        if package:
            return self.version(package.name)[:2] >= target.newest(package.name) or None
        top = name.partition(".")[0]
        is_open_ended = top != name and top in ("os", "sys", "builtins")
        return (top in sys.stdlib_module_names and not is_open_ended) or None

    def attribute(self, name: str) -> object:
        """The value of a library name where the release decides it, or else the name."""
        owner, _, last = name.rpartition(".")
        package = self.target.package_of(name) if last in _VERSION_ATTRIBUTES else None
        if package or name in _TORCH_VERSION_ALIASES:
            text = self._text(package.name if package else "torch")
            smart = name == "torch.__version__" and self.is_at_least("torch 1.10")
            return TorchVersion(text) if smart else text
        if last in ("PY2", "PY3"):
            return self.version("python")[0] == int(last[2])
        if name == "sys.version_info":
            return _VersionInfo(*self.version("python"))
        if name == "sys.version":
            return self._text("python")
        if name == "sys.hexversion":
            major, minor, micro = self.version("python")
            return major << 24 | minor << 16 | micro << 8 | 0xF0
        if last == "TYPE_CHECKING" and owner in ("typing", "typing_extensions"):
            self.questions += 1
            return False
        return self._of_environment(name) or Library(name)

    def function(self, name: str) -> Callable[..., object]:
        """Our own stand-in for a function that reads or compares versions."""
        last = name.rpartition(".")[2]
        if name in _PURE:
            return _PURE[name]
        if name in ("importlib.metadata.version", "importlib_metadata.version"):
            return self._distribution
        if name == "pkg_resources.get_distribution":
            return lambda package: SimpleNamespace(version=self._distribution(package))
        if name == "platform.python_version":
            return lambda: self._text("python")
        if name == "platform.system" and self.target.environment:
            return lambda: self._of_environment("platform.system()")
        if name == "importlib.util.find_spec" and self.target.environment:
            return self._find_spec
        if name == "builtins.hasattr":
            return self._hasattr
        if name == "builtins.getattr":
            return self._getattr
        if name == "builtins.callable":
            return self._callable
        if last in ("LooseVersion", "StrictVersion", "NumpyVersion"):
            return LooseVersion
        if last == "digit_version":
            return lambda text: (*LooseVersion(text).parts, 0, 0, 0, 0, 0)[:6]
        if name.endswith(("version.parse", "version.Version", ".parse_version")):
            return _parse
        raise Unknown

    def _text(self, package: str) -> str:
        return ".".join(map(str, self.version(package)))

    def _distribution(self, name: str) -> str:
        if package := self.target.distribution(name):
            return self._text(package.name)
        environment = self.target.environment
        if not (environment and (version := environment.version_of(name))):
            raise Unknown
        self.questions += 1
        return version

    def _installed(self, package: str) -> Version | None:
        """The version in the environment, to its last digit."""
        environment, known = self.target.environment, self.target.packages.get(package)
        versions = map(environment.version_of, known.distributions) if environment and known else ()
        found = re.match(r"(\d+)\.(\d+)(?:\.(\d+))?", next(filter(None, versions), ""))
        return (int(found[1]), int(found[2]), int(found[3] or 0)) if found else None

    def _of_environment(self, name: str) -> str | None:
        """The platform, or the version of a library outside the catalogue."""
        environment, (top, _, rest) = self.target.environment, name.partition(".")
        if environment is None:
            return None
        found = environment.platform.get(name)
        if rest == "__version__" and len(holders := environment.distributions_of(top)) == 1:
            found = environment.version_of(holders[0])
        self.questions += found is not None
        return found

    def _find_spec(self, name: str) -> bool | None:
        assert self.target.environment
        self.questions += 1
        status = self.target.environment.import_module(name).status
        return None if status in ("missing", "not installed") else True

    def _hasattr(self, owner: object, name: str) -> bool:
        if isinstance(owner, Library):
            is_top = "." not in owner.name and self.target.package_of(owner.name)
            if name in _VERSION_ATTRIBUTES and is_top:
                return self.has(f"{owner.name}.{name}") is not False
            if (found := self.has(f"{owner.name}.{name}")) is not None:
                return found
        raise Unknown

    def _getattr(self, owner: Library, name: str, default: object) -> object:
        return self.attribute(f"{owner.name}.{name}") if self._hasattr(owner, name) else default

    def _callable(self, value: object) -> bool:
        if value == Library("torch.fft"):
            return not self.is_at_least("torch 1.8")
        if value is None or (isinstance(value, Library) and self.has(value.name)):
            return value is not None
        raise Unknown


def across(
    target: Target,
    trusting: bool,
    ask: Callable[[Installation], _T],
    patches: tuple[int, ...] = _PATCHES,
) -> Iterator[tuple[dict[str, Version], _T]]:
    """The answer on each installation, telling apart only the packages that `ask` looks at."""
    pending: list[dict[str, Version]] = [{}]
    while pending:
        chosen = pending.pop()
        try:
            yield chosen, ask(Installation(target, chosen, trusting))
        except _Undecided as open_question:
            package = open_question.package
            pending += [
                {**chosen, package: (*release, patch)}
                for release in target.releases(package)
                for patch in patches
            ]


def _prefixes(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _parse(text: object) -> Any:
    from packaging.version import Version

    return Version(".".join(map(str, text)) if isinstance(text, tuple) else str(text))


class _VersionInfo(NamedTuple):
    major: int
    minor: int
    micro: int
    releaselevel: str = "final"
    serial: int = 0


class TorchVersion(str):
    """From 1.10, `torch.__version__` is a string that compares as a version."""

    def beside(self, other: object) -> tuple[object, object]:
        try:
            return _parse(self), _parse(other)
        except ValueError:
            return str(self), other


@total_ordering
class LooseVersion:
    def __init__(self, text: object) -> None:
        self.vstring = str(text)
        pieces = re.findall(r"\d+|[a-z]+", self.vstring)
        self.parts = self.version = [int(p) if p.isdigit() else p for p in pieces]

    def __str__(self) -> str:
        return self.vstring

    def __eq__(self, other: object) -> bool:
        return self.parts == LooseVersion(other).parts

    def __lt__(self, other: object) -> bool:
        return self.parts < LooseVersion(other).parts


_VERSION_ATTRIBUTES = ("__version__", "PILLOW_VERSION")
_TORCH_VERSION_ALIASES = ("mmcv.utils.TORCH_VERSION", "mmengine.utils.dl_utils.TORCH_VERSION")
_BUILTINS: tuple[Callable[..., object], ...] = (int, float, str, bool, tuple, list, len, any, all)
_PURE: dict[str, Callable[..., object]] = {
    **{f"builtins.{function.__name__}": function for function in _BUILTINS},
    "re.match": re.match,
    "re.search": re.search,
    "re.split": re.split,
    "re.findall": re.findall,
}
