"""Finds the methods and attributes that an instance of an installed library's class lacks."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.environment.members import Member
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.instances import (
    is_own,
    may_be_the_projects,
    member_of,
    method_calls,
)
from autofix.libraries.refusals.readiness import claims, is_called
from autofix.libraries.refusals.wording import (
    about_download,
    doubt_in,
    environment_of,
    installed,
    sentences,
)
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.answers import YES, unknown

_REGISTERING = ("register_buffer", "register_parameter", "register_module")


def missing_members(facts: Facts) -> Iterator[Finding]:
    for _, callee, member, bases in method_calls(facts):
        if member.is_missing and not may_be_the_projects(callee, facts):
            yield _finding(callee, member, bases, member.reason, facts)
    for read in uses.nodes(facts):
        if not (isinstance(read, ast.Attribute) and isinstance(read.ctx, ast.Load)):
            continue
        if not is_called(facts.site(read)) and (found := member_of(read, facts)):
            yield from _of_attribute(read, *found, facts)


def _of_attribute(
    read: ast.Attribute, member: Member, bases: list[str], facts: Facts
) -> Iterator[Finding]:
    """Other code gives an object data far more often than it gives it a method."""
    is_a_bag = member.reason and not is_own(read)
    if not member.is_missing or is_a_bag or may_be_the_projects(read, facts):
        return
    if any(map(facts.occurrences, _REGISTERING)):
        return
    if not any(environment_of(facts).assigns(base, read.attr) for base in bases):
        doubt = "other code may set it under a computed name" if is_own(read) else ""
        yield _finding(read, member, bases, doubt, facts)


def _finding(
    read: ast.Attribute, member: Member, bases: list[str], doubt: str, facts: Facts
) -> Finding:
    when = claims(read, member.name, ["AttributeError"], facts)
    when["no code sets the attribute on an instance"] = unknown(doubt) if doubt else YES
    listed = ", ".join(f"`{base}`" for base in bases)
    return Finding(
        read,
        f"{installed(member.name, facts)} has no `{member.name}`"
        if len(bases) == 1
        else f"none of the installed classes {listed} has `{read.attr}`",
        advice=sentences(doubt_in(when), about_download(member.name, "restores the name", facts)),
        when=when,
        subject=read.attr,
    )
