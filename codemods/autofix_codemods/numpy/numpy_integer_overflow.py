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
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Severity, Symbol, replace, rule, safe, unsafe
from autofix_codemods._written import written
from autofix_codemods.numpy._expected import is_expected
from autofix_codemods.numpy._ranks import rank

RANGES = {
    f"{sign}int{bits}": range(2**bits) if sign else range(-(2 ** (bits - 1)), 2 ** (bits - 1))
    for bits in (8, 16, 32, 64)
    for sign in ("u", "")
}
SMALL = ("uint8", "int8", "uint16", "int16")
OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.FloorDiv | ast.Mod | ast.BitAnd | ast.BitOr
BESIDE_A_NUMBER = re.compile(r"[-+*/%&|] ?(?:\d\d|-\d)|-\d+ ?[*+]|\d\d ?[-+*/%&|]|int8\(")
SAME = "NumPy 1 widened it in this way"


@rule(
    "numpy-integer-overflow",
    group="numpy",
    on=ast.Module,
    triggers=SMALL,
    breaks_in="numpy 2.0",
    needs_word="numpy",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    module = facts.module
    if not module.lines_holding(
        mark + name for name in SMALL for mark in ("np.", "numpy.", "'", '"')
    ):
        return
    for node in module.nodes_on(module.lines_matching(BESIDE_A_NUMBER)):
        if isinstance(node, ast.BinOp) and isinstance(node.op, OPERATORS):
            for small, other in ((node.left, node.right), (node.right, node.left)):
                if (number := _integer(other)) is None or _integer(small) is not None:
                    continue
                fix = _for_literal(small, number, node, facts) or _for_array(small, number, facts)
                if fix and not is_expected(node, "OverflowError", facts):
                    message = f"`{facts.text(small)}` is no longer widened to fit the result"
                    severity: Severity = "error" if fix.holds.is_yes else "warning"
                    yield Finding(node, message, fix=fix, severity=severity)


def _integer(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    return None


def _for_literal(small: ast.expr, number: int, node: ast.BinOp, facts: Facts) -> Fix | None:
    """As `np.uint8(200)`."""
    match made := written(small, facts):
        case ast.Call(ast.Attribute(attr=dtype), [ast.Constant(int(value))]) if (
            dtype in SMALL and facts.callee(made) == f"numpy.{dtype}"
        ):
            edit = replace(small, Code("$wide($small)", wide=Symbol("numpy.int64"), small=small))
            if number not in RANGES[dtype]:
                return safe(SAME, edit)
            a, b = (value, number) if small is node.left else (number, value)
            result = {ast.Add: a + b, ast.Sub: a - b, ast.Mult: a * b}.get(type(node.op), 0)
            if result not in RANGES[dtype] and not _means_to_wrap(node, dtype, facts):
                return unsafe("the result is not meant to wrap around", edit)
    return None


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
    return is_expected(node, "RuntimeWarning", facts)


def _names_a_dtype(node: ast.expr, facts: Facts) -> bool:
    root = next((part for part in ast.walk(node) if isinstance(part, ast.Name)), node)
    texts = (facts.module.source.segment(each) for each in [node, *facts.assigned_values(root)])
    return any(name in text for text in texts for name in SMALL)


def _for_array(small: ast.expr, number: int, facts: Facts) -> Fix | None:
    # Tracing is dear, so it needs a sign: the dtype nearby, or a factor that packs bytes.
    if number in RANGES["uint8"] or not (
        number in (256, 257, 65536) or _names_a_dtype(small, facts)
    ):
        return None
    shown = facts.value(small, follow_callers=facts.is_parameter(small))
    old = str(next(iter(shown.dtypes), None))
    if (
        not shown.is_always("array")
        or shown.dtypes != {old}
        or old not in SMALL
        or number in RANGES[old]
    ):
        return None
    needed = (RANGES[old][0], RANGES[old][-1], number)
    wide = next((name for name, held in RANGES.items() if all(n in held for n in needed)), "int64")
    # One element of an array went to int64 instead.
    axes = rank(small, facts)
    dtype = Symbol(f"numpy.{'int64' if axes == 0 else wide}")
    edit = replace(small, Code("$small.astype($dtype)", small=small, dtype=dtype))
    makers = [each.made_at and each.made_at.node for each in shown.possibilities]
    if axes is not None or all(isinstance(maker, ast.Call) for maker in makers):
        return safe(SAME, edit)
    return unsafe(f"`{facts.text(small)}` is an array, not one element", edit)
