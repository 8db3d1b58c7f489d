"""Finds the calls of functions whose signature differs in the release that a file was made for."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from autofix.environment.members import COMPUTED, Member, Signature
from autofix.libraries.call_edits import CallEdit
from autofix.libraries.calls import LibraryCall
from autofix.libraries.changes import Change
from autofix.libraries.constructors import provider
from autofix.libraries.old_releases.choice import Choice, OldRelease, choice_for
from autofix.libraries.old_releases.today import todays_api
from autofix.libraries.old_releases.usage import Use, release_tests, usage_of, use_of
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.fitting import shown, without_self
from autofix.releases.source_api import SourceApi
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.answers import Answer, proven
from autofix.semantic.arguments import BoundArguments
from autofix.semantic.module import Site
from autofix.semantic.names import Library
from autofix.semantic.packages import Package
from autofix.semantic.syntax import is_super


@dataclass(frozen=True)
class ChangedCall:
    use: LibraryCall
    given: BoundArguments
    """The arguments, as the old release bound them."""
    today: Member
    old_name: str
    old: OldRelease
    before: Signature
    after: Signature
    choice: Choice
    facts: Facts
    is_catalogued: bool
    """The catalogue or a rule knows the function, and decides on the defaults that it still has."""

    @property
    def word(self) -> str:
        return self.use.name.rpartition(".")[2]

    def edit(self, **operations: Any) -> CallEdit:
        """Takes the operations of a change in a catalogue file."""
        table = {"call": f"{self.word}({self.use.signature})", "broke_in": "0.0", **operations}
        library = Package({"name": self.choice.name}, gone=dict, successors=dict, called=list)
        change = Change(table, library, load=lambda key, name: None)
        return CallEdit(change, self.use, self.given, self.facts)

    def claims(self, agrees: Callable[[SourceApi], bool]) -> dict[str, Answer]:
        """What makes the call a fault. `agrees` tells whether a release is like the old one."""
        is_old = self.choice.proof(self.old, self.facts.module.path, agrees)
        tests = release_tests(self.use.call, self.facts)
        is_checked = any("version" in each.lower() for each in tests)
        return {
            f"the code was written for {self.old}": is_old,
            f"this call goes to `{self.use.name}`": self.use.is_reached,
            "no version check decides on this call": proven(not is_checked),
        }

    def finding(self, message: str, when: Mapping[str, Answer], **more: Any) -> Finding:
        found = Finding(self.use.site, message, when=when, fold=self.choice.name, **more)
        if when[f"the code was written for {self.old}"].is_yes:
            return found
        hint = f"`--from {self.choice.name}==VERSION` says what the code was written for."
        return replace(found, advice=f"{found.advice} {hint}".strip())


def changed_calls(facts: Facts) -> list[ChangedCall]:
    if changed_calls not in facts.memo:
        found = (_changed(use, facts) for use in (*uses.calls(facts), *_method_calls(facts)))
        facts.memo[changed_calls] = list(filter(None, found))
    kept: list[ChangedCall] = facts.memo[changed_calls]
    return kept


def signature_in(member: Member, use: LibraryCall, facts: Facts) -> Signature | None:
    """The parameters under all decorators that the call's own arguments fill."""
    signature = member.parameters if member.unwrapped is None else member.unwrapped
    is_bound = member.kind == "method" and facts.callee(use.call) != use.name
    return without_self(signature) if is_bound and signature else signature


def _changed(use: LibraryCall, facts: Facts) -> ChangedCall | None:
    top = use.name.partition(".")[0]
    if not (choice := choice_for(top, facts)):
        return None
    is_catalogued = facts.target.knows_calls_of(use.name)
    if is_catalogued and not _is_left_failing(use, facts):
        return None
    if not choice.has_reason(facts.module.path) or not (api := todays_api(top, facts)):
        return None
    today = api.look_up(use.name)
    if not (after := signature_in(today, use, facts)) or _is_for_one_release(use, top, facts):
        return None
    if not (name := _name_before_fixes(use, today, choice, facts)):
        return None
    if not isinstance(old := choice.release((Use(name),) * (name != use.name)), OldRelease):
        return None
    before = _old_signature(use, name, old, choice, facts)
    is_computed = any(each.default == COMPUTED for each in before or ())
    if not before or (before == after and not is_computed):
        return None
    use = replace(use, signature=shown(before))
    given = use.bind(use.signature)
    if given is None:
        return None
    return ChangedCall(use, given, today, name, old, before, after, choice, facts, is_catalogued)


