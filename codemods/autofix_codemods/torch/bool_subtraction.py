"""Bool tensors cannot be subtracted or negated.

Comparisons gave uint8 up to torch 1.1, so `1 - mask` inverted them. `~mask` does that today, but
two bools add up to True and never to 2, so a result that may be counted keeps its old dtype.

Example:
    - scores.masked_fill(1 - (tokens != 0), -1e9)
    + scores.masked_fill(~(tokens != 0), -1e9)

Safety:
    Safe. An operand that is not always bool is cast only when it is. `-mask` and `mask - 1` wrapped
    around to 255, and are only reported. A `1 - mask` of unknown dtype that reaches a `masked_fill`
    further on gets a warning and an unsafe fix.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    all_of,
    code,
    is_pure,
    last_name,
    literal,
    method,
    observed,
    operation_on,
    replace,
    rule,
)
from autofix_codemods.torch._masks import (
    MASKING,
    serves_as_bool,
)

MESSAGE = "a bool tensor cannot be subtracted or negated"
WRAPPED = "In uint8 this wrapped around to 255. Cast the mask to the dtype that you mean."
CAST = "Cast the mask to the dtype that you mean."
RATES = frozenset(
    """alpha beta decay dropout eps epsilon gamma lam lambda momentum p prob rate ratio smoothing
    tau weight""".split()
)
IF_BOOL = '$mask.byte() if getattr($mask, "dtype", None) is torch.bool else $mask'


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, r"(Subtraction|Negation), the `-` operator", facts):
        held = {each: observed.value(each, failure) for each in _operands(node)}
        if masks := [each for each, value in held.items() if not value or value.dtype == "bool"]:
            yield _finding(node, masks, facts)


@rule(
    "bool-subtraction",
    group="torch",
    on=(ast.BinOp, ast.AugAssign, ast.UnaryOp),
    triggers=["-"],
    needs_word="torch",
    breaks_in="torch 1.2",
    explain=explain,
)
def check(node: ast.AST, facts: Facts) -> Iterator[Finding]:
    asked = [each for each in _operands(node) if _is_worth_asking(each, node, facts)]
    possible = (each for each in asked if facts.may_come_from(each, "bool"))
    if masks := [each for each in possible if facts.value(each).tensors("bool")]:
        yield _finding(node, masks, facts)
    elif asked and isinstance(node, ast.BinOp) and _one(node) is int:
        yield from _masks_further_on(node, facts)


def _operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, ast.Sub(), right) | ast.AugAssign(left, ast.Sub(), right):
            return [each for each in (left, right) if not isinstance(each, ast.Constant)]
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.Constant):
            return [operand]
    return []


def _one(node: ast.AST) -> type | None:
    """The type of the 1 in `1 - x`."""
    match node:
        case ast.BinOp(ast.Constant(number), ast.Sub()) if number == 1:
            return type(number)
    return None


def _is_worth_asking(operand: ast.expr, node: ast.AST, facts: Facts) -> bool:
    """Only the idiom `1 - x` is followed to other functions, unless `x` is named like a rate."""
    hints = facts.dtype_hints(operand)
    key = literal(operand.slice) if isinstance(operand, ast.Subscript) else last_name(operand)
    is_rate = str(key).rpartition("_")[2].rstrip("12") in RATES
    return "bool" in hints or (_one(node) is not None and "outside" in hints and not is_rate)


def _masks_further_on(node: ast.BinOp, facts: Facts) -> Iterator[Finding]:
    """A bool cannot be subtracted, and no other dtype gives a mask, so this fails either way."""
    is_handed_on = any(map(facts.is_handed_on, facts.uses(node)))
    if not (is_handed_on and facts.references.is_named(*MASKING)):
        return
    if operation_on(facts.site(node)) in MASKING or facts.value(node.right).dtypes - {None}:
        return  # That is left to `mask-not-bool`.
    filled = [site for _, site in facts.roles(node, ["mask"]) if method(site.node) in MASKING]
    if filled:
        edit = replace(node, Code("$kept != 1", kept=node.right))
        requires = {"the result serves only as a mask": UNKNOWN}
        fix = Fix("the new mask selects the same elements", [edit], requires)
        notes = [Note(filled[0], "this needs a bool tensor")]
        yield Finding(
            node,
            "the result of a subtraction is not bool, so it cannot be a mask",
            notes,
            fix,
            severity="warning",
        )


def _finding(node: ast.AST, masks: list[ast.expr], facts: Facts) -> Finding:
    if not isinstance(node, ast.BinOp | ast.AugAssign):
        return Finding(node, MESSAGE, advice=WRAPPED)
    if isinstance(node, ast.AugAssign) and node.target in masks:
        return Finding(node, MESSAGE, advice=CAST)
    if isinstance(node, ast.BinOp) and literal(node.right) is not ...:
        return Finding(node, MESSAGE, advice=WRAPPED)
    doubtful = [mask for mask in masks if not _is_bool_tensor(mask, facts)]
    edits = [replace(m, code(IF_BOOL if m in doubtful else "$mask.byte()", mask=m)) for m in masks]
    if isinstance(node, ast.BinOp) and _one(node):
        if not doubtful and serves_as_bool(node, facts).is_yes:
            edits = [replace(node, Code("~$mask", mask=node.right))]
        elif not doubtful and _one(node) is float:
            edits = [replace(node.right, Code("$mask.float()", mask=node.right))]
    is_repeatable = all_of(is_pure(mask, facts) for mask in doubtful)
    requires = {"evaluating the mask twice has no side effect": is_repeatable}
    fix = Fix(
        "the new expression gives the values that the old uint8 mask gave",
        edits,
        requires,
        needs="torch 1.2",
    )
    when = {"no handler expects the error": ~facts.is_guarded(node, errors=["RuntimeError"])}
    return Finding(node, MESSAGE, fix=fix, when=when)


def _is_bool_tensor(node: ast.expr, facts: Facts) -> bool:
    value = facts.value(node).present
    return (value.is_a("tensor") & value.has_dtype("bool")).is_yes
