"""The guard query: whether code is prepared for one of its operations to fail."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator

from autofix.semantic.answers import NO, YES, Answer, any_of, known, unknown
from autofix.semantic.defuse import DefUse
from autofix.semantic.fallbacks import caught_by
from autofix.semantic.guards import Guards
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.scopes import statements
from autofix.semantic.syntax import last_name

_EXPECTING = ("raises", "suppress", "warns")
_PASSING_ON = ast.Return | ast.Tuple | ast.Name | ast.Constant | ast.Load
_ENDING = ("exit", "quit")
_TYPE_TESTS = ("isinstance", "hasattr", "type", "is_tensor", "callable")


class Protection:
    def __init__(self, guards: Guards, defuse: DefUse) -> None:
        self._guards = guards
        self._defuse = defuse

    def is_guarded(
        self,
        site: Site,
        errors: Collection[str] = (),
        names: Collection[str] = (),
        typed: ast.expr | None = None,
    ) -> Answer:
        """Whether the code around `site` is ready for it to fail, in one of three ways.

        It catches or expects one of the `errors` by name. It first asks for one of the `names`, as
        `hasattr` and `find_spec` do. Or it first tests the type of the expression `typed`.
        """
        is_asked = any(_asks(call, names, typed) for call in self._tests(site))
        return known(is_asked) | any_of(_handlers(site, set(errors)))

    def _tests(self, site: Site) -> Iterator[ast.Call]:
        """The calls in the conditions that decide whether `site` runs."""
        for test in self._guards.controlling_tests(site.module, site.node):
            for part in ast.walk(test):
                if isinstance(made := self._defuse.origin(site.at(part)).node, ast.Call):
                    yield made


def _asks(call: ast.Call, names: Collection[str], typed: ast.expr | None) -> bool:
    if any(isinstance(each, ast.Constant) and each.value in names for each in call.args):
        return True
    tested = call.args[:1] if last_name(call.func) in _TYPE_TESTS else []
    return typed is not None and ast.unparse(typed) in map(ast.unparse, tested)


def _handlers(site: Site, errors: set[str]) -> Iterator[Answer]:
    inner = site.node
    for outer in site.module.ancestors(inner):
        match outer:
            case _ if isinstance(outer, FunctionNode):
                return
            case ast.Try(body, handlers) if inner in body:
                if any(errors & caught_by(handler) for handler in handlers):
                    is_alone = sum(map(_may_raise, statements(body))) <= 1
                    yield YES if is_alone else unknown("a handler may be meant for another line")
            case ast.With(items, body) if inner in body:
                yield any_of(_expects(item.context_expr, errors) for item in items)
            case ast.Call():
                yield _expects(outer, errors)
        inner = outer


def swallowing_handler(site: Site) -> ast.ExceptHandler | None:
    """The handler that takes any error of `site` and lets the program go on."""
    inner = site.node
    for outer in site.module.ancestors(inner):
        if isinstance(outer, FunctionNode):
            break
        for handler in outer.handlers if isinstance(outer, ast.Try) and inner in outer.body else ():
            if caught_by(handler) & {"BaseException", "Exception"}:
                parts = list(ast.walk(handler))
                ends = any(isinstance(p, ast.Raise) or last_name(p) in _ENDING for p in parts)
                return None if ends else handler
        inner = outer
    return None


def _may_raise(statement: ast.stmt) -> bool:
    """Any statement may, but for one that only returns variables and literals."""
    return not all(isinstance(part, _PASSING_ON) for part in ast.walk(statement))


def _expects(call: ast.expr, errors: set[str]) -> Answer:
    """As in `pytest.raises(TypeError)`, `self.assertRaises(...)` and `suppress(...)`."""
    if not isinstance(call, ast.Call):
        return NO
    is_expecting = any(word in last_name(call.func).lower() for word in _EXPECTING)
    named = {last_name(part) for argument in call.args for part in ast.walk(argument)}
    return known(is_expecting and not errors.isdisjoint(named))
