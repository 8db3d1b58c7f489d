"""`~` on a uint8 mask flips every bit instead of inverting the mask.

Up to torch 1.1 it turned 0 into 1 and 1 into 0. Today it gives 255 and 254, which are both true,
so `x[~mask]` silently selects everything.

Example:
    - kept = x[~mask]
    + kept = x[mask == 0]

Safety:
    Safe where the source shows a uint8 tensor whose inverse is used as a mask. The comparison
    selects the right elements for bools, for 0 and 1, and for 0 and 255. A mask that the source
    shows to be made of 0 and 255 is left alone. Unsafe where the bytes come from NumPy, as those of
    an image do, and the inverse may have other uses.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    proven,
    replace,
    rule,
)
from autofix_codemods.torch._masks import (
    BYTE_NAMES,
    is_masked_again,
    serves_as_bool,
)

MESSAGE = "`~` turns a uint8 mask into 254 and 255"


@rule(
    "byte-mask-inversion",
    group="torch",
    on=ast.UnaryOp,
    triggers=["~"],
    breaks_in="torch 1.2",
    is_silent=True,
)
def check(node: ast.UnaryOp, facts: Facts) -> Iterator[Finding]:
    if not isinstance(node.op, ast.Invert) or not facts.references.is_named(*BYTE_NAMES):
        return
    mask = node.operand
    if is_masked_again(node, facts) or not facts.may_come_from(mask, "byte"):
        return
    value = facts.value(mask).present
    if not value.tensors("uint8") or any(map(_scales_to_full_bytes, facts.backward_slice(mask))):
        return
    for _, use in facts.roles(node, ["mask"])[:1]:
        is_selector = serves_as_bool(node, facts)
        keeps_bytes = value.has_dtype("uint8").is_yes and not is_selector.is_yes
        new = Code("($mask == 0).byte()" if keeps_bytes else "$mask == 0", mask=mask)
        is_image = any((s.kind, s.dtype) == ("array", "uint8") for s in facts.sources(mask))
        # An unknown dtype is bool or uint8 if it has to serve as a mask, as nothing else could.
        others = value.dtypes - {"uint8", "bool"}
        is_mask = not others or (others == {None} and is_selector.is_yes)
        requires = {
            "the operand is always a mask": proven(is_mask),
            "no other use needs the bitwise result, as an image would": is_selector
            | proven(not is_image),
        }
        fix = Fix("the new code swaps 0 and 1, as `~` did", [replace(node, new)], requires)
        yield Finding(node, MESSAGE, [Note(use, "the result is used as a mask here")], fix)


def _scales_to_full_bytes(step: Site) -> bool:
    """Image libraries make masks of 0 and 255, which flipping every bit does invert."""
    match step.node:
        case ast.BinOp(_, ast.Mult(), ast.Constant(255)) | ast.BinOp(ast.Constant(255), ast.Mult()):
            return True
    return False
