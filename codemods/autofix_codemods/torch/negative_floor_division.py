"""`//` on tensors rounds down, where it used to round towards zero.

The two differ for negative values: `tensor(-3) // 2` was -1 up to torch 1.12, and is -2. A division
is reported where the source shows that its integer operand can be negative.

Example:
    - bucket = torch.arange(-n, n) // size
    + bucket = torch.div(torch.arange(-n, n), size, rounding_mode="trunc")

Safety:
    Safe where `--from` or a pin shows that the code is older. Newer code wants the floor.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, code, method, proven, replace, rule

MESSAGE = "`//` now rounds negative values down, not towards zero"
ADVICE = (
    'Write `rounding_mode="trunc"` for code from before torch 1.13, and "floor" for later code.'
)
MAKERS = ("torch.arange", "torch.tensor", "torch.LongTensor")


@rule(
    "negative-floor-division",
    group="torch",
    on=ast.BinOp,
    triggers=["//"],
    needs_word="torch",
    breaks_in="torch 1.13",
)
def check(node: ast.BinOp, facts: Facts) -> Iterator[Finding]:
    if not isinstance(node.op, ast.FloorDiv) or not _shows_negatives(
        facts.origin(node.left), facts
    ):
        return
    if "tensor" in (kinds := facts.value(node.left).kinds):
        new = code('torch.div($a, $b, rounding_mode="trunc")', a=node.left, b=node.right)
        requires = {"the left side is always a tensor": proven(kinds == {"tensor"})}
        fix = Fix(
            "the new code rounds towards zero, as `//` did",
            [replace(node, new)],
            requires,
            needs="torch 1.8",
        )
        advice = "" if facts.predates("torch 1.13").is_yes else ADVICE
        yield Finding(node, MESSAGE, fix=fix, advice=advice, changed_in="torch 1.13")


def _shows_negatives(node: ast.expr, facts: Facts) -> bool:
    match node:
        case ast.Call(_, [first, *_]) if facts.callee(node) in MAKERS:
            return any(isinstance(part, ast.USub) for part in ast.walk(first))
        case ast.BinOp(left, ast.Sub(), right):
            # These are all the differences of two ranges, as in `i[:, None] - j[None]`.
            return _adds_an_axis(left) and _adds_an_axis(right)
    return False


def _adds_an_axis(node: ast.expr) -> bool:
    return any(
        method(part) == "unsqueeze" or (isinstance(part, ast.Constant) and part.value is None)
        for part in ast.walk(node)
    )
