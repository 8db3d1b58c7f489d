"""Finds the files to check, and the files around them that give context."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from autofix.errors import AutofixError

_NEVER_SOURCE = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".ipynb_checkpoints", "__pycache__"}
    | {"node_modules", "site-packages", "dist-packages"}
)


@dataclass(frozen=True)
class Tree:
    """All paths are absolute."""

    targets: tuple[Path, ...]
    """The files that are checked and may be edited."""
    files: tuple[Path, ...]
    """The targets, and the rest of their project, which is read to follow imports and callers."""
    unlisted: tuple[tuple[Path, str], ...]
    """What the walk could not look into, and why."""


def discover(paths: Sequence[Path], exclude: Sequence[str], exclude_base: Path) -> Tree:
    named = [Path(os.path.realpath(path)) for path in paths]
    for given, path in zip(paths, named, strict=True):
        if not path.exists():
            raise AutofixError(f"{given}: no such file or folder")
    unlisted: dict[Path, str] = {}
    targets = {path for path in named if not path.is_dir()}
    folders = {path for path in named if path.is_dir()}
    files = set(targets)
    for folder in folders:
        found = list(_walk(folder, unlisted))
        files.update(found)
        targets.update(path for path in found if not _matches(path, exclude, exclude_base, folder))
    for root in {_project_root(path) for path in named} - folders:
        files.update(_walk(root, {}, recurse=root in _repositories(root) or _is_package(root)))
    outside = [
        (path, why)
        for path, why in sorted(unlisted.items())
        if not _matches(path, exclude, exclude_base, path.parent)
        and Path(os.path.realpath(path)) not in targets
    ]
    return Tree(tuple(sorted(targets)), tuple(sorted(files)), tuple(outside))


def _walk(folder: Path, unlisted: dict[Path, str], recurse: bool = True) -> Iterator[Path]:
    try:
        entries = list(os.scandir(folder))
    except OSError as problem:
        unlisted[folder] = problem.strerror or str(problem)
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if recurse and entry.name not in _NEVER_SOURCE and not _is_environment(entry.path):
                yield from _walk(Path(entry.path), unlisted)
        elif entry.name.endswith(".py"):
            if entry.is_file(follow_symlinks=False):
                yield Path(entry.path)
            else:
                unlisted[Path(entry.path)] = "a link or special file; name it to have it read"


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta"))


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").exists()


def _repositories(folder: Path) -> Iterator[Path]:
    for candidate in (folder, *folder.parents):
        if candidate.name in _NEVER_SOURCE or candidate == Path.home():
            return
        if (candidate / ".git").exists():
            yield candidate


def _project_root(path: Path) -> Path:
    """The enclosing repository, else the outermost enclosing package, else the folder."""
    folder = path if path.is_dir() else path.parent
    for repository in _repositories(folder):
        return repository
    while _is_package(folder) and _is_package(folder.parent):
        folder = folder.parent
    return folder


def _matches(path: Path, patterns: Sequence[str], base: Path, named: Path) -> bool:
    """A pattern with a slash matches from `base`; one without matches any name below `named`."""
    for pattern in patterns:
        pattern = pattern.rstrip("/")
        if "/" in pattern:
            whole = Path(os.path.normpath(Path(glob.escape(str(base))) / pattern)).as_posix()
            # `*` crosses slashes, so `**/` only has to learn to match no folder at all.
            globs = whole, whole.replace("/**/", "/")
            if any(fnmatchcase(up.as_posix(), g) for up in (path, *path.parents) for g in globs):
                return True
        elif any(fnmatchcase(name, pattern) for name in path.relative_to(named).parts):
            return True
    return False
