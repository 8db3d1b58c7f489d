"""The modules in which a file could share restored definitions with others.

A new import has to work however the file is run or imported. So each home comes with a way to
reach it that the project itself shows, or else with a line that puts its folder on the path.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autofix.rewrite.code import Home
from autofix.rules.facts import Facts
from autofix.semantic.module import Import, Module
from autofix.semantic.project import Project
from autofix.source.written import holder

_LOADS_BY_PATH = ("spec_from_file_location", "run_path", "load_source", "SourceFileLoader", "exec")
_ONLY_DECLARES = Import | ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign


class _Route(NamedTuple):
    folder: Path
    prefix: str
    """What the file puts before the name of a module in that folder."""
    works_after: int = 0
    climbs: int | None = None


def homes(library: str, facts: Facts) -> list[Home]:
    """The homes in the file's folder and above it, up to the top of the project."""
    if (key := (homes, library)) not in facts.memo:
        named = (home for route in _routes(facts) for home in _named(library, route, facts))
        facts.memo[key] = list(dict.fromkeys(named))
    found: list[Home] = facts.memo[key]
    return found


def package_homes(name: str, facts: Facts) -> list[Home]:
    """The places for a package of this name. Every file gets one, as it cannot keep a copy."""
    folder, root, project = facts.module.path.parent, _root(facts), facts.project
    if holder(facts.module.path) != facts.module.path:  # Where a cell writes it is not known.
        return []
    routes = list(_routes(facts))
    if facts.module.path.suffix == ".py" and not _has_lost_import(facts):
        shown = sorted(_by_own_imports(facts), key=lambda each: each.works_after)
        routes += [r for r in shown if _is_installed_from(r.folder.parent, r.folder, project)]
    if not routes:
        above = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
        for climbs, each in enumerate(above):
            is_at_hand = facts.module.source.cells and not climbs
            routes.append(_Route(each, "", climbs=None if is_at_hand else climbs))
    found: dict[Path, Home] = {}
    for route in routes:
        place = () if route.prefix else route.folder.relative_to(root).parts
        for parts in (place, route.folder.relative_to(root).parts):
            stem = re.sub(r"[^A-Za-z0-9]", "_", "_".join([name, *parts]))
            home = Home(route.folder / stem, route.prefix + stem, route.works_after, route.climbs)
            found.setdefault(home.path, home)
    return list(found.values())


def import_prefixes(facts: Facts) -> set[str]:
    """How others import the file: "" for by its bare name, and "." for as part of a package."""
    return {"." if "." in spelled else "" for spelled in _spellings_by_others(facts)}


def _named(library: str, route: _Route, facts: Facts) -> Iterator[Home]:
    """Two folders may be on the path at once, so a bare name has its folder in it."""
    place = route.folder.relative_to(_root(facts)).parts
    for parts in dict.fromkeys([() if route.prefix else place, place]):
        stem = re.sub(r"[^A-Za-z0-9]", "_", "_".join([library, "compat", *parts]))
        path = route.folder / f"{stem}.py"
        if route.prefix or facts.project.find(facts.module.path, stem) in (None, path):
            yield Home(path, route.prefix + stem, route.works_after, route.climbs)


def _root(facts: Facts) -> Path:
    folder = facts.module.path.parent
    return next((root for root in facts.project.roots if folder.is_relative_to(root)), folder)


def _routes(facts: Facts) -> Iterator[_Route]:
    path, project, root = facts.module.path, facts.project, _root(facts)
    # A notebook is often taken elsewhere alone, and so is a module that `setup.py` lists by name.
    if holder(path).suffix != ".py" or facts.references.is_named("py_modules"):
        return
    shown = [] if _has_lost_import(facts) else [*_by_own_imports(facts), *_by_use(facts)]
    for climbs, folder in enumerate(each for each in path.parents if each.is_relative_to(root)):
        if climbs and _is_installed_from(folder, path.parents[climbs - 1], project):
            return
        if routes := [each for each in shown if each.folder == folder]:
            yield min(routes, key=lambda each: each.works_after)
        elif _can_join_path(folder, facts):
            yield _Route(folder, "", climbs=climbs)


def _is_installed_from(folder: Path, below: Path, project: Project) -> bool:
    """An installed package cannot reach a module that lay beside it."""
    is_built = folder.name == "src" or project.submodule(folder, "setup")
    return _is_package(below, project) and bool(is_built or (folder / "pyproject.toml").exists())


def _is_package(folder: Path, project: Project) -> bool:
    return project.submodule(folder, "__init__") is not None


