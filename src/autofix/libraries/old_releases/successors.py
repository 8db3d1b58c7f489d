"""Finds where today's release has what an old one defined."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from autofix.environment.members import Member
from autofix.libraries.old_releases.likeness import is_alike, is_same
from autofix.libraries.old_releases.pairs import Pair
from autofix.releases.definitions import Place, Reader
from autofix.releases.source_api import Function

_NEVER_API = frozenset({"tests", "test", "testing_utils", "examples", "__main__", "setup"})


class Successor(NamedTuple):
    name: str
    """The shortest public path."""
    proof: str
    """Why it is the same thing. It is empty for one that is only alike."""


def successor(pair: Pair, place: Place, asked: str = "") -> Successor | None:
    """`asked` is the path by which the code reached the old definition."""
    if place.kind == "outside":
        is_there = not pair.today.look_up(place.dotted).is_missing
        return (
            Successor(place.dotted, "the old release only imported the name from there")
            if is_there
            else None
        )
    if place.kind not in ("defined", "compiled") or "." in place.name:
        return None
    owners = dict.fromkeys([*_upwards(place.module), *_upwards(asked.rpartition(".")[0])])
    for path in (f"{owner}.{place.name}" for owner in owners):
        if pair.old.find(path) == place and _is_of_its_kind(pair.today.look_up(path), place):
            proof = f"{pair.title} had the same thing as `{path}`"
            return Successor(_shortest(pair, path), proof)
    if not (place.node and (new := pair.new)):
        return None
    # A constant has nothing by which to know it again, and a copy of it costs little.
    if isinstance(place.node, Function | ast.ClassDef):
        found = [each for each in _namesakes(new, place) if each.dotted != asked]
        same = [each for each in found if is_same(pair.old, place, new, each)]
        alike = same or [each for each in found if is_alike(place, each)]
        paths = (_shortest(pair, each.dotted) for each in alike)
        usable = [path for path in paths if pair.today.look_up(path).is_present]
        if usable and (same or len(usable) == 1):
            proof = f"the successor has the same code as in {pair.title}" if same else ""
            return Successor(min(usable, key=_length), proof)
    return None


def moved_module(pair: Pair, module: str, members: set[str]) -> str | None:
    """The one module of today's that has all these members of the old one."""
    found = {name: successor(pair, pair.old.find(f"{module}.{name}")) for name in sorted(members)}
    proven = {name: each.name for name, each in found.items() if each and each.proof}
    if not (new := pair.new) or not members or len(proven) < len(members):
        return None
    places = {name: new.find(path) for name, path in proven.items()}
    first = places[min(places)]
    owners = {*_upwards(first.module), proven[min(places)].rpartition(".")[0]}
    fitting = (o for o in owners if all(new.find(f"{o}.{n}") == at for n, at in places.items()))
    last = module.rpartition(".")[2]
    return min(fitting, key=lambda o: (not o.endswith(f".{last}"), _length(o)), default=None)


def heir(pair: Pair, place: Place) -> Successor | None:
    """Today's only class or variable of that name, however it has changed."""
    if not (new := pair.new):
        return None
    alike = (each for each in _namesakes(new, place) if type(each.node) is type(place.node))
    found = list(islice(alike, 2))
    if len(found) != 1 or not pair.today.look_up(found[0].dotted).is_present:
        return None
    proof = (
        f"the successor has the same code as in {pair.title}"
        if is_same(pair.old, place, new, found[0])
        else ""
    )
    return Successor(_shortest(pair, found[0].dotted), proof)


def is_tested_for(reader: Reader, cls: str) -> bool:
    """Whether a release asks if objects are of a class with this name, as a copy's are not."""
    test = re.compile(rf"\b(?:isinstance|issubclass)\([^:\n]*?,[^:\n]*\b{cls}\b")
    return any(cls in text and test.search(text) for text in map(reader.text, api_modules(reader)))


def _is_of_its_kind(member: Member, place: Place) -> bool:
    is_callable = isinstance(place.node, Function | ast.ClassDef)
    return member.is_present and not (is_callable and member.kind == "module")


def _namesakes(new: Reader, place: Place) -> Iterator[Place]:
    name = re.escape(place.name)
    defines = re.compile(rf"^\s*(?:def|class) {name}\b|^{name}\s*[:=]", re.MULTILINE)
    for module in api_modules(new):
        if place.name in (text := new.text(module)) and defines.search(text):
            found = new.global_name(module, place.name)
            yield from [found] if found.node and found.module == module else []


def api_modules(reader: Reader) -> list[str]:
    return sorted(each for each in reader.modules if _NEVER_API.isdisjoint(each.split(".")))


def _shortest(pair: Pair, path: str) -> str:
    """Of the paths that lead to the same definition today, the shortest public one."""
    owner, _, name = path.rpartition(".")
    found = pair.today.look_up(path)
    owners = {*_upwards(owner), *_upwards(found.defined_as.rpartition(".")[0])}
    for other in sorted((f"{each}.{name}" for each in owners), key=_length):
        if other == path:
            break
        if other.partition(".")[0] == owner.partition(".")[0]:
            member = pair.today.look_up(other)
            if member.kind in ("class", "function") and member.defined_as == found.defined_as != "":
                return other
    return path


def _length(path: str) -> tuple[int, int, str]:
    return path.count("._"), path.count("."), path


def _upwards(module: str) -> list[str]:
    parts = module.split(".") if module else []
    return [".".join(parts[:end]) for end in range(len(parts), 0, -1)]
