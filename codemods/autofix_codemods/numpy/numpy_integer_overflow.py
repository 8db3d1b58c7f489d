"""A Python integer no longer widens a small NumPy integer that it does not fit.

`pixels * 256` on a uint8 array raises an OverflowError, and `np.uint8(200) + 100` wraps around. The
fix widens first, to the dtype that NumPy 1 chose.

Example:
    - packed = red * 256 + green
    + packed = red.astype(np.uint16) * 256 + green

Safety:
    Safe where the source shows the dtype, and whether it is an array or one element. A result
    that wraps around may be meant to, as in a hash, so that fix is unsafe. Nothing is reported if
    it is then masked, or if the overflow is silenced or expected.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    literal,
    replace,
    rule,
)

RANGES = {
    f"{sign}int{bits}": range(2**bits) if sign else range(-(2 ** (bits - 1)), 2 ** (bits - 1))
    for bits in (8, 16, 32, 64)
    for sign in ("u", "")
}
SMALL = ("uint8", "int8", "uint16", "int16")
OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.FloorDiv | ast.Mod | ast.BitAnd | ast.BitOr


def _named_dtypes(facts: Facts) -> list[str]:
    return [name for name in SMALL if facts.occurrences(name)]


@rule(
    "numpy-integer-overflow",
    group="numpy",
    on=ast.BinOp,
    breaks_in="numpy 2.0",
    needs_word="numpy",
    applies=lambda facts: bool(_named_dtypes(facts)),
)
def check(node: ast.BinOp, facts: Facts) -> Iterator[Finding]:
    if not isinstance(node.op, OPERATORS):
        return
    for small, other in ((node.left, node.right), (node.right, node.left)):
        if not isinstance(number := literal(other), int) or literal(small) is not ...:
            continue
        if dtype := _too_narrow_dtype(small, number, facts):
            needed = (RANGES[dtype][0], RANGES[dtype][-1], number)
            fitting = (name for name, held in RANGES.items() if all(n in held for n in needed))
            # NumPy 1 took one element to int64, and an array to the narrowest dtype that fits.
            wide = "int64" if facts.value(small).rank == 0 else next(fitting, "int64")
            claim = f"`{facts.text(small)}` is an array, not one element"
            fix = _widening(small, wide).given(claim, _shows_its_form(small, dtype, facts))
            when = {
                "no handler expects the error": ~facts.is_guarded(node, errors=["OverflowError"])
            }
        elif _wraps_unawares(node, small, number, facts):
            fix = _widening(small, "int64")
            when = {"the result is not meant to wrap around": UNKNOWN}
        else:
            continue
        message = f"`{facts.text(small)}` is no longer widened to fit the result"
        yield Finding(node, message, fix=fix, when=when)


def _widening(small: ast.expr, dtype: str) -> Fix:
    new = Code("$small.astype($dtype)", small=small, dtype=Symbol(f"numpy.{dtype}"))
    return Fix("NumPy 1 widened the value to this same dtype", [replace(small, new)])


def _too_narrow_dtype(small: ast.expr, number: int, facts: Facts) -> str | None:
    narrow = [name for name in _named_dtypes(facts) if number not in RANGES[name]]
    if not narrow or not facts.may_involve(small, [*narrow, "numpy"]):
        return None
    if (shown := facts.value(small)).kinds != {"array"}:
        return None
    return next((name for name in narrow if shown.has_dtype(name).is_yes), None)


def _shows_its_form(small: ast.expr, dtype: str, facts: Facts) -> Answer:
    """Whether it is known to be one element, or known to be an array with axes."""
    shown = facts.value(small)
    if shown.rank is not None:
        return YES
    for each in shown.possibilities:
        match each.made_at and each.made_at.node:
            case ast.Call() if each.rank != 0 and each.made_by != f"numpy.{dtype}":
                pass
            case ast.Subscript(_, ast.Tuple(indices)) if ast.Slice in map(type, indices):
                pass
            case _:
                return UNKNOWN
    return YES


def _wraps_unawares(node: ast.BinOp, small: ast.expr, number: int, facts: Facts) -> bool:
    """Whether the result of a literal such as `np.uint8(200)` overflows, and nothing allows it."""
    dtype = facts.callee(made := facts.origin(small)).removeprefix("numpy.")
    match made:
        case ast.Call(_, [ast.Constant(int(value))]) if dtype in SMALL:
            a, b = (value, number) if small is node.left else (number, value)
            result = {ast.Add: a + b, ast.Sub: a - b, ast.Mult: a * b}.get(type(node.op), 0)
            return result not in RANGES[dtype] and not _means_to_wrap(node, dtype, facts)
    return False


def _means_to_wrap(node: ast.BinOp, dtype: str, facts: Facts) -> bool:
    for around in facts.ancestors(node):
        match around:
            case ast.BinOp(op=ast.BitAnd() | ast.BitXor()):
                return True
            case ast.Call() if facts.callee(around) == f"numpy.{dtype}":
                return True
            case ast.With(items) if any(
                facts.callee(item.context_expr) == "numpy.errstate" for item in items
            ):
                return True
    return facts.is_guarded(node, errors=["RuntimeWarning", "OverflowError"]).is_yes
