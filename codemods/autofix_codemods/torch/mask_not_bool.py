"""`masked_fill`, `masked_select`, `masked_scatter` and attention masks need a bool tensor.

Before torch 1.2 every mask was uint8. The fix converts the mask where it is used: converting it
where it is made would break sums and `1 - mask` elsewhere. A mask written as `1 - keep` fails
whatever `keep` is, and becomes `keep != 1`, which takes bytes and bools alike.

Example:
    - scores.masked_fill(future, -1e9)
    + scores.masked_fill(future.bool(), -1e9)

Safety:
    Safe. A mask that `~` has turned into 254 and 255 is left to `byte-mask-inversion` first.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Note,
    Operand,
    bind,
    last_name,
    observed,
    replace,
    rule,
    safe,
)
from autofix_codemods.torch._calls import is_plain
from autofix_codemods.torch._hints import (
    can_search_callers,
    makes_byte_masks,
    may_be_integer_tensor,
    may_have_byte_masks,
)
from autofix_codemods.torch._subtractions import taken_from_one
from autofix_codemods.torch._values import INTEGERS, shown

METHODS = ("masked_fill", "masked_fill_", "masked_select", "masked_scatter", "masked_scatter_")
KEYWORDS = (
    *("key_padding_mask", "attn_mask", "src_mask", "tgt_mask", "memory_mask"),
    *("src_key_padding_mask", "tgt_key_padding_mask", "memory_key_padding_mask"),
)
SAME, NEEDS = "it selects the same elements", "torch 1.2"
SUBTRACTED = "the mask must be bool, which a difference never is"
# Attention also takes None, and adds a float mask to its scores.
OPTIONAL = "$mask if $mask is None or $mask.is_floating_point() else $mask.bool()"
ATTENTION = re.compile(
    r"MultiheadAttention|multi_head_attention_forward|nn\.Transformer|Transformer(En|De)coder"
)


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    refused = r"only supports? bool(ean)? mask|expected BoolTensor|only bool and floating types"
    for call in observed.failing(failure, refused, facts):
        if not isinstance(call, ast.Call) or re.search(r"dtype (float|double)", failure.message):
            continue
        held = observed.held_by_arguments(call, failure)
        masks = _selecting_masks(call, facts) or [
            *(given for given, value in held if value.dtype == "uint8"),
            *(
                k.value
                for k in call.keywords
                if k.arg in KEYWORDS and f" {k.arg} " in failure.message
            ),
        ]
        for mask in dict.fromkeys(masks):
            yield _observed(mask, call, failure, facts)


def _observed(mask: ast.expr, call: ast.Call, failure: observed.Failure, facts: Facts) -> Finding:
    message = "the mask must be bool, not an integer tensor"
    inverted = [
        node
        for source in (mask, *facts.assigned_values(mask))
        for node in ast.walk(source)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert)
    ]
    for site in () if inverted else observed.origins(failure, "bitwise_not", facts):
        if isinstance(site.node, ast.UnaryOp):
            bytes_ = site.node.operand
            edit = replace(bytes_, Code("$mask.bool()", mask=bytes_)).inside(site.module)
            notes = [Note(site, "this was meant to invert it")]
            fix = safe("it inverts the mask, as it did", edit, needs=NEEDS)
            return Finding(mask, message, notes, fix)
    held = [observed.value(mask, failure), *(v for v in failure.operands if v.name == "mask")]
    if not inverted and any(value and value.inverted_bytes for value in held):
        advice = "It holds 254 or 255, as after `~` on bytes. Convert it before it is inverted."
        return Finding(mask, message, advice=advice)
    # On bytes, `~` gives 254 and 255, which would both be True.
    target = inverted[0].operand if inverted else mask
    template = "$mask.bool()"
    if not inverted and not _selecting_masks(call, facts) and facts.is_parameter(mask):
        template = OPTIONAL
    edit = replace(target, Code(template, mask=target))
    return Finding(mask, message, fix=safe(SAME, edit, needs=NEEDS))


@rule(
    "mask-not-bool",
    group="torch",
    on=ast.Call,
    triggers=(*METHODS, *KEYWORDS),
    breaks_in="torch 2.0",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    selecting = _selecting_masks(call, facts)
    for mask in selecting or _attention_masks(call, facts):
        if isinstance(mask, ast.Compare) or ast.unparse(mask).endswith(".bool()"):
            continue
        if selecting and (kept := _unknown_complement(mask, facts)):
            edit = replace(mask, Code("$kept != 1", kept=kept))
            yield Finding(mask, SUBTRACTED, fix=safe(SAME, edit))
            continue
        # Only a byte mask ever came from afar and worked.
        from_afar = may_have_byte_masks(facts)
        if not from_afar and not may_be_integer_tensor(mask, facts):
            continue
        possible = shown(mask, facts, from_afar, thorough=makes_byte_masks(facts))
        wrong = [each for each in possible if each.kind == "tensor" and each.dtype in INTEGERS]
        made = [each.made_at for each in wrong if each.made_at]
        if not wrong or any(isinstance(getattr(at.node, "op", None), ast.Invert) for at in made):
            continue
        converted: Operand | None = Code("$mask.bool()", mask=mask)
        if not selecting and (len(wrong) < len(possible) or "none" in facts.value(mask).kinds):
            converted = Code(OPTIONAL, mask=mask) if is_plain(mask) else None
        fix = safe(SAME, replace(mask, converted), needs=NEEDS) if converted else None
        notes = [
            Note(at, f"it is {wrong[0].dtype} from here") for at in made[:1] if at.node is not mask
        ]
        advice = "" if fix else "Convert it with `.bool()` where it is an integer tensor."
        message = f"the mask must be bool, not {wrong[0].dtype}"
        yield Finding(mask, message, notes, fix, advice=advice)


def _unknown_complement(mask: ast.expr, facts: Facts) -> ast.expr | None:
    """The `keep` of `1 - keep`, unless its dtype is known and allows a plainer edit."""
    kept = taken_from_one(mask)
    if kept is None or b"torch" not in facts.module.words:
        return None
    possible = shown(kept, facts, can_search_callers(facts))
    return None if any(each.dtype for each in possible) else kept


def _selecting_masks(call: ast.Call, facts: Facts) -> list[ast.expr]:
    if last_name(call.func) not in METHODS:
        return []
    function = facts.library_name(call.func)
    given = bind(call, "input, mask, *args, **kwargs", method=function is None)
    is_torchs = function is None or function.startswith("torch.")
    return [given["mask"]] if given and "mask" in given and is_torchs else []


def _attention_masks(call: ast.Call, facts: Facts) -> list[ast.expr]:
    masks = [each.value for each in call.keywords if each.arg in KEYWORDS]
    masks = [mask for mask in masks if not isinstance(mask, ast.IfExp)]
    if not masks or not ATTENTION.search(facts.module.source.text):
        return []
    built = [each.func for each in facts.assigned_values(call.func) if isinstance(each, ast.Call)]
    names = [facts.library_name(callee) or "" for callee in (call.func, *built)]
    return masks if any(n.startswith("torch.") and ATTENTION.search(n) for n in names) else []
