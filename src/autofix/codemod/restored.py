"""Where a definition that stands in for a removed one can be shared between files.

A file takes it only from a module that it imports anyway. That import is known to work from
wherever the file is run, and adds no side effects.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autofix.analysis import mentions
from autofix.analysis.facts import Facts
from autofix.analysis.mentions import Import
from autofix.analysis.module import Module
from autofix.analysis.names import Library
from autofix.analysis.scopes import bindings, lookup
from autofix.rewrite.code import Definition


class Host(NamedTuple):
    module: str
    """As this file spells it."""
    imported_by: Import


def host_of(
    definition: Definition, package: str, statement: Import, alias: ast.alias, facts: Facts
) -> Host | None:
    module, local = facts.module, alias.asname or alias.name
    if statement not in module.tree.body or len(bindings(module, module.tree)[local]) > 1:
        return None
    for other in module.tree.body:
        if not isinstance(other, Import):
            if other.lineno > statement.lineno:
                break
            continue
        for spelled in _modules_named(other):
            dotted = spelled.lstrip(".")
            path = facts.project.find(module.path, dotted, len(spelled) - len(dotted))
            host = facts.project.module(path) if path and dotted else None
            if (
                host
                and _offers(host, definition, package, facts)
                and not mentions.leads_to(facts.project, host, module)
            ):
                return Host(spelled, other)
    return None


def is_taken(definition: Definition, at: ast.AST, facts: Facts) -> bool:
    bound = lookup(facts.module, definition.name, at)[1]
    return not all(definition.is_written_as(binding.node) for binding in bound)


def _modules_named(statement: Import) -> Iterator[str]:
    if isinstance(statement, ast.Import):
        yield from (alias.name for alias in statement.names)
    else:
        origin = "." * statement.level + (statement.module or "")
        yield origin
        dot = "." if statement.module else ""
        yield from (f"{origin}{dot}{alias.name}" for alias in statement.names)


def _offers(host: Module, definition: Definition, package: str, facts: Facts) -> bool:
    """It has the definition, or imports and uses the removed name, so its own fix brings it."""
    name = definition.name
    bound = bindings(host, host.tree).get(name, []) if name.encode() in host.words else []
    if len(bound) != 1 or bound[0].node not in host.tree.body:
        return False
    found = facts.names.name(host, name, host.tree)
    if not isinstance(found, Library):
        return definition.is_written_as(getattr(found, "node", None))
    reads = [n for n in host.nodes_on(host.lines_naming(name)) if getattr(n, "id", "") == name]
    is_the_removed = found.name.startswith(f"{package}.") and found.name.endswith(f".{name}")
    return is_the_removed and any(facts.guards.reaching(host, read) for read in reads)
