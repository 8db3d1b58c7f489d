"""Bool tensors cannot be subtracted or negated.

Comparisons gave uint8 up to torch 1.1, so `1 - mask` inverted them. `~mask` does that today, but
two bools add up to True and never to 2, so a result that may be counted keeps its old dtype.

Example:
    - scores.masked_fill(1 - (tokens != 0), -1e9)
    + scores.masked_fill(~(tokens != 0), -1e9)

Safety:
    Safe. `-mask` and `mask - 1` wrapped around to 255, and are only reported. A `1 - mask` of
    unknown dtype that reaches a `masked_fill` further on gets a warning and an unsafe fix.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Note,
    Site,
    method,
    observed,
    replace,
    rule,
    safe,
    unsafe,
)
from autofix_codemods.torch._calls import code, has_effects
from autofix_codemods.torch._hints import can_search_callers, may_have_byte_masks, root
from autofix_codemods.torch._subtractions import (
    Subtraction,
    is_mask,
    is_one,
    serves_as_bool,
    subtractions,
    taken_from_one,
)
from autofix_codemods.torch._values import shown

WRAPPED = "In uint8 this wrapped around to 255. Cast the mask to the dtype that you mean."


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, r"(Subtraction|Negation), the `-` operator", facts):
        match node:
            case ast.BinOp(left, ast.Sub(), right) | ast.AugAssign(left, ast.Sub(), right):
                operands = [each for each in (left, right) if not isinstance(each, ast.Constant)]
            case ast.UnaryOp(ast.USub(), operand):
                operands = [operand]
            case _:
                continue
        dtypes = {
            each: getattr(observed.value(each, failure), "dtype", "bool") for each in operands
        }
        # Another call may bring a soft mask, so a cast is made only if the operand is bool.
        masks = {
            each: bool(_is_bool(each, facts)) or is_mask(node, facts)
            for each in operands
            if dtypes[each] == "bool"
        }
        if masks:
            yield _finding(node, masks, facts)


@rule(
    "bool-subtraction",
    group="torch",
    on=ast.Module,
    triggers=["torch"],
    breaks_in="torch 1.2",
    explain=explain,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for node, operands in subtractions(facts):
        verdicts = {operand: _is_bool(operand, facts) for operand in operands}
        masks = {operand: is_sure for operand, is_sure in verdicts.items() if is_sure is not None}
        if masks:
            yield _finding(node, masks, facts)
        elif isinstance(node, ast.BinOp) and taken_from_one(node) and can_search_callers(facts):
            yield from _masks_further_on(node, facts)


def _masks_further_on(node: ast.BinOp, facts: Facts) -> Iterator[Finding]:
    """A bool cannot be subtracted, and no other dtype gives a mask, so this fails either way."""
    if method(facts.parent(node)).startswith("masked_") or not may_have_byte_masks(facts):
        return
    if any(each.dtype for each in shown(node.right, facts)):
        return
    uses = [site for role, site in facts.roles(node) if role == "mask"]
    if filled := [site for site in uses if method(site.node).startswith("masked_")]:
        edit = replace(node, Code("$kept != 1", kept=node.right))
        fix = unsafe("the result serves only as a mask", edit)
        notes = [Note(filled[0], "this needs a bool tensor")]
        yield Finding(node, "a difference cannot be a mask", notes, fix, severity="warning")


def _finding(node: Subtraction, masks: dict[ast.expr, bool], facts: Facts) -> Finding:
    message = "a bool tensor cannot be subtracted or negated"
    if isinstance(node, ast.UnaryOp) or isinstance(getattr(node, "right", None), ast.Constant):
        return Finding(node, message, advice=WRAPPED)
    if edits := _edits(node, masks, facts):
        fix = safe("the values are the same", *edits, needs="torch 1.2")
        return Finding(node, message, fix=fix)
    return Finding(node, message, advice="Cast the mask, which is not always bool here.")


def _is_bool(node: ast.expr, facts: Facts) -> bool | None:
    """True if it is always a bool tensor, False if only sometimes, and None if never."""
    possible = shown(node, facts)
    answers = [each.kind == "tensor" and each.dtype == "bool" for each in possible]
    if not any(answers):
        return None
    is_passed = facts.is_parameter(root(node))
    origins = (each.made_at for each in possible if is_passed and each.made_at)
    return all(answers) and not any(_is_replaced_later(origin, facts) for origin in origins)


def _is_replaced_later(made: Site, facts: Facts) -> bool:
    """It is kept in an attribute that is assigned elsewhere too, which no trace has to show."""
    for target in getattr(made.module.statement(made.node), "targets", ()):
        if isinstance(target, ast.Attribute):
            stores = f".{target.attr} = ", f".{target.attr}="
            texts = map(facts.project.read, facts.project.holding(*stores))
            if sum(text.count(store.encode()) for text in texts for store in stores) > 1:
                return True
    return False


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
    if not all(is_sure or not has_effects(mask, facts) for mask, is_sure in masks.items()):
        return []
    sometimes = '$mask.byte() if getattr($mask, "dtype", None) is torch.bool else $mask'
    return [
        replace(mask, code("$mask.byte()" if is_sure else sometimes, mask=mask))
        for mask, is_sure in masks.items()
    ]
