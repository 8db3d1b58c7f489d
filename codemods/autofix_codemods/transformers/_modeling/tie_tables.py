"""Compares the ties that a model had with the table and the config that it has."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Finding,
    Site,
    add_attribute,
    add_block_after,
    remove_statement,
    replace_block,
    safe,
    unsafe,
)
from autofix_codemods.transformers._modeling import configs, families, models
from autofix_codemods.transformers._modeling.tying import TABLE, Ties, spelled, ties_of

SWITCH = "tie_word_embeddings"
_GETTERS = ("get_output_embeddings", "get_input_embeddings")
_USUAL_KEYS = ("head.weight", "decoder.weight", "decoder.bias", "embed_tokens.weight")
_BY_HAND = f'Set `{TABLE} = {{"head.weight": "embeddings.weight"}}` with the paths of the two.'
_REASON = "the same tensors are shared as before"


def findings_for(model: Site, facts: Facts) -> Iterator[Finding]:
    declared = facts.classes.declared(model, TABLE)
    if declared and isinstance(declared.node, ast.List | ast.Tuple):
        yield _convert_list(model, declared, facts)
    elif models.is_recent(model) or _sets_table_itself(model):
        return
    elif declared and isinstance(declared.node, ast.Dict):
        if declared.node.keys and (edits := _switch_on(model, facts)):
            message = f"the table has no effect, because the config has no `{SWITCH}`"
            yield Finding(declared, message, fix=safe("it was on by default", *edits))
    elif not declared and models.method(model, "__init__", facts):
        yield from _add_table(model, facts)


def _convert_list(model: Site, declared: Site, facts: Facts) -> Finding:
    statement = declared.module.statement(declared.node)
    message = f"`{TABLE}` has to be a dict from each tied name to its source"
    listed = _listed(model, facts)
    ties = ties_of(model, facts, listed)
    if models.library_model(model, facts):
        has_getter = any(models.method(model, name, facts) for name in _GETTERS)
        if not has_getter and all(key.endswith(_USUAL_KEYS) for key in listed):
            fix = safe("the library's class has the table", remove_statement(statement))
            return Finding(declared, message, fix=fix)
        return Finding(declared, message, advice=_BY_HAND)
    if ties.is_lost or (listed and not ties.table and not _holds_ties(model, facts)):
        return Finding(declared, message, advice=_BY_HAND)
    edits = _make_effective(model, ties, facts)
    edit = replace_block(declared.at(statement), spelled(ties.table))
    return Finding(declared, message, fix=safe(_REASON, edit, *edits))


def _holds_ties(model: Site, facts: Facts) -> bool:
    """A 4.x list also named the ties of the models inside, which now state their own."""
    from autofix_codemods.transformers._modeling.assembly import Assembly

    return any(slot.part.is_model for slot in Assembly(model, facts).root.slots.values())


def _add_table(model: Site, facts: Facts) -> Iterator[Finding]:
    getter = models.method(model, _GETTERS[0], facts)
    if models.library_model(model, facts):
        return
    ties = ties_of(model, facts, _listed(model, facts))
    for share in ties.unsure if models.may_be_saved(model, facts) else ():
        advice = f"Where this runs, name the pair in `self.{TABLE}` before `post_init`."
        message = "saving raises, and loading unties, what is shared here"
        yield Finding(share, message, severity="warning", advice=advice)
    here = getter if getter and facts.classes.around(getter) == model else model
    if _is_covered(model, ties, facts) or not _matters(model, ties, facts):
        return
    message = "the output head is no longer tied to the input embeddings"
    if ties.is_lost:
        if facts.classes.subclasses(model).is_empty.is_yes:
            yield Finding(models.header(here), message, advice=_BY_HAND)
        return
    is_off = ties.by_library and _is_switched_off(model, facts)
    if is_off and ties.by_hand and models.may_be_saved(model, facts):
        # The library's config for T5 always says that it ties.
        is_t5 = any(
            name.endswith("T5Config")
            for name in map(models.name_of, configs.config_of_model(model, facts))
        )
        ties = ties._replace(by_library=False, table=ties.by_hand if is_t5 else ties.table)
    edits = [add_attribute(model, spelled(ties.table)), *_make_effective(model, ties, facts)]
    if not ties.by_library:
        message = f"saving raises, because `{TABLE}` does not name the tensors that are shared"
        message = message if ties.table else "the table that it inherits does not fit this class"
    elif is_off:
        fix = unsafe(f"some config has `{SWITCH}` on", *edits)
        yield Finding(models.header(here), f"with `{SWITCH}`, {message}", (), fix, "warning")
        return
    yield Finding(models.header(here), message, fix=safe(_REASON, *edits))


def _make_effective(model: Site, ties: Ties, facts: Facts) -> list[Edit]:
    edits = _switch_on(model, facts) if ties.table else []
    constructor = models.method(model, "__init__", facts, inherited=False)
    has_own = facts.classes.member(model, "init_weights") is not None
    calls = models.own_calls(constructor, "post_init", *(() if has_own else ["init_weights"]))
    if constructor and calls and ties.unconditional and facts.target.always_has("transformers 5.0"):
        comment = f"# Shared whatever `{SWITCH}` says.\n"
        line = spelled(ties.unconditional, "self.all_tied_weights_keys.update(", ")")
        edits.append(add_block_after(model.at(model.module.statement(calls[-1])), comment + line))
    return edits


def _matters(model: Site, ties: Ties, facts: Facts) -> bool:
    if ties.by_library or ties.is_lost:
        is_tied_later = any(
            facts.classes.around(call) in (None, *facts.classes.own(model))
            for name in ("tie_weights", "post_init", "resize_token_embeddings")
            for call, _ in models.project_calls(name, facts)
        )
        return ties.in_constructor or is_tied_later or models.may_be_loaded(model, facts)
    return not ties.table or models.may_be_saved(model, facts)


def _is_covered(model: Site, ties: Ties, facts: Facts) -> bool:
    """Whether the class inherits the right table, once its ancestors are mended."""
    for owner in facts.classes.own(model)[1:]:
        declared = facts.classes.declared(owner, TABLE)
        if (declared and isinstance(declared.node, ast.Dict)) or _sets_table_itself(owner):
            entries = zip(
                *(getattr(declared and declared.node, f, ()) for f in ("keys", "values")),
                strict=True,
            )
            table = {getattr(k, "value", ""): getattr(v, "value", "") for k, v in entries}
            return (
                not table
                or ties.is_lost
                or table.keys() >= ties.table.keys() > set()
                or not (ties.table or _drops_head(model, facts))
            )
        if models.is_model(owner, facts) and models.method(owner, "__init__", facts):
            inherited = ties_of(owner, facts, _listed(owner, facts))
            if inherited.table and (declared or _matters(owner, inherited, facts)):
                # Whatever differs shows once the ancestor has its table.
                return True
    return not ties.table and not ties.is_lost


def _drops_head(model: Site, facts: Facts) -> bool:
    return models.method(model, _GETTERS[0], facts, inherited=False) is not None


def _listed(model: Site, facts: Facts) -> list[str]:
    declared = facts.classes.member(model, TABLE)
    items = getattr(declared.node, "elts", getattr(declared.node, "keys", ())) if declared else ()
    return [str(getattr(item, "value", "")) for item in items]


def _sets_table_itself(model: Site) -> bool:
    lines = model.module.lines_holding([f".{TABLE}", ".all_tied_weights_keys"])
    return any(isinstance(n, ast.Assign) for n in model.module.nodes_on(lines, model.node))


def _is_switched_off(model: Site, facts: Facts) -> bool:
    values = [
        value for _, value in configs.settings(SWITCH, facts) if not isinstance(value, ast.Name)
    ]
    if values:
        return all(
            configs.is_literal(value, False) for value in values
        ) and not models.loading_call(model, facts)
    found = [models.family_of(config, facts) for config in configs.config_of_model(model, facts)]
    return bool(found) and all(family and not family.ties for family in found)


def _switch_on(model: Site, facts: Facts) -> list[Edit]:
    """The edits that give the model's config its old default, if it has lost it."""
    found = configs.config_of_model(model, facts)
    lacking = [config for config in found if configs.lost_default(config, SWITCH, facts)]
    if found and not lacking:
        return []
    if found and (own := [c for c in lacking if isinstance(c, Site)]) == lacking:
        return [
            add_attribute(config, f"{SWITCH} = {families.BASE_DEFAULTS[SWITCH]}") for config in own
        ]
    constructor = models.method(model, "__init__", facts)
    calls = models.own_calls(constructor, "__init__")
    if (
        not constructor
        or not calls
        or SWITCH in constructor.module.source.segment(constructor.node)
    ):
        return []
    line = f'self.config.{SWITCH} = getattr(self.config, "{SWITCH}", True)'
    return [add_block_after(constructor.at(constructor.module.statement(calls[0])), line)]
