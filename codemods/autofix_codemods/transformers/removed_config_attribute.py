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
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Site, add_attribute, safe
from autofix_codemods.transformers._modeling import configs, families, models

NAMES = (*families.BASE_DEFAULTS, *families.FAMILY_WORDS.split())


@models.model_rule("removed-config-attribute", __doc__, NAMES, "transformers 4.0")
def check(facts: Facts) -> Iterator[Finding]:
    if models.is_recent(facts.site(facts.module.tree)):
        return
    for node in models.nodes_naming(NAMES, facts):
        if not (isinstance(node, ast.Attribute) and node.attr in NAMES):
            continue
        if not isinstance(node.ctx, ast.Load) or configs.is_asked_for(node, facts):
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
            edits = [configs.read_with_default(node, default, facts)]
        since = families.GONE_BEFORE_5.get(name, "5.0")
        message = f"the config no longer has a default for `{name}`"
        fix = safe(f"the default was {default}", *edits)
        yield Finding(node, message, fix=fix, breaks_in=f"transformers {since}")
