"""The ways in which code uses a mask, which the three rules about masks share."""

from __future__ import annotations

import ast

from autofix.codemod import (
    Answer,
    Facts,
    bind,
    call_with,
    last_name,
    operation_on,
    proven,
    subscript_by,
)

MASKING = ("masked_fill", "masked_fill_", "masked_select", "masked_scatter", "masked_scatter_")
BYTE_NAMES = ("byte", "ByteTensor", "uint8")
_TAKE_BOOLS = frozenset("float double half long int byte bool type type_as nonzero any all".split())


def selecting_mask(call: ast.Call, facts: Facts) -> ast.expr | None:
    """The mask of a call to `masked_fill` or the like."""
    function = facts.callee(call) if last_name(call.func) in MASKING else None
    if function is None or (function and not function.startswith("torch.")):
        return None
    given = bind(call, "input, mask, *args, **kwargs", method=not function)
    return given.get("mask") if given else None


def serves_as_bool(node: ast.expr, facts: Facts) -> Answer:
    """Whether each use is as a mask or through a cast, where bools and bytes do the same."""

    def takes_bool(use: ast.expr) -> Answer:
        site = facts.site(use)
        if subscript := subscript_by(site):
            # NumPy takes bytes for positions.
            return proven(facts.value(subscript.value).is_a("tensor").is_yes)
        if call := call_with(site):
            return proven(selecting_mask(call, facts) is use)
        return proven(operation_on(site) in _TAKE_BOOLS)

    return facts.uses(node, (ast.BitAnd, ast.BitOr)).all(takes_bool)


def is_masked_again(inversion: ast.AST, facts: Facts) -> bool:
    """Whether each use is as in `a & ~b`, where the high bits vanish again."""
    users = [facts.parent(use) for use in facts.uses(inversion)]
    return bool(users) and all(
        isinstance(up, ast.BinOp | ast.AugAssign) and type(up.op) is ast.BitAnd for up in users
    )
