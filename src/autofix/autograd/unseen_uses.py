"""Uses of a function or a stack of layers that no search for its callers finds."""

from __future__ import annotations

import ast
import os
import re

from autofix.inference.callers import CallerIndex, is_called_by_name
from autofix.semantic.module import Site
from autofix.semantic.project import Project

_LOOKUP = re.compile(r"""(?:getattr\(\s*self\s*,|globals\(\)\[)\s*(?:f?["'](\w*))?""")
_TAKEN_APART = (
    r"\.{0}(?:\[[^]\n]*\](?!\.)|\._modules|\.(?:named_)?children\()"
    r"|(?:\bin |enumerate\(|list\(|zip\()[\w.]+\.{0}\s*[:,)]"
)


def is_looked_up(unit: Site) -> bool:
    """Its file finds functions by a computed name, which may be this one's."""
    name = getattr(unit.node, "name", "")
    starts = _LOOKUP.findall(unit.module.source.text) if name not in ("", "forward") else ()
    return any(name.startswith(start) for start in starts)


def is_handed_on(unit: Site, callers: CallerIndex) -> bool:
    """It is passed as a value or called in a lambda, so a library may be what calls it."""
    name = getattr(unit.node, "name", "")
    units = callers.of(unit).units if name and is_called_by_name(unit) else ()
    for module in dict.fromkeys(caller.module for caller in units):
        for node in module.nodes_on(module.lines_naming(name)):
            if name in (getattr(node, "id", None), getattr(node, "attr", None)) and (
                node is not getattr(module.parent(node), "func", None)
                or any(isinstance(outer, ast.Lambda) for outer in module.ancestors(node))
            ):
                return True
    return False


def stack_taken_apart(layer: Site, project: Project) -> str | None:
    """The attribute that holds this layer's `Sequential`, if the project runs it piece by piece."""
    match layer.module.statement(layer.node):
        case ast.Assign([ast.Attribute(attr=name)]):
            search = re.compile(os.fsencode(_TAKEN_APART.format(re.escape(name)))).search
            if any(search(project.code(path)) for path in project.mentioning(name)):
                return name
    return None
