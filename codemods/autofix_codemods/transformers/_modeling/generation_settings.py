"""Moves the settings for `generate` from a config to `generation_config`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    insert_after,
    method,
    replace,
    safe,
    statements,
    unsafe,
)
from autofix_codemods.transformers._modeling import configs, families, models

NAMES = families.GENERATION_DEFAULTS
REASON, NEEDS = "`generate` reads it there", "transformers 4.26"


def findings(facts: Facts) -> Iterator[Finding]:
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
    if getattr(node.value, "id", "") == "self":  # The rule for config classes has this.
        return
    is_read, message = isinstance(node.ctx, ast.Load), f"`{name}` has left the config"
    assigned = _assigned_on_configs(name, facts)
    match node.value:
        case ast.Attribute(model, "config") if _generates(facts.site(model), facts):
            spellings = {
                f"{ast.unparse(model)}.{each}.{name}" for each in ("config", "generation_config")
            }
            is_moved = (not is_read or spellings & assigned) and _reads(name, facts) <= spellings
            if is_moved and models.generates_or_saves(facts):
                edit = replace(node.value, Code("$model.generation_config", model=model))
                yield Finding(node, message, fix=safe(REASON, edit, needs=NEEDS))
                return
    if not is_read and models.generates_or_saves(facts):
        yield Finding(node, message, advice=_advice(name))
    elif is_read and not assigned and not configs.is_asked_for(node, facts):
        edit = configs.read_with_default(node, families.GENERATION_DEFAULTS[name], facts)
        fix = unsafe("the checkpoint's config did not set it", edit)
        yield Finding(node, message, fix=fix, advice=_advice(name))


def _reads(name: str, facts: Facts) -> set[str]:
    """How the project spells its reads from configs, all of which have to follow a move."""
    return {
        ast.unparse(site.node)
        for site in models.project_nodes(name, facts)
        if isinstance(site.node, ast.Attribute) and site.node.attr == name
        if isinstance(site.node.ctx, ast.Load)
        and configs.configs_at(site.at(site.node.value), facts)
    }


def _assigned_on_configs(name: str, facts: Facts) -> set[str]:
    statements = (site.node for site, _ in configs.settings(name, facts))
    targets = (ast.unparse(each.targets[0]) for each in statements if isinstance(each, ast.Assign))
    return {target for target in targets if "." in target and target != f"self.{name}"}


def _generates(model: Site, facts: Facts) -> bool:
    bases = [facts.classes.library_bases(each.cls) for each in facts.instances.of(model)]
    return bool(bases) and all(any(map(families.generates, names)) for names in bases)


def _builds_config(call: Site, name: str, facts: Facts) -> bool:
    if method(call.node) == "from_pretrained":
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
