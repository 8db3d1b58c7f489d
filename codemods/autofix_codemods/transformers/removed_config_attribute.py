"""Configs no longer have defaults for attributes such as `is_decoder`, `n_ctx` and `pad_token_id`.

Reading one raises an AttributeError unless it was passed or loaded, in which case it is still
stored. So no other attribute can stand in for it: `n_positions` need not equal `n_ctx`.

Example:
    - window = config.n_ctx
    + window = getattr(config, "n_ctx", 1024)

Safety:
    Safe: a stored value still wins, and the default is the old one. A config class of the project
    gets the default once, as a class attribute.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Site, Symbol, add_attribute, replace, safe
from autofix_codemods.transformers._modeling import configs, families, models

NAMES = (*families.BASE_DEFAULTS, *families.FAMILY_WORDS.split())


@models.model_rule("removed-config-attribute", __doc__, NAMES, "transformers 4.0")
def check(facts: Facts) -> Iterator[Finding]:
    if models.is_recent(facts.site(facts.module.tree)):
        return
    for node in models.nodes_naming(NAMES, facts):
        if not (isinstance(node, ast.Attribute) and node.attr in NAMES):
            continue
        if not isinstance(node.ctx, ast.Load) or _is_asked_for(node, facts):
            continue
        name, lacking = node.attr, {}
        for config, origin in configs.configs_at(facts.site(node.value), facts):
            default = configs.lost_default(config, name, facts)
            if default and not configs.is_given(name, origin, facts):
                lacking[config] = default
        if len(defaults := set(lacking.values())) != 1:
            continue
        default = defaults.pop()
        own = [config for config in lacking if isinstance(config, Site)]
        if len(own) == len(lacking) and default != "{}":
            edits = [add_attribute(config, f"{name} = {default}") for config in own]
        else:
            read = f'$getattr($config, "{name}", {default})'
            code = Code(read, getattr=Symbol("builtins.getattr"), config=node.value)
            edits = [replace(node, code)]
        since = families.GONE_BEFORE_5.get(name, "5.0")
        message = f"the config no longer has a default for `{name}`"
        fix = safe(f"the default was {default}", *edits)
        yield Finding(node, message, fix=fix, breaks_in=f"transformers {since}")


def _is_asked_for(node: ast.Attribute, facts: Facts) -> bool:
    """Whether the code around it tests for the attribute, or sets it first."""
    scope = next((up for up in facts.ancestors(node) if isinstance(up, ast.FunctionDef)), None)
    source = facts.module.source
    last = facts.module.statement(node).end_lineno
    before = "".join(source.lines[scope.lineno - 1 if scope else 0 : last])
    holder, name = re.escape(source.segment(node.value)), node.attr
    tested = rf"""(has|set)attr\({holder}, ["']{name}["']"""
    return bool(re.search(rf"{tested}|{holder}\.{name} = (?!.*{holder}\.{name})", before))
