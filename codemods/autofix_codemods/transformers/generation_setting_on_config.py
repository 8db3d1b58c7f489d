"""Settings for `generate`, such as `max_length` and `num_beams`, have left the model's config.

A config drops them without a word when it is built, `generate` raises if one is assigned to it
later, and reading one raises. They belong to `model.generation_config`.

Example:
    - model.config.max_length = 7
    + model.generation_config.max_length = 7

Safety:
    Safe for an assignment to the config of a model that generates, for the reads of what it
    assigns, and for a literal that is passed to the config of one model. Another read gets
    the old default, which is unsafe because a checkpoint may have set another value.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    function_around,
    insert_after,
    known,
    last_name,
    method,
    replace,
    statements,
)

from ._gate import library_rule
from ._modeling import configs, families, models
from ._objects import receiver

DEFAULTS = families.GENERATION_DEFAULTS
REASON, NEEDS = "`generate` now reads the setting from `generation_config`", "transformers 4.26"
ADVICE = "Use `model.generation_config.{}`, where None stands for the default, {}."


@library_rule(
    "generation-setting-on-config", __doc__, on=(ast.Attribute, ast.keyword), triggers=DEFAULTS
)
def check(node: ast.Attribute | ast.keyword, facts: Facts) -> Iterator[Finding]:
    match node:
        # The rule for config classes looks at `self`.
        case ast.Attribute(holder, name) if name in DEFAULTS and last_name(holder) != "self":
            found = configs.configs_at(facts.site(holder), facts)
            if found and not any(configs.sets(config, name, facts) for config, _ in found):
                yield from _check_attribute(node, facts)
        case ast.keyword(str(name)) if name in DEFAULTS:
            yield from _check_keyword(node, name, facts)


def _check_attribute(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    name, is_read = node.attr, isinstance(node.ctx, ast.Load)
    message, advice = (
        f"`{name}` has moved from the config to `generation_config`",
        ADVICE.format(name, DEFAULTS[name]),
    )
    is_used = {models.SAVED: models.generates_or_saves(facts)}
    assigned = _stores(name, facts)
    match node.value:
        case ast.Attribute(model, "config") if _generates(facts.site(model), facts):
            homes = {f"{ast.unparse(model)}.{each}" for each in ("config", "generation_config")}
            if homes & assigned and not is_used[models.SAVED].is_no:
                reads = facts.references.attributes(name, ast.Load, facts.file, of_self=False)
                follows = reads.all(
                    lambda read: known(
                        ast.unparse(receiver(read).node) in homes
                        or not configs.configs_at(receiver(read), facts)
                    )
                )
                edit = replace(node.value, Code("$model.generation_config", model=model))
                requires = {"every read of the setting can be moved too": follows}
                fix = Fix(REASON, [edit], requires, either_way=True, needs=NEEDS)
                if not follows.is_no:
                    yield Finding(node, message, fix=fix, when=is_used)
                    return
    if not is_read:
        yield Finding(node, message, advice=advice, when=is_used)
    elif not assigned and not facts.is_guarded(node, names=[name]).is_yes:
        edit = configs.read_with_default(node, DEFAULTS[name], facts)
        requires = {"the checkpoint's config did not hold this setting": UNKNOWN}
        yield Finding(
            node,
            message,
            fix=Fix("the read falls back on the old default", [edit], requires),
            advice=advice,
        )


def _stores(name: str, facts: Facts) -> set[str]:
    """How the project spells the objects on which it assigns the setting."""
    stores = facts.references.attributes(name, ast.Store, facts.file, of_self=False)
    return {ast.unparse(receiver(store).node) for store in stores}


def _generates(model: Site, facts: Facts) -> bool:
    bases = [facts.classes.library_bases(each.cls) for each in facts.instances.of(model)]
    return bool(bases) and all(any(map(families.generates, names)) for names in bases)


def _check_keyword(keyword: ast.keyword, name: str, facts: Facts) -> Iterator[Finding]:
    config = facts.site(facts.parent(keyword) or keyword)
    found = facts.instances.classes_of(config) if method(config.node) != "from_pretrained" else []
    if not found or any(
        not configs.is_config(c, facts) or configs.sets(c, name, facts) for c in found
    ):
        return
    named = (facts.site(n) for n in facts.occurrences(name) if isinstance(n, ast.Attribute))
    if any(last_name(receiver(each).node) == "generation_config" for each in named):
        return
    body = vars(function_around(config) or facts.module.tree)["body"]
    line = f"$model.generation_config.{name} = $value"
    edits = [
        insert_after(each, Code(line, model=each.targets[0], value=keyword.value))
        for each in statements(body if isinstance(keyword.value, ast.Constant) else [])
        if isinstance(each, ast.Assign) and _makes_model_with(config, each.value, facts)
    ]
    fix = Fix(REASON, edits, either_way=True, needs=NEEDS) if edits else None
    advice = "" if fix else ADVICE.format(name, DEFAULTS[name])
    when = {"the project calls `generate`": models.is_called(facts, "generate")}
    yield Finding(keyword, f"the config drops `{name}`", fix=fix, advice=advice, when=when)


def _makes_model_with(config: Site, value: ast.expr, facts: Facts) -> bool:
    made = facts.instances.of(facts.site(value)) if isinstance(value, ast.Call) else []
    is_new = all(each.origin.node in ast.walk(value) for each in made)
    has_config = all(configs.made_with(each.origin, facts) == [config] for each in made)
    return bool(made) and is_new and has_config and _generates(facts.site(value), facts)
