"""Finds the calls whose arguments, or whose method, the installed library does not take."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.environment.members import Member, Signature
from autofix.libraries.calls import LibraryCall, library_call
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.fitting import Arguments, misfits, shown, without_self
from autofix.libraries.refusals.instances import is_cooperative, may_be_the_projects, method_calls
from autofix.libraries.refusals.readiness import claims
from autofix.libraries.refusals.wording import about_download, environment_of, installed, sentences
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.answers import unknown
from autofix.semantic.module import Site
from autofix.semantic.syntax import is_super, last_name

_LONGEST_SIGNATURE = 240


def refused_calls(facts: Facts) -> Iterator[Finding]:
    for call in uses.calls(facts, thorough=False):
        member = environment_of(facts).look_up(call.name)
        if member.parameters is None or _is_method_of_super(call):
            continue
        given = _arguments(call.positional, call.keywords)
        # A method that the call does not name may be bound or not, and own fields shift positions.
        if call.taken or (member.kind == "method" and facts.callee(call.call) != call.name):
            given = Arguments(0, given.keywords, False)
        if any(misfits(given, member.parameters)) and not _may_go_elsewhere(call, member, facts):
            alone = library_call(call.site, call.name.__eq__, facts)
            if alone and alone.is_reached.is_yes:
                yield from _findings(call.call, member, member.parameters, given, facts)
    for found in method_calls(facts):
        if (signature := found.member.parameters) is not None:
            signature = without_self(signature) if found.member.kind == "method" else signature
            given = _arguments(found.call.args, found.call.keywords)
            if any(misfits(given, signature)) and not may_be_the_projects(found, facts):
                yield from _findings(found.call, found.member, signature, given, facts)


def missing_methods(facts: Facts) -> Iterator[Finding]:
    for found in method_calls(facts):
        member = found.member
        if member.is_missing and not may_be_the_projects(found, facts):
            when = claims(found.callee, member.name, ["AttributeError"], facts)
            if member.reason:
                when["no instance is given the method"] = unknown(member.reason)
            advice = about_download(member.name, "restores the name", facts)
            yield Finding(
                found.callee,
                f"{installed(member.name, facts)} has no `{member.name}`",
                advice=sentences(member.reason and f"It may work, as {member.reason}", advice),
                when=when,
                subject=found.callee.attr,
            )


def _arguments(positional: Sequence[ast.expr], keywords: Sequence[ast.keyword]) -> Arguments:
    plain = [each for each in positional if not isinstance(each, ast.Starred)]
    named = [each.arg for each in keywords if each.arg]
    return Arguments(len(plain), named, len(plain) + len(named) == len(positional) + len(keywords))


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


def _findings(
    call: ast.Call, member: Member, signature: Signature, given: Arguments, facts: Facts
) -> Iterator[Finding]:
    when = claims(call, member.name, ["TypeError"], facts)
    takes = shown(signature)
    advice = sentences(
        f"It takes ({takes})" if len(takes) <= _LONGEST_SIGNATURE else "",
        about_download(member.name, "binds the arguments by the old signature", facts),
    )
    for misfit in misfits(given, signature):
        message = f"`{member.name}` of {installed(member.name, facts)} {misfit.complaint}"
        subject = misfit.parameter or last_name(call.func)
        yield Finding(call, message, advice=advice, when=when, subject=subject)
