"""Library models accept any keyword, and ignore the old ones.

With `past=` each step forgets the tokens before it. With `masked_lm_labels=` or `lm_labels=` there
is no loss, and `[0]` is the logits. `head_mask=` switches no head off.

Example:
    - outputs = model(ids, past=past)
    + outputs = model(ids, past_key_values=past)

Safety:
    Safe for the renamed keywords. Head masks have no successor, and neither has `lm_labels` of a
    masked language model, which shifted the labels.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Edit, Facts, Finding, Site, change_call, replace, safe
from autofix_codemods.transformers._modeling import calls, models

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
NO_MASKS = "Head masking is removed; use a forward hook or a copy of the model."


@models.model_rule("swallowed-model-keyword", __doc__, WORDS, "transformers 4.0")
def check(facts: Facts) -> Iterator[Finding]:
    module = facts.module
    lines = {n for word in WORDS for n in module.lines_naming(word)}
    for node in module.nodes_on(sorted(lines.union(module.lines_holding(["**"])))):
        if isinstance(node, ast.Call):
            yield from _check_positional_mask(node, facts)
        if not isinstance(node, ast.Call) or not (given := _old_keywords(facts.site(node), facts)):
            continue
        names = [name for name, _ in calls.library_models(facts.site(node), facts)]
        for old, (key, value) in given.items() if names else ():
            message = f"`{names[0]}` ignores `{old}`"
            if old in MASKS:
                if not calls.is_unused(key.at(value), facts):
                    yield Finding(key, message, advice=NO_MASKS, breaks_in="transformers 5.0")
            elif (edit := _rename(key, old, given, names)) is None:
                yield Finding(key, message, advice=f"Pass what you need as `{RENAMED[old]}`.")
            else:
                fix = safe("the keyword was renamed", edit, needs="transformers 3.1")
                yield Finding(key, message, fix=fix)


def _check_positional_mask(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    mask = next((each for each in call.args[2:] if getattr(each, "id", "") == MASKS[0]), None)
    if mask and calls.library_models(facts.site(call), facts):
        message = f"`{MASKS[0]}` is no parameter any more, so this argument goes to another"
        is_used = not calls.is_unused(facts.site(mask), facts)
        if is_used or mask is not call.args[-1]:
            advice = NO_MASKS if is_used else "Drop it, and pass the later arguments by keyword."
            yield Finding(mask, message, advice=advice, breaks_in="transformers 5.0")


def _old_keywords(call: Site, facts: Facts) -> dict[str, tuple[Site, ast.expr]]:
    assert isinstance(call.node, ast.Call)
    found = {k.arg: (call.at(k), k.value) for k in call.node.keywords if k.arg in WORDS and k.arg}
    for table in calls.spread_tables(call, facts):
        entries = {word: calls.value_in(table, word) for word in WORDS}
        found.update({w: (table.at(entry[0]), entry[1]) for w, entry in entries.items() if entry})
    return found


def _rename(
    key: Site, old: str, given: dict[str, tuple[Site, ast.expr]], names: list[str]
) -> Edit | None:
    new, holder = RENAMED[old], key.module.parent(key.node)
    taken = [getattr(k, "arg", "") for k in getattr(holder, "keywords", ())]
    taken += [getattr(k, "value", "") for k in getattr(holder, "keys", ())]
    taken += [RENAMED.get(other) for other in given if other != old]
    if new in taken or (old == "lm_labels" and any("Masked" in name for name in names)):
        return None
    # A key that is spelled elsewhere too may be read from the table.
    spelled = key.module.lines_holding([f'["{old}"]', f"['{old}']"])
    if isinstance(holder, ast.Call):
        is_table = getattr(holder.func, "id", "") == "dict"
        return (
            None
            if is_table and spelled
            else change_call(holder, rename={old: new}).inside(key.module)
        )
    assert isinstance(key.node, ast.expr)
    quote = key.text[0]
    return None if spelled else replace(key.node, f"{quote}{new}{quote}").inside(key.module)
