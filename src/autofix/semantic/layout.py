"""Which file an import names, as far as the names of a project's files tell."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from functools import cached_property, lru_cache
from pathlib import Path

# A folder of that name cannot be a copy of these, whose cores are compiled.
_NEVER_VENDORED = frozenset({"torch", "numpy", "builtins", "sys", "math", "time", "itertools"})
_LIBRARIES = sys.stdlib_module_names | {"torchvision", "transformers", "einops", "yaml", "PIL"}
_folder_of = lru_cache(maxsize=256)(os.path.dirname)


class Layout:
    def __init__(self, files: Sequence[Path], installed: Set[str] = frozenset()) -> None:
        """`installed` has the top-level modules of the environment that `--python` names."""
        self._files, self.installed = files, installed
        self.known = frozenset(files)
        self._imports: dict[tuple[str, str, int], tuple[Path | None, bool]] = {}
        self._roots_of: dict[Path, list[Path]] = {}

    # These tables hold strings, which are many times quicker to make than paths.
    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(map(str, self._files))

    @cached_property
    def _folders(self) -> set[str]:
        folders = set[str]()
        for name in map(str, self._files):
            while (name := os.path.dirname(name)) not in folders:
                folders.add(name)
        return folders

    @cached_property
    def _package_folders(self) -> frozenset[str]:
        names = (name for name in map(str, self._files) if name.endswith(os.sep + "__init__.py"))
        return frozenset(map(os.path.dirname, names))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Where each importable name lives, for imports that rely on a changed `sys.path`."""
        places = defaultdict(list)
        for name in (name for name in map(str, self._files) if name.endswith(".py")):
            folder, stem = os.path.split(name[:-3].removesuffix(os.sep + "__init__"))
            places[stem].append(folder)
        return places

    @cached_property
    def top_names(self) -> set[str]:
        """The modules and folders outside any package, which some `sys.path` lets one import."""
        top = os.path.commonpath([f.parent for f in (*self._files[:1], *self._files[-1:])] or ".")
        folders = (folder for folder in self._folders if len(folder) >= len(top))
        parts = (os.path.split(name.removesuffix(".py")) for name in (*self._names, *folders))
        return {name for folder, name in parts if folder not in self._package_folders}

    def _places(self, name: str) -> list[Path]:
        return list(map(Path, self._by_name.get(name, ())))

    def has_top_level(self, name: str) -> bool:
        return name not in _NEVER_VENDORED and not all(map(self._is_package, self._places(name)))

    def has_name(self, dotted: str) -> bool:
        ending = os.sep + dotted.replace(".", os.sep)
        return any(name.endswith((ending, ending + ".py")) for name in self._names | self._folders)

    def start_of(self, importer: str) -> str:
        """The folder in which a file's imports start. For a notebook, that of its written files."""
        is_folder = importer[-6:].lower() == ".ipynb" and importer in self._folders
        return importer if is_folder else _folder_of(importer)

    def find(
        self, folder: str, dotted: str, level: int, sets_path: Callable[[], bool] = lambda: False
    ) -> Path | None:
        """What an import in a file of `folder` names.

        A library's name, such as `evaluate`, may also be that of a file in a far folder. That file
        is meant only if the importer `sets_path`.
        """
        found, is_far = self.candidate(folder, dotted, level)
        return None if is_far and not sets_path() else found

    def candidate(self, folder: str, dotted: str, level: int) -> tuple[Path | None, bool]:
        """What an import may name, and whether that lies in a far folder."""
        if not level and dotted.partition(".")[0] in _NEVER_VENDORED:
            return None, False
        key = (folder, dotted, level)
        if key not in self._imports:
            found = self._find(Path(folder), dotted.split("."), level)
            is_far = found is not None and not level and self._is_far(found, dotted, Path(folder))
            self._imports[key] = found, is_far
        return self._imports[key]

    def _is_far(self, found: Path, dotted: str, folder: Path) -> bool:
        """Code is near in a folder beside the importer or above it, or if it can be installed."""
        if dotted.partition(".")[0] in _LIBRARIES:  # These are sought only nearby.
            return False
        base = found.parents[dotted.count(".")]
        root = base.parent if base.name == "src" else base
        return base.parent not in _upwards(folder) and root / "setup.py" not in self.known

    def _find(self, folder: Path, parts: list[str], level: int) -> Path | None:
        if level:
            start = _upwards(folder)[level - 1 : level]
            return self.below(start[0], [part for part in parts if part]) if start else None
        is_library = parts[0] in _LIBRARIES
        is_installed = is_library or parts[0] in self.installed
        upwards, bases = _upwards(folder), list(self._roots(folder))
        if not is_library:
            # A script inside a package imports from its own folder when it is run directly.
            # Few run from a subpackage, where `loggers/wandb.py` means the installed `wandb`.
            packages = [base for base in upwards if self._is_package(base)]
            bases += packages[-1:] if is_installed else packages
            elsewhere = self._places(parts[0])
            if len(elsewhere) == 1 and not self._is_package(elsewhere[0]):
                bases += elsewhere
        elif parts[0] in sys.stdlib_module_names:
            bases = bases[:1]
        else:
            places = self._places(parts[0])
            bases += [place for place in places if self._is_checkout(place, upwards)]
        for base in bases:
            top = self.below(base, parts[:1])
            # An installed library wins over a bare folder of the same name.
            if not top or (is_installed and top not in self.known and not self._is_package(top)):
                continue
            if found := self.below(base, parts):
                return found
            if is_library:
                return top
        return None

    def _roots(self, folder: Path) -> list[Path]:
        """The folders from which a file in `folder` may import."""
        if folder not in self._roots_of:
            above = [base for base in _upwards(folder) if not self._is_package(base)]
            below = (os.path.join(base, "src") for base in above)
            self._roots_of[folder] = above + [Path(src) for src in below if src in self._folders]
        return self._roots_of[folder]

    def _is_package(self, folder: Path) -> bool:
        return str(folder) in self._package_folders

    def _is_checkout(self, place: Path, upwards: Sequence[Path]) -> bool:
        """A fork of a library in a folder beside the code, there to be installed with pip."""
        root = place.parent if place.name == "src" else place
        return root / "setup.py" in self.known and root.parent in upwards

    def below(self, base: Path, parts: list[str]) -> Path | None:
        name = os.path.join(base, *parts)
        if parts and name not in self._package_folders and name + ".py" in self._names:
            return Path(name + ".py")
        return Path(name) if name in self._folders else None


@lru_cache(maxsize=256)
def _upwards(folder: Path) -> tuple[Path, ...]:
    return folder, *folder.parents
