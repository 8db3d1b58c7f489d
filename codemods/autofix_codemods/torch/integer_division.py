"""`/` and `torch.div` on integer tensors give floats.

They used to truncate. Beam search and peak picking divide flat indices this way, and then fail
where the result indexes, or silently go on with fractions. `hits.sum() / n` wants the fraction, so
a division is reported only where the source shows that its result has to be an integer.

Example:
    - beam = flat_ids / vocabulary
    + beam = torch.div(flat_ids, vocabulary, rounding_mode="trunc")

Safety:
    Safe where the result is used as an index or stored in an integer tensor, or where positions
    from `topk`, `argmax` or the like are split into quotient and remainder. Unsafe where another
    remainder is the only sign. `//` would differ for negative values.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Note,
    change_call,
    replace,
    replace_statement,
    rule,
    safe,
    unsafe,
)
from autofix_codemods.torch._calls import code, since
from autofix_codemods.torch._divisions import Division, divisions, needs_integer, remainder_beside

SIGN = re.compile(r"/(?<!//)(?!/)|div_?\(")
TRUNCATE = 'rounding_mode="trunc"'


@rule("integer-division", group="torch", on=ast.Module, triggers=["torch"], breaks_in="torch 1.6")
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for division in divisions(SIGN, facts):
        node, message = division.node, "dividing integer tensors now gives floats"
        if reason := needs_integer(division, facts):
            fix = safe("it truncates, as it did", _edit(division))
            notes: list[Note] = [] if reason.at is node else [reason]
            yield since("torch 1.8", Finding(node, message, notes, fix))
        elif reason := remainder_beside(division, facts):
            fix = unsafe("the code does not want the fraction", _edit(division))
            yield since("torch 1.8", Finding(node, message, [reason], fix, "warning"))


def _edit(division: Division) -> Edit:
    node, a, b = division.node, division.dividend, division.divisor
    if isinstance(node, ast.Call):
        return change_call(node, add={"rounding_mode": '"trunc"'})
    if isinstance(node, ast.AugAssign):
        return replace_statement(node, Code(f"$a.div_($b, {TRUNCATE})", a=a, b=b))
    return replace(node, code(f"torch.div($a, $b, {TRUNCATE})", a=a, b=b))
