"""The uses that work on a list, and not on a range, a dict's view or an iterator."""

import ast

from autofix.codemod import Facts
from autofix_codemods.python._reads import uses_of

ITERATORS = ("map", "filter", "zip")
_CHANGE = ("append", "extend", "insert", "pop", "remove", "reverse", "sort")
_NEED_A_LIST = ("random.shuffle", "numpy.random.shuffle", "json.dump", "json.dumps")
_MAKE_ARRAYS = ("numpy.array", "numpy.asarray")
# These take what is no sequence as one object, and do not raise.
_TAKE_ANYTHING = tuple(
    f"numpy.{name}" for name in ("max", "min", "argmax", "argmin", "argsort", "unique")
)
_NEED_A_SEQUENCE = (
    *_MAKE_ARRAYS,
    *_TAKE_ANYTHING,
    *("random.choice", "random.sample", "numpy.random.choice", "numpy.random.permutation"),
    *(f"numpy.{name}" for name in ("mean", "std", "median", "concatenate")),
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
        case ast.AugAssign(target, ast.Add() | ast.Mult(), other):
            return target is use and (not is_range or _is_plain(other, facts))
        case ast.BinOp(left, ast.Add() | ast.Mult(), right):
            # An array takes a range as it takes a list.
            other = right if left is use else left
            return _is_plain(other, facts) if is_range else not _has_own_operators(other, facts)
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            return isinstance(right if left is use else left, ast.List)
        case ast.Call(args=[first, *_]) if first is use:
            name = facts.callee(user)
            if name in ("builtins.len", "builtins.reversed"):
                return is_iterator
            if name.startswith("json.") and {k.arg for k in user.keywords} & {"default", "cls"}:
                return False
            return name in _NEED_A_LIST or (name in _NEED_A_SEQUENCE and not is_range)
    return False


def fails_today(use: ast.expr, facts: Facts) -> bool:
    """Of a use that needs a list: it raises without one, and does not only give another result."""
    user = facts.parent(use)
    if isinstance(user, ast.Call) and facts.callee(user) in _MAKE_ARRAYS:
        dtypes = [*user.args[1:], *(k.value for k in user.keywords if k.arg == "dtype")]
        if dtypes:
            return not any(
                word in ast.unparse(dtypes[0]) for word in ("object", "str", "bool", "O")
            )
        return any(_needs_numbers(array, facts) for array in uses_of(user, facts))
    return not isinstance(user, ast.Compare) and facts.callee(user or use) not in _TAKE_ANYTHING


def _needs_numbers(array: ast.expr, facts: Facts) -> bool:
    """An array that holds one iterator or view would raise here."""
    match user := facts.parent(array):
        case ast.Subscript(value, index):
            return value is not array or ast.unparse(index) not in ("()", "...", "None")
        case ast.Attribute(_, name):
            return name in ("mean", "std", "dot", "astype")
        case ast.Call():
            name = facts.callee(user)
            return name in ("builtins.len", "numpy.mean", "numpy.std") or name.startswith("torch.")
    return isinstance(user, ast.BinOp | ast.AugAssign) or getattr(user, "iter", None) is array


def _has_own_operators(node: ast.expr, facts: Facts) -> bool:
    return "instance" in facts.value(node, follow_callers=False).kinds


def _is_plain(node: ast.expr, facts: Facts) -> bool:
    if facts.callee(node) == "builtins.range":
        return True
    kinds = facts.value(node, follow_callers=False).kinds
    return kinds == {"list"} or isinstance(node, ast.Constant)


def second_pass(call: ast.Call, uses: list[ast.expr], facts: Facts) -> ast.expr | None:
    """A loop over the iterator that follows another in the same block, or is repeated itself."""
    if uses == [call] or any(
        facts.callee(facts.parent(use) or use) == "builtins.next" for use in uses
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
