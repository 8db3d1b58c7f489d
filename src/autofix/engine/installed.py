"""Finds the rules and catalogue files of each package in the `autofix.codemods` entry point."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from autofix.errors import AutofixError
from autofix.libraries.catalogue import Catalogue, is_catalogue
from autofix.rules.rule import Rule

BUILT_IN = "autofix_codemods"


def built_in_rules() -> list[tuple[str, Rule]]:
    """Returns each rule with the name of a module that holds it."""
    with _loading(BUILT_IN):
        found = {
            id(member): (module.__name__, member)
            for module in _modules(BUILT_IN)
            for member in vars(module).values()
            if isinstance(member, Rule)
        }
    return list(found.values())


def catalogues_of(package: str) -> list[Catalogue]:
    """Returns the catalogue files of a package and of those in it, but for the private ones."""
    with _loading(package):
        spec = find_spec(package)
    return [
        Catalogue(file, ".".join([package, *file.parent.relative_to(folder).parts]))
        for folder in (spec and spec.submodule_search_locations) or ()
        for file in sorted(Path(folder).rglob("[!_]*.toml"))
        if package == BUILT_IN or is_catalogue(file)
    ]


def plug_ins() -> list[str]:
    from importlib.metadata import entry_points

    return sorted({entry.module for entry in entry_points(group="autofix.codemods")} - {BUILT_IN})


def rules_of(plug_in: str) -> list[Rule]:
    from autofix.engine.own.loading import installed_rules

    with _loading(plug_in):
        return installed_rules(lambda: _modules(plug_in))


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as problem:
        raise AutofixError(f"the rules in {name} do not load: {problem!r}") from problem


def _modules(name: str) -> Iterator[ModuleType]:
    import pkgutil

    yield (package := importlib.import_module(name))
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from _modules(f"{name}.{found.name}")
