"""Finds the calls of a library's methods on objects whose class the source shows."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autofix.environment.members import Member
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.wording import environment_of
from autofix.rules.facts import Facts
from autofix.semantic.module import Site
from autofix.semantic.names import Library
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import is_super

_SETTING_BY_NAME = ("__getattr__", "__getattribute__", "__dict__", "setattr", "add_module", "vars")


class MethodCall(NamedTuple):
    call: ast.Call
    callee: ast.Attribute
    member: Member
    bases: list[str]
    """The library classes that the object is of."""


def method_calls(facts: Facts) -> list[MethodCall]:
    if method_calls not in facts.memo:
        facts.memo[method_calls] = list(_method_calls(facts))
    kept: list[MethodCall] = facts.memo[method_calls]
    return kept


def is_cooperative(cls: Site, facts: Facts) -> bool:
    """Whether a subclass has further bases, which `self` and `super()` may then lead to."""
    heirs = facts.classes.subclasses(cls)
    return not heirs.is_complete or any(len(vars(each.node)["bases"]) > 1 for each in heirs)


def is_plain(cls: Site, facts: Facts) -> bool:
    """Whether the source shows all ancestors, and no decorator or metaclass adds members."""
    return None not in facts.classes.order(cls) and not any(
        node.decorator_list or node.keywords or len(node.bases) > len([*facts.classes.bases(each)])
        for each in facts.classes.own(cls)
        if isinstance(node := each.node, ast.ClassDef)
    )


def _method_calls(facts: Facts) -> Iterator[MethodCall]:
    for call in uses.nodes(facts):
        match call:
            case ast.Call(ast.Attribute() as callee) if not callee.attr.startswith("__"):
                found = None if facts.resolve(callee) else _method_call(call, callee, facts)
                if found and uses.is_live(call, facts):
                    yield found


def _method_call(call: ast.Call, callee: ast.Attribute, facts: Facts) -> MethodCall | None:
    site, name = facts.site(callee), callee.attr
    is_own = is_of_self(callee) or is_super(callee.value)
    cls = facts.classes.around(site) if is_own else _class_of(site.at(callee.value), facts)
    if cls is None:
        return None
    if isinstance(cls, Site):
        after = cls if is_super(callee.value) else None
        if not facts.classes.library_bases(cls) or facts.classes.member(cls, name, after):
            return None
        own = facts.classes.own(cls)
        if not is_plain(cls, facts) or any(_may_set(each, name, facts) for each in own):
            return None
    bases = facts.classes.library_bases(cls)
    if not all(uses.is_library(base, facts) for base in bases):
        return None
    found = [environment_of(facts).method(base, name) for base in bases]
    member = next((each for each in found if not each.is_missing), found[0])
    is_decided = member.is_present or (member.is_missing and member.name.endswith(f".{name}"))
    return MethodCall(call, callee, member, bases) if is_decided else None


def _may_set(cls: Site, name: str, facts: Facts) -> bool:
    is_dynamic = any(cls.module.occurrences(word, cls.node) for word in _SETTING_BY_NAME)
    return is_dynamic or bool(facts.classes.on_self(cls, name, ast.Store))


def may_be_the_projects(found: MethodCall, facts: Facts) -> bool:
    """Whether the project may supply the method after all. Few calls need this search."""
    site = facts.site(found.callee)
    is_own = is_of_self(found.callee) or is_super(found.callee.value)
    if is_own and (cls := facts.classes.around(site)) and is_cooperative(cls, facts):
        return True
    if is_super(found.callee.value):
        return False
    references, name = facts.references, found.callee.attr
    if is_own and cls:
        heirs = facts.classes.subclasses(cls)
        if any(facts.classes.declared(each, name) for each in heirs):
            return True
    is_unset = references.attributes(name, ast.Store, site).is_empty
    return not (is_unset & references.strings(name, site).is_empty).is_yes


def _class_of(receiver: Site, facts: Facts) -> Site | Library | None:
    """The one class that is called to make an object. A factory may give any class."""
    if not isinstance(receiver.node, ast.Name | ast.Call) and not is_of_self(receiver.node):
        return None
    made = [receiver]
    if not isinstance(receiver.node, ast.Call):
        definitions = facts.definitions(receiver)
        made = list(definitions) if definitions.is_complete else []
    callees = [each.at(each.node.func) for each in made if isinstance(each.node, ast.Call)]
    classes = {facts.names.resolve(each.module, each.node) for each in callees}
    if len(callees) < len(made) or len(classes) != 1:
        return None
    match cls := classes.pop():
        case Site(_, ast.ClassDef()):
            return cls
        case Library(name) if uses.is_library(name, facts):
            return cls if environment_of(facts).look_up(name).kind == "class" else None
    return None
