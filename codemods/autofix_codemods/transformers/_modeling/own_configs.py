"""The settings for `generate` in a config class of the project."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Edit, Facts, Finding, Site, add_attribute, insert_after, safe
from autofix_codemods.transformers._modeling import configs, families, models

SETTINGS = (*families.GENERATION_DEFAULTS, "forced_eos_token_id")


def check_settings(cls: Site, facts: Facts) -> Iterator[Finding]:
    constructor = models.method(cls, "__init__", facts, inherited=False)
    calls = models.own_calls(constructor, "__init__")
    handed = {keyword.arg: keyword for call in calls for keyword in call.keywords}
    uses = [
        node
        for node in ast.walk(cls.node)
        if isinstance(node, ast.Attribute) and node.attr in SETTINGS
        if getattr(node.value, "id", "") == "self"
    ]
    first = {use.attr: use for use in sorted(uses, key=lambda use: -use.lineno)}
    for name in SETTINGS:
        use, keyword = first.get(name), handed.get(name)
        if not (use or keyword) or configs.is_field(cls, name, facts):
            continue
        if use and isinstance(use.ctx, ast.Store):
            if models.generates_or_saves(facts):
                fix = safe("its value is the same", _declare(cls, name))
                yield Finding(
                    use, f"saving and generating raise unless `{name}` is a field", fix=fix
                )
        elif models.family_of(cls, facts) or facts.classes.member(cls, name):
            continue
        elif keyword and isinstance(keyword.value, ast.Name | ast.Constant):
            if use or models.generates_or_saves(facts):
                line = Code(f"self.{name} = $value", value=keyword.value)
                store = insert_after(facts.module.statement(keyword), line)
                fix = safe("the config keeps it, as it did", store, _declare(cls, name))
                yield Finding(keyword, f"the base class drops `{name}`", fix=fix)
        elif use:
            yield _keep_from_keywords(cls, use, calls, facts)


def _keep_from_keywords(
    cls: Site, use: ast.Attribute, calls: list[ast.Call], facts: Facts
) -> Finding:
    name, default = use.attr, families.GENERATION_DEFAULTS.get(use.attr, "None")
    message = f"the base class no longer sets `{name}`"
    spread = [(call, k.value) for call in calls for k in call.keywords if k.arg is None]
    if len(spread) != 1:
        return Finding(use, message, advice=f"Declare it as a field; its default was {default}.")
    call, keywords = spread[0]
    line = Code(f'self.{name} = $keywords.get("{name}", {default})', keywords=keywords)
    store = insert_after(facts.module.statement(call), line)
    return Finding(
        use, message, fix=safe("the base class did the same", store, _declare(cls, name))
    )


def _declare(cls: Site, name: str) -> Edit:
    return add_attribute(cls, f"{name}: object = None")
