"""The variables of an old module that its code changes, which a copy has to keep together."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.releases.module_text import DEFINITIONS, ModuleText, dotted_name
from autofix.releases.source_api import Function

CHANGING_METHODS = frozenset(
    "add append clear discard extend insert pop remove setdefault sort update".split()
)


def is_rebound(text: ModuleText | None, name: str) -> bool:
    """Whether a function assigns the variable, so that an import of it would go stale."""
    if not text or "global " not in text.source.text:
        return False
    return any(isinstance(n, ast.Global) and name in n.names for n in ast.walk(text.tree))


def writers(text: ModuleText, name: str) -> list[str]:
    """The module's functions that change the variable."""
    functions = (each for each in text.tree.body if isinstance(each, Function))
    return [each.name for each in functions if _changes(ast.walk(each), name)]


def completions(text: ModuleText, name: str, is_variable: bool) -> Iterator[ast.stmt]:
    """Yields the top-level statements that go on to set up what a name holds."""
    if text.source.text.count(name) < 2:
        return
    changing = set(writers(text, name)) if is_variable else set()
    for statement in text.tree.body:
        if isinstance(statement, DEFINITIONS):
            called = (d.func if isinstance(d, ast.Call) else d for d in statement.decorator_list)
            # As `@name.register` does.
            spelled = set(map(dotted_name, called))
            if changing & spelled or any(each.startswith(f"{name}.") for each in spelled):
                yield statement
        elif not (isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)):
            nodes = list(ast.walk(statement))
            calls = {dotted_name(each.func) for each in nodes if isinstance(each, ast.Call)}
            is_told = isinstance(statement, ast.Expr) and any(
                c.startswith(f"{name}.") for c in calls
            )
            if changing & calls or _changes(nodes, name) or (is_told and not _logs(calls)):
                yield statement


def _logs(calls: set[str]) -> bool:
    return any(each.endswith((".debug", ".info", ".warn", ".warning", ".error")) for each in calls)


def _changes(nodes: Iterator[ast.AST] | list[ast.AST], name: str) -> bool:
    for node in nodes:
        match node:
            case ast.Global(names) if name in names:
                return True
            case ast.Subscript(owner, _, ast.Store()) | ast.Attribute(owner, _, ast.Store()):
                pass
            case ast.Call(ast.Attribute(owner, method)) if method in CHANGING_METHODS:
                pass
            case ast.Call(ast.Name("setattr"), [owner, *_]):
                pass
            case _:
                continue
        while isinstance(owner, ast.Subscript | ast.Attribute):
            owner = owner.value
        if dotted_name(owner) == name:
            return True
    return False
