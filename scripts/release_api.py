"""The public names and signatures of one release, which griffe reads from its wheel's source."""

from __future__ import annotations

import ast
import logging
import tempfile
import warnings
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import griffe
from package_index import UpdateError

_LEFT_OUT = {"tests", "test", "conftest"}


@dataclass(frozen=True)
class Parameter:
    name: str
    """With its stars, as `**kwargs`."""
    default: str | None
    is_positional: bool


@dataclass(frozen=True)
class Member:
    origin: str
    """Where it is defined. One member may have several public names."""
    kind: str
    parameters: tuple[Parameter, ...] | None = None
    """Those of a function or a constructor, if the source shows one signature."""


Api = dict[str, Member]


def read_api(wheel: Path, packages: Collection[str]) -> Api:
    """Nothing of the wheel is imported or run."""
    logging.getLogger("griffe").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        present = _extract(wheel, packages, folder)
        loader = griffe.GriffeLoader(search_paths=[folder], allow_inspection=False)
        try:
            modules = [loader.load(name, try_relative_path=False) for name in present]
        except griffe.GriffeError as problem:
            raise UpdateError(f"cannot read {wheel.name}: {problem}") from problem
        loader.resolve_aliases(implicit=True, external=False)
        return dict(pair for module in modules for pair in _members(module, module.path))


def _extract(wheel: Path, packages: Collection[str], folder: str) -> list[str]:
    """Unpacks the source files. Returns the packages that the wheel has."""
    present = set()
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if not _is_lazy(name, archive)}
        for name in names:
            parts = (path := PurePosixPath(name)).with_suffix("").parts
            # A stub counts only where there is no source, as griffe can fail to merge the two.
            is_source = path.suffix == ".py" or (path.suffix == ".pyi" and name[:-1] not in names)
            if is_source and parts[0] in packages and _LEFT_OUT.isdisjoint(parts):
                present.add(parts[0])
                archive.extract(name, folder)
                if path.suffix == ".pyi" or path.stem == "__init__":
                    _check_syntax(archive.read(name), f"{name} in {wheel.name}")
    if not present:
        raise UpdateError(f"{wheel.name} has no source of {' or '.join(packages)}")
    return sorted(present)


def _is_lazy(name: str, archive: zipfile.ZipFile) -> bool:
    """A package that uses `lazy_loader` lists its names only in its stub."""
    return name.endswith("/__init__.py") and b"attach_stub(" in archive.read(name)


def _check_syntax(source: bytes, place: str) -> None:
    """griffe passes over a file that does not parse, whose names would then seem to be gone."""
    try:
        ast.parse(source)
    except SyntaxError:
        raise UpdateError(f"{place} does not parse; try a newer Python") from None


def _members(owner: griffe.Module | griffe.Class, path: str) -> Iterator[tuple[str, Member]]:
    for each in [owner, *(_bases(owner) if owner.is_class else ())]:
        # A function of a stub that has only overloads is no member to griffe.
        for name in (name for name in each.overloads if not name.startswith("_")):
            yield f"{path}.{name}", Member(f"{each.path}.{name}", "function")
    for name, member in owner.all_members.items():
        if name.startswith("_") or not name.isidentifier() or not _is_offered(member, owner):
            continue
        full, found = f"{path}.{name}", _resolved(member)
        if found is None:
            yield full, Member(member.target_path, "alias")
            continue
        yield full, Member(found.path, found.kind.value, _parameters(found))
        is_own = not member.is_alias
        if (found.is_module and is_own) or (found.is_class and (is_own or owner.is_module)):
            yield from _members(found, full)


def _bases(cls: griffe.Class) -> list[griffe.Class]:
    try:
        return cls.mro()
    except ValueError:
        return []


def _is_offered(member: griffe.Object | griffe.Alias, owner: griffe.Object) -> bool:
    """A plain module does not offer what it only imports for its own use."""
    if not member.is_alias or owner.is_class or member.is_exported:
        return True
    is_inside = member.target_path.partition(".")[0] == owner.package.name
    return is_inside and (owner.is_init_module or member.wildcard_imported)


def _resolved(member: griffe.Object | griffe.Alias) -> griffe.Object | None:
    try:
        return member.final_target if member.is_alias else member
    except (griffe.AliasResolutionError, griffe.CyclicAliasError):
        return None


def _parameters(found: griffe.Object) -> tuple[Parameter, ...] | None:
    is_class = found.is_class and "__init__" in found.all_members
    function = _resolved(found.all_members["__init__"]) if is_class else found
    if not (function and function.is_function):
        return None
    kinds = griffe.ParameterKind
    stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}
    return tuple(
        Parameter(
            stars.get(each.kind, "") + each.name,
            None if each.default is None or each.kind in stars else str(each.default),
            each.kind in (kinds.positional_only, kinds.positional_or_keyword),
        )
        for each in [*function.parameters][is_class or "classmethod" in function.labels :]
    )
