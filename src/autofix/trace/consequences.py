"""Whether a later failure may follow from an edit that was made for an earlier one."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from pathlib import Path

from autofix.failures import Failure, TracebackFrame
from autofix.source.statements import own_parts, parsed, scope_at, statements_in

# No value causes these.
_INDEPENDENT = {"ImportError", "ModuleNotFoundError", "SyntaxError"}


def may_follow(
    earlier: list[TracebackFrame], later: Failure, read: Callable[[Path], bytes]
) -> bool:
    """Whether the later failure may depend on the statement at which `earlier` frames failed.

    Both are numbered alike. In the last function that they share, this follows the names that the
    first statement may have changed. If that cannot be done, the answer is yes.
    """
    if later.type in _INDEPENDENT:
        return False
    frames = [frame for frame in later.stack if frame.in_project]
    for depth, (old, new) in enumerate(zip(earlier, frames, strict=False)):
        if (old.path, old.function) != (new.path, new.function):
            return True
        if old.line == new.line:
            continue
        tree = parsed(read(new.path))
        if tree is None or new.line < old.line:
            return True
        is_reached, tainted = _follow(tree, old.line, new.line)
        # The functions that the later statement calls can see its globals and attributes.
        inner = (scope_at(tree, it.line) for it in frames[depth + 1 :] if it.path == new.path)
        named = {
            node.id for scope in inner for node in ast.walk(scope) if isinstance(node, ast.Name)
        }
        return is_reached or not tainted.isdisjoint(named)
    return True


def _follow(tree: ast.Module, first: int, last: int) -> tuple[bool, set[str]]:
    """Whether the last line's statement depends on the first line's, and the tainted names."""
    tainted, modules, conditional_until, is_reached = set[str](), _imported(tree), 0, True
    for statement in statements_in(scope_at(tree, last)):
        parts = list(own_parts(statement))
        end = max(getattr(part, "end_lineno", None) or 0 for part in parts or [statement])
        if end < first or statement.lineno > last:
            continue
        named = {part.id for part in parts if isinstance(part, ast.Name)}
        is_reached = statement.lineno <= max(first, conditional_until) or bool(named & tainted)
        if is_reached:
            tainted |= set(_changed(parts)) - modules
            conditional_until = max(conditional_until, statement.end_lineno or 0)
    return is_reached, tainted


def _changed(parts: list[ast.AST]) -> Iterator[str]:
    """The names that are bound, stored into, or have a method called on them."""
    for part in parts:
        is_stored = isinstance(getattr(part, "ctx", None), ast.Store)
        target = part if is_stored else getattr(getattr(part, "func", None), "value", None)
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


def _imported(tree: ast.Module) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
    return {(name.asname or name.name).partition(".")[0] for name in names}
