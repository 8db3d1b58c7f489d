"""Which statements bind a name, by Python's scoping rules."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from autofix.semantic.module import FunctionNode, Module, per_file

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
STAR = "*"
# A union costs time to build, and these are tested against every statement.
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BIND_NOTHING = frozenset({ast.Expr, ast.If, ast.Return, ast.Raise, ast.Assert})


class Binding(NamedTuple):
    node: ast.AST
    """An import, definition or assignment statement, a parameter, or a bare target."""
    alias: ast.alias | None = None
    value: ast.expr | None = None
    """The right-hand side, where the name alone is assigned."""


Bindings = dict[str, list[Binding]]


def lookup(module: Module, name: str, at: ast.AST) -> tuple[ast.AST, list[Binding]]:
    """The scope in which `name`, used at `at`, is bound, and its bindings there (maybe none)."""
    for scope in scopes_around(module, at):
        if found := bindings(module, scope).get(name):
            return scope, found
    return module.tree, []


def is_rebound(module: Module, name: str) -> bool:
    """Whether some function binds the name under `global` or `nonlocal`, at an unknown time."""
    return name in _rebound(module)


@per_file
def _rebound(module: Module) -> set[str]:
    return {
        each
        for node in module.nodes_on(module.lines_holding(["global ", "nonlocal "]))
        if isinstance(node, ast.Global | ast.Nonlocal)
        and isinstance(scope := next(scopes_around(module, node)), FunctionNode)
        for each in bound_by(scope.body).keys() & node.names
    }


def scopes_around(module: Module, node: ast.AST) -> Iterator[ast.AST]:
    """Innermost first. A class body counts only for code that stands directly in it."""
    nested, inner = False, node
    for outer in module.ancestors(node):
        if isinstance(outer, _DEFINITIONS):
            # Decorators, defaults and bases belong to the scope outside.
            if isinstance(node, ast.stmt) and not (nested and isinstance(outer, ast.ClassDef)):
                nested = True
                yield outer
        # So does the first iterable of a comprehension.
        elif (isinstance(outer, Comprehension) and inner is not outer.generators[0].iter) or (
            isinstance(outer, ast.Lambda) and node is outer.body
        ):
            nested = True
            yield outer
        inner, node = node, outer
    yield module.tree


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = [each for each in (arguments.vararg, arguments.kwarg) if each]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of one scope in source order, without entering definitions."""
    stack = body[::-1]
    while stack:
        statement = stack.pop()
        yield statement
        if type(statement) is ast.Assign or isinstance(statement, _DEFINITIONS):
            continue
        fields = statement.__dict__
        if type(statement) is ast.If:
            stack += reversed(statement.body + statement.orelse)
        elif "body" in fields or "cases" in fields:
            clauses = [*fields.get("handlers", ()), *fields.get("cases", ())]
            inner = [*fields.get("body", ()), *(s for clause in clauses for s in clause.body)]
            stack += reversed([*inner, *fields.get("orelse", ()), *fields.get("finalbody", ())])


def bound_by(body: list[ast.stmt]) -> Bindings:
    found: Bindings = defaultdict(list)
    for statement in statements(body):
        _bind_statement(statement, found)
    return dict(found)


@per_file
def bindings(module: Module, scope: ast.AST) -> Bindings:
    """The names that `scope` itself binds, each with its bindings in source order."""
    found: Bindings = defaultdict(list)
    if isinstance(scope, FunctionNode | ast.Lambda):
        for parameter in parameters(scope.args):
            found[parameter.arg].append(Binding(parameter))
    if isinstance(scope, Comprehension):
        for generator in scope.generators:
            _bind_targets(generator.target, found)
    elif isinstance(scope, FunctionNode | ast.ClassDef | ast.Module):
        outer_names = []
        for statement in statements(scope.body):
            if isinstance(statement, (ast.Global, ast.Nonlocal)):
                outer_names += statement.names
            elif type(statement) not in _BIND_NOTHING:
                _bind_statement(statement, found)
            if module.has_walrus:
                _bind_walruses(statement, found)
        if scope is not module.tree:
            for name in outer_names:
                found.pop(name, None)
    return dict(found)


def _bind_statement(statement: ast.stmt, found: Bindings) -> None:
    if isinstance(statement, (ast.Assign, ast.AnnAssign)):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        for target in targets if statement.value else ():
            if isinstance(target, ast.Name):
                found[target.id].append(Binding(statement, None, statement.value))
            else:
                _bind_targets(target, found)
    elif isinstance(statement, _DEFINITIONS):
        found[statement.name].append(Binding(statement))
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        for alias in statement.names:
            found[alias.asname or alias.name.partition(".")[0]].append(Binding(statement, alias))
    elif isinstance(statement, ast.AugAssign | ast.For | ast.AsyncFor):
        _bind_targets(statement.target, found)
    elif isinstance(statement, ast.With | ast.AsyncWith):
        for item in statement.items:
            if item.optional_vars:
                _bind_targets(item.optional_vars, found)
    elif isinstance(statement, ast.Match):
        for pattern in (part for case in statement.cases for part in ast.walk(case.pattern)):
            if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                found[name].append(Binding(pattern))
    for handler in getattr(statement, "handlers", ()):
        if handler.name:
            found[handler.name].append(Binding(handler))


def _bind_targets(target: ast.expr, found: Bindings) -> None:
    if isinstance(target, ast.Name):
        found[target.id].append(Binding(target))
    elif isinstance(target, ast.Starred):
        _bind_targets(target.value, found)
    elif isinstance(target, ast.Tuple | ast.List):
        for element in target.elts:
            _bind_targets(element, found)


def _bind_walruses(statement: ast.stmt, found: Bindings) -> None:
    guards = [case.guard for case in statement.cases] if isinstance(statement, ast.Match) else []
    for child in (*ast.iter_child_nodes(statement), *guards):
        if isinstance(child, ast.expr | ast.withitem):
            for node in ast.walk(child):
                if isinstance(node, ast.NamedExpr):
                    _bind_targets(node.target, found)
