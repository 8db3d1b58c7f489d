"""Finds the subclasses that no longer fit the installed library's base class."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from autofix.environment.members import Member, OwnCall, Signature
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.fitting import (
    Arguments,
    Misfit,
    arguments_of,
    misfits,
    parameters_in,
    shown,
    without_self,
)
from autofix.libraries.refusals.instances import is_plain
from autofix.libraries.refusals.readiness import claims, is_called, is_reached
from autofix.libraries.refusals.wording import environment_of, installed
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Note
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, any_of, proven
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.syntax import is_super, last_name

_KEEP_SIGNATURE = ("override", "overrides", "abstractmethod", "no_grad", "inference_mode", "final")


def refused_overrides(facts: Facts) -> Iterator[Finding]:
    for cls, bases in uses.subclasses(facts):
        yield from _lacking_methods(cls, bases, facts)
        for node in vars(cls.node)["body"]:
            if isinstance(node, FunctionNode) and _is_plain_method(cls, node, facts):
                yield from _of_method(cls, node, bases, facts)


def _is_plain_method(cls: Site, method: FunctionNode, facts: Facts) -> bool:
    decorators = (getattr(each, "func", each) for each in method.decorator_list)
    return (
        method.name not in ("__init__", "__new__")
        and facts.classes.declared(cls, method.name) == cls.at(method)
        and all(last_name(each) in _KEEP_SIGNATURE for each in decorators)
    )


def _of_method(
    cls: Site, method: FunctionNode, bases: list[str], facts: Facts
) -> Iterator[Finding]:
    environment, signature = environment_of(facts), without_self(parameters_in(method))
    for base in bases:
        if (replaced := environment.look_up(f"{base}.{method.name}")).kind != "method":
            continue
        refused = _by_calls(cls, base, method.name, signature, facts)
        refused = refused or _by_declaration(replaced, signature)
        if refused:
            caller, misfit, runs = refused
            takes = shown(replaced.unwrapped or ())
            yield Finding(
                method.args.args[0] if method.args.args else method,
                f"{caller} of {installed(base, facts)} calls `{method.name}`, and this override "
                + misfit.complaint,
                advice=f"The method that it overrides takes ({takes})." if takes else "",
                when={
                    "the library calls the override in that way": runs,
                    **claims(method, replaced.name, (), facts),
                },
                subject=misfit.parameter or method.name,
            )
        return


def _by_calls(
    cls: Site, base: str, name: str, signature: Signature, facts: Facts
) -> tuple[str, Misfit, Answer] | None:
    """A method that calls in several ways may choose by the override's signature."""
    by_caller: dict[str, list[tuple[OwnCall, Misfit | None]]] = defaultdict(list)
    for call in environment_of(facts).own_calls(base, name):
        given = Arguments(call.positional, call.keywords, not call.has_stars)
        by_caller[call.caller].append((call, next(misfits(given, signature), None)))
    is_of_use = any(not any(misfit for _, misfit in calls) for calls in by_caller.values())
    found = []
    for caller, calls in by_caller.items():
        if not (refused := [(call, misfit) for call, misfit in calls if misfit]):
            continue
        method = caller.rpartition(".")[2]
        is_sure = len(refused) == len(calls) or any(not c.is_conditional for c, _ in refused)
        runs = _runs(cls, base, method, {name}, is_of_use, facts) & proven(is_sure)
        if runs.is_yes and _is_repurposed(cls, name, method, signature, facts):
            runs = UNKNOWN
        found += [] if runs.is_no else [(f"`{caller}`", refused[0][1], runs)]
    return min(found, key=lambda each: not each[2].is_yes, default=None)


