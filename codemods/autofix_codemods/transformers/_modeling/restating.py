"""Restates a constructor's code so that it means the same inside `_init_weights`."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any

from autofix.codemod import Facts, Library, Site, function_around, last_name

from . import formulas
from .parts import Step

IMPORTS = ("torch", "math", "numpy", "transformers.initialization")


class NotRepeatable(Exception):
    """The code uses something that only the constructor has."""


class Restater:
    def __init__(self, module: str, place: Site, facts: Facts) -> None:
        """`module` is the name of the visited module at `place`, where the code will stand."""
        self.module, self.place, self.facts = module, place, facts

    def code(self, node: ast.AST, step: Step, swaps: Mapping[ast.AST, str] = {}) -> str:
        return ast.unparse(ast.fix_missing_locations(self._copy(node, step, swaps)))

    def _copy(self, node: Any, step: Step, swaps: Mapping[ast.AST, str]) -> Any:
        if isinstance(node, list):
            return [self._copy(each, step, swaps) for each in node]
        if not isinstance(node, ast.AST):
            return node
        if node in swaps:
            return ast.Name(swaps[node])
        if isinstance(node, ast.Return | ast.Lambda) or last_name(node) == "super":
            raise NotRepeatable
        if isinstance(node, ast.Name):
            return self._name(node, step)
        return type(node)(**{k: self._copy(v, step, swaps) for k, v in ast.iter_fields(node)})

    def _name(self, node: ast.Name, step: Step) -> ast.expr:
        site, names = step.statement.at(node), self.facts.names
        inside = site.module.occurrences(node.id, step.statement.node)
        if node.id == "self":
            return ast.Name(self.module)
        if any(isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store) for it in inside):
            if node.id in (self.module, *step.names):
                raise NotRepeatable
            return ast.Name(node.id)
        if node.id in step.names:
            return self._variable(site, step)
        meaning = names.resolve(site.module, node)
        if meaning and meaning == names.name(self.place.module, node.id, self.place.node):
            return ast.Name(node.id)
        match meaning:
            case Site(_, ast.Constant() as constant):
                return constant
            case Library(name) if name.partition(".")[0] in IMPORTS:
                return ast.Name(name)
        raise NotRepeatable

    def _variable(self, read: Site, step: Step) -> ast.expr:
        if kept := self._kept_as(read):
            return ast.Name(f"{self.module}.{kept}")
        known = step.names[last_name(read.node)]
        if isinstance(known, ast.expr) and self._is_plain(known):
            return known
        origin = self.facts.defuse.origin(read)
        if origin == read or not isinstance(origin.node, ast.expr):
            raise NotRepeatable
        if not (self._is_number(origin) or self._is_read_once(read)):
            raise NotRepeatable
        copy: ast.expr = self._copy(origin.node, step, {})
        return copy

    def _kept_as(self, read: Site) -> str:
        """The attribute in which the constructor keeps the value of a variable."""
        function, wanted = function_around(read), self.facts.definitions(read)
        for statement in function.body if function else ():
            match statement:
                case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Name() as value):
                    cls = self.facts.classes.around(read)
                    stores = self.facts.classes.on_self(cls, name, ast.Store) if cls else []
                    is_same = value.id == last_name(read.node) and len(stores) == 1
                    if is_same and self.facts.definitions(read.at(value)) == wanted:
                        return name
        return ""

    def _is_plain(self, formula: ast.expr) -> bool:
        is_same = formulas.means_the_same(formula, self.place, self.facts)
        return is_same and not formulas.is_mutable(formula)

    def _is_read_once(self, read: Site) -> bool:
        """Then no statement has changed the value in place."""
        origin = self.facts.defuse.origin(read)
        return origin != read and self.facts.readers(origin).items == (read,)

    def _is_number(self, value: Site) -> bool:
        calls = (each.func for each in ast.walk(value.node) if isinstance(each, ast.Call))
        return not isinstance(value.node, ast.List) and all(
            last_name(callee) in ("size", "len", "float", "int", "max", "min")
            or (self.facts.names.library_name(value.module, callee) or "").startswith("math.")
            for callee in calls
        )
