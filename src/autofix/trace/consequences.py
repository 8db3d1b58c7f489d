"""Whether a later failure may follow from an edit that was made for an earlier one."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from pathlib import Path

from autofix.analysis.observed import Failure, Frame
from autofix.trace.statements import own_parts, parsed, scope_at, statements_in

# No value causes these: the program names a module, a variable or a file that is not there.
_INDEPENDENT = {
    *("ImportError", "ModuleNotFoundError", "NameError", "SyntaxError"),
    *("FileNotFoundError", "FileExistsError", "PermissionError"),
}


def may_follow(earlier: list[Frame], later: Failure, read: Callable[[Path], bytes]) -> bool:
    """`earlier` has the project's frames of the first failure, numbered as the later run's are.

    In the last function that both failures share, this follows the names that the first statement
    may have changed. If that cannot be done, the answer is yes.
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
        statements = list(statements_in(scope_at(tree, new.line)))
        # A function of the project may hand values on through globals and attributes.
        enters_project = len(frames) > depth + 1
        return enters_project or _reaches(statements, old.line, new.line, _imported(tree))
    return True


def _reaches(statements: list[ast.stmt], first: int, last: int, modules: set[str]) -> bool:
    tainted, conditional_until, is_reached = set[str](), 0, True
    for statement in statements:
        parts = list(own_parts(statement))
        end = max(getattr(part, "end_lineno", None) or 0 for part in parts or [statement])
        if end < first or statement.lineno > last:
            continue
        named = {part.id for part in parts if isinstance(part, ast.Name)}
        is_reached = statement.lineno <= max(first, conditional_until) or bool(named & tainted)
        if is_reached:
            tainted |= set(_changed(parts)) - modules
            conditional_until = max(conditional_until, statement.end_lineno or 0)
    return is_reached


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
