"""What a release's function does with one of its parameters, as far as its source shows."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from autofix.releases.conditions import Scope, Truth
from autofix.releases.dataclass_init import dataclass_init
from autofix.releases.definitions import Place, Reader

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_MOST_SCOPES = 200
_HARMLESS_CALLS = frozenset({"str", "repr", "isinstance", "len", "print", "format"})
KEPT = object()
"""The function does not replace the value by another."""


class ParameterUse:
    def __init__(self, scope: Scope, cls: Place | None) -> None:
        self._first, self._cls = scope, cls
        listed = scope.node.args
        positional = [*listed.posonlyargs, *listed.args][::-1]
        pairs = [*zip(positional, listed.defaults[::-1], strict=False)]
        given = [*pairs, *zip(listed.kwonlyargs, listed.kw_defaults, strict=True)]
        self._default = next((value for each, value in given if each.arg == scope.spelling), None)

    @classmethod
    def of(cls, reader: Reader, dotted: str, name: str) -> ParameterUse | None:
        """`dotted` names a function, a method or a class."""
        place = reader.find(dotted)
        owner = place if isinstance(place.node, ast.ClassDef) else None
        if owner and (made := dataclass_init(reader, owner)):
            return cls(Scope(reader, owner.module, made, name), owner)
        for each, function in _methods(reader, owner) if owner else [(place, place.node)]:
            if isinstance(function, _Function) and (not owner or function.name == "__init__"):
                return cls(Scope(reader, each.module, function, name), owner)
        return None

    @property
    def default(self) -> Any:
        """Its value, also if a module's constant holds it. It is `...` for any other default."""
        value = self._first.constant(self._default) if self._default else ...
        return ... if isinstance(value, frozenset) else value

    @cached_property
    def scopes(self) -> list[Scope]:
        """The function, the helpers that get the argument, and the methods that see it stored."""
        found = [self._first]
        for scope in found:
            if len(found) < _MOST_SCOPES:
                found += [each for each in dict.fromkeys(self._next(scope)) if each not in found]
        return found

    @property
    def is_read(self) -> bool:
        body = [node for statement in self._first.node.body for node in ast.walk(statement)]
        is_dynamic = any(isinstance(e, ast.Name) and e.id in ("locals", "vars") for e in body)
        return is_dynamic or any(map(self._first.holds, body))

    @property
    def takers(self) -> set[str]:
        """The kinds of code that get the argument and are not followed: "own" and "outside"."""
        found = set()
        for scope in self.scopes:
            for node in ast.walk(scope.node):
                match node:
                    case ast.Call(callee) if ast.unparse(callee) not in _HARMLESS_CALLS:
                        is_passed = any(map(scope.is_in, [*node.args, *node.keywords]))
                        if is_passed and not any(_helpers(scope, node)):
                            found.add("outside" if _is_outside(scope, callee) else "own")
                    case ast.Subscript(_, key) if scope.is_in(key):
                        found.add("own")
        return found

    @property
    def stand_in(self) -> Any:
        """The literal that takes the default's place, `...` for another value, or else `KEPT`."""
        for scope in self.scopes:
            for node in ast.walk(scope.node):
                if new := self._replacement(scope, node):
                    return scope.constant(new)
        return KEPT

    @property
    def choices(self) -> list[object]:
        """The values that the argument is compared with or looked up among."""
        found: list[object] = []
        for scope in self.scopes:
            for node in ast.walk(scope.node):
                match node:
                    case ast.Compare(left, _, others) if scope.is_in(node):
                        values = [scope.constant(each) for each in (left, *others)]
                    case ast.Subscript(table, key) | ast.Call(
                        ast.Attribute(table, "get"), [key, *_]
                    ):
                        values = [scope.constant(table)] * scope.is_in(key)
                    case ast.Match(subject, cases) if scope.is_in(subject):
                        values = [v for each in cases for v in _literals(each.pattern)]
                    case _:
                        continue
                for value in values:
                    found += (
                        value
                        if isinstance(value, Collection) and not isinstance(value, str)
                        else [value]
                    )
        return found

    @property
    def declared(self) -> list[object] | None:
        """The literals in a table of constraints that a decorator or the class has for it."""
        owners = self._first.reader.ancestry(self._cls) if self._cls else []
        bodies = (each.node.body for each in owners if isinstance(each.node, ast.ClassDef))
        stored = (each for body in bodies for each in body if not isinstance(each, _Function))
        for holder in (*self._first.node.decorator_list, *stored):
            for table in (each for each in ast.walk(holder) if isinstance(each, ast.Dict)):
                for key, value in zip(table.keys, table.values, strict=True):
                    if isinstance(key, ast.Constant) and key.value == self._first.spelling:
                        return _literals(value)
        return None

    def holds_literal(self, value: object) -> bool:
        return any(value in _literals(part) for scope in self.scopes for part in scope.node.body)

    @property
    def tests(self) -> set[str]:
        """The tests of the argument that can lead to an error, as text."""
        paths = ((scope, path) for scope in self.scopes for path in scope.failures())
        return {ast.unparse(atom) for scope, path in paths for atom in scope.atoms(path)}

    def refuses(self, value: object, passed: set[str]) -> Truth:
        """Whether it raises for a value, as it does not for its default.

        `passed` are the tests that the value is known to have got through.
        """
        found: Truth = False
        for scope in self.scopes:
            for node in ast.walk(scope.node):
                if isinstance(node, ast.Subscript) and scope.holds(node.slice):
                    table = scope.constant(node.value)
                    if isinstance(table, dict | frozenset) and value not in [*table]:
                        return True
            for path in scope.failures():
                atoms, is_reached = list(scope.atoms(path)), scope.reaches(path, value)
                if atoms and is_reached:
                    return True
                for atom in atoms if is_reached is None else ():
                    truth = scope.truth(atom, value)
                    is_usual = self.default is not ... and truth == scope.truth(atom, self.default)
                    if ast.unparse(atom) not in passed and (truth is None or not is_usual):
                        found = None
        return found

    def _next(self, scope: Scope) -> Iterator[Scope]:
        for node in ast.walk(scope.node):
            match node:
                case ast.Call():
                    yield from _helpers(scope, node)
                case ast.Assign([ast.Attribute(ast.Name("self")) as kept], value) if self._cls:
                    methods = _methods(scope.reader, self._cls) if scope.holds(value) else ()
                    scopes = (
                        Scope(scope.reader, p.module, f, ast.unparse(kept)) for p, f in methods
                    )
                    named = (e for e in scopes if e.spelling in e.reader.text(e.module))
                    yield from (each for each in named if each.is_in(each.node))

    def _replacement(self, scope: Scope, node: ast.AST) -> ast.expr | None:
        match node:
            case ast.BoolOp(ast.Or(), [first, second]) if scope.holds(first):
                return None if self.default or isinstance(second, ast.Compare) else second
            case ast.IfExp(test, chosen, other) if scope.holds(chosen) or scope.holds(other):
                truth = self._is_default(scope, test)
                taken = None if truth is None else chosen if truth else other
                return None if scope.holds(taken) else taken
            case ast.If(test, body, other) if (truth := self._is_default(scope, test)) is not None:
                taken_steps, left = (body, other) if truth else (other, body)
                copies = (e for e in left if isinstance(e, ast.Assign) and scope.holds(e.value))
                targets = {scope.spelling, *(ast.unparse(each.targets[0]) for each in copies)}
                for step in taken_steps:
                    if isinstance(step, ast.Assign) and ast.unparse(step.targets[0]) in targets:
                        return None if scope.is_in(step.value) else step.value
        return None

    def _is_default(self, scope: Scope, test: ast.expr) -> Truth:
        if self.default is not ...:
            return scope.truth(test, self.default)
        match test:
            case ast.Compare(left, [op], [right]) if scope.holds(left) and self._default:
                if ast.unparse(right) == ast.unparse(self._default):
                    return isinstance(op, ast.Is | ast.Eq)
        return None


