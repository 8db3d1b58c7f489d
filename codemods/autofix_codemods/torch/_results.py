"""How the pair that an old linear algebra function returned is used."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from autofix.codemod import Edit, Facts, Operand, replace
from autofix_codemods.torch._calls import reads, scope_of


@dataclass(frozen=True)
class FirstOnly:
    """Only the first of the pair is used."""

    node: ast.expr
    """What a call that gives just the first has to replace."""
    targets: ast.Tuple | ast.List | None = None

    def edits(self, first: Operand) -> list[Edit]:
        unpacking = [replace(self.targets, self.targets.elts[0])] if self.targets else []
        return [*unpacking, replace(self.node, first)]


def first_only(call: ast.Call, field: str, facts: Facts) -> FirstOnly | None:
    parent = facts.parent(call)
    if isinstance(parent, ast.Attribute) and parent.attr == field:
        return FirstOnly(parent)
    if isinstance(parent, ast.Subscript) and ast.unparse(parent.slice) in ("0", "-2"):
        return FirstOnly(parent)
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
        match parent.targets[0]:
            case ast.Tuple([first, ast.Name(name)]) | ast.List([first, ast.Name(name)]) as targets:
                if not isinstance(first, ast.Starred) and _is_unused(name, parent, facts):
                    return FirstOnly(call, targets)
    return None


def _is_unused(name: str, at: ast.stmt, facts: Facts) -> bool:
    scope = scope_of(at, facts)
    if reads(name, scope):
        return False
    declared = (node for node in ast.walk(scope) if isinstance(node, ast.Global | ast.Nonlocal))
    is_local = scope is not facts.module.tree and not any(name in each.names for each in declared)
    return name == "_" or is_local or len(facts.project.mentioning(name)) == 1
