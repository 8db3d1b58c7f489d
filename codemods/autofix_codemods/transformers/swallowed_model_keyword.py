"""Library models accept any keyword, and ignore the old ones.

With `past=` each step forgets the tokens before it. With `masked_lm_labels=` or `lm_labels=` there
is no loss, and `[0]` is the logits. `head_mask=` switches no head off.

Example:
    - outputs = model(ids, past=past)
    + outputs = model(ids, past_key_values=past)

Safety:
    Safe for the renamed keywords, and for an unused mask among positional arguments. Unsafe if
    other code may read the dict that holds the keyword. Head masks have no successor, and neither
    has `lm_labels` of a masked language model, which shifted the labels.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Finding,
    Fix,
    Site,
    change_call,
    default_of,
    function_around,
    known,
    literal,
    proven,
    rename_option,
)

from ._gate import library_rule
from ._modeling import calls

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


@library_rule(
    "swallowed-model-keyword", __doc__, on=ast.Call, triggers=WORDS, breaks_in="4.0", is_silent=True
)
def check(node: ast.Call, facts: Facts) -> Iterator[Finding]:
    yield from _check_positional_mask(node, facts)
    given = calls.passed(call := facts.site(node), facts)
    words = {each.name for each in given}
    names = [name for name, _ in calls.library_models(call, facts)] if words & {*WORDS} else []
    for old in (word for word in WORDS if word in words and names):
        entries = [each for each in given if each.name == old]
        key, message = entries[0].key, f"`{names[0]}` ignores `{old}`"
        if old in MASKS:
            if not all(_is_none_by_default(each.value, facts) for each in entries):
                yield Finding(key, message, advice=NO_MASKS, breaks_in="transformers 5.0")
            continue
        new = RENAMED[old]
        is_taken = any(RENAMED.get(other, other) == new for other in words - {old})
        is_shifted = old == "lm_labels" and any("Masked" in name for name in names)
        requires = {
            f"the call passed nothing else as `{new}`": known(not is_taken),
            "the old model did not shift these labels": known(not is_shifted),
            f"nothing else looks for `{old}` in the dict": _is_unshared(call, old, facts),
        }
        edits = [rename_option(each, new) for each in entries]
        fix = Fix("only the keyword's name changed", edits, requires, needs="transformers 3.1")
        advice = f"Pass what you need as `{new}`." if fix.holds.is_no else ""
        yield Finding(key, message, fix=fix, advice=advice)


def _is_unshared(call: Site, name: str, facts: Facts) -> Answer:
    """Whether the models are the only readers of a dict that brings the keyword, if one does."""
    options = calls.options(call, facts)
    keys = {each.key for each in options.named(name)}
    if (
        not keys
        or options.readers.all(lambda it: known(bool(calls.library_models(it, facts)))).is_yes
    ):
        return YES

    def looks_for_it(use: Site) -> Answer:
        if isinstance(use.node, ast.Constant):
            return known(use not in keys and not isinstance(use.module.parent(use.node), ast.Dict))
        return UNKNOWN if isinstance(use.node, ast.arg) else NO

    return ~facts.references.named(name, call).any(looks_for_it)


def _is_none_by_default(value: Site, facts: Facts) -> bool:
    """Whether an argument is None, or hands on a parameter that is None by default."""
    for source in facts.instances.sources(value):
        function = function_around(source)
        if not (function and isinstance(source.node, ast.arg)):
            return False
        if literal(default_of(source.node, function)) is not None:
            return False
    return True


def _check_positional_mask(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    names = [each.id if isinstance(each, ast.Name) else "" for each in call.args]
    if MASKS[0] not in names[2:] or not calls.library_models(facts.site(call), facts):
        return
    at = names.index(MASKS[0], 2)
    mask, later = call.args[at], names[at + 1 :]
    message = f"`{MASKS[0]}` is no longer a parameter, so this argument goes to another one"
    is_unused = _is_none_by_default(facts.site(mask), facts)
    is_in_order = later[:1] == AFTER_THE_MASK[:1] and later == [
        n for n in AFTER_THE_MASK if n in later
    ]
    if is_unused and is_in_order:
        keywords = dict(zip(later, call.args[at + 1 :], strict=True))
        edit = change_call(call, remove=call.args[at:], add=keywords)
        is_none = facts.references.named(MASKS[0], facts.file).all(
            lambda it: _passes_none(it, facts)
        )
        reason = "the dropped mask is None, and the other arguments keep their parameters"
        fix = Fix(reason, [edit], {"no caller passes a head mask": is_none})
        yield Finding(mask, message, fix=fix, breaks_in="transformers 5.0")
    elif later or not is_unused:
        advice = "Drop it, and pass the later arguments by keyword." if is_unused else NO_MASKS
        yield Finding(mask, message, advice=advice, breaks_in="transformers 5.0")


def _passes_none(mention: Site, facts: Facts) -> Answer:
    if isinstance(mention.node, ast.keyword):
        return proven(_is_none_by_default(mention.at(mention.node.value), facts))
    return proven(not isinstance(mention.node, ast.Constant))
