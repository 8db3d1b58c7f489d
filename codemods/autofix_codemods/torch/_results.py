"""How the pair that an old linear algebra function returned is used."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from autofix.codemod import Edit, Facts, Operand, literal, replace


@dataclass(frozen=True)
class FirstOnly:
    """Only the first of the pair is used."""

    node: ast.expr
    """The expression to replace by a call that gives just the first."""
    targets: ast.Tuple | ast.List | None = None

    def edits(self, first: Operand) -> list[Edit]:
        unpacking = [replace(self.targets, self.targets.elts[0])] if self.targets else []
        return [*unpacking, replace(self.node, first)]


def first_only(call: ast.Call, field: str, facts: Facts) -> FirstOnly | None:
    match parent := facts.parent(call):
        case ast.Attribute(_, name) if name == field:
            return FirstOnly(parent)
        case ast.Subscript(_, index) if literal(index) in (0, -2):
            return FirstOnly(parent)
        case ast.Assign([ast.Tuple([first, second]) | ast.List([first, second]) as targets]):
            is_pair = isinstance(second, ast.Name) and not isinstance(first, ast.Starred)
            if is_pair and facts.defuse.reads_of(facts.site(second)).is_empty.is_yes:
                return FirstOnly(call, targets)
    return None
