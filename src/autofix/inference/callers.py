"""The functions and scripts that may call a function. The interpreter then confirms each."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.semantic.answers import Found
from autofix.semantic.callers import mentions
from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Site

_CALLED_THROUGH_THE_OBJECT = frozenset({"forward", "__call__", "__init__"})
_MOST_CALLERS = 8
_MOST_MENTIONS = 32


def unit_of(site: Site) -> Site:
    """The function that a node is in, or else its module."""
    node = site.node
    for outer in site.module.ancestors(node):
        if isinstance(outer, FunctionNode) and isinstance(node, ast.stmt | ast.arguments):
            return site.at(outer)
        node = outer
    return site.at(site.module.tree)


def scope_of(unit: Site) -> ast.AST:
    """The class, function or module that a function is defined in."""
    scopes = ast.ClassDef | FunctionNode | ast.Module
    return next((n for n in unit.module.ancestors(unit.node) if isinstance(n, scopes)), unit.node)


def name_of(node: ast.AST) -> str:
    """The name of a function. A lambda and a script have none."""
    return node.name if isinstance(node, FunctionNode) else ""


def code_matches(unit: Site, pattern: re.Pattern[str]) -> bool:
    """Whether a unit's code, without its comments, has the pattern. This only steers the work."""
    module, key = unit.module, (pattern, unit.node)
    if key not in module.memo:
        code = module.code
        span = (0, len(code.text)) if unit.node is module.tree else code.span(unit.node)
        module.memo[key] = pattern.search(code.text, *span) is not None
    return bool(module.memo[key])


def is_called_by_name(unit: Site) -> bool:
    is_method = isinstance(scope_of(unit), ast.ClassDef)
    return not is_method or name_of(unit.node) not in _CALLED_THROUGH_THE_OBJECT


class CallerIndex:
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._references = classes.references
        self._found: dict[Site, Found[Site]] = {}

    def of(self, unit: Site) -> Found[Site]:
        """The units that name a function, or that use an object of its class, the nearest first."""
        if unit not in self._found:
            found = self._search(unit)
            units = tuple(each for each in dict.fromkeys(found) if each != unit)
            too_many = f"`{name_of(unit.node)}` has more than {_MOST_CALLERS} callers"
            missing = too_many if len(units) > _MOST_CALLERS else found.missing
            self._found[unit] = Found(units[:_MOST_CALLERS], missing)
        return self._found[unit]

    def is_only_method(self, unit: Site) -> bool:
        """Whether no other definition has this method's name, so any receiver may be its class."""
        is_method = isinstance(scope_of(unit), ast.ClassDef) and is_called_by_name(unit)
        return is_method and self._references.is_unique(unit)

    def _search(self, unit: Site) -> Found[Site]:
        scope, is_class = unit.at(scope_of(unit)), not is_called_by_name(unit)
        if isinstance(scope.node, FunctionNode):
            return Found((scope,))
        uses = mentions(scope if is_class else unit, self._classes, _MOST_MENTIONS)
        return Found(tuple(u for use in uses for u in _units_for(use, is_class)), uses.missing)


def _units_for(mention: Site, is_class: bool) -> list[Site]:
    """The units in which a mentioned function runs, or an object of a mentioned class is used."""
    module, parent = mention.module, mention.module.parent(mention.node)
    if isinstance(parent, ast.ClassDef):
        methods = _methods(parent, "forward", "__call__") or _methods(parent, "__init__")
        return [mention.at(node) for node in methods or [module.tree]]
    unit = unit_of(mention)
    scope, name = scope_of(unit), name_of(unit.node)
    # A constructor keeps what the function returns, as with a factory of layers.
    is_kept = isinstance(parent, ast.Call) and not isinstance(module.parent(parent), ast.Expr)
    is_part = is_class or (is_kept and name == "__init__")
    if not is_part or not isinstance(scope, ast.ClassDef) or name == "forward":
        return [unit]
    if forward := _methods(scope, "forward"):
        return [unit.at(forward[-1])]
    return [user for user in _users_of_attribute(mention, scope) if user != unit] or [unit]


def _methods(cls: ast.ClassDef, *names: str) -> list[ast.AST]:
    return [member for member in cls.body if name_of(member) in names]


def _users_of_attribute(mention: Site, cls: ast.ClassDef) -> Iterator[Site]:
    """The methods that call, or pass on, the attribute to which the mention's statement assigns."""
    module, statement = mention.module, mention.module.statement(mention.node)
    for target in statement.targets if isinstance(statement, ast.Assign) else ():
        uses = module.occurrences(target.attr, cls) if isinstance(target, ast.Attribute) else ()
        for use in (each for each in uses if isinstance(each, ast.Attribute)):
            if isinstance(module.parent(use), ast.Call | ast.keyword):
                yield unit_of(mention.at(use))
