"""Calls of models, and what they return."""

from __future__ import annotations

import ast

from autofix.codemod import (
    Facts,
    Instance,
    Library,
    Site,
    default_of,
    function_around,
    is_super,
    returned_by,
)
from autofix_codemods.transformers._modeling import configs, families, models

_DEEPEST = 4


def called(call: Site, facts: Facts) -> list[tuple[Instance, Site | None]]:
    """The modules that a call runs, each with the project's `forward` for it, if there is one."""
    if not isinstance(call.node, ast.Call):
        return []
    callee, after = call.node.func, None
    if isinstance(callee, ast.Attribute) and callee.attr in ("forward", "__call__"):
        callee = callee.value
        if is_super(callee):
            after = facts.classes.around(call)
            around = (up for up in call.module.ancestors(callee) if isinstance(up, ast.FunctionDef))
            receivers = [function.args.args[0] for function in around if function.args.args]
            return _with_forward(call.at(receivers[-1]), after, facts) if receivers else []
    if isinstance(facts.names.resolve(call.module, callee), Library):
        return []
    return _with_forward(call.at(callee), after, facts)


def _with_forward(
    site: Site, after: Site | None, facts: Facts
) -> list[tuple[Instance, Site | None]]:
    return [
        (
            each,
            facts.classes.member(each.cls, "forward", after)
            if isinstance(each.cls, Site)
            else None,
        )
        for each in models.instances_at(site, facts)
    ]


def library_models(call: Site, facts: Facts) -> list[tuple[str, Site]]:
    """The library models whose `forward` gets the arguments, and where each is made."""
    found = []
    for instance, forward in called(call, facts):
        if forward or not (name := models.library_model(instance.cls, facts)):
            return []
        found.append((families.class_name(name), instance.origin))
    return found


def returns_mapping(call: Site, facts: Facts, depth: int = 0) -> bool:
    """Whether the call of a model gives a `ModelOutput` where old releases gave a tuple."""
    found = called(call, facts)
    passed = [k.value for k in getattr(call.node, "keywords", ()) if k.arg == "return_dict"]
    if not found or passed or depth > _DEEPEST:
        return False
    if any(
        "return_dict" in table.module.source.segment(table.node)
        for table in spread_tables(call, facts)
    ):
        return False
    return any(_gives_mapping(each, forward, facts, depth) for each, forward in found)


def _gives_mapping(instance: Instance, forward: Site | None, facts: Facts, depth: int) -> bool:
    if forward and not _follows_config(forward):
        results = [s for r in returned_by(forward) for s in facts.instances.sources(r)]
        return bool(results) and all(returns_mapping(r, facts, depth + 1) for r in results)
    if not (forward or models.library_model(instance.cls, facts)):
        return False
    made = [instance.origin, *configs.made_with(instance.origin, facts)]
    chosen = [configs.value_given("return_dict", each, facts) for each in made]
    chosen = [value for value in chosen if value and not configs.is_literal(value, True)]
    return len(chosen) < max(len(made) - 1, 1)


def _follows_config(forward: Site) -> bool:
    return "config.use_return_dict" in forward.module.source.segment(forward.node)


def spread_tables(call: Site, facts: Facts) -> list[Site]:
    """What the `**` arguments of a call can be."""
    spread = [k.value for k in getattr(call.node, "keywords", ()) if k.arg is None]
    return [table for value in spread for table in facts.instances.sources(call.at(value))]


def is_unused(value: Site, facts: Facts) -> bool:
    """Whether an argument is None, or hands on a parameter that is None by default."""
    for source in facts.instances.sources(value):
        function = function_around(source)
        default = default_of(source, function) if function else None
        if not (default and configs.is_literal(default.node, None)):
            return False
    return True
