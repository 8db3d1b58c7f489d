"""One module of a release, parsed, with the statements that bind its names."""

from __future__ import annotations

import ast
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from autofix.source.file import SourceFile, Unreadable
from autofix.source.old_syntax import PYTHON_2, repairs

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_RUNNING = {"": sys.version_info[:3], "[:2]": sys.version_info[:2], "[0]": 3, ".major": 3}
_SIGNS: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Bound(NamedTuple):
    statement: ast.stmt
    alias: ast.alias | None
    top: ast.stmt
    """The statement of the module's own body that holds it."""
    doubt: int
    """How many handlers and `else` branches it lies in. Those often hold a stand-in."""


class ModuleText:
    def __init__(self, name: str, text: str, is_package: bool) -> None:
        """Raises SyntaxError or Unreadable. Older syntax is translated."""
        self.name, self.is_package, self.was_python_2 = name, is_package, False
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        self.source = _source(text)
        try:
            self.tree = self.source.parse()
        except SyntaxError as problem:
            found = repairs(self.source, problem)
            for start, end, new in sorted((e for each in found for e in each.edits), reverse=True):
                text = text[:start] + new + text[end:]
            self.was_python_2 = any(each.kind == PYTHON_2 for each in found)
            self.source = _source(text)
            self.tree = self.source.parse()

    @cached_property
    def bindings(self) -> dict[str, list[Bound]]:
        """By name, in source order. Star imports are under "*"."""
        found = defaultdict(list)
        for top in self.tree.body:
            for statement, doubt in live_statements([top]):
                if isinstance(statement, ast.Delete) and statement is top:
                    self.deleted.update(t.id for t in statement.targets if isinstance(t, ast.Name))
                for name, alias in names_bound(statement):
                    found[name].append(Bound(statement, alias, top, doubt))
                    self.deleted.discard(name)
        return dict(found)

    @cached_property
    def deleted(self) -> set[str]:
        """The names that a `del` leaves unbound. It is complete once `bindings` was read."""
        return set()

    @cached_property
    def exported(self) -> set[str] | None:
        """What `__all__` lists, if all of that is written out."""
        values = [
            getattr(each.statement, "value", None) for each in self.bindings.get("__all__", ())
        ]
        if (
            not values
            or "__all__.extend" in self.source.text
            or "__all__.append" in self.source.text
        ):
            return None
        try:
            return {name for value in values for name in ast.literal_eval(value or "")}
        except (ValueError, SyntaxError, TypeError):
            return None

    @cached_property
    def is_open(self) -> bool:
        """Whether it may have names that no statement shows."""
        signs = ("globals()", "sys.modules[", "locals().update", "exec(")
        return "__getattr__" in self.bindings or any(each in self.source.text for each in signs)

    @cached_property
    def declares_its_members(self) -> bool:
        """Whether it loads members on demand, and lists them all for type checkers."""
        blocks = (each for each in self.tree.body if isinstance(each, ast.If))
        typed = [each for each in blocks if dotted_name(each.test).endswith("TYPE_CHECKING")]
        imports = (s for each in typed for s in each.body if isinstance(s, ast.ImportFrom))
        has_own_hook = any(
            isinstance(e.statement, DEFINITIONS) for e in self.bindings.get("__getattr__", ())
        )
        return self.is_package and any(each.level for each in imports) and not has_own_hook

    def origin(self, statement: ast.ImportFrom) -> str:
        """The full name of the module that an import takes its names from."""
        if not statement.level:
            return statement.module or ""
        parts = self.name.split(".")
        package = parts[: len(parts) - statement.level + self.is_package]
        return ".".join([*package, *filter(None, [statement.module])])


def parsed(name: str, text: str, is_package: bool) -> ModuleText | None:
    try:
        return ModuleText(name, text, is_package)
    except (SyntaxError, Unreadable):
        return None


def _source(text: str) -> SourceFile:
    return SourceFile(Path("module.py"), text.encode("utf-8", "replace"), "utf-8")


def live_statements(body: list[ast.stmt], doubt: int = 0) -> Iterator[tuple[ast.stmt, int]]:
    """Yields one scope's statements that an import runs on Python 3, each with its `doubt`."""
    for statement in body:
        yield statement, doubt
        if isinstance(statement, ast.If):
            outcome = _outcome(statement.test)
            if outcome is False:
                yield from live_statements(statement.orelse, doubt)
            else:
                yield from live_statements(statement.body, doubt)
                yield from () if outcome else live_statements(statement.orelse, doubt + 1)
        elif isinstance(statement, ast.Try):
            yield from live_statements(statement.body, doubt)
            for handler in statement.handlers:
                yield from live_statements(handler.body, doubt + 1)
            yield from live_statements([*statement.orelse, *statement.finalbody], doubt)
        elif isinstance(statement, ast.With | ast.For | ast.While):
            yield from live_statements(statement.body, doubt)


def _outcome(test: ast.expr) -> bool | None:
    """Decides the tests of Python's release, and of whether the module is run as a script."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return None if (outcome := _outcome(inner)) is None else not outcome
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return False
        case ast.Compare(left, [sign], [right]) if "version_info" in ast.unparse(left):
            running = _RUNNING.get(ast.unparse(left).removeprefix("sys.version_info"))
            with suppress(ValueError, TypeError, KeyError):
                return (
                    bool(_SIGNS[type(sign)](running, ast.literal_eval(right))) if running else None
                )
    return {"PY2": False, "PY3": True}.get(dotted_name(test).rpartition(".")[2])


def names_bound(statement: ast.stmt) -> Iterator[tuple[str, ast.alias | None]]:
    """Yields what the statement itself binds, and not the statements inside it."""
    targets: list[ast.expr] = []
    match statement:
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            yield from ((each.asname or each.name.partition(".")[0], each) for each in aliases)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, None
        case ast.Assign(several):
            targets = several
        case ast.AnnAssign(one, value=ast.expr()) | ast.AugAssign(one) | ast.For(one):
            targets = [one]
        case ast.With(items):
            targets = [item.optional_vars for item in items if item.optional_vars]
    for node in (node for target in targets for node in ast.walk(target)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, None


def dotted_name(node: ast.AST | None) -> str:
    """Spells `a.b.c`, and gives an empty string for any other expression."""
    if isinstance(node, ast.Attribute):
        return (owner := dotted_name(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
