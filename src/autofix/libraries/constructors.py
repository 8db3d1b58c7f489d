"""Which class supplies a member of one of the project's classes."""

from __future__ import annotations

import ast

from autofix.rules.facts import Facts
from autofix.semantic.classes import Classes
from autofix.semantic.module import Site
from autofix.semantic.names import Library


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
