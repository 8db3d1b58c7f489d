"""Finds the calls whose arguments, or whose method, the installed library does not take."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from autofix.environment.members import Member
from autofix.libraries.calls import LibraryCall, library_call
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.fitting import (
    Arguments,
    Misfit,
    arguments_of,
    misfits,
    shown,
    without_self,
)
from autofix.libraries.refusals.instances import is_cooperative, may_be_the_projects, method_calls
from autofix.libraries.refusals.readiness import claims
from autofix.libraries.refusals.wording import (
    about_download,
    doubt_in,
    environment_of,
    installed,
    sentences,
)
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.answers import YES, Answer, unknown
from autofix.semantic.module import Site
from autofix.semantic.syntax import is_super, last_name

_LONGEST_SIGNATURE = 240


def refused_calls(facts: Facts) -> Iterator[Finding]:
    for call in uses.calls(facts, thorough=False):
        member = environment_of(facts).look_up(call.name)
        given = arguments_of(call.positional, call.keywords)
        # A method that the call does not name may be bound or not, and own fields shift positions.
        if call.taken or (member.kind == "method" and facts.callee(call.call) != call.name):
            given = Arguments(0, given.keywords, False)
        objections = [] if _is_method_of_super(call) else _objections(member, given)
        if objections and not _may_go_elsewhere(call, member, facts):
            alone = library_call(call.site, call.name.__eq__, facts)
            if alone and alone.is_reached.is_yes:
                yield from _findings(call.call, member, objections, facts)
    for found in method_calls(facts):
        member = found.member
        if member.kind == "method":
            called, inner = (s and without_self(s) for s in (member.parameters, member.unwrapped))
            member = replace(member, parameters=called, unwrapped=inner)
        objections = _objections(member, arguments_of(found.call.args, found.call.keywords))
        if objections and not may_be_the_projects(found.callee, facts):
            yield from _findings(found.call, member, objections, facts)


def _is_method_of_super(call: LibraryCall) -> bool:
    """Such a call is among the `method_calls`, which look through all the bases."""
    callee = call.call.func
    return (
        isinstance(callee, ast.Attribute) and is_super(callee.value) and callee.attr != "__init__"
    )


def _may_go_elsewhere(call: LibraryCall, member: Member, facts: Facts) -> bool:
    """Whether another base than the library's first may get the arguments."""
    if call.is_direct or facts.callee(call.call):
        return False
    if member.kind == "class" and not member.parameters:
        return True
    callee = call.call.func
    if isinstance(callee, ast.Attribute) and is_super(callee.value):
        cls = facts.classes.around(call.site)
        named = vars(callee.value)["args"][:1]
        is_skipping = cls and named and facts.resolve(named[0]) not in (cls, None)
        return bool(is_skipping or (cls and (_has_bases(cls) or is_cooperative(cls, facts))))
    match facts.resolve(callee):
        case Site(_, ast.ClassDef()) as made:
            own = (vars(each.node) for each in facts.classes.own(made))
            return any(fields["decorator_list"] or fields["keywords"] for fields in own)
    return False


def _has_bases(cls: Site) -> bool:
    return len(vars(cls.node)["bases"]) > 1


def _objections(member: Member, given: Arguments) -> list[tuple[Misfit, Answer]]:
    """A keyword that only a wrapper could take is in doubt, unless the wrapper names it."""
    if member.parameters is not None and (sure := [*misfits(given, member.parameters)]):
        return [(each, YES) for each in sure]
    if member.unwrapped is None or member.unwrapped == member.parameters:
        return []
    keywords = [each for each in given.keywords if each not in member.wrapper_words]
    doubt = unknown("the function may take more than its signature declares")
    return [(each, doubt) for each in misfits(Arguments(0, keywords, False), member.unwrapped)]


def _findings(
    call: ast.Call, member: Member, objections: list[tuple[Misfit, Answer]], facts: Facts
) -> Iterator[Finding]:
    ready = claims(call, member.name, ["TypeError"], facts)
    for misfit, is_refused in objections:
        when = {"the library refuses this call": is_refused, **ready}
        takes = shown((member.parameters if is_refused.is_yes else member.unwrapped) or ())
        advice = sentences(
            f"It takes ({takes})" if len(takes) <= _LONGEST_SIGNATURE else "",
            doubt_in(when),
            about_download(member.name, "binds the arguments by the old signature", facts),
        )
        message = f"`{member.name}` of {installed(member.name, facts)} {misfit.complaint}"
        subject = misfit.parameter or last_name(call.func)
        yield Finding(call, message, advice=advice, when=when, subject=subject)
