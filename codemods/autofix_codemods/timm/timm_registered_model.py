"""`create_model` passes three more keywords to each function under `@register_model`.

A function that hands its `**kwargs` to a constructor fails there.

Example:
      @register_model
    - def tiny(pretrained=False, **kwargs):
    + def tiny(pretrained=False, pretrained_cfg=None, pretrained_cfg_overlay=None, cache_dir=None,
    +          **kwargs):

Safety:
    Safe. The function takes the new keywords, and does not use them.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Facts,
    Finding,
    Fix,
    Library,
    Site,
    change_function,
    is_super,
    proven,
    provider,
    rule,
)

from ._transformers import is_transformer

ADDED = ("pretrained_cfg", "pretrained_cfg_overlay", "cache_dir")


@rule(
    "timm-registered-model",
    group="timm",
    on=ast.FunctionDef,
    triggers=["register_model"],
    breaks_in="timm 0.6",
    needs_word="timm",
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    names = (facts.library_name(each) or "" for each in function.decorator_list)
    if not any(name.startswith("timm.") and name.endswith(".register_model") for name in names):
        return
    if missing := [name for name in ADDED if _refuses(facts.site(function), name, facts)]:
        edit = change_function(function, trailing=dict.fromkeys(missing, "None"))
        fix = Fix("the model gets the same arguments as before", [edit], either_way=True)
        when = {"the project calls `create_model`": _is_created(facts)}
        message = f"`create_model` now passes `{missing[0]}`, which this model refuses"
        yield Finding(function, message, fix=fix, when=when, fold="keywords")


def _is_created(facts: Facts) -> Answer:
    return proven(facts.references.is_named("create_model"))


def _refuses(callee: Site | Library | None, name: str, facts: Facts, depth: int = 0) -> bool:
    """Whether a keyword gets, through `**kwargs`, to a function that does not take it."""
    if isinstance(callee, Site) and isinstance(callee.node, ast.ClassDef):
        callee = provider(callee, "__init__", facts)
    if not isinstance(callee, Site):
        return callee is not None and is_transformer(callee.name)
    function = callee.node
    if not isinstance(function, ast.FunctionDef) or callee.module.occurrences(name, function):
        return False
    if not function.args.kwarg:
        return True
    for read in facts.defuse.reads_of(callee.at(function.args.kwarg)) if depth < 4 else ():
        match [*read.module.ancestors(read.node)][:2]:
            case [ast.keyword(None), ast.Call(inner)]:
                if _refuses(_callee(read.at(inner), facts), name, facts, depth + 1):
                    return True
    return False


def _callee(named: Site, facts: Facts) -> Site | Library | None:
    if isinstance(named.node, ast.Attribute) and is_super(named.node.value):
        cls = facts.classes.around(named)
        return cls and provider(cls, named.node.attr, facts, skip=True)
    found = facts.names.resolve(named.module, named.node)
    return found if isinstance(found, Site | Library) else None
