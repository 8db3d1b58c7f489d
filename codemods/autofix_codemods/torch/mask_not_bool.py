"""`masked_fill`, `masked_select`, `masked_scatter` and attention masks need a bool tensor.

Before torch 1.2 every mask was uint8. The fix converts the mask where it is used: converting it
where it is made would break sums and `1 - mask` elsewhere. A mask written as `1 - keep` fails
whatever `keep` is, and becomes `keep != 1`, which takes bytes and bools alike.

Example:
    - scores.masked_fill(future, -1e9)
    + scores.masked_fill(future.bool(), -1e9)

Safety:
    Safe, unless `~` may have turned the mask into 254 and 255, which are both true. Such a mask is
    converted only after `byte-mask-inversion` has mended it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    all_of,
    is_pure,
    known,
    last_name,
    observed,
    proven,
    replace,
    rule,
)
from autofix_codemods.torch._masks import (
    BYTE_NAMES,
    MASKING,
    is_masked_again,
    selecting_mask,
)

KEYWORDS = (
    *("key_padding_mask", "attn_mask", "src_mask", "tgt_mask", "memory_mask"),
    *("src_key_padding_mask", "tgt_key_padding_mask", "memory_key_padding_mask"),
)
ATTENTION = (
    *("MultiheadAttention", "multi_head_attention_forward", "Transformer", "TransformerEncoder"),
    *("TransformerDecoder", "TransformerEncoderLayer", "TransformerDecoderLayer"),
)
SAME, NEEDS = "the new mask selects the same elements", "torch 1.2"
SUBTRACTED = "the mask must be bool, and the result of a subtraction is not"
INVERTED = "The mask holds 254 or 255, as after `~` on bytes. Convert it before it is inverted."
# Attention also takes None, and adds a float mask to its scores.
OPTIONAL = "$mask if $mask is None or $mask.is_floating_point() else $mask.bool()"


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    refused = r"only supports? bool(ean)? mask|expected BoolTensor|only bool and floating types"
    if "dtype float" in failure.message or "dtype double" in failure.message:
        return
    for call in observed.failing(failure, refused, facts):
        if not isinstance(call, ast.Call):
            continue
        held = observed.held_by_arguments(call, failure)
        named = (
            k.value for k in call.keywords if k.arg in KEYWORDS and k.arg in failure.message.split()
        )
        others = [*(given for given, value in held if value.dtype == "uint8"), *named]
        selecting = selecting_mask(call, facts)
        for mask in [selecting] if selecting else dict.fromkeys(others):
            yield _observed(mask, mask is not selecting, failure, facts)


def _observed(
    mask: ast.expr, is_optional: bool, failure: observed.Failure, facts: Facts
) -> Finding:
    message = "the mask must be bool, not an integer tensor"
    nearby = (each.at(part) for each in facts.definitions(mask) for part in ast.walk(each.node))
    for site in (*nearby, *observed.origins(failure, "bitwise_not", facts)):
        match site.node:
            case ast.UnaryOp(ast.Invert(), operand) if not _ends_in_bool(operand):
                edit = replace(operand, Code("$mask.bool()", mask=operand)).inside(site.module)
                fix = Fix("`~` inverts the converted mask, as it did before", [edit], needs=NEEDS)
                return Finding(
                    mask, message, [Note(site, "this was meant to invert the mask")], fix
                )
    held = [observed.value(mask, failure), *(v for v in failure.operands if v.name == "mask")]
    if any(value and value.inverted_bytes for value in held):
        return Finding(mask, message, advice=INVERTED)
    return Finding(mask, message, fix=_converted(mask, is_optional, facts))


@rule(
    "mask-not-bool",
    group="torch",
    on=ast.Call,
    triggers=(*MASKING, *KEYWORDS),
    breaks_in="torch 2.0",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    selecting = selecting_mask(call, facts)
    for mask in [selecting] if selecting else _attention_masks(call, facts):
        match mask:
            case ast.BinOp(ast.Constant(1), ast.Sub(), kept) if selecting:
                # A known dtype allows a plainer edit.
                if not facts.value(kept).dtypes - {None}:
                    fix = Fix(SAME, [replace(mask, Code("$kept != 1", kept=kept))])
                    yield Finding(mask, SUBTRACTED, fix=fix, when=_is_torchs(call, facts))
                    continue
        if not facts.may_come_from(mask, "byte", "integer"):
            continue
        makes_bytes = any(map(facts.occurrences, BYTE_NAMES))
        if wrong := facts.value(mask, thorough=makes_bytes).integer_tensors:
            dtype, made = wrong[0].dtype, wrong[0].made_at
            notes = (
                [Note(made, f"the mask is {dtype} from here")]
                if made and made.node is not mask
                else []
            )
            upstream = [made, *(each.made_at for each in facts.sources(mask))]
            fix = _converted(mask, not selecting, facts).given(
                "no `~` has turned the mask into 254 and 255",
                all_of(_keeps_zeros(site, facts.about(site)) for site in upstream if site),
            )
            message = f"the mask must be bool, not {dtype}"
            is_later = last_name(call.func).startswith(("masked_fill", "masked_select"))
            since, when = "torch 2.1" if is_later else None, _is_torchs(call, facts)
            yield Finding(mask, message, notes, fix, breaks_in=since, when=when)


def _converted(mask: ast.expr, is_optional: bool, facts: Facts) -> Fix:
    is_tested = is_optional and not facts.value(mask).is_integral.is_yes
    edit = replace(mask, Code(OPTIONAL if is_tested else "$mask.bool()", mask=mask))
    requires = {
        "evaluating the mask twice has no side effect": is_pure(mask, facts) if is_tested else YES
    }
    return Fix(SAME, [edit], requires, needs=NEEDS)


def _keeps_zeros(site: Site, facts: Facts) -> Answer:
    match site.node:
        case ast.UnaryOp(ast.Invert(), operand) if not is_masked_again(site.node, facts):
            return facts.value(operand).has_dtype("bool")
    return YES


def _ends_in_bool(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) == "bool"


def _attention_masks(call: ast.Call, facts: Facts) -> list[ast.expr]:
    masks = [each.value for each in call.keywords if each.arg in KEYWORDS]
    if not masks or not any(map(facts.occurrences, ATTENTION)):
        return []
    callees = [facts.site(call), *facts.definitions(call.func)]
    is_attention = any(_calls_attention(each, facts).is_yes for each in callees)
    return [mask for mask in masks if is_attention and not isinstance(mask, ast.IfExp)]


def _calls_attention(site: Site, facts: Facts) -> Answer:
    callee = facts.about(site).callee(site.node)
    return known(callee.startswith("torch.") and callee.rpartition(".")[2] in ATTENTION)


def _is_torchs(call: ast.Call, facts: Facts) -> dict[str, Answer]:
    match call.func:
        case _ if facts.callee(call):
            answer = YES
        case ast.Attribute(tensor, name) if name in MASKING:
            is_own = facts.references.defines(name, facts.site(call))
            answer = YES if is_own.is_no else facts.value(tensor).is_a("tensor")
        case layer:
            answer = proven(
                facts.definitions(layer).all(lambda d: _calls_attention(d, facts)).is_yes
            )
    return {"the call goes to torch": answer}
