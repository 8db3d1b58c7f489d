"""Lists the source files below a folder. Paths are strings here, as `Path` costs ten times more."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cache

from autofix.source import ignored

NEVER_SOURCE = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".mypy_cache", "__pycache__", "__MACOSX"}
    | {".ipynb_checkpoints", ".virtual_documents", ".autofix-runs"}
    | {"node_modules", "site-packages", "dist-packages", "__pypackages__"}
)
_SUFFIXES = (".py", ".pyw", ".ipynb")
# Emacs's locks, and what macOS leaves on other file systems.
_LITTER = (".#", "._")
# A larger folder holds data, and is not worth a look into each file without a suffix.
_MOST_BESIDE_A_SCRIPT = 300


class Walker:
    def __init__(self) -> None:
        self.unlisted: dict[str, str] = {}
        """What it could not look into, and why."""
        self.ignored: list[str] = []
        self.scripts: list[str] = []
        """The files that have Python's shebang, but neither a suffix nor a run bit."""
        self._ignored_in = cache(ignored.in_repository)

    def forget(self) -> None:
        self.unlisted, self.ignored, self.scripts = {}, [], []

    def files(self, top: str, repository: str | None, recurse: bool = True) -> list[str]:
        """Lists the source files. A named folder that is ignored as a whole is read in full."""
        left_out = self._ignored_in(repository) if repository else None
        if not left_out or top == repository:
            return self._walk(top, left_out, recurse)
        is_ignored = any((top + os.sep).startswith(path + os.sep) for path in left_out)
        found = [] if is_ignored else self._walk(top, left_out, recurse)
        return found or self._walk(top, frozenset(), recurse)

    def _walk(self, top: str, left_out: frozenset[str] | None, recurse: bool) -> list[str]:
        """`left_out` is what git ignores, or None outside a repository."""
        found, waiting = list[str](), [(top, left_out, ignored.Patterns())]
        while waiting:
            folder, left_out, patterns = waiting.pop()
            entries = self._entries(folder)
            if folder != top and _is_environment(folder, entries):
                continue
            if ".git" in entries:
                left_out, patterns = self._ignored_in(folder), ignored.Patterns()
            elif left_out is None and recurse and (file := entries.get(".gitignore")):
                patterns = patterns.with_file(file.path) if os.path.isfile(file) else patterns
            for entry in _candidates(entries):
                if left_out and entry.path in left_out:
                    self.ignored.append(entry.path)
                elif patterns.match(entry):
                    if _is_subpackage(entry.path):
                        waiting.append((entry.path, frozenset(), ignored.Patterns()))
                    else:
                        self.ignored.append(entry.path)
                elif entry.is_dir(follow_symlinks=False):
                    waiting += [(entry.path, left_out, patterns)] * recurse
                elif entry.is_file(follow_symlinks=False):
                    is_code = _is_source(entry.name) or _is_executable(entry)
                    (found if is_code else self.scripts).append(entry.path)
                elif _is_source(entry.name):
                    self.unlisted[entry.path] = "a link or special file; name it to have it read"
                else:
                    self.unlisted[entry.path] = "a link to a folder; name it to have it read"
        return found

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return {entry.name: entry for entry in entries}
        except OSError as problem:
            self.unlisted[folder] = problem.strerror or str(problem)
            return {}


def _candidates(entries: Mapping[str, os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
    """Yields the folders, the source files, the scripts and the links that lead to code."""
    has_scripts = len(entries) <= _MOST_BESIDE_A_SCRIPT and "activate" not in entries
    for name, entry in entries.items():
        if entry.is_dir(follow_symlinks=False) or _is_source(name):
            is_candidate = True
        elif entry.is_symlink():
            is_candidate = _leads_to_code(entry.path)
        else:
            is_candidate = has_scripts and "." not in name and _is_script(entry)
        if is_candidate and name not in NEVER_SOURCE:
            yield entry


def _is_source(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) and not name.startswith(_LITTER)


def _is_subpackage(path: str) -> bool:
    """Whether a folder is a subpackage, which a pattern such as `data/` is not meant for."""
    folders = path, os.path.dirname(path)
    is_package = all(os.path.exists(os.path.join(each, "__init__.py")) for each in folders)
    return is_package and not os.path.islink(path)


def _is_environment(folder: str, names: Mapping[str, object]) -> bool:
    """Whether a folder is an environment. Before 2020, virtualenv wrote no `pyvenv.cfg`."""
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return True
    return any(
        name in names and os.path.exists(os.path.join(folder, name, "activate_this.py"))
        for name in ("bin", "Scripts")
    )


def _leads_to_code(link: str) -> bool:
    """Whether the first names in a linked folder include code. Most links lead to data."""
    try:
        with os.scandir(link) as entries:
            names = [entry.name for entry, _ in zip(entries, range(1_000), strict=False)]
    except OSError:
        return False
    return any(name.lower().endswith(_SUFFIXES) for name in names)


def _is_executable(entry: os.DirEntry[str]) -> bool:
    try:
        return bool(entry.stat().st_mode & 0o111)
    except OSError:
        return False


def _is_script(entry: os.DirEntry[str]) -> bool:
    try:
        if not entry.is_file():
            return False
        with open(entry.path, "rb") as file:
            first = file.readline(200)
    except OSError:
        return False
    return first.startswith(b"#!") and b"python" in first.rpartition(b"/")[2]
