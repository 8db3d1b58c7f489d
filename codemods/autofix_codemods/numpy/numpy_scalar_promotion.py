"""A NumPy scalar now widens a float32 array to float64; it used to take the array's dtype.

Nothing fails there, but a torch layer that gets the result does. A Python float keeps the dtype.

Example:
    - scaled = features.astype(np.float32) / np.sqrt(2)
    + scaled = features.astype(np.float32) / float(np.sqrt(2))

Safety:
    Safe where the result gets, uncast, to a layer or a product with a float32 tensor, which
    refuses it. Elsewhere, code for NumPy 2 may want float64.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, method, proven, replace, rule

FUNCTIONS = {
    f"numpy.{name}" for name in "sqrt exp log log2 log10 sin cos tanh power float64".split()
}
NARROW = ("float32", "float16")
CASTS = ("astype", "float", "double", "half", "type", "type_as")
OPERATORS = ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow


@rule(
    "numpy-scalar-promotion",
    group="numpy",
    on=ast.BinOp,
    breaks_in="numpy 2.0",
    needs_word="numpy",
    applies=lambda facts: any(map(facts.occurrences, NARROW)),
)
def check(node: ast.BinOp, facts: Facts) -> Iterator[Finding]:
    if not isinstance(node.op, OPERATORS) or _is_cast(node, facts):
        return
    for array, scalar in ((node.left, node.right), (node.right, node.left)):
        if isinstance(array, ast.Constant) or not _is_double_scalar(scalar, facts):
            continue
        shown = facts.value(array)
        if shown.kinds != {"array"} or not shown.has_dtype(*NARROW).is_yes or shown.rank == 0:
            continue
        new = Code("$float($scalar)", float=Symbol("builtins.float"), scalar=scalar)
        is_refused = bool(facts.roles(node, among=["float32"]))
        yield Finding(
            node,
            f"`{facts.text(scalar)}` is a NumPy scalar, so the result is now float64",
            fix=Fix("the array keeps its dtype, as it did", [replace(scalar, new)]),
            when={"the code was written for NumPy 1": proven(is_refused)},
        )


def _is_double_scalar(node: ast.expr, facts: Facts) -> bool:
    """Inference is slow, so one of the functions that often get a plain number must lead to it."""
    if not any(facts.callee(each.node) in FUNCTIONS for each in facts.backward_slice(node)):
        return False
    shown = facts.value(node)
    return shown.kinds == {"array"} and (shown.has_rank(0) & shown.has_dtype("float64")).is_yes


def _is_cast(node: ast.expr, facts: Facts) -> bool:
    """Whether the same statement gives the result a dtype of its own."""
    return any(
        method(call) in CASTS
        or facts.callee(call).endswith("Tensor")
        or any(keyword.arg == "dtype" for keyword in call.keywords)
        for call in facts.ancestors(node)
        if isinstance(call, ast.Call)
    )
