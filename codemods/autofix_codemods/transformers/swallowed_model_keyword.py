"""Library models accept any keyword, and ignore the old ones.

With `past=` each step forgets the tokens before it. With `masked_lm_labels=` or `lm_labels=` there
is no loss, and `[0]` is the logits. `head_mask=` switches no head off.

Example:
    - outputs = model(ids, past=past)
    + outputs = model(ids, past_key_values=past)

Safety:
    Safe for the renamed keywords, and for an unused mask among positional arguments. Head masks
    have no successor, and neither has `lm_labels` of a masked language model, which shifted the
    labels.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, change_call, safe
from autofix_codemods._written import lines_naming_any
from autofix_codemods.transformers._modeling import calls, keywords, models

RENAMED = {
    "past": "past_key_values",
    "decoder_cached_states": "past_key_values",
    "decoder_past_key_values": "past_key_values",
    "decoder_past_key_value_states": "past_key_values",
    "masked_lm_labels": "labels",
    "lm_labels": "labels",
}
MASKS = ("head_mask", "decoder_head_mask", "cross_attn_head_mask")
WORDS = (*RENAMED, *MASKS)
AFTER_THE_MASK = (
    "inputs_embeds encoder_hidden_states encoder_attention_mask labels past_key_values use_cache "
    "output_attentions output_hidden_states return_dict"
).split()
NO_MASKS = "Head masking is removed; use a forward hook or a copy of the model."


@models.model_rule("swallowed-model-keyword", __doc__, WORDS, "transformers 4.0")
def check(facts: Facts) -> Iterator[Finding]:
    module = facts.module
    lines = lines_naming_any(WORDS, facts)
    for node in module.nodes_on(sorted(lines.union(module.lines_holding(["**"])))):
        if not isinstance(node, ast.Call):
            continue
        yield from _check_positional_mask(node, facts)
        call = facts.site(node)
        given = keywords.passed(call, {*WORDS, *RENAMED.values()}, facts)
        names = [name for name, _ in calls.library_models(call, facts)] if given else []
        for old in (word for word in WORDS if word in given and names):
            key, message = given[old][0].key, f"`{names[0]}` ignores `{old}`"
            if old in MASKS:
                if not all(calls.is_unused(each.value, facts) for each in given[old]):
                    yield Finding(key, message, advice=NO_MASKS, breaks_in="transformers 5.0")
                continue
            new = RENAMED[old]
            is_taken = any(RENAMED.get(other, other) == new for other in given.keys() - {old})
            is_shifted = old == "lm_labels" and any("Masked" in name for name in names)
            if is_taken or is_shifted or not (edits := keywords.renamed(given[old], old, new)):
                yield Finding(key, message, advice=f"Pass what you need as `{new}`.")
            else:
                fix = safe("the keyword was renamed", *edits, needs="transformers 3.1")
                yield Finding(key, message, fix=fix)


def _check_positional_mask(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    mask = next((each for each in call.args[2:] if getattr(each, "id", "") == MASKS[0]), None)
    if mask and calls.library_models(facts.site(call), facts):
        message = f"`{MASKS[0]}` is no parameter any more, so this argument goes to another"
        is_used = not calls.is_unused(facts.site(mask), facts)
        later = call.args[call.args.index(mask) + 1 :]
        named = {getattr(each, "id", ""): each for each in later}
        if not is_used and later and len(named) == len(later) and _are_in_order(list(named)):
            edit = change_call(call, remove=[mask, *later], add=named)
            fix = safe("the mask is None, and the rest keep their parameters", edit)
            yield Finding(mask, message, fix=fix, breaks_in="transformers 5.0")
        elif is_used or later:
            advice = NO_MASKS if is_used else "Drop it, and pass the later arguments by keyword."
            yield Finding(mask, message, advice=advice, breaks_in="transformers 5.0")


def _are_in_order(names: list[str]) -> bool:
    """Whether the arguments are named after the parameters that followed the mask."""
    return names[0] == AFTER_THE_MASK[0] and names == [n for n in AFTER_THE_MASK if n in names]
