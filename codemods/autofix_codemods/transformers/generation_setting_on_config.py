"""Settings for `generate`, such as `max_length` and `num_beams`, have left the model's config.

A config drops them without a word when it is built, `generate` raises if one is assigned to it
later, and reading one raises. They belong to `model.generation_config`.

Example:
    - model.config.max_length = 7
    + model.generation_config.max_length = 7

Safety:
    Safe for an assignment to the config of a model that generates, for the reads of what it
    assigns, and for a literal that is passed to the config of one model. The rest is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Site, insert_after, replace, safe, statements
from autofix_codemods.transformers._modeling import configs, families, models

NAMES = tuple(families.GENERATION_DEFAULTS)
REASON, NEEDS = "`generate` reads it there", "transformers 4.26"


@models.model_rule("generation-setting-on-config", __doc__, NAMES)
def check(facts: Facts) -> Iterator[Finding]:
    for node in models.nodes_naming(NAMES, facts):
        if isinstance(node, ast.Attribute) and node.attr in NAMES:
            yield from _check_attribute(node, facts)
        elif isinstance(node, ast.Call):
            for keyword in node.keywords:
                if keyword.arg in NAMES and _builds_config(facts.site(node), keyword.arg, facts):
                    fix = _set_on_model(facts.site(node), keyword, facts)
                    advice = "" if fix else _advice(keyword.arg)
                    yield Finding(
                        keyword, f"the config drops `{keyword.arg}`", (), fix, advice=advice
                    )


def _advice(name: str) -> str:
    default = families.GENERATION_DEFAULTS[name]
    return f"Use `model.generation_config.{name}`, where None stands for the default, {default}."


def _check_attribute(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    name, found = node.attr, configs.configs_at(facts.site(node.value), facts)
    if not found or any(isinstance(c, Site) and configs.sets(c, name, facts) for c, _ in found):
        return
    is_read = isinstance(node.ctx, ast.Load)
    assigned = [
        s.node.targets[0]
        for s, _ in configs.settings(name, facts)
        if isinstance(s.node, ast.Assign)
    ]
    assigned = [target for target in assigned if isinstance(target, ast.Attribute)]
    holder = (
        getattr(node.value, "value", None) if getattr(node.value, "attr", "") == "config" else None
    )
    is_model = holder is not None and _generates(facts.site(holder), facts)
    moved = f"{ast.unparse(holder)}.generation_config.{name}" if holder else ""
    is_moved = any(ast.unparse(target) in (ast.unparse(node), moved) for target in assigned)
    if is_model and holder and (is_moved or not is_read) and models.generates_or_saves(facts):
        edit = replace(node.value, Code("$model.generation_config", model=holder))
        yield Finding(node, f"`{name}` has left the config", fix=safe(REASON, edit, needs=NEEDS))
    elif (
        (not assigned and not facts.module.lines_holding([f'"{name}"']))
        if is_read
        else models.generates_or_saves(facts)
    ):
        yield Finding(node, f"`{name}` has left the config", advice=_advice(name))


def _generates(model: Site, facts: Facts) -> bool:
    found = [each.cls for each in facts.instances.of(model)]
    return bool(found) and all(
        any(
            map(
                families.generates,
                facts.classes.library_bases(c) if isinstance(c, Site) else [c.name],
            )
        )
        for c in found
    )


def _builds_config(call: Site, name: str, facts: Facts) -> bool:
    if getattr(getattr(call.node, "func", None), "attr", "") == "from_pretrained":
        return False
    found = facts.instances.classes_of(call)
    return (
        bool(found)
        and all(configs.is_config(c, facts) for c in found)
        and not any(isinstance(c, Site) and configs.sets(c, name, facts) for c in found)
        and any(models.project_calls("generate", facts))
        and not facts.module.lines_holding([f"generation_config.{name} ="])
    )


def _set_on_model(config: Site, keyword: ast.keyword, facts: Facts) -> Fix | None:
    scope = next(
        up for up in facts.ancestors(config.node) if isinstance(up, ast.FunctionDef | ast.Module)
    )
    edits = []
    for statement in statements(scope.body):
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
            made = facts.instances.of(facts.site(statement.value))
            is_new = all(each.origin.node in ast.walk(statement) for each in made)
            if (
                made
                and is_new
                and all(configs.made_with(each.origin, facts) == [config] for each in made)
                and _generates(facts.site(statement.value), facts)
            ):
                line = f"$model.generation_config.{keyword.arg} = $value"
                edits.append(
                    insert_after(
                        statement, Code(line, model=statement.targets[0], value=keyword.value)
                    )
                )
    is_literal = isinstance(keyword.value, ast.Constant)
    return safe(REASON, *edits, needs=NEEDS) if edits and is_literal else None
