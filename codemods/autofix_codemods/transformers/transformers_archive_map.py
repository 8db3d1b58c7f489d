"""Configs and models no longer list their published checkpoints.

Scripts that were copied from the old examples join these lists into `ALL_MODELS` for a help text,
and fail on import.

Example:
    - ALL_MODELS = tuple(BertConfig.pretrained_config_archive_map)
    + ALL_MODELS = tuple(getattr(BertConfig, "pretrained_config_archive_map", {}))

Safety:
    Safe if the names only reach a help text. Otherwise unsafe: a `choices=` or a lookup would find
    nothing.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Instance, replace

from ._gate import library_rule
from ._help_only_uses import only_informs
from ._objects import has_own, is_missing, library_class

NAMES = ("pretrained_config_archive_map", "pretrained_model_archive_map")


@library_rule(
    "transformers-archive-map", __doc__, on=ast.Attribute, triggers=NAMES, breaks_in="2.11"
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if node.attr not in NAMES or not isinstance(node.ctx, ast.Load):
        return
    owner = facts.site(node.value)
    classes = [c for c in facts.instances.classes_named(owner) if library_class(c, "", facts)]
    if all(has_own(Instance(cls, owner), node.attr, facts) for cls in classes):
        return
    fix = Fix(
        "the names only reach a help text",
        [replace(node, Code(f'getattr($cls, "{node.attr}", {{}})', cls=node.value))],
        {"no code needs the names that the table held": only_informs(facts.site(node), facts)},
        either_way=True,
    )
    when = {"the project does not define the name itself": is_missing(node, "", facts)}
    yield Finding(node, f"`{node.attr}` was removed in transformers 2.11", fix=fix, when=when)
