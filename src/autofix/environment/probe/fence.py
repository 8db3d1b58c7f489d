"""Keeps every import away from the project, and from modules that are programs."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Callable, List

_STANDARD_LIBRARY = os.path.realpath(os.path.dirname(os.__file__))
_SITE_FOLDERS = {"site-packages", "dist-packages"}
_PROGRAMS = {"antigravity", "this", "idlelib", "turtledemo", "__hello__", "__phello__", "test"}


class Fenced(ModuleNotFoundError):
    """The module exists, and must not run."""


class _Refusal:
    """Only loading fails, as libraries look for optional modules without expecting an error."""

    def create_module(self, spec: ModuleSpec) -> Any:
        raise Fenced(spec.name, name=spec.name)

    def exec_module(self, module: Any) -> None:
        raise Fenced(module.__name__)


def _refusing(name: str) -> ModuleSpec:
    loader: Any = _Refusal()
    return ModuleSpec(name, loader)


class Fence:
    """A finder that sees what the others find, before anything is loaded."""

    def __init__(self, roots: List[str], own: List[str], on_import: Callable[[], None]) -> None:
        self._roots, self._own, self._on_import = roots, own, on_import
        self._files: List[str] = []
        self._finding: List[str] = []
        self._hidden: List[str] = []

    def put_first(self) -> None:
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if finder is not self)]

    def clear_path(self) -> bool:
        """Takes the project's folders off `sys.path`. Returns whether there were any."""
        self._hidden = [entry for entry in sys.path if self.is_projects(entry)]
        sys.path[:] = [entry for entry in sys.path if entry not in self._hidden]
        return bool(self._hidden)

    def take_files(self) -> List[str]:
        """The files and folders that imports have read since the last call."""
        files, self._files = self._files, []
        return files

    def is_projects(self, path: str) -> bool:
        """An environment that lies inside the project is no part of it."""
        path = os.path.realpath(path)
        for root in (root for root in self._roots if _is_within(path, root)):
            homes = [os.path.realpath(sys.prefix), _STANDARD_LIBRARY]
            if _SITE_FOLDERS.isdisjoint(path[len(root) :].split(os.sep)) and not any(
                home != root and _is_within(home, root) and _is_within(path, home) for home in homes
            ):
                return True
        return False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name in self._finding:
            return None
        parts = name.split(".")
        if "__main__" in parts or parts[0] in self._own:
            return _refusing(name)
        self._on_import()
        spec = self._found_by_others(name, path, target)
        if spec is None:
            is_hidden = path is None and PathFinder.find_spec(name, self._hidden)
            return _refusing(name) if is_hidden else None
        places = list(spec.submodule_search_locations or ())
        files = [spec.origin] if spec.has_location else []
        # A namespace package may have one portion in the project, and others installed.
        if (files or places) and all(map(self.is_projects, files or places)):
            return _refusing(name)
        if parts[0] in _PROGRAMS and is_standard(files):
            return _refusing(name)
        self._files += files + places
        return spec

    def _found_by_others(self, name: str, path: Any, target: Any) -> Any:
        self._finding.append(name)
        try:
            for finder in list(sys.meta_path):
                spec = (
                    finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                )
                if spec is not None:
                    return spec
        finally:
            self._finding.remove(name)
        return None


def _is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def is_standard(files: List[str]) -> bool:
    """A frozen module has no file."""
    paths = [os.path.realpath(file) for file in files]
    return all(
        _is_within(path, _STANDARD_LIBRARY) and _SITE_FOLDERS.isdisjoint(path.split(os.sep))
        for path in paths
    )
