"""Which library class a project's class builds on, and which of its methods a call reaches."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass

from autofix.codemod import Facts, Library, Site, is_super, method
from autofix_codemods._written import lines_naming_any


def own_method(definition: ast.AST, name: str) -> ast.FunctionDef | None:
    body = reversed(getattr(definition, "body", []))
    return next((s for s in body if isinstance(s, ast.FunctionDef) and s.name == name), None)


def provider(start: Site, name: str, facts: Facts, skip: bool = False) -> Site | Library | None:
    """The project's method `name` that a class has, or else its first library base."""
    for each in facts.classes.order(start)[skip:]:
        if not isinstance(each, Site):
            return each
        if found := own_method(each.node, name):
            return each.at(found)
    return None


def class_around(node: ast.AST, facts: Facts) -> ast.ClassDef | None:
    return next((up for up in facts.ancestors(node) if isinstance(up, ast.ClassDef)), None)


@dataclass(frozen=True)
class Construction:
    library_class: str
    passes_self: bool

    def signature(self, parameters: str) -> str:
        return f"self, {parameters}" if self.passes_self else parameters


def construction(call: ast.Call, facts: Facts) -> Construction | None:
    """The library class whose `__init__` gets the call's arguments as they are."""
    callee, passes_self = call.func, False
    found: object
    if isinstance(callee, ast.Attribute) and callee.attr == "__init__":
        callee = callee.value
        passes_self = not is_super(callee)
        if not passes_self:
            found = _after(callee, facts)
            return Construction(found.name, False) if isinstance(found, Library) else None
    found = facts.resolve(callee)
    if isinstance(found, Site) and isinstance(found.node, ast.ClassDef):
        found = provider(found, "__init__", facts)
    return Construction(found.name, passes_self) if isinstance(found, Library) else None


def _after(super_call: ast.expr, facts: Facts) -> Site | Library | None:
    assert isinstance(super_call, ast.Call)
    around = class_around(super_call, facts)
    start = facts.resolve(super_call.args[0]) if super_call.args else None
    if not (isinstance(start, Site) and isinstance(start.node, ast.ClassDef)):
        start = facts.site(around) if around else None
    return provider(start, "__init__", facts, skip=True) if start else None


def attributes_of_self(definition: ast.AST, context: type[ast.expr_context]) -> list[ast.Attribute]:
    return [
        node
        for node in ast.walk(definition)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, context)
        and getattr(node.value, "id", "") == "self"
    ]


def calls_and_base_constructors(words: Collection[str], facts: Facts) -> list[ast.Call]:
    """The calls on lines with one of the words, and the `__init__` calls of classes on them."""
    module = facts.module
    named = lines_naming_any(words, facts)
    renaming = re.compile(rf"\b(?:{'|'.join(words)}) +as +(\w+)")
    aliases = [alias for line in named for alias in renaming.findall(module.source.lines[line - 1])]
    lines = sorted(named.union(module.lines_holding(aliases)))
    found: dict[ast.Call, None] = {}
    for node in module.nodes_on(lines):
        if isinstance(node, ast.Call):
            found[node] = None
        elif isinstance(node, ast.ClassDef) and any(
            node.lineno <= line <= (base.end_lineno or 0) for base in node.bases for line in lines
        ):
            for inner in ast.walk(own_method(node, "__init__") or ast.Pass()):
                if isinstance(inner, ast.Call) and method(inner) == "__init__":
                    found[inner] = None
    return list(found)
