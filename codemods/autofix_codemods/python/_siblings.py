"""Whether a plain import means the module next to the file, and not an installed one."""

import ast
import sys
from pathlib import Path

from autofix.codemod import Facts
from autofix_codemods.python._python2 import was_translated


def is_sibling(name: str, facts: Facts) -> bool:
    project, path = facts.project, facts.module.path
    found = None if name in sys.stdlib_module_names else project.submodule(path.parent, name)
    if found in (None, path) or not project.module(path.parent):
        return False
    sibling = project.module(found) if found else None
    # A module that imports its own name wraps an installed library.
    if sibling and sibling.lines_holding([f"import {name}", f"from {name} ", f"from {name}."]):
        return False
    is_elsewhere = any(project.submodule(folder, name) for folder in path.parent.parents)
    is_module = sibling is not None or (found is not None and found.suffix == ".py")
    return is_module and not is_elsewhere and not project.holding("sys.path", "addsitedir")


def supplies(dotted: str, statement: ast.Import | ast.ImportFrom, facts: Facts) -> bool:
    """A package's own `datasets.py` does not define what is taken from the library of that name."""
    project = facts.project
    found: Path | None = facts.module.path.parent
    for part in dotted.split("."):
        found = found and project.submodule(found, part)
    if found is None or was_translated(facts):
        return found is not None
    sibling = project.module(found)
    if sibling is None:
        return found.suffix == ".py"  # It does not parse, so it is Python 2 itself.
    defined = {name for each in sibling.tree.body for name in _bound(each)}
    taken = _taken(dotted, statement, facts)
    if taken == {"*"} and _names_it_in_full(dotted, facts):
        return False
    return all(
        name in defined or "*" in (name, *defined) or project.submodule(found, name)
        for name in taken
    )


def _names_it_in_full(dotted: str, facts: Facts) -> bool:
    """The file reaches its neighbours in a way that works, so a plain import means another."""
    package = facts.module.path.parent.name
    return bool(facts.module.lines_holding(["from .", f"from {package}", f"{package}.{dotted}"]))


def _taken(dotted: str, statement: ast.Import | ast.ImportFrom, facts: Facts) -> set[str]:
    if isinstance(statement, ast.ImportFrom):
        return {alias.name for alias in statement.names}
    local = next(alias.asname or dotted for alias in statement.names if alias.name == dotted)
    nodes = facts.module.nodes_on(facts.module.lines_holding([f"{local}."]))
    members = (node for node in nodes if isinstance(node, ast.Attribute))
    return {node.attr for node in members if ast.unparse(node.value) == local} or {"*"}


def _bound(node: ast.AST) -> list[str]:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            return [name]
        case ast.alias(name, other):
            return [other or name]
    return [name for child in ast.iter_child_nodes(node) for name in _bound(child)]
