"""Finds the uses of a library's members on objects whose class the source shows."""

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
from autofix.semantic.syntax import is_super, last_name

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
            case ast.Call(ast.Attribute() as callee) if found := member_of(callee, facts):
                yield MethodCall(call, callee, *found)


def is_own(read: ast.Attribute) -> bool:
    return is_of_self(read) or is_super(read.value)


def member_of(read: ast.Attribute, facts: Facts) -> tuple[Member, list[str]] | None:
    """What the library has or surely lacks under an object's attribute, and in which classes."""
    site, name = facts.site(read), read.attr
    if name.startswith("__") or facts.resolve(read):
        return None
    cls = facts.classes.around(site) if is_own(read) else _class_of(site.at(read.value), facts)
    if cls is None:
        return None
    if isinstance(cls, Site):
        after = cls if is_super(read.value) else None
        if not facts.classes.library_bases(cls) or facts.classes.member(cls, name, after):
            return None
        own = facts.classes.own(cls)
        if not is_plain(cls, facts) or any(_may_set(each, name, facts) for each in own):
            return None
    bases = facts.classes.library_bases(cls)
    if not all(uses.is_library(base, facts) for base in bases) or not uses.is_live(read, facts):
        return None
    found = [environment_of(facts).method(base, name) for base in bases]
    member = next((each for each in found if not each.is_missing), found[0])
    is_decided = member.is_present or (member.is_missing and member.name.endswith(f".{name}"))
    return (member, bases) if is_decided else None


def _may_set(cls: Site, name: str, facts: Facts) -> bool:
    is_dynamic = any(cls.module.occurrences(word, cls.node) for word in _SETTING_BY_NAME)
    annotated = (each.target for each in vars(cls.node)["body"] if isinstance(each, ast.AnnAssign))
    is_declared = name in map(last_name, annotated)
    return is_dynamic or is_declared or bool(facts.classes.on_self(cls, name, ast.Store))


def may_be_the_projects(read: ast.Attribute, facts: Facts) -> bool:
    """Whether the project may supply the member after all. Few uses need this search."""
    site, references, name = facts.site(read), facts.references, read.attr
    cls = facts.classes.around(site) if is_own(read) else None
    if cls and is_cooperative(cls, facts):
        return True
    if is_super(read.value):
        return False
    if cls and any(facts.classes.declared(each, name) for each in facts.classes.subclasses(cls)):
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
