"""Findings for the methods that a library's class has lost, where they are called on an object."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.libraries.old_releases.copying import bound_to, named_in_file
from autofix.libraries.old_releases.restoring import restored
from autofix.libraries.refusals.instances import may_be_the_projects, method_calls
from autofix.libraries.refusals.readiness import claims
from autofix.rewrite.code import Call, Code, Operand
from autofix.rewrite.edits import replace
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import all_of
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import is_super


def gone_methods(facts: Facts) -> Iterator[Finding]:
    """The method is copied as a function. A subclass's own calls need the old class instead."""
    for found in method_calls(facts) if facts.environment else ():
        call, callee, member = found.call, found.callee, found.member
        if not member.is_missing or is_of_self(callee) or is_super(callee.value):
            continue
        when = claims(callee, member.name, ["AttributeError"], facts)
        is_taken = facts.project.plan.is_taken(facts.site(callee), callee.attr)
        if is_taken or all_of(when.values()).is_no or may_be_the_projects(found.callee, facts):
            continue
        if not (new := restored(member.name, (), callee, facts)):
            continue
        fix = None
        if new.is_copy and (new.first or isinstance(callee.value, ast.Name)):
            local, imports = named_in_file(new.name, callee, facts)
            first: list[Operand] = [callee.value] * (new.first == "self")
            first += [Code("type($object)", object=callee.value)] * (new.first == "cls")
            keywords = {each.arg: each.value for each in call.keywords if each.arg}
            edit = replace(call, Call(call, local, [*first, *call.args], keywords))
            if len(keywords) < len(call.keywords):
                edit = replace(callee, bound_to(local, first[0]) if first else local)
            fix = Fix(new.reason, [*new.edits, *imports, edit], new.requires)
        advice = "" if new.name else new.reason
        message = f"`{member.name}` no longer exists"
        yield Finding(callee, message, fix=fix, advice=advice, when=when, subject=callee.attr)
