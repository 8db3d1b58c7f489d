"""What the syntax of a loop shows about the variables that one pass leaves to the next."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from autofix.semantic import scopes
from autofix.semantic.syntax import last_name


def starts_a_total(loop: ast.For | ast.AsyncFor | ast.While) -> bool:
    """Whether one side of a test assigns a variable, and the other updates it in a later pass."""
    for test in (each for each in scopes.statements(loop.body) if isinstance(each, ast.If)):
        is_skipped = isinstance(test.body[-1], ast.Continue)
        sides = [*test.body, *(loop.body if is_skipped else test.orelse)]
        updates = (
            s for s in sides if type(s) is ast.AugAssign and type(s.value) is not ast.Constant
        )
        assigned = {last_name(s.targets[0]) for s in sides if type(s) is ast.Assign} - {""}
        if any(last_name(each.target) in assigned for each in updates):
            return True
    return False


def carried_names(loop: ast.For | ast.AsyncFor | ast.While) -> list[str]:
    """Lists the variables that a pass may read before it assigns them."""

    def names(nodes: Iterable[ast.AST], use: type[ast.expr_context]) -> list[str]:
        parts = (part for node in nodes for part in ast.walk(node))
        return [part.id for part in parts if type(part) is ast.Name and type(part.ctx) is use]

    def unassigned(block: list[ast.stmt]) -> list[str]:
        found, assigned = list[str](), set[str]()
        for statement in block:
            if isinstance(statement, ast.If):
                used = names([statement.test], ast.Load)
                used += unassigned(statement.body) + unassigned(statement.orelse)
            elif isinstance(statement, ast.For):
                used = names([statement.iter], ast.Load) + carried_names(statement)
            else:
                used = names([statement], ast.Load)
            found += [name for name in used if name not in assigned]
            assigned.update(names(getattr(statement, "targets", ()), ast.Store))
        return list(dict.fromkeys(found))

    own = [] if isinstance(loop, ast.While) else names([loop.target], ast.Store)
    return [name for name in unassigned(loop.body) if name not in own]