def _has_lost_import(facts: Facts) -> bool:
    """A file that was copied out of a library may not be in a package at all."""
    return any(
        isinstance(each, ast.ImportFrom)
        and each.level
        and not facts.project.find(facts.module.path, each.module or "", each.level)
        for each in facts.module.tree.body
    )


def _by_own_imports(facts: Facts) -> Iterator[_Route]:
    """An import that works shows that the folders on its way can be reached."""
    module, project = facts.module, facts.project
    for statement in (each for each in module.tree.body if isinstance(each, Import)):
        if isinstance(statement, ast.ImportFrom) and statement.level:
            yield from _relative(statement.level, facts)
            continue
        for spelled in _modules_named(statement):
            top, found = spelled.partition(".")[0], project.find(module.path, spelled)
            # Of two modules with that name, Python may be giving it the other.
            namesakes = {project.submodule(up, top) for up in module.path.parents} - {None}
            is_doubtful = len(namesakes) > 1 or facts.target.package_of(top)
            if found and found != module.path and not is_doubtful:
                base = found.parents[spelled.count(".")]
                if base != module.path.parent or "." not in import_prefixes(facts):
                    yield from _from_base(base, spelled, statement.lineno)


def _from_base(base: Path, spelled: str, line: int) -> Iterator[_Route]:
    parts = spelled.split(".")
    for end in range(len(parts) + 1):
        yield _Route(base.joinpath(*parts[:end]), "".join(f"{p}." for p in parts[:end]), line)


def _relative(level: int, facts: Facts) -> Iterator[_Route]:
    """Beyond the levels that the file uses, a package counts if it is only ever a part of it."""
    project, folders = facts.project, facts.module.path.parents
    for up, folder in enumerate(folders):
        if up >= level and not (_is_package(folder, project) and _is_part(folders[up - 1], facts)):
            return
        yield _Route(folder, "." * (up + 1))


def _is_part(package: Path, facts: Facts) -> bool:
    """Whether no import starts with the package's name."""
    start = rf"(?m)^[ \t\f]*(from|import)\s+([\w. ]+,\s*)*{re.escape(package.name)}\b"
    return not facts.project.matching(facts.project.mentioning(package.name), start)


def _by_use(facts: Facts) -> Iterator[_Route]:
    """What follows from how the file itself can be reached."""
    module, project = facts.module, facts.project
    folder, prefixes = module.path.parent, import_prefixes(facts)
    if facts.references.is_named(*_LOADS_BY_PATH) or len(prefixes) > 1:
        return
    if folder in project.roots and not _is_package(folder, project) and "." not in prefixes:
        yield _Route(folder, "")
    # Further down, `python tools/x.py` and `python -m tools.x` need different imports.
    body = module.tree.body[ast.get_docstring(module.tree) is not None :]
    if not all(isinstance(each, _ONLY_DECLARES) for each in body):
        return
    if module.path.name == "__init__.py" or "." in prefixes:
        yield from _relative(1, facts)
    spellings = _spellings_by_others(facts)
    if len(spellings) == 1 and not (spelled := min(spellings)).startswith("."):
        yield from _from_base(module.import_path.parents[spelled.count(".")], spelled, 0)


def _spellings_by_others(facts: Facts) -> set[str]:
    module, project = facts.module, facts.project
    return {
        spelled
        for other in (each.module for each in facts.references.importers(module))
        for statement in other.imports
        for spelled in _modules_named(statement)
        if _found(spelled, other, project) == module.import_path
    }


def _found(spelled: str, importer: Module, project: Project) -> Path | None:
    dotted = spelled.lstrip(".")
    return project.find(importer.path, dotted, len(spelled) - len(dotted))


def _modules_named(statement: Import) -> Iterator[str]:
    if isinstance(statement, ast.Import):
        yield from (alias.name for alias in statement.names)
    else:
        origin = "." * statement.level + (statement.module or "")
        yield origin
        dot = "." if statement.module else ""
        yield from (f"{origin}{dot}{alias.name}" for alias in statement.names)


def _can_join_path(folder: Path, facts: Facts) -> bool:
    """A folder at the end of the path changes only the imports that may fail, so none may be it."""
    project = facts.project
    if _is_package(folder, project) and folder not in project.roots:
        return False
    tried = rb"try:\s*(?:from|import)\s+(\w+)|find_spec\(\s*['\"](\w+)"
    paths = {*project.mentioning("try", "import"), *project.mentioning("find_spec")}
    names = {a or b for path in paths for a, b in re.findall(tried, project.code(path))}
    return not any(project.submodule(folder, name.decode()) for name in names)
