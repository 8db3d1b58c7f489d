"""Finds the files to check, and the files around them that give context."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from autofix.errors import AutofixError
from autofix.source import ignored
from autofix.source.reading import files_written_by
from autofix.source.walk import NEVER_SOURCE, Walker
from autofix.source.written import holder


class Tree(NamedTuple):
    """All paths are absolute."""

    targets: tuple[Path, ...]
    """The files that are checked and may be edited."""
    files: tuple[Path, ...]
    """The targets, and the rest of their project, which is read to follow imports and callers."""
    unlisted: tuple[tuple[Path, str], ...]
    """What the walk could not look into, and why."""
    read_only: frozenset[Path] = frozenset()
    """The targets that were named through a link which leaves its project."""
    roots: tuple[Path, ...] = ()
    """The top of each project."""
    folders: tuple[tuple[Path, Callable[[str], bool]], ...] = ()
    """The folders that were given, each with its test of whether a path is excluded."""
    pin_lists: frozenset[Path] = frozenset()
    """The lists of requirements that were named. They are no code, but may be edited."""
    ignored: tuple[Path, ...] = ()
    """The files and folders in the given ones that were left out because git ignores them."""
    scripts: tuple[Path, ...] = ()
    """The files there that were left out though they start like Python: they have no run bit."""

    def may_edit_list(self, file: Path) -> bool:
        """Whether a file with pins or options was given, by its name or by a folder."""
        if file in self.targets or file in self.pin_lists:
            return file not in self.read_only
        return file.suffix not in (".py", ".ipynb") and self._is_given(file)

    def _is_given(self, file: Path) -> bool:
        return any(
            file.is_relative_to(folder) and not is_excluded(str(file))
            for folder, is_excluded in self.folders
        )

    def has_room_for(self, file: Path) -> bool:
        """Whether nothing is there, and a file made there would be a target of the next run."""
        if os.path.lexists(file) or not self._is_given(file) or holder(file) != file:
            return False
        repository = _repository(file.parent)
        return not (repository and ignored.would_be(repository, str(file)))


def discover(paths: Sequence[Path], exclude: Sequence[str], exclude_base: Path) -> Tree:
    named = [Path(os.path.realpath(path)) for path in paths]
    for given, path in zip(paths, named, strict=True):
        if not path.exists():
            raise AutofixError(f"{given}: no such file or folder")
    walker, folders = Walker(), {path for path in named if path.is_dir()}
    lists = frozenset(filter(_is_pin_list, set(named) - folders))
    targets = {str(path) for path in named if path not in folders and path not in lists}
    files, unlisted = set[str](), dict[Path, str]()
    left_out, scripts = set[str](), set[str]()
    excluding = {folder: _excluding(exclude, exclude_base, folder) for folder in folders}
    for folder, is_excluded in excluding.items():
        walker.forget()
        found = walker.files(str(folder), _repository(folder))
        files.update(found)
        targets.update(filterfalse(is_excluded, found))
        unlisted |= {Path(p): why for p, why in walker.unlisted.items() if not is_excluded(p)}
        left_out.update(filterfalse(is_excluded, walker.ignored))
        scripts.update(filterfalse(is_excluded, walker.scripts))
    roots = set(map(project_root, {p if p in folders else p.parent for p in named}))
    for root in roots - folders:
        repository = _repository(root)
        files.update(walker.files(str(root), repository, bool(repository) or _is_package(root)))
    # A named file that git ignores may import its neighbours, which are ignored as well.
    for root in {_outermost_package(Path(name).parent) for name in targets - files}:
        files.update(walker.files(str(root), _repository(root), _is_package(root)))
    files |= targets
    for notebook in [name for name in files if name.lower().endswith(".ipynb")]:
        written = list(map(str, files_written_by(Path(notebook))))
        files.update(written)
        targets.update(written if notebook in targets else ())
    by_name = {name: Path(name) for name in sorted(files, key=lambda name: name.split(os.sep))}
    return Tree(
        tuple(path for name, path in by_name.items() if name in targets),
        tuple(by_name.values()),
        tuple(item for item in sorted(unlisted.items()) if not _leads_to(item[0], targets)),
        _reached_by_leaving_links(paths, [*map(Path, targets), *lists]),
        tuple(sorted(root for root in roots if roots.isdisjoint(root.parents))),
        tuple(excluding.items()),
        lists,
        tuple(map(Path, sorted(left_out - targets))),
        tuple(map(Path, sorted(scripts - targets))),
    )


def _is_pin_list(file: Path) -> bool:
    if file.suffix in (".py", ".ipynb"):
        return False
    from autofix.source.pins import is_pin_list

    return is_pin_list(file)


def _leads_to(link: Path, targets: set[str]) -> bool:
    real = os.path.realpath(link)
    return real in targets or (
        link.is_symlink() and any(target.startswith(real + os.sep) for target in targets)
    )


def _reached_by_leaving_links(paths: Sequence[Path], targets: Iterable[Path]) -> frozenset[Path]:
    """Returns the targets named only through links out of a project, which may be shared."""
    leaving, direct = list[Path](), list[Path]()
    for given in paths:
        (leaving if _leaves_project(given.absolute()) else direct).append(given.resolve())
    return frozenset(
        target
        for target in (targets if leaving else ())
        if any(map(target.is_relative_to, leaving)) and not any(map(target.is_relative_to, direct))
    )


def _leaves_project(path: Path) -> bool:
    """Whether a link leads out of the project. Outside a repository, only links to files do."""
    for link in filter(Path.is_symlink, (path, *path.parents)):
        folder = link.parent.resolve()
        home = project_root(folder) if link.is_file() else _repository(folder)
        if home and not path.resolve().is_relative_to(home):
            return True
    return False


def _is_package(folder: Path) -> bool:
    return os.path.exists(folder / "__init__.py")


def _repository(folder: Path) -> str | None:
    home = os.path.expanduser("~")
    for candidate in (folder, *folder.parents):
        if candidate.name in NEVER_SOURCE or str(candidate) == home:
            break
        if os.path.exists(candidate / ".git"):
            return str(candidate)
    return None


def project_root(folder: Path) -> Path:
    """Returns the enclosing repository, else the outermost enclosing package, else the folder."""
    return Path(_repository(folder) or _outermost_package(folder))


def _outermost_package(folder: Path) -> Path:
    while _is_package(folder) and _is_package(folder.parent) and folder != folder.parent:
        folder = folder.parent
    return folder


def _excluding(patterns: Sequence[str], base: Path, named: Path) -> Callable[[str], bool]:
    """Makes the test for `exclude`. A pattern with a slash matches from `base`, others any name."""
    names, globs, start = list[str](), list[str](), len(str(named).rstrip(os.sep)) + 1
    for pattern in (pattern.rstrip("/") for pattern in patterns):
        if "/" in pattern:
            whole = Path(os.path.normpath(Path(glob.escape(str(base))) / pattern)).as_posix()
            # `*` crosses slashes, so `**/` only has to learn to match no folder at all.
            globs += [
                g + below for g in {whole, whole.replace("/**/", "/")} for below in ("", "/*")
            ]
        else:
            names.append(pattern)

    def is_excluded(path: str) -> bool:
        return any(fnmatchcase(path.replace(os.sep, "/"), each) for each in globs) or any(
            fnmatchcase(name, each) for each in names for name in path[start:].split(os.sep)
        )

    return is_excluded
