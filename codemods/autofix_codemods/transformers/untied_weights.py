"""Weights are tied only through the table `_tied_weights_keys`.

`get_output_embeddings` no longer ties the head to the input embeddings, so the model trains a
separate matrix without any error. The table has to be a dict where 4.x had a list, it also has to
name the tensors that a constructor shares by hand, or saving raises, and it counts only if the
config has `tie_word_embeddings`, which the base config has lost.

Example:
      class NextToken(PreTrainedModel):
    +     _tied_weights_keys = {"lm_head.weight": "transformer.wte.weight"}

Safety:
    Safe: the paths come from following the getters through the constructors, and the config still
    decides. There is no fix where the source does not fix a path.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Answer,
    Edit,
    Facts,
    Finding,
    Fix,
    Site,
    add_attribute,
    add_block_after,
    default_of,
    function_around,
    literal,
    proven,
    remove_statement,
    replace_block,
)

from ._modeling import configs, models
from ._modeling.tying import TABLE, Ties, listed, spelled

SWITCH, GETTER = "tie_word_embeddings", "get_output_embeddings"
USUAL_KEYS = ("head.weight", "decoder.weight", "decoder.bias", "embed_tokens.weight")
BY_HAND = f'Set `{TABLE} = {{"head.weight": "embeddings.weight"}}` with the paths of the two.'
REASON = "the same tensors are shared as before"


@models.model_rule("untied-weights", __doc__)
def check(model: Site, facts: Facts) -> Iterator[Finding]:
    declared = facts.classes.declared(model, TABLE)
    if declared and isinstance(declared.node, ast.List | ast.Tuple):
        fix = _convert_list(model, declared, facts)
        message = f"`{TABLE}` has to be a dict from each tied name to its source"
        yield Finding(declared, message, fix=fix, advice="" if fix else BY_HAND)
    elif models.is_recent(model) or _sets_table_itself(model):
        return
    elif declared:
        is_table = isinstance(declared.node, ast.Dict) and declared.node.keys
        if is_table and (edits := _switch_on(model, facts)):
            message = (
                f"the table of tied weights has no effect, because the config has no `{SWITCH}`"
            )
            yield Finding(
                declared,
                message,
                fix=Fix("`tie_word_embeddings` was on by default", edits),
                is_silent=True,
            )
    elif models.method(model, "__init__", facts) and not models.library_model(model, facts):
        yield from _add_table(model, Ties(model, facts), facts)


def _convert_list(model: Site, declared: Site, facts: Facts) -> Fix | None:
    statement, names = declared.module.statement(declared.node), listed(model, facts)
    if models.library_model(model, facts):
        has_getter = any(models.method(model, n, facts) for n in (GETTER, "get_input_embeddings"))
        is_usual = bool(names) and all(name.endswith(USUAL_KEYS) for name in names)
        fix = Fix(
            "the library's class already lists the tied weights",
            [remove_statement(statement)],
            needs="transformers 5.0",
        )
        return fix if is_usual and not has_getter else None
    ties = Ties(model, facts)
    # A 4.x list also named the ties of the models inside, which now state their own.
    if ties.is_lost or (names and not ties.table and not ties.holds_models):
        return None
    edit = replace_block(declared.at(statement), spelled(ties.table))
    return Fix(REASON, [edit, *_make_effective(model, ties, facts)], needs="transformers 5.0")


def _add_table(model: Site, ties: Ties, facts: Facts) -> Iterator[Finding]:
    for share in ties.unsure if ties.unsure and not _is_saved(model, facts).is_no else ():
        advice = f"Where this runs, name the pair in `self.{TABLE}` before `post_init`."
        message = "the tensors that are shared here make saving fail, and loading unties them"
        yield Finding(share, message, severity="warning", advice=advice)
    if _is_covered(model, ties, facts):
        return
    at = models.header(models.method(model, GETTER, facts, inherited=False) or model)
    when = {"the model is tied, saved or loaded": _matters(model, ties, facts)}
    message = "the output head is no longer tied to the input embeddings"
    if ties.is_lost:
        if not facts.classes.subclasses(model).items:
            yield Finding(at, message, advice=BY_HAND, when=when, is_silent=True)
        return
    is_off = ties.by_library and _is_switched_off(model, facts)
    if is_off and ties.by_hand and not _is_saved(model, facts).is_no:
        # The library's config for T5 always says that it ties.
        names = map(models.name_of, configs.config_of_model(model, facts))
        is_t5 = any(name.endswith("T5Config") for name in names)
        ties.by_library, ties.table = False, ties.by_hand if is_t5 else ties.table
    if not ties.by_library:
        message = f"saving raises, because `{TABLE}` does not name the tensors that are shared"
        message = (
            message if ties.table else "the inherited table of tied weights does not fit this class"
        )
    is_doubted = is_off and ties.by_library
    when[f"some config has `{SWITCH}` on"] = proven(not is_doubted)
    edits = [add_attribute(model, spelled(ties.table)), *_make_effective(model, ties, facts)]
    message = f"with `{SWITCH}`, {message}" if is_doubted else message
    yield Finding(
        at,
        message,
        fix=Fix(REASON, edits, either_way=not is_doubted, needs="transformers 5.0"),
        when=when,
        is_silent=bool(ties.by_library),
    )


def _make_effective(model: Site, ties: Ties, facts: Facts) -> list[Edit]:
    edits = _switch_on(model, facts) if ties.table else []
    constructor = models.method(model, "__init__", facts, inherited=False)
    has_own = facts.classes.member(model, "init_weights") is not None
    calls = models.own_calls(constructor, "post_init", *(() if has_own else ["init_weights"]))
    if calls and ties.unconditional and facts.target.always_has("transformers 5.0"):
        comment = f"# Shared whatever `{SWITCH}` says.\n"
        line = spelled(ties.unconditional, "self.all_tied_weights_keys.update(", ")")
        edits.append(add_block_after(model.at(model.module.statement(calls[-1])), comment + line))
    return edits


def _is_saved(model: Site, facts: Facts) -> Answer:
    is_saved = models.is_called(facts, "save_pretrained", "push_to_hub", by=models.TRAINERS)
    return YES if is_saved.is_yes else is_saved | models.is_loaded_inside(model, facts)


def _matters(model: Site, ties: Ties, facts: Facts) -> Answer:
    if not (ties.by_library or ties.is_lost):
        return _is_saved(model, facts) if ties.table else YES
    is_tied = ties.in_constructor or any(
        facts.classes.around(call) in (None, *facts.classes.own(model))
        for name in ("tie_weights", "post_init", "resize_token_embeddings")
        for call in facts.references.method_calls(name, facts.file)
    )
    return YES if is_tied else models.is_loaded(model, facts)


def _is_covered(model: Site, ties: Ties, facts: Facts) -> bool:
    """Whether the class inherits the right table, once its ancestors are mended."""
    for owner in facts.classes.own(model)[1:]:
        declared = facts.classes.declared(owner, TABLE)
        if declared and isinstance(declared.node, ast.Dict):
            names = set(listed(owner, facts))
            if not names or ties.is_lost:
                return True
            has_getter = models.method(model, GETTER, facts, inherited=False)
            return names >= ties.table.keys() if ties.table else not has_getter
        if _sets_table_itself(owner):
            return True
        if models.is_model(owner, facts) and models.method(owner, "__init__", facts):
            inherited = Ties(owner, facts)
            if inherited.table and (declared or not _matters(owner, inherited, facts).is_no):
                return True  # Whatever differs shows once the ancestor has its table.
    return not ties.table and not ties.is_lost


def _sets_table_itself(model: Site) -> bool:
    named = (model.module.occurrences(n, model.node) for n in (TABLE, "all_tied_weights_keys"))
    used = (node for nodes in named for node in nodes if isinstance(node, ast.Attribute))
    return any(isinstance(model.module.statement(node), ast.Assign) for node in used)


def _is_switched_off(model: Site, facts: Facts) -> bool:
    """Whether every sign in the project says that the config does not tie."""
    given = map(_value_beside, facts.references.named(SWITCH, facts.file))
    if values := [value for value in given if value and not isinstance(value, ast.Name)]:
        are_off = all(literal(value) is False for value in values)
        return are_off and not models.loading_call(model, facts)
    found = [models.family_of(config, facts) for config in configs.config_of_model(model, facts)]
    return bool(found) and all(family and not family.ties for family in found)


def _value_beside(name: Site) -> ast.AST | None:
    """What a keyword, a parameter's default, an entry of a dict or an assignment gives a name."""
    match name.node, name.module.parent(name.node):
        case ast.keyword(_, value), _:
            return value
        case ast.arg() as parameter, _ if function := function_around(name):
            return default_of(parameter, function)
        case ast.Constant() as key, ast.Dict(keys, values) if key in keys:
            return values[keys.index(key)]
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()), ast.Assign(_, value):
            return value
    return None


def _switch_on(model: Site, facts: Facts) -> list[Edit]:
    """The edits that give the model's config its old default, if it has lost it."""
    found = configs.config_of_model(model, facts)
    lacking = [config for config in found if configs.lost_default(config, SWITCH, facts)]
    if found and (own := [c for c in lacking if isinstance(c, Site)]) == lacking:
        return [add_attribute(config, f"{SWITCH} = True") for config in own]
    constructor = models.method(model, "__init__", facts)
    calls = models.own_calls(constructor, "__init__")
    if not (constructor and calls) or constructor.module.occurrences(SWITCH, constructor.node):
        return []
    line = f'self.config.{SWITCH} = getattr(self.config, "{SWITCH}", True)'
    return [add_block_after(constructor.at(constructor.module.statement(calls[0])), line)]
