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

from autofix.codemod import Code, Facts, Finding, replace, safe, unsafe

from ._gate import library_rule

NAMES = ("pretrained_config_archive_map", "pretrained_model_archive_map")


@library_rule(
    "transformers-archive-map",
    __doc__,
    on=ast.Attribute,
    triggers=NAMES,
    breaks_in="2.11",
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if node.attr not in NAMES or not isinstance(node.ctx, ast.Load):
        return
    from ._help_only_uses import only_informs
    from ._objects import classes_named, has_own, is_supplied, library_class

    classes = classes_named(node.value, facts)
    if is_supplied(node, facts) or not any(
        library_class(cls, "", facts) and not has_own(cls, node.attr, facts) for cls in classes
    ):
        return
    edit = replace(node, Code(f'getattr($cls, "{node.attr}", {{}})', cls=node.value))
    if only_informs(node, facts):
        fix = safe("the names only reach a help text", edit)
    else:
        fix = unsafe("nothing needs the names or addresses that were in it", edit)
    yield Finding(node, f"`{node.attr}` was removed in transformers 2.11", fix=fix)