def _methods(reader: Reader, cls: Place) -> Iterator[tuple[Place, _Function]]:
    for owner in reader.ancestry(cls):
        body = owner.node.body if isinstance(owner.node, ast.ClassDef) else []
        yield from ((owner, each) for each in reversed(body) if isinstance(each, _Function))


def _helpers(scope: Scope, call: ast.Call) -> Iterator[Scope]:
    """The release's own function that a call passes the argument to."""
    places = [index for index, each in enumerate(call.args) if scope.holds(each)]
    names = [each.arg for each in call.keywords if each.arg and scope.holds(each.value)]
    helper = scope.reader.resolve(scope.module, call.func) if places or names else None
    if helper and isinstance(node := helper.node, _Function) and "." not in helper.name:
        positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        names += [positional[index] for index in places if index < len(positional)]
        taken = {*positional, *(each.arg for each in node.args.kwonlyargs)}
        yield from (Scope(scope.reader, helper.module, node, n) for n in names if n in taken)


def _is_outside(scope: Scope, callee: ast.expr) -> bool:
    place = scope.reader.resolve(scope.module, callee)
    if place.kind == "outside" and place.module.startswith("builtins."):
        name = place.module.removeprefix("builtins.")
        return name != "getattr" and hasattr(builtins, name)
    return place.kind == "outside"


def _literals(node: ast.AST) -> list[object]:
    return [each.value for each in ast.walk(node) if isinstance(each, ast.Constant)]
