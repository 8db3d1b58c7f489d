"""Decides what stands for a library name that is gone: its new place, or a copy."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from autofix.libraries.old_releases.closure import Closure
from autofix.libraries.old_releases.copying import closure_for, copied, pair_with
from autofix.libraries.old_releases.excerpts import CannotCopy
from autofix.libraries.old_releases.identity import is_shared
from autofix.libraries.old_releases.internals import lacks_for
from autofix.libraries.old_releases.pairs import Pair
from autofix.libraries.old_releases.successors import heir, is_tested_for, moved_module, successor
from autofix.releases.definitions import Place
from autofix.releases.module_text import dotted_name
from autofix.releases.source_api import Function
from autofix.releases.sources import Unavailable
from autofix.rewrite.edits import Edit
from autofix.rules.facts import Facts
from autofix.semantic.answers import UNKNOWN, Answer

Chains = Collection[tuple[str, ...]]
"""The attributes that the code reads from a module. An empty chain is a use of all of it."""


@dataclass(frozen=True)
class Restored:
    name: str = ""
    """What to import instead. It is empty if nothing can be."""
    reason: str = ""
    """Why that is the same thing, or else why there is nothing."""
    is_copy: bool = False
    is_module: bool = False
    first: Literal["", "self", "cls"] = ""
    """What the copy of a method needs as its first argument."""
    edits: Sequence[Edit] = ()
    requires: Mapping[str, Answer] = field(default_factory=dict)


def restored(name: str, chains: Chains, user: ast.AST, facts: Facts) -> Restored | None:
    """None if no old release is seen to have had the name."""
    pair = pair_with(name, facts)
    if isinstance(pair, Unavailable):
        return Restored(reason=f"The old release cannot be read: {pair.reason}.")
    if pair is None or (place := pair.old.find(name)).kind == "missing":
        return None
    try:
        if place.kind == "module":
            return _module(pair, place, chains, user, facts)
        if "." in place.name:
            return _member(pair, name, place, user, facts)
        return _definition(pair, name, place, user, facts)
    except CannotCopy as problem:
        return Restored(reason=f"It cannot be copied from {pair.title}, as {problem}.")


def _definition(pair: Pair, name: str, place: Place, user: ast.AST, facts: Facts) -> Restored:
    found = successor(pair, place, name)
    is_copyable = place.kind == "defined" and not (found and found.proof)
    shares = is_copyable and is_shared(pair, name, place, facts)
    found = found or (heir(pair, place) if shares else None)
    if found and found.proof:
        if place.kind == "outside" and pair.is_installed(found.name).is_no:
            raise CannotCopy(f"it was `{found.name}`, which cannot be imported")
        return Restored(found.name, found.proof)
    try:
        if place.kind == "outside":
            raise CannotCopy(f"it was `{place.dotted}`, which is gone too")
        if place.kind != "defined":
            is_compiled = place.kind == "compiled"
            raise CannotCopy("it is compiled code" if is_compiled else "no source there defines it")
        if found and (shares or (pair.new and is_tested_for(pair.new, place.name))):
            raise CannotCopy("the library would not take a copy for its own class")
        closure = closure_for(pair, facts)
        # A defunct library's public modules are copied too, so that imports keep their shape.
        module, _, local = (name if pair.is_defunct else place.dotted).rpartition(".")
        closure.bind(module, local)
        if shares:
            closure.doubts.add(f"the library need not have the same `{place.name}` as the code")
        return _as_copy(closure, module, local, user, facts)
    except CannotCopy:
        if not found:
            raise
    claim = f"`{found.name}`, whose code differs from the old, does the same here"
    return Restored(
        found.name, "the new name has taken the old one's place", requires={claim: UNKNOWN}
    )


def _module(pair: Pair, place: Place, chains: Chains, user: ast.AST, facts: Facts) -> Restored:
    closure = closure_for(pair, facts)
    if () in chains:
        public = exported(pair, place.module, lambda name: True)
        chains = [*filter(None, chains), *((name,) for name in public)]
    if moved := moved_module(pair, place.module, {chain[0] for chain in chains}):
        return Restored(moved, "the new module has the same definitions", is_module=True)
    for chain in sorted(chains):
        owner = place
        for name in chain:
            member = pair.old.member(owner, name)
            if member.kind == "missing":
                raise CannotCopy(f"that has no `{owner.module}.{name}`")
            closure.bind(owner.module, name)
            if member.kind != "module" or not pair.today.look_up(member.module).is_missing:
                break
            owner = member
    return _as_copy(closure, place.module, "", user, facts)


def _member(pair: Pair, asked: str, place: Place, user: ast.AST, facts: Facts) -> Restored:
    """A constant or a function that a class has lost is copied without the class."""
    cls = pair.old.find(place.dotted.rpartition(".")[0])
    if any(each.dotted.startswith("enum.") for each in pair.old.ancestry(cls)):
        raise CannotCopy("the library would not know a copy of a member of an enumeration")
    decorators = set(map(dotted_name, getattr(place.node, "decorator_list", ())))
    if place.name.count(".") > 1 or decorators - {"staticmethod", "classmethod", ""}:
        raise CannotCopy("it works only inside its class")
    if lacking := lacks_for(pair, asked.rpartition(".")[0], place):
        raise CannotCopy(f"it uses `{lacking[0]}`, which the class has lost too")
    closure = closure_for(pair, facts)
    name = closure.bind_member(place)
    found = _as_copy(closure, place.module, name, user, facts)
    if "staticmethod" in decorators or not isinstance(place.node, Function):
        return found
    return replace(found, first="cls" if "classmethod" in decorators else "self")


def _as_copy(closure: Closure, module: str, name: str, user: ast.AST, facts: Facts) -> Restored:
    copy = copied(closure, module, name, user, facts)
    return Restored(copy.name, copy.reason, True, not name, "", copy.edits, copy.requires)


def exported(pair: Pair, module: str, is_wanted: Callable[[str], bool]) -> list[str]:
    """The public names that an old module itself offers."""
    if not (text := pair.old.module(module)):
        return []
    own = (name for name, bound in text.bindings.items() if text.is_package or not bound[-1].alias)
    names = text.exported or (name for name in own if name[0] not in "_*")
    return sorted(filter(is_wanted, names))
