"""A NumPy scalar now widens a float32 array to float64; it used to take the array's dtype.

Nothing fails there, but a torch layer that gets the result does. A Python float keeps the dtype.

Example:
    - scaled = features.astype(np.float32) / np.sqrt(2)
    + scaled = features.astype(np.float32) / float(np.sqrt(2))

Safety:
    Safe where the result always gets, uncast, to a layer or a product with a float32 tensor, which
    refuses it. Elsewhere it needs `--from` or a pin, since code for NumPy 2 may want float64.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, method, replace, rule
from autofix_codemods.numpy._calls import comes_from, names_any

FUNCTIONS = ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tanh", "power", "float64")
NARROW = ("float32", "float16")
MAY_BE_NARROW = ("numpy", "single", "half", "f", "f2", "f4")
CASTS = ("astype", "float", "double", "half", "type", "type_as")
OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow


def _applies(facts: Facts) -> bool:
    strings = (e for name in NARROW for e in facts.occurrences(name) if isinstance(e, ast.Constant))
    return (any(strings) or names_any(NARROW, facts)) and names_any(FUNCTIONS, facts)


@rule(
    "numpy-scalar-promotion",
    group="numpy",
    on=ast.BinOp,
    breaks_in="numpy 2.0",
    needs_word="numpy",
    applies=_applies,
)
def check(node: ast.BinOp, facts: Facts) -> Iterator[Finding]:
    if not isinstance(node.op, OPERATORS) or _is_cast(node, facts):
        return
    for array, scalar in ((node.left, node.right), (node.right, node.left)):
        if not (comes_from(scalar, FUNCTIONS, facts) and _is_widened(array, scalar, facts)):
            continue
        new = Code("$float($scalar)", float=Symbol("builtins.float"), scalar=scalar)
        refusing = [site for _, site in facts.roles(node, among=["float32"])]
        yield Finding(
            node,
            f"`{facts.text(scalar)}` is a NumPy scalar, so the result is now float64",
            fix=Fix("the array keeps its dtype, as it did", [replace(scalar, new)]),
            changed_in=None if facts.is_meant_for(node, refusing).is_yes else "numpy 2.0",
        )


def _is_widened(array: ast.expr, scalar: ast.expr, facts: Facts) -> bool:
    if not facts.may_involve(array, (*NARROW, *MAY_BE_NARROW)):
        return False
    # What the function shows by itself often spares the search through its callers.
    local = facts.value(array, follow_callers=False)
    if local.rank == 0 or not local.kinds <= {"array", None}:
        return False
    shown = facts.value(array)
    if shown.kinds != {"array"} or shown.rank == 0 or not shown.has_dtype(*NARROW).is_yes:
        return False
    other = facts.value(scalar)
    return other.kinds == {"array"} and (other.has_rank(0) & other.has_dtype("float64")).is_yes


def _is_cast(node: ast.expr, facts: Facts) -> bool:
    """Whether the same statement gives the result a dtype of its own."""
    return any(
        method(call) in CASTS
        or facts.callee(call).endswith("Tensor")
        or any(keyword.arg == "dtype" for keyword in call.keywords)
        for call in facts.ancestors(node)
        if isinstance(call, ast.Call)
    )
