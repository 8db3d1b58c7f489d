"""Bool tensors cannot be subtracted or negated.

Comparisons gave uint8 up to torch 1.1, so `1 - mask` inverted them. `~mask` does that today, but
two bools add up to True and never to 2, so a result that may be counted keeps its old dtype.

Example:
    - scores.masked_fill(1 - (tokens != 0), -1e9)
    + scores.masked_fill(~(tokens != 0), -1e9)

Safety:
    Safe. `-mask` and `mask - 1` wrapped around to 255, and are only reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Edit, Facts, Finding, replace, rule, safe
from autofix_codemods.torch._calls import code, is_plain, since
from autofix_codemods.torch._subtractions import is_one, serves_as_bool, subtractions
from autofix_codemods.torch._values import shown

WRAPPED = "In uint8 this wrapped around to 255. Cast the mask to the dtype that you mean."


@rule("bool-subtraction", group="torch", on=ast.Module, triggers=["torch"], breaks_in="torch 1.2")
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for node, operands in subtractions(facts):
        verdicts = {operand: _is_bool(operand, facts) for operand in operands}
        masks = {operand: is_sure for operand, is_sure in verdicts.items() if is_sure is not None}
        if not masks:
            continue
        message = "a bool tensor cannot be subtracted or negated"
        if isinstance(node, ast.UnaryOp) or isinstance(getattr(node, "right", None), ast.Constant):
            yield Finding(node, message, advice=WRAPPED)
        elif edits := _edits(node, masks, facts):
            yield since(
                "torch 1.2", Finding(node, message, fix=safe("the values are the same", *edits))
            )
        else:
            yield Finding(node, message, advice="Cast the mask, which is not always bool here.")


def _is_bool(node: ast.expr, facts: Facts) -> bool | None:
    """True if it is always a bool tensor, False if only sometimes, and None if never."""
    answers = [each.kind == "tensor" and each.dtype == "bool" for each in shown(node, facts)]
    return all(answers) if any(answers) else None


def _edits(
    node: ast.BinOp | ast.AugAssign, masks: dict[ast.expr, bool], facts: Facts
) -> list[Edit]:
    if isinstance(node, ast.BinOp) and is_one(node.left) and masks[node.right]:
        if serves_as_bool(node, facts):
            return [replace(node, Code("~$mask", mask=node.right))]
        if type(getattr(node.left, "value", 1)) is float:
            return [replace(node.right, Code("$mask.float()", mask=node.right))]
    if isinstance(node, ast.AugAssign) and node.target in masks:
        return []
    if not all(is_sure or is_plain(mask) for mask, is_sure in masks.items()):
        return []
    sometimes = '$mask.byte() if getattr($mask, "dtype", None) is torch.bool else $mask'
    return [
        replace(mask, code("$mask.byte()" if is_sure else sometimes, mask=mask))
        for mask, is_sure in masks.items()
    ]
