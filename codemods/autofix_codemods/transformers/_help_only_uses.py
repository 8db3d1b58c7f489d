"""Whether a table of checkpoint names matters to what a program computes."""

from __future__ import annotations

import ast

from autofix.codemod import UNKNOWN, YES, Answer, Facts, Site, literal, proven

_UNREAD_ATTRIBUTES = (
    "pretrained_model_archive_map",
    "pretrained_config_archive_map",
    "load_tf_weights",
)
_DEEPEST = 4


def only_informs(site: Site, facts: Facts, depth: int = 0) -> Answer:
    """Whether an expression, or a name in an import, ends up only where it changes no result.

    That is in a help text, or in a class attribute that the library no longer reads.
    """
    if isinstance(site.node, ast.alias):
        return _reads_only_inform(site, facts, depth)
    for outer in site.module.ancestors(site.node):
        match outer, site.module.parent(outer):
            case ast.keyword("help"), _:
                return YES
            case ast.Dict(keys, values), ast.keyword("metadata"):
                inside = {site.node, *site.module.ancestors(site.node)}
                used = (key for key, value in zip(keys, values, strict=True) if value in inside)
                return proven(literal(next(used, None)) == "help")
            case ast.Assign([ast.Name(name) as target]), ast.ClassDef():
                is_unread = facts.defuse.reads_of(site.at(target)).is_empty.is_yes
                return proven(name in _UNREAD_ATTRIBUTES and is_unread)
            case ast.Assign([ast.Name() as target]), _ if depth < _DEEPEST:
                return _reads_only_inform(site.at(target), facts, depth + 1)
            case ast.stmt(), _:
                break
    return UNKNOWN


def _reads_only_inform(target: Site, facts: Facts, depth: int) -> Answer:
    return facts.defuse.reads_of(target).all(lambda read: only_informs(read, facts, depth))
