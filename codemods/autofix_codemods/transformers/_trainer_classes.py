"""Questions about the project's subclasses of `Trainer`, and about the mixins that they use."""

from __future__ import annotations

import ast

from autofix.codemod import Facts, Site, is_of_self, is_super, method, restored_definition

from ._objects import TRAINER, instances, library_class, receiver


def trainers_with(cls: Site | None, facts: Facts) -> list[Site]:
    """The trainers among a class and its subclasses."""
    heirs = (cls, *facts.classes.subclasses(cls)) if cls else ()
    return [each for each in heirs if library_class(each, TRAINER, facts)]


def own_calls(cls: Site, name: str, facts: Facts) -> list[Site]:
    """Where a class and its own ancestors use `self.name`."""
    return [
        use
        for each in facts.classes.own(cls)
        for use in facts.classes.on_self(each, name, ast.Load)
    ]


def super_calls(within: Site, name: str) -> list[ast.Call]:
    named = (each for each in within.module.occurrences(name, within.node))
    calls = (
        within.module.parent(n) for n in named if isinstance(n, ast.Attribute) and is_super(n.value)
    )
    return [each for each in calls if isinstance(each, ast.Call)]


def calls_the_library(call: ast.Call, facts: Facts) -> bool:
    """Whether the call goes to that method of the library's trainer, and to no override."""
    owner, name = receiver(facts.site(call)), method(call)
    if is_super(owner.node) or is_of_self(call.func):
        cls = facts.classes.around(owner)
        found, after = trainers_with(cls, facts), cls if is_super(owner.node) else None
        return bool(found) and not any(facts.classes.member(e, name, after) for e in found)
    classes = [each.cls for each in instances(owner, TRAINER, facts)]
    own = (each for each in classes if isinstance(each, Site))
    return bool(classes) and not any(facts.classes.member(each, name) for each in own)


def restored_method(name: str) -> str:
    return restored_definition(__file__, f"trainer_methods.{name}").source