def _is_repurposed(cls: Site, name: str, caller: str, signature: Signature, facts: Facts) -> bool:
    """Whether the project calls the override in its own way, and is not seen to call `caller`."""
    if caller.startswith("_"):
        return False
    own = (vars(each.node) for each in facts.references.method_calls(name, cls))
    if all(
        is_super(call["func"].value)
        or any(misfits(arguments_of(call["args"], call["keywords"]), signature))
        for call in own
    ):
        return False
    calls = facts.references.method_calls(caller, cls)
    receivers = (each.at(vars(each.node)["func"].value) for each in calls)
    classes = (each.cls for receiver in receivers for each in facts.instances.possible(receiver))
    return not any(isinstance(each, Site) and cls in facts.classes.own(each) for each in classes)


def _by_declaration(replaced: Member, signature: Signature) -> tuple[str, Misfit, Answer] | None:
    """An empty method is there for code elsewhere in the library to call, as it is declared."""
    declared = without_self(replaced.parameters or ())
    if not replaced.is_hook or any(each.kind in ("*", "**") for each in declared):
        return None
    required = [each for each in declared if each.is_required]
    keywords = [each.name for each in required if each.kind == "keyword"]
    least = next(misfits(Arguments(len(required) - len(keywords), keywords), signature), None)
    is_longer_fine = not any(misfits(Arguments(len(declared), ()), signature))
    return ("other code", least, UNKNOWN) if least and not is_longer_fine else None


def _runs(
    cls: Site, base: str, method: str, seen: set[str], needs_call: bool, facts: Facts
) -> Answer:
    """Whether the library's own `method` can run on an instance of the project's class.

    `needs_call` is for an override that serves other callers. The project may never need this one.
    """
    if (own := facts.classes.member(cls, method)) and not _calls_inherited(own, method, facts):
        return NO
    is_public = not method.startswith("_")
    if method.endswith("__") or (
        is_public and not (needs_call and facts.references.method_calls(method, cls).items == ())
    ):
        return YES
    seen.add(method)
    users = environment_of(facts).users_of(base, method)
    is_open = is_public or not users or facts.module.occurrences(method)
    others = (_runs(cls, base, user, seen, needs_call, facts) for user in users if user not in seen)
    return any_of(others) | (UNKNOWN if is_open else NO)


def _calls_inherited(own: Site, name: str, facts: Facts) -> bool:
    reads = own.module.occurrences(name, own.node)
    owners = (node.value for node in reads if isinstance(node, ast.Attribute))
    return any(is_super(owner) or facts.names.resolve(own.module, owner) for owner in owners)


def _lacking_methods(cls: Site, bases: list[str], facts: Facts) -> Iterator[Finding]:
    environment = environment_of(facts)
    members = [environment.look_up(base) for base in bases]
    lacking = {
        name: member
        for member in members
        for name in member.abstract
        if not facts.classes.member(cls, name)
        and all(name in each.abstract or _lacks(each, name, facts) for each in members)
    }
    if not lacking or not is_plain(cls, facts):
        return
    calls = [use for use in facts.references.to(cls) if is_called(use)]
    made = [call for call in calls if not facts.guards.is_dead(call.module, call.node)]
    if not made and not facts.classes.subclasses(cls).is_empty.is_yes:
        return
    base, listed = next(iter(lacking.values())).name, ", ".join(f"`{name}`" for name in lacking)
    node = cls.node
    assert isinstance(node, ast.ClassDef)
    is_made = any_of(is_reached(call, base, facts) for call in made) if calls else UNKNOWN
    yield Finding(
        node.bases[0],
        f"`{node.name}` cannot be instantiated: `{base}` of {installed(base, facts)} requires "
        + listed,
        [Note(call, "the class is instantiated here") for call in made[:1]],
        advice=f"Define {listed} in the class.",
        when={"the class is instantiated": is_made, **claims(node, base, (), facts)},
        subject=next(iter(lacking)),
    )


def _lacks(base: Member, name: str, facts: Facts) -> bool:
    found = environment_of(facts).look_up(f"{base.name}.{name}")
    return base.is_present and found.is_missing
