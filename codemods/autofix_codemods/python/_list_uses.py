"""The uses that work on a list, and not on a range, a dict's view or an iterator."""

import ast

from autofix.codemod import Facts
from autofix_codemods._written import callee

ITERATORS = ("map", "filter", "zip")
_CHANGE = ("append", "extend", "insert", "pop", "remove", "reverse", "sort")
_NEED_A_LIST = ("random.shuffle", "numpy.random.shuffle", "json.dump", "json.dumps")
_NEED_A_SEQUENCE = (
    *("random.choice", "random.sample", "numpy.random.choice", "numpy.random.permutation"),
    *(f"numpy.{name}" for name in ("array", "asarray", "mean", "std", "median", "concatenate")),
    *(f"numpy.{name}" for name in ("max", "min", "argmax", "argmin", "argsort", "unique")),
    *(
        f"torch.{name}"
        for name in ("cat", "stack", "tensor", "Tensor", "LongTensor", "FloatTensor")
    ),
)


def needs_a_list(use: ast.expr, maker: str, facts: Facts) -> bool:
    is_range, is_iterator = maker == "range", maker in ITERATORS
    match user := facts.parent(use):
        case ast.Subscript(value, _, context) if value is use:
            return not is_range or not isinstance(context, ast.Load)
        case ast.Attribute(_, name):
            return name in _CHANGE or (name in ("index", "count") and not is_range)
        case ast.AugAssign(target, ast.Add() | ast.Mult()):
            return target is use
        case ast.BinOp(left, ast.Add() | ast.Mult(), right):
            # An array takes a range as it takes a list.
            return not is_range or _is_plain(right if left is use else left, facts)
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            return isinstance(right if left is use else left, ast.List)
        case ast.Call(args=[first, *_]) if first is use:
            name = callee(user, facts)
            if name in ("builtins.len", "builtins.reversed"):
                return is_iterator
            return name in _NEED_A_LIST or (name in _NEED_A_SEQUENCE and not is_range)
    return False


def _is_plain(node: ast.expr, facts: Facts) -> bool:
    if callee(node, facts) == "builtins.range":
        return True
    kinds = facts.value(node, follow_callers=False).kinds
    return kinds == {"list"} or isinstance(node, ast.Constant)


def second_pass(call: ast.Call, uses: list[ast.expr], facts: Facts) -> ast.expr | None:
    """A loop over the iterator that follows another in the same block, or is repeated itself."""
    if uses == [call] or any(
        callee(facts.parent(use) or use, facts) == "builtins.next" for use in uses
    ):
        return None
    around = set(facts.ancestors(call))
    loops: list[ast.expr] = [use for use in uses if getattr(facts.parent(use), "iter", None) is use]
    blocks: list[list[ast.stmt]] = []
    for use in loops:
        statement = facts.module.statement(use)
        if any(isinstance(node, ast.Break) for node in ast.walk(statement)):
            return None
        outer = (up for up in facts.ancestors(statement) if up not in around)
        block = facts.module.block(statement)
        if block in blocks or any(isinstance(up, ast.For | ast.While) for up in outer):
            return use
        blocks.append(block)
    return None
