"""`//` on tensors rounds down, where it used to round towards zero.

The two differ for negative values: `tensor(-3) // 2` was -1 up to torch 1.12, and is -2. A division
is reported where the source shows that its integer operand can be negative.

Example:
    - bucket = torch.arange(-n, n) // size
    + bucket = torch.div(torch.arange(-n, n), size, rounding_mode="trunc")

Safety:
    Unsafe: newer code wants the floor.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, replace, rule, unsafe
from autofix_codemods.torch._calls import code, lines_with
from autofix_codemods.torch._hints import can_search_callers
from autofix_codemods.torch._values import is_tensor

SIGN = re.compile(r"//")
ADVICE = (
    'Write `rounding_mode="trunc"` for code from before torch 1.13, and "floor" for later code.'
)


@rule(
    "negative-floor-division",
    group="torch",
    on=ast.Module,
    triggers=("arange", "tensor", "LongTensor"),
    breaks_in="torch 1.13",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not can_search_callers(facts) and "arange(-" not in facts.module.source.text:
        return
    for node in lines_with(SIGN, facts):
        match node:
            case ast.BinOp(a, ast.FloorDiv(), b) if _is_negative_tensor(a, facts):
                edit = replace(node, code('torch.div($a, $b, rounding_mode="trunc")', a=a, b=b))
                fix = unsafe(
                    "the code was written for torch 1.12 or older", edit, needs="torch 1.8"
                )
                message = "`//` now rounds negative values down, not towards zero"
                yield Finding(node, message, [], fix, "warning", ADVICE)


def _is_negative_tensor(node: ast.expr, facts: Facts) -> bool:
    values = facts.assigned_values(node) if isinstance(node, ast.Name) else [node]
    return len(values) == 1 and _shows_negatives(values[0], facts) and is_tensor(node, facts)


def _shows_negatives(node: ast.expr, facts: Facts) -> bool:
    match node:
        case ast.Call(callee, [first, *_]):
            is_made = facts.library_name(callee) in (
                "torch.arange",
                "torch.tensor",
                "torch.LongTensor",
            )
            numbers = getattr(first, "elts", [first])
            return is_made and any(
                isinstance(getattr(each, "op", None), ast.USub) for each in numbers
            )
        case ast.BinOp(left, ast.Sub(), right):
            # All differences of two ranges, as in `i[:, None] - j[None]`.
            return all(re.search(r"None|unsqueeze", ast.unparse(side)) for side in (left, right))
    return False
