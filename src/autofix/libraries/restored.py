"""Where a definition that stands in for a removed one can be shared between files.

These are the modules that the file imports anyway. Such an import is known to work from wherever
the file is run, and adds no side effects.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from autofix.rewrite.code import Definition
from autofix.rules.facts import Facts
from autofix.semantic.imports import leads_to
from autofix.semantic.module import Import, Module, Site
from autofix.semantic.names import Library
from autofix.semantic.scopes import STAR, bindings, lookup

_FOR_SHARED_CODE = r"(?i)util|optim|common|helper|misc|tools|compat"


class Host(NamedTuple):
    module: Module
    spelled: str
    """Its name, as this file spells it."""
    imported_by: Import


def host_of(
    definition: Definition, package: str, statement: Import, alias: ast.alias, facts: Facts
) -> Host | None:
    """A module that has the definition, or gets it by a fix of its own."""
    hosts = _imported(statement, alias, facts)
    return _first_usable((h for h in hosts if _offers(h.module, definition, package, facts)), facts)


def common_ground(
    definition: Definition, package: str, statement: Import, alias: ast.alias, facts: Facts
) -> Host | None:
    """A module of utilities that can take the definition, for this file and another."""
    project, name = facts.project, definition.name
    others = set(project.mentioning(name)) & set(project.mentioning(package)) - {facts.module.path}
    hosts = sorted(
        _imported(statement, alias, facts) if others else (), key=lambda h: h.module.path
    )

    def suits(host: Module) -> bool:
        if not re.search(_FOR_SHARED_CODE, host.path.stem) or host.occurrences(name):
            return False
        importers = facts.references.importers(host)
        imports = [found for each in importers for found in _imports_of(host, each.module, facts)]
        return (
            importers.is_complete
            and all(needed in bindings(host, host.tree) for needed in definition.imports)
            and all(statement.names[0].name != STAR for _, statement in imports)
            and any(path in others for path, _ in imports)
        )

    return _first_usable((host for host in hosts if suits(host.module)), facts)


def _imports_of(host: Module, importer: Module, facts: Facts) -> Iterator[tuple[Path, Import]]:
    for statement in importer.tree.body:
        if isinstance(statement, Import):
            named = (each.module for each in _hosts(importer, statement, facts))
            yield from [(importer.path, statement)] * (host in named)


def _first_usable(hosts: Iterable[Host], facts: Facts) -> Host | None:
    usable = (h for h in hosts if not leads_to(facts.project, h.module, facts.module))
    return next(usable, None)


def _imported(statement: Import, alias: ast.alias, facts: Facts) -> Iterator[Host]:
    module, local = facts.module, alias.asname or alias.name.partition(".")[0]
    if statement not in module.tree.body or len(bindings(module, module.tree)[local]) > 1:
        return
    yield from imported_around(statement, facts)


def imported_around(statement: ast.stmt, facts: Facts) -> Iterator[Host]:
    """The project's modules that the file has imported by the time it can need this import."""
    module = facts.module
    for other in module.tree.body:
        # A package's own modules may take the name from it while it is still being imported.
        may_need_it = not isinstance(other, Import) or module.path.name == "__init__.py"
        if may_need_it and other.lineno > statement.lineno:
            return
        if isinstance(other, Import):
            yield from _hosts(module, other, facts)


def _hosts(module: Module, statement: Import, facts: Facts) -> Iterator[Host]:
    for spelled in modules_named(statement):
        dotted = spelled.lstrip(".")
        path = facts.project.find(module.path, dotted, len(spelled) - len(dotted))
        if path and dotted and (found := facts.project.module(path)):
            yield Host(found, spelled, statement)


def is_taken(definition: Definition, at: ast.AST, facts: Facts) -> bool:
    bound = lookup(facts.module, definition.name, at)[1]
    return not all(definition.is_written_as(binding.node) for binding in bound)


def modules_named(statement: Import) -> Iterator[str]:
    if isinstance(statement, ast.Import):
        yield from (alias.name for alias in statement.names)
    else:
        origin = "." * statement.level + (statement.module or "")
        yield origin
        dot = "." if statement.module else ""
        yield from (f"{origin}{dot}{alias.name}" for alias in statement.names)


def _offers(host: Module, definition: Definition, package: str, facts: Facts) -> bool:
    """Whether a module has the definition, or uses the removed name and so gets it by a fix."""
    name = definition.name
    bound = bindings(host, host.tree).get(name, []) if name.encode() in host.words else []
    if len(bound) != 1 or bound[0].node not in host.tree.body:
        return False
    found = facts.names.name(host, name, host.tree)
    if not isinstance(found, Library):
        return isinstance(found, Site) and definition.is_written_as(found.node)
    reads = (node for node in host.occurrences(name) if isinstance(node, ast.Name))
    is_the_removed = found.name.startswith(f"{package}.") and found.name.endswith(f".{name}")
    return is_the_removed and any(facts.guards.reaching(host, read) for read in reads)
