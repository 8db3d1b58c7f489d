"""What other functions store in the attributes and globals that an expression reads.

A trace starts from a new object, so by itself it sees only what the constructor stored.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.names import ProjectModule
from autofix.semantic.scopes import lookup

MOST_FILES_SEARCHED = 100
_MOST_NAMES_FOLLOWED = 3
_SETS_ANY = ("self.__dict__.update(", "setattr(self,")
_KEEP_THE_DTYPE = re.compile(
    r"abs|clone|contiguous|cpu|cuda|detach|expand\w*|repeat|reshape|(un)?squeeze|t|transpose|view"
)


class Update(NamedTuple):
    read: Site
    value: Site | None
    """None if it is stored under a computed name."""
    is_in_place: bool = False
    """It leaves the dtype of a tensor or an array as it is."""


def updates(site: Site, classes: Classes) -> Iterator[Update]:
    function = _function_around(site.module, site.node) or site.module.tree
    for read in _reads(site, function, classes, _MOST_NAMES_FOLLOWED):
        yield from _updates_of(read, function, classes)


def _reads(site: Site, function: ast.AST, classes: Classes, depth: int) -> Iterator[Site]:
    """The state from outside the function that decides the dtype of an expression."""
    module, node = site.module, site.node
    sources: list[ast.expr] = []
    match _whole(node):
        case ast.Attribute(ast.Name(name) as owner) if name == "self" or isinstance(
            classes.names.resolve(module, owner), ProjectModule
        ):
            yield site
        case ast.Name(name):
            scope, bound = lookup(module, name, node)
            if scope is function:
                sources = [each.value for each in bound if each.value and depth]
                depth -= 1
            elif any(each.value for each in bound):
                yield site
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            sources = [left, right]
        case ast.UnaryOp(_, inner) | ast.Attribute(inner, "data" | "T"):
            sources = [inner]
        case ast.Call(ast.Attribute(inner, name)) if _KEEP_THE_DTYPE.fullmatch(name):
            sources = [inner]
    for source in sources:
        yield from _reads(site.at(source), function, classes, depth)


def _updates_of(read: Site, function: ast.AST, classes: Classes) -> Iterator[Update]:
    place, project = _whole(read.node), classes.project
    name = _name(place)
    cls = classes.around(read) if _is_of_self(place) else None
    if cls and any(text in cls.module.source.segment(cls.node) for text in _SETS_ANY):
        yield Update(read, None)
    modules, heirs = [read.module], list[Site]()
    if project.size <= MOST_FILES_SEARCHED:
        modules = list(filter(None, map(project.module, project.mentioning(name))))
        heirs = list(classes.subclasses(cls)) if cls else []
    lineage = classes.own(cls) if cls else []
    for heir in heirs:
        if member := classes.declared(heir, name):
            yield Update(read, member)
    for module in modules:
        for statement in module.statements_on(module.lines_naming(name), module.tree):
            for target, value, is_in_place in _stores(statement):
                stored, there = _whole(target), _function_around(module, statement)
                if _name(stored) != name or there is function:
                    continue
                if isinstance(stored, ast.Name):
                    is_same = bool(there) and module is read.module and cls is None
                    is_same = is_same and (
                        lookup(module, name, stored)[0] is lookup(module, name, place)[0]
                    )
                elif _is_of_self(stored):
                    owner = classes.around(Site(module, statement))
                    is_first = getattr(there, "name", "") == "__init__"
                    is_same = owner in heirs or (owner in lineage and not is_first)
                else:
                    is_same = True
                if is_same:
                    yield Update(read, Site(module, value), is_in_place)


def _stores(statement: ast.AST) -> Iterator[tuple[ast.expr, ast.expr, bool]]:
    match statement:
        case ast.AugAssign(target, _, value):
            yield target, value, True
        case ast.Expr(ast.Call(ast.Attribute(target, "append"), [value])):
            yield target, value, True
        case ast.Expr(
            ast.Call(ast.Attribute(owner, "register_buffer"), [ast.Constant(str(name)), value])
        ):
            yield ast.Attribute(owner, name), value, False
        case ast.Assign(targets, value):
            for target in targets:
                parts, values = getattr(target, "elts", [target]), getattr(value, "elts", [])
                is_paired = parts != [target] and len(parts) == len(values)
                for number, part in enumerate(parts):
                    given = values[number] if is_paired else value
                    yield part, given, isinstance(part, ast.Subscript)


def _whole(node: ast.AST) -> ast.AST:
    while isinstance(node, ast.Subscript):
        node = node.value
    return node


def _is_of_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"


def _name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _function_around(module: Module, node: ast.AST) -> ast.AST | None:
    return next((up for up in module.ancestors(node) if isinstance(up, FunctionNode)), None)
