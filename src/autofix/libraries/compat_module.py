"""The module in which the files of one folder share the definitions that replace removed ones.

A new import has to work however a file is run or imported. So a file takes part only if the
project shows how it reaches its neighbours. Any other keeps a definition of its own.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from autofix.libraries import restored
from autofix.rewrite.code import Code, Definition
from autofix.rewrite.edits import Edit, replace
from autofix.rewrite.statements import append_definition, insert_after, rely_on
from autofix.rules.facts import Facts
from autofix.semantic.imports import attribute_name, imports_from
from autofix.semantic.module import Import
from autofix.semantic.scopes import bindings

# Modules made by earlier releases are known by this, so it must never change.
_DOCSTRING = "Definitions that {} no longer has, with their old behaviour."
_LOADS_BY_PATH = ("spec_from_file_location", "run_path", "load_source", "SourceFileLoader", "exec")
_ONLY_DECLARES = Import | ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign


class Home(NamedTuple):
    path: Path
    spelled: str
    """Its name, as this file spells it."""
    imported_by: ast.stmt
    """The name works from here on."""
    edits: Sequence[Edit] = ()
    """What puts the definition there."""


def home_of(definition: Definition, package: str, statement: ast.stmt, facts: Facts) -> Home | None:
    """The shared module for an import, if it exists already or another file needs it too."""
    project, docstring = facts.project, _DOCSTRING.format(package)
    if not (home := _route(package, statement, facts)):
        return None
    if project.submodule(home.path.parent, home.path.stem):
        module = project.module(home.path)
        if module is None or ast.get_docstring(module.tree) != docstring:
            return None
    elif any(_needs(other, definition, package, home) for other in _peers(definition, facts)):
        module = project.new_module(home.path)
    else:
        return None
    if not (bound := bindings(module, module.tree).get(definition.name)):
        return home._replace(edits=[append_definition(definition, docstring).inside(module)])
    node = bound[-1].node
    if not (isinstance(node, ast.stmt) and definition.is_written_as(node)):
        return None
    return home._replace(
        edits=[rely_on(node).inside(module)] if home.path in project.edited else []
    )


def for_read(definition: Definition, package: str, read: ast.expr, facts: Facts) -> list[Edit]:
    """Puts the shared definition in the place of a read such as `transformers.AdamW`."""
    module, name = facts.module, definition.name
    statement = _import_of(package, facts)
    if not statement or statement.lineno >= read.lineno or name.startswith("_"):
        return []
    if name in bindings(module, module.tree):
        return []
    if not (home := home_of(definition, package, statement, facts)):
        return []
    after = max(statement, home.imported_by, key=lambda each: each.lineno)
    taking = insert_after(after, Code(f"from {home.spelled} import {name}"))
    return [taking, *home.edits, *[replace(read, name)] * isinstance(read, ast.Attribute)]


def _import_of(package: str, facts: Facts) -> ast.stmt | None:
    imports = imports_from(facts.names, facts.module, [package])
    return next((each for each, _ in imports if each in facts.module.tree.body), None)


def _route(package: str, statement: ast.stmt, facts: Facts) -> Home | None:
    module, project = facts.module, facts.project
    folder = module.path.parent
    # A notebook is often taken elsewhere alone, and so is a module that `setup.py` lists by name.
    if (
        module.path.suffix != ".py"
        or facts.references.is_named("py_modules")
        or _has_lost_import(facts)
    ):
        return None
    prefix, after = next(_neighbours(statement, facts), None) or (_prefix_by_use(facts), statement)
    if prefix is None:
        return None
    # Two script folders may be on the path at once, so their modules must differ in name.
    root = next((root for root in project.roots if folder.is_relative_to(root)), folder)
    parts = () if prefix else folder.relative_to(root).parts
    stem = re.sub(r"[^A-Za-z0-9]", "_", "_".join([package, "compat", *parts]))
    path = folder / f"{stem}.py"
    if not prefix and project.find(module.path, stem) not in (None, path):
        return None
    return Home(path, prefix + stem, after)


def _has_lost_import(facts: Facts) -> bool:
    """A file that was copied out of a library may not be in a package at all."""
    return any(
        isinstance(each, ast.ImportFrom)
        and each.level
        and not facts.project.find(facts.module.path, each.module or "", each.level)
        for each in facts.module.tree.body
    )


def _neighbours(statement: ast.stmt, facts: Facts) -> Iterator[tuple[str, ast.stmt]]:
    """What the file puts before the name of a module in its folder, and the import that does."""
    path, project = facts.module.path, facts.project
    for host in restored.imported_around(statement, facts):
        found, name = host.module.path, host.spelled.rpartition(".")[2]
        prefix = host.spelled.removesuffix(name)
        if host.imported_by.lineno > statement.lineno and statement not in facts.module.tree.body:
            return
        if prefix.startswith("."):
            yield ".", host.imported_by
        elif found != path and project.submodule(path.parent, name) == found:
            # Of two modules with that name, Python may be giving it the other.
            namesakes = (project.submodule(up, name) for up in path.parent.parents)
            if prefix or not (any(namesakes) or "." in import_prefixes(facts)):
                yield prefix, host.imported_by


def _prefix_by_use(facts: Facts) -> str | None:
    """For a file that imports no neighbour, what follows from how it can be reached."""
    module, project = facts.module, facts.project
    folder, spellings = module.path.parent, import_prefixes(facts)
    if facts.references.is_named(*_LOADS_BY_PATH) or len(spellings) > 1:
        return None
    if folder in project.roots and not project.module(folder) and "." not in spellings:
        return ""
    # Further down, `python tools/x.py` and `python -m tools.x` need different imports.
    body = module.tree.body[ast.get_docstring(module.tree) is not None :]
    may_be_run = not all(isinstance(each, _ONLY_DECLARES) for each in body)
    if may_be_run:
        return None
    return "." if module.path.name == "__init__.py" else next(iter(spellings), None)


def import_prefixes(facts: Facts) -> set[str]:
    """How others import the file: "" for by its bare name, and "." for as part of a package."""
    path, project, found = facts.module.path, facts.project, set[str]()
    for other in (each.module for each in facts.references.importers(facts.module)):
        for node in other.nodes_on(other.lines_naming(path.stem)):
            for spelled in restored.modules_named(node) if isinstance(node, Import) else ():
                dotted = spelled.lstrip(".")
                if project.find(other.path, dotted, len(spelled) - len(dotted)) == path:
                    found.add("." if "." in spelled else "")
    return found


def _peers(definition: Definition, facts: Facts) -> Iterator[Facts]:
    own, project = facts.module.path, facts.project
    for path in project.mentioning(definition.name):
        if path != own and path.parent == own.parent and (module := project.module(path)):
            yield Facts(project, module, facts.target)


def _needs(facts: Facts, definition: Definition, package: str, home: Home) -> bool:
    """Whether that file would take the definition from the same place."""
    module, name = facts.module, definition.name
    statements: list[ast.stmt | None] = [
        statement
        for statement, parts in imports_from(facts.names, module, [package])
        for alias, whole in parts.items()
        if whole.endswith(f".{name}")
        and facts.guards.reaching(module, alias)
        and facts.defuse.reads_of(facts.site(alias)).items
        and not restored.host_of(definition, package, statement, alias, facts)
        and not restored.common_ground(definition, package, statement, alias, facts)
    ]
    for node in module.occurrences(name):
        if isinstance(node, ast.Attribute):
            whole = attribute_name(facts.names, module, node) or ""
            if whole.startswith(f"{package}."):
                statements.append(_import_of(package, facts))
    routes = (_route(package, each, facts) for each in statements if each)
    return any(route and route.path == home.path for route in routes)
