"""The one package of the project that holds its copies: where it lies, and what is in it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from autofix.libraries.homes import package_homes
from autofix.libraries.old_releases.excerpts import CannotCopy, notice
from autofix.libraries.old_releases.origins import PACKAGE_DOCSTRING, Origin, origin_of
from autofix.releases.module_text import ModuleText
from autofix.releases.sources import Sources
from autofix.rewrite.code import Home
from autofix.rules.facts import Facts
from autofix.semantic.module import Module
from autofix.semantic.scopes import bindings

_NAMES = ("vendored", "vendored_by_autofix")


class Package:
    """The package as the file of these facts reaches it, for the copies from one release."""

    def __init__(self, sources: Sources, facts: Facts) -> None:
        self.sources, self._facts, self._project = sources, facts, facts.project

    @cached_property
    def home(self) -> Home:
        """A package that is there already, or else the highest folder that the file can reach."""
        facts, folder = self._facts, self._facts.module.path.parent
        if self._is_ours(folder):
            return Home(folder, ".", 0, None)
        homes = [home for name in _NAMES for home in package_homes(name, facts)]
        for home in homes:
            if self._is_ours(home.path):
                return home
        for home in sorted(homes, key=lambda each: len(each.path.parts) - _is_beside(each, folder)):
            is_free = not self._project.find(facts.module.path, home.path.name)
            paths = (home.path, home.path.with_suffix(".py"), home.path / "__init__.py")
            if is_free and all(map(self._project.plan.has_room_for, paths)):
                return home
        raise CannotCopy("no folder was given in which the package for copies could be made")

    @property
    def licence_file(self) -> Path:
        name = re.sub(r"[^\w.-]", "_", f"{self.sources.name}-{self.sources.version}")
        return self.home.path / f"LICENSE-{name}.txt"

    @property
    def has_licence(self) -> bool:
        release = self.sources.name, self.sources.version
        is_used = any(origin[:2] == release for origin in origins_in(self.home.path, self._facts))
        return is_used or self.licence_file.exists()

    def stem(self, module: str) -> str:
        """The name of the file for a module's copies. Another release's get a file of their own."""
        own = Origin(self.sources.name, self.sources.version, module)
        plain = re.sub(r"\W", "_", module if "." in module else f"{module}_init")
        stem = plain
        while (found := self.existing(stem)) and origin_of(found) != own:
            stem = (
                f"{plain}_{re.sub(r'[^0-9a-z]', '_', own.version)}" if stem == plain else stem + "_"
            )
        return stem

    def existing(self, stem: str) -> Module | None:
        return self._project.module(self.home.path / f"{stem}.py")

    def file(self, stem: str) -> Module:
        return self.existing(stem) or self._project.new_module(self.home.path / f"{stem}.py")

    def has(self, stem: str, name: str, *, as_definition: bool = False) -> bool:
        bound = (
            bindings(module, module.tree).get(name, []) if (module := self.existing(stem)) else []
        )
        return any(not (as_definition and each.alias) for each in bound)

    def failure(self, stem: str, word: object) -> str:
        """Why an earlier plan's copy could not be imported, if it was for this word."""
        failing = self._project.plan.failing
        return failing.get((self.home.path / f"{stem}.py", str(word)), "") if failing else ""

    def spelled(self, stem: str) -> str:
        return f"{self.home.spelled.removesuffix('.')}.{stem}"

    def head(self, text: ModuleText) -> str:
        origin = Origin(self.sources.name, self.sources.version, text.name)
        terms = f"Its licence is {self.licence}. See" if self.licence else "For its licence, see"
        lines = [
            *notice(text),
            f'"""{origin}',
            "",
            "Only what this project needs is here, and it may have been changed to run today.",
            f"{terms} {self.licence_file.name}.",
            '"""',
        ]
        return "".join(f"{line}\n" for line in lines)

    @property
    def licence(self) -> str:
        """Its short name, as far as that is plain text."""
        return " ".join(re.sub(r"[^\w .,()+/-]", " ", self.sources.licence).split())[:80].strip(".")

    @property
    def licence_text(self) -> str:
        if text := self.sources.licence_text.replace("\r\n", "\n").strip("\n"):
            return text + "\n"
        named = f"names its licence as: {self.licence}" if self.licence else "names no licence"
        return (
            f"The archive of {self.sources.name} {self.sources.version} has no licence file.\n"
            f"Its metadata {named}.\n"
        )

    def _is_ours(self, folder: Path) -> bool:
        return is_package_of_copies(folder, self._facts)


def is_package_of_copies(folder: Path, facts: Facts) -> bool:
    module = folder.name.startswith(_NAMES) and facts.project.module(folder / "__init__.py")
    return bool(module and ast.get_docstring(module.tree) == PACKAGE_DOCSTRING)


def origins_in(folder: Path | None, facts: Facts) -> Iterator[Origin]:
    """Where the copies in a package came from. For None, those in any of the project's."""
    for path in facts.project.files:
        is_inside = path.parent == folder if folder else path.parent.name.startswith(_NAMES)
        if is_inside and (module := facts.project.module(path)) and (origin := origin_of(module)):
            yield origin


def _is_beside(home: Home, folder: Path) -> int:
    """An installed package that a script imports cannot reach the script's folder, so it wins."""
    return 2 * (not folder.is_relative_to(home.path.parent))
