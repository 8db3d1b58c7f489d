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

from autofix.codemod import Facts, Finding, Fix, Site, add_attribute

from ._gate import library_rule
from ._modeling import configs, families, models

NAMES = (*families.BASE_DEFAULTS, *families.FAMILY_WORDS.split())


@library_rule(
    "removed-config-attribute", __doc__, on=ast.Attribute, triggers=NAMES, breaks_in="4.0"
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    name, lacking = node.attr, {}
    if name not in NAMES or not isinstance(node.ctx, ast.Load) or models.is_recent(facts.file):
        return
    for config, origin in configs.configs_at(facts.site(node.value), facts):
        if default := configs.lost_default(config, name, facts):
            made = configs.made_with(origin, facts)
            if not (made and all(configs.value_given(name, each, facts) for each in made)):
                lacking[config] = default
    if len(defaults := set(lacking.values())) != 1:
        return
    default = defaults.pop()
    own = [config for config in lacking if isinstance(config, Site)]
    if len(own) == len(lacking) and default != "{}":
        edits = [add_attribute(config, f"{name} = {default}") for config in own]
    else:
        edits = [configs.read_with_default(node, default, facts)]
    is_guarded = facts.is_guarded(node, errors=["AttributeError"], names=[name])
    yield Finding(
        node,
        f"the config no longer has a default for `{name}`",
        fix=Fix(f"the default was {default}", edits, either_way=True),
        breaks_in=f"transformers {families.GONE_BEFORE_5.get(name, '5.0')}",
        when={"the code has no fallback for a missing attribute": ~is_guarded},
    )
