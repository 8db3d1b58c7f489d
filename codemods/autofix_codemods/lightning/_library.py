"""Recognises Lightning's classes under both of its packages, and gives the restored definitions."""

import ast
from functools import cache
from pathlib import Path

from autofix.codemod import Definition, Facts, Site, definition_in

OLD_PACKAGE, NEW_PACKAGE = "pytorch_lightning", "lightning.pytorch"
MODULE, DATA, CALLBACK = "LightningModule", "LightningDataModule", "Callback"


def is_used(facts: Facts) -> bool:
    return facts.references.is_named(OLD_PACKAGE, "lightning")


def package_of(name: str) -> str:
    """Which of the two packages a library name is from. Their classes cannot be mixed."""
    if name.startswith(f"{OLD_PACKAGE}."):
        return OLD_PACKAGE
    is_top_level = name.startswith("lightning.") and name.count(".") == 1
    return NEW_PACKAGE if is_top_level or name.startswith(f"{NEW_PACKAGE}.") else ""


def is_class(name: str, *classes: str) -> bool:
    return bool(package_of(name)) and name.rpartition(".")[2] in classes


def base_of(cls: Site, facts: Facts) -> str:
    """The Lightning class that a class extends, or that a mixin is combined with."""
    bases = facts.classes.library_bases(cls)
    if not any(map(package_of, bases)) and isinstance(cls.node, ast.ClassDef) and not bases:
        bases = [
            b for each in facts.classes.subclasses(cls) for b in facts.classes.library_bases(each)
        ]
    return next(filter(package_of, bases), "")


def role_of(cls: Site, facts: Facts) -> str:
    """One of `MODULE`, `DATA` and `CALLBACK`, or an empty string."""
    base = base_of(cls, facts)
    last = base.rpartition(".")[2]
    return last if last in (MODULE, DATA, CALLBACK) else CALLBACK * (".callbacks." in base)


@cache
def restored(name: str, package: str = OLD_PACKAGE) -> Definition:
    """`name` is `file.definition` in the folder `restored`."""
    file, _, member = name.partition(".")
    found = definition_in(Path(__file__).with_name("restored") / f"{file}.py", member)
    imports = [package if each == OLD_PACKAGE else each for each in found.imports]
    return Definition(member, found.source.replace(OLD_PACKAGE, package), imports)
