"""`~` on a uint8 mask flips every bit instead of inverting the mask.

Up to torch 1.1 it turned 0 into 1 and 1 into 0. Today it gives 255 and 254, which are both true,
so `x[~mask]` silently selects everything.

Example:
    - kept = x[~mask]
    + kept = x[1 - mask]

Safety:
    Safe where the source shows a uint8 tensor whose inverse is used as a mask. A mask that
    is made of 0 and 255 is left alone.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Note, replace, rule, safe
from autofix_codemods.torch._calls import lines_with, local_uses
from autofix_codemods.torch._hints import comes_from, may_have_byte_masks
from autofix_codemods.torch._values import shown

FULL_BYTE = re.compile(r"\b255\b")
TO_ZERO_AND_ONE = re.compile(r"(?:[/<>]|[=!<>]=|\.(?:eq|ne|div_?)\() *255\b")
TILDE = re.compile(r"~[\w(]")


@rule(
    "byte-mask-inversion", group="torch", on=ast.Module, triggers=["torch"], breaks_in="torch 1.2"
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for node in lines_with(TILDE, facts):
        if not (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert)):
            continue
        if not may_have_byte_masks(facts):
            return
        possible = shown(node.operand, facts)
        is_byte = [each.kind == "tensor" and each.dtype == "uint8" for each in possible]
        if not any(is_byte) or _is_masked_again(node, facts):
            continue
        # A mask of 0 and 255, as image libraries make it, is inverted by flipping every bit.
        if comes_from(FULL_BYTE, node.operand, facts) and _is_unscaled(node.operand, facts):
            continue
        masks = [site for role, site in facts.roles(node) if role == "mask"]
        if masks:
            new = Code("1 - $mask" if all(is_byte) else "$mask == 0", mask=node.operand)
            notes = [Note(masks[0], "it is used as a mask here")]
            fix = safe("0 and 1 change places, as they did", replace(node, new))
            yield Finding(node, "`~` turns a uint8 mask into 254 and 255", notes, fix)


def _is_unscaled(node: ast.expr, facts: Facts) -> bool:
    """`labels == 255` and `mask / 255` give 0 and 1."""
    return not comes_from(TO_ZERO_AND_ONE, node, facts)


def _is_masked_again(node: ast.expr, facts: Facts) -> bool:
    """In `a & ~b` the high bits vanish again."""
    operators = (getattr(facts.parent(use), "op", None) for use in local_uses(node, facts))
    return {type(each) for each in operators} == {ast.BitAnd}
