"""The functions and scripts that may call a function. The interpreter then confirms each."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache

from autofix.semantic.answers import Found
from autofix.semantic.callers import ENOUGH_MENTIONS, calls_among, mentions
from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import parameters
from autofix.semantic.syntax import last_name

_CALLED_THROUGH_THE_OBJECT = frozenset({"forward", "__call__", "__init__"})
_MOST_CALLERS = 8
_MOST_BUILDERS = 2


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
        self._mentions = cache(self._find_mentions)
        self._calls: dict[Site, list[tuple[Site, ast.Call, bool]]] = {}

    def of(self, unit: Site) -> Found[Site]:
        """The units that name a function, or that use an object of its class, the nearest first."""
        if unit not in self._found:
            found = self._search(unit)
            units = tuple(each for each in dict.fromkeys(found) if each != unit)
            too_many = f"`{name_of(unit.node)}` has more than {_MOST_CALLERS} callers"
            missing = too_many if len(units) > _MOST_CALLERS else found.missing
            self._found[unit] = Found(units[:_MOST_CALLERS], missing)
        return self._found[unit]

    def builders(self, method: Site) -> list[Site]:
        """The nearest units that build an object of a method's class."""
        if not isinstance(scope := scope_of(method), ast.ClassDef):
            return []
        calls = calls_among(mentions(method.at(scope), self._classes, ENOUGH_MENTIONS))
        return list(dict.fromkeys(map(unit_of, calls)))[:_MOST_BUILDERS]

    def arguments_for(self, parameter: Site) -> Iterator[Site]:
        """The expressions that the callers may pass for a parameter of a function."""
        unit = unit_of(parameter)
        if not isinstance(unit.node, FunctionNode):
            return
        given = parameters(unit.node.args)
        if not isinstance(parameter.node, ast.arg) or parameter.node not in given:
            return
        if unit not in self._calls:
            self._calls[unit] = list(self._possible_calls(unit))
        position = given.index(parameter.node) - (given[0].arg in ("self", "cls", "ctx"))
        is_rest = parameter.node in (unit.node.args.vararg, unit.node.args.kwarg)
        for site, call, is_direct in self._calls[unit]:
            # A function that is handed on may get its arguments at any position.
            is_placed = is_direct and not is_rest and ast.Starred not in map(type, call.args)
            yield from map(site.at, call.args[position : position + 1] if is_placed else call.args)
            named = (k for k in call.keywords if is_rest or k.arg in (parameter.node.arg, None))
            yield from (site.at(each.value) for each in named)

    def _possible_calls(self, unit: Site) -> Iterator[tuple[Site, ast.Call, bool]]:
        if name_of(unit.node) in ("forward", "__call__"):
            for caller, call in self._calls_below(self.of(unit)):
                if self._may_be_object(caller.at(call.func)):
                    yield caller, call, True
            return
        for use in self._mentions(unit):
            match use.module.parent(use.node):
                case ast.ClassDef() as heir:
                    inherited = map(use.module.parent, use.module.occurrences("__init__", heir))
                    yield from ((use, each, False) for each in inherited if type(each) is ast.Call)
                case ast.Call(callee) as call:
                    yield use, call, callee is use.node

    def _calls_below(self, units: Found[Site]) -> Iterator[tuple[Site, ast.Call]]:
        """The calls in some units, and in the functions to which those may hand an object on."""
        pending = list(units)
        for unit in pending:
            for call in (node for node in ast.walk(unit.node) if isinstance(node, ast.Call)):
                yield unit, call
                callee = self._function(unit.at(call.func))
                if callee and callee not in pending and len(pending) < ENOUGH_MENTIONS:
                    pending.append(callee)

    def _function(self, callee: Site) -> Site | None:
        """The project's function or method that an expression names."""
        found = self._classes.names.resolve(callee.module, callee.node)
        if is_of_self(callee.node) and (cls := Classes.around(callee)):
            found = self._classes.member(cls, last_name(callee.node))
        return found if isinstance(found, Site) and isinstance(found.node, FunctionNode) else None

    def _may_be_object(self, callee: Site) -> bool:
        if isinstance(callee.node, ast.Attribute):
            return is_of_self(callee.node) or callee.node.attr == "apply"
        found = self._classes.names.resolve(callee.module, callee.node)
        return found is None or (isinstance(found, Site) and isinstance(found.node, ast.expr))

    def is_only_method(self, unit: Site) -> bool:
        """Whether no other definition has this method's name, so any receiver may be its class."""
        is_method = isinstance(scope_of(unit), ast.ClassDef) and is_called_by_name(unit)
        return is_method and self._references.is_unique(unit)

    def _search(self, unit: Site) -> Found[Site]:
        if isinstance(scope := scope_of(unit), FunctionNode):
            return Found((unit.at(scope),))
        uses, is_class = self._mentions(unit), not is_called_by_name(unit)
        return Found(tuple(u for use in uses for u in _units_for(use, is_class)), uses.missing)

    def _find_mentions(self, unit: Site) -> Found[Site]:
        if isinstance(scope := scope_of(unit), FunctionNode):
            return Found(tuple(map(unit.at, unit.module.occurrences(name_of(unit.node), scope))))
        named = unit if is_called_by_name(unit) else unit.at(scope)
        return mentions(named, self._classes, ENOUGH_MENTIONS)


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