def _old_signature(
    use: LibraryCall, name: str, old: OldRelease, choice: Choice, facts: Facts
) -> Signature | None:
    """While positions are deprecated, a decorator takes them. An earlier release has them."""
    member = old.api.look_up(name)
    declared = signature_in(member, use, facts)
    plain = use_of(use, facts)._replace(name=name, is_undecorated=True)
    if member.parameters is not None or not plain.is_refused_by(old.api):
        return declared
    count, opened = len(use.positional), with_positions(declared or ())
    if count <= len(places(declared)) or not _is_refused(use, facts):
        return declared
    if not isinstance(earlier := choice.find((plain,)), OldRelease):
        return declared
    order = places(signature_in(earlier.api.look_up(name), use, facts))
    return opened if order[:count] == places(opened)[:count] else declared


def places(signature: Signature | None) -> list[str]:
    return [each.name for each in signature or () if each.kind in ("positional", "either")]


def with_positions(signature: Signature) -> Signature:
    """The signature without its bare `*`."""
    if any(each.kind == "*" for each in signature):
        return signature
    return tuple(e._replace(kind="either") if e.kind == "keyword" else e for e in signature)


def _is_left_failing(use: LibraryCall, facts: Facts) -> bool:
    """Whether the environment refuses a call, and no other rule has a word on it."""
    if not _is_refused(use, facts):
        return False
    word, plan = use.name.rpartition(".")[2], facts.project.plan
    return not (plan.is_reported(use.site, word) or plan.is_taken(use.site, word))


def _is_refused(use: LibraryCall, facts: Facts) -> bool:
    return bool(facts.environment and use_of(use, facts).is_refused_by(facts.environment))


def _name_before_fixes(use: LibraryCall, today: Member, choice: Choice, facts: Facts) -> str | None:
    """Follows a name that was moved. A call that another fix wrote has today's form already."""
    path, usage = facts.module.path, usage_of(facts)
    owner = use.name.rpartition(".")[0] if use.is_method or today.kind == "method" else use.name
    word, member = owner.rpartition(".")[2], use.name.removeprefix(owner)
    called = {each.name for each in usage.of(path) if each.positional is not None}
    if use.name in called or not usage.is_readable(path):
        return use.name
    gone = {each.name for each in choice.witnesses(path) if each.positional is None}
    moved = [name for name in gone if name.endswith(f".{word}") and name != owner]
    if len(moved) != 1:
        return use.name if member and not moved else None
    return None if facts.target.knows_calls_of(moved[0] + member) else moved[0] + member


def _is_for_one_release(use: LibraryCall, top: str, facts: Facts) -> bool:
    return any(top.lower() in test.lower() for test in release_tests(use.call, facts))


def _method_calls(facts: Facts) -> Iterator[LibraryCall]:
    """The calls of a method on an object of a library's class, or of a subclass of one."""
    for call in uses.nodes(facts):
        if not (isinstance(call, ast.Call) and isinstance(callee := call.func, ast.Attribute)):
            continue
        if callee.attr.startswith("__") or is_super(callee.value) or facts.resolve(callee):
            continue
        objects = facts.instances.possible(facts.site(callee.value))
        owners = {
            provider(each.cls, callee.attr, facts) if isinstance(each.cls, Site) else each.cls
            for each in objects
        }
        names = [
            e.name for e in owners if isinstance(e, Library) and uses.is_library(e.name, facts)
        ]
        if len(names) == 1 and uses.is_live(call, facts):
            site, is_exact = facts.site(call), all(each.is_exact for each in objects)
            is_theirs = is_exact or facts.references.defines(callee.attr, site).is_no
            is_reached = proven(objects.is_complete and len(owners) == 1 and is_theirs)
            given = tuple(call.args), tuple(call.keywords)
            yield LibraryCall(site, f"{names[0]}.{callee.attr}", *given, is_reached, is_method=True)
