"""Which models a call runs, and with which keywords."""

from __future__ import annotations

import ast

from autofix.codemod import (
    UNKNOWN,
    Answer,
    Facts,
    Instance,
    Library,
    Option,
    Options,
    Site,
    function_around,
    is_super,
    known,
    method,
    options_of,
)

from .._objects import receiver
from . import families, models


def called(call: Site, facts: Facts) -> list[tuple[Instance, Site | None]]:
    """The modules that a call runs, each with the project's `forward` for it, if there is one."""
    if not isinstance(call.node, ast.Call):
        return []
    is_by_name = method(call.node) in ("forward", "__call__")
    callee, after = receiver(call) if is_by_name else call.at(call.node.func), None
    if is_super(callee.node) and (function := function_around(call)) and function.args.args:
        callee, after = call.at(function.args.args[0]), facts.classes.around(call)
    elif isinstance(facts.names.resolve(call.module, callee.node), Library):
        return []
    return [
        (it, facts.classes.member(it.cls, "forward", after) if isinstance(it.cls, Site) else None)
        for it in models.instances_at(callee, facts)
        if not _is_wrapped(it, facts).is_yes
    ]


def _is_wrapped(model: Instance, facts: Facts) -> Answer:
    """Whether the project assigns another `forward` to the object."""

    def is_on_it(store: Site) -> Answer:
        holders = models.instances_at(receiver(store), facts)
        return known(model in holders) if holders else UNKNOWN

    return facts.references.attributes("forward", ast.Store, model.origin).any(is_on_it)


def library_models(call: Site, facts: Facts) -> list[tuple[str, Site]]:
    """The library models whose `forward` gets the arguments, and where each is made."""
    found = []
    for instance, forward in called(call, facts):
        name = models.library_model(instance.cls, facts)
        if forward or not name or not _is_wrapped(instance, facts).is_no:
            return []
        found.append((families.class_name(name), instance.origin))
    return found


def options(call: Site, facts: Facts) -> Options:
    return options_of(call, facts.defuse, facts.instances.sources)


def passed(call: Site, facts: Facts) -> list[Option]:
    """The keywords of a call, with those that it is seen to get through `**`."""
    if not isinstance(call.node, ast.Call):
        return []
    written = [Option(k.arg, call.at(k), call.at(k.value)) for k in call.node.keywords if k.arg]
    return [*written, *options(call, facts).entries]
