"""Which library class gets a call's arguments, directly or through the project's subclass."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from autofix.rules.facts import Facts
from autofix.semantic.classes import Classes
from autofix.semantic.module import Site
from autofix.semantic.names import Library
from autofix.semantic.syntax import is_super, method


@dataclass(frozen=True)
class Construction:
    call: ast.Call
    library_class: str
    passes_self: bool

    def signature(self, parameters: str) -> str:
        return f"self, {parameters}" if self.passes_self else parameters


def own_method(cls: Site, name: str) -> ast.FunctionDef | None:
    """The method that the class's own body defines."""
    found = Classes.declared(cls, name)
    return found.node if found and isinstance(found.node, ast.FunctionDef) else None


def provider(cls: Site, name: str, facts: Facts, skip: bool = False) -> Site | Library | None:
    """The project's member `name` of a class, or else its first library base.

    `skip` starts behind the class, as `super()` does.
    """
    for each in facts.classes.order(cls)[skip:]:
        if not isinstance(each, Site):
            return each
        if found := Classes.declared(each, name):
            return found
    return None


def construction(call: ast.Call, facts: Facts) -> Construction | None:
    """The library class whose `__init__` gets the call's arguments as they are."""
    match call.func:
        case ast.Attribute(ast.Call(_, named) as owner, "__init__") if is_super(owner):
            start = facts.resolve(named[0]) if named else None
            start = start if _is_class(start) else Classes.around(facts.site(call))
            found = provider(start, "__init__", facts, True) if isinstance(start, Site) else None
            return Construction(call, found.name, False) if isinstance(found, Library) else None
        case ast.Attribute(callee, "__init__") | callee:
            cls = facts.resolve(callee)
    if isinstance(cls, Site) and _is_class(cls):
        cls = provider(cls, "__init__", facts)
    return (
        Construction(call, cls.name, callee is not call.func) if isinstance(cls, Library) else None
    )


def constructions(node: ast.Call | ast.ClassDef, facts: Facts) -> Iterator[Construction]:
    """Serves a rule on calls and classes, since `super().__init__` does not name its class."""
    if isinstance(node, ast.ClassDef):
        named = (facts.parent(each) for each in facts.occurrences("__init__", node))
        calls = [
            call for call in named if isinstance(call, ast.Call) and _owner(call, facts) is node
        ]
    else:
        calls = [] if _owner(node, facts) else [node]
    return filter(None, (construction(call, facts) for call in calls))


def _owner(call: ast.Call, facts: Facts) -> ast.AST | None:
    """The class around a call of `__init__`."""
    around = Classes.around(facts.site(call)) if method(call) == "__init__" else None
    return around.node if around else None


def _is_class(found: object) -> bool:
    return isinstance(found, Site) and isinstance(found.node, ast.ClassDef)
