"""What a subclass takes from a library's class, and which of that today's class has lost."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autofix.libraries.old_releases.pairs import Pair
from autofix.releases.definitions import Place, Reader
from autofix.releases.module_text import dotted_name, names_bound
from autofix.releases.source_api import Function


class Reliance(NamedTuple):
    """Of some classes that share one `self`."""

    reads: dict[str, ast.Attribute]
    """The members that they use and do not provide, each with its first use."""
    methods: dict[str, Function]


class Loss(NamedTuple):
    name: str
    is_hook: bool
    owner: Place
    """The old class that had the member, or that called the hook."""


def reliance_of(classes: Iterable[ast.ClassDef]) -> Reliance:
    listed = list(classes)
    nodes = [node for each in listed for node in ast.walk(each)]
    provided = {name for each in listed for name in _provided(each)}
    provided |= {str(node.value) for node in nodes if isinstance(node, ast.Constant)}
    updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    reads: dict[str, ast.Attribute] = {}
    definitions = Counter(
        each.name for cls in listed for each in cls.body if isinstance(each, Function)
    )
    for node in (each for each in nodes if isinstance(each, ast.Attribute)):
        is_read = isinstance(node.ctx, ast.Load) or node in updated
        is_own = dotted_name(node.value) == "self" and node.attr not in provided
        is_super = isinstance(node.value, ast.Call) and dotted_name(node.value.func) == "super"
        # If two of the classes have the method, `super()` may lead from one to the other.
        is_super &= definitions[node.attr] <= 1
        if is_read and (is_own or is_super) and not node.attr.startswith("__"):
            reads.setdefault(node.attr, node)
    methods = (each for cls in listed for each in cls.body if isinstance(each, Function))
    return Reliance(reads, {each.name: each for each in methods if not each.name.startswith("__")})


def unmet(new: Reader, cls: Place, reliance: Reliance) -> tuple[set[str], set[str]]:
    """The members that today's class surely lacks, and the methods that it surely never calls."""
    ancestry = new.ancestry(cls)
    classes = _classes(ancestry)
    provided = {name for each in classes for name in _provided(each)}
    if not classes or any(each.kind not in ("defined", "outside") for each in ancestry):
        return set(), set()
    nodes = [node for each in classes for node in ast.walk(each)]
    strings = {node.value for node in nodes if isinstance(node, ast.Constant)}
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)} | strings
    if "__getattr__" in provided:
        return set(), set()
    # The library may now call the steps of a hook, one of which the subclass leads back to it.
    for hook, step in (call for each in classes for call in _own_calls(each)):
        if step in reliance.methods and hook in reliance.methods:
            named = map(dotted_name, ast.walk(reliance.methods[step]))
            used |= {hook} if f"self.{hook}" in named else set()
    return reliance.reads.keys() - provided - strings, reliance.methods.keys() - used


def losses(pair: Pair, was: Place, today: str, reliance: Reliance) -> list[Loss]:
    if not (new := pair.new):
        return []
    now = new.find(today)
    lacking, uncalled = unmet(new, now, reliance)
    remaining = {name for each in _classes(new.ancestry(now)) for name in _provided(each)}
    found: dict[str, Loss] = {}
    for owner in pair.old.ancestry(was) if lacking or uncalled else ():
        if not isinstance(owner.node, ast.ClassDef):
            continue
        for name in sorted(lacking & set(_provided(owner.node))):
            is_inherited = pair.today.look_up(f"{today}.{name}").is_present
            if not (is_inherited or _is_elsewhere(new, rf"(?<!\bself)\.{name}\s*=(?!=)", name)):
                found.setdefault(name, Loss(name, False, owner))
        for caller, name in _own_calls(owner.node):
            is_replaced = caller in reliance.methods and caller not in reliance.reads
            may_run = caller in remaining or caller.startswith("_") or caller in reliance.reads
            is_hook = name in uncalled - found.keys() and may_run and not is_replaced
            if is_hook and not _is_elsewhere(
                new, rf"""(?<!\bself)\.{name}\(|["']{name}["']""", name
            ):
                found[name] = Loss(name, True, owner)
    return list(found.values())


def lacks_for(pair: Pair, today: str, method: Place) -> list[str]:
    """The members of its own class that an old method uses, and that today's class lacks."""
    nodes = ast.walk(method.node) if method.node else ()
    attributes = (node for node in nodes if isinstance(node, ast.Attribute))
    own = (each for each in attributes if dotted_name(each.value) in ("self", "cls"))
    reads = {each.attr: each for each in own if isinstance(each.ctx, ast.Load)}
    # A private name is mangled only inside its class.
    private = [name for name in reads if name.startswith("__") and not name.endswith("__")]
    if private or not (reads and pair.new):
        return private
    lacking = unmet(pair.new, pair.new.find(today), Reliance(reads, {}))[0]
    return sorted(name for name in lacking if not pair.today.look_up(f"{today}.{name}").is_present)


def up_to(reader: Reader, cls: Place, lost: Iterable[Loss]) -> set[Place]:
    """The class, and its ancestors on the way to those that had what is lost."""
    owners = {each.owner for each in lost}
    return {each for each in reader.ancestry(cls) if owners.intersection(reader.ancestry(each))}


def _classes(places: Iterable[Place]) -> list[ast.ClassDef]:
    return [each.node for each in places if isinstance(each.node, ast.ClassDef)]


def _provided(cls: ast.ClassDef) -> Iterator[str]:
    """The class's members, and the attributes that it sets without reading them first."""
    for statement in cls.body:
        yield from (name for name, _ in names_bound(statement))
        if isinstance(statement, ast.AnnAssign):
            yield dotted_name(statement.target)
    updates = set[ast.AST]()
    for node in ast.walk(cls):
        if isinstance(node, ast.AugAssign):
            updates.add(node.target)
        elif isinstance(node, ast.Assign):
            read = set(map(dotted_name, ast.walk(node.value)))
            updates.update(each for each in node.targets if dotted_name(each) in read - {""})
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield from [node.attr] * (dotted_name(node.value) == "self" and node not in updates)


def _own_calls(cls: ast.ClassDef) -> Iterator[tuple[str, str]]:
    """Yields each method's name with the members of `self` that it uses."""
    for method in (each for each in cls.body if isinstance(each, Function)):
        for node in ast.walk(method):
            if isinstance(node, ast.Attribute) and dotted_name(node.value) == "self":
                yield method.name, node.attr


def _is_elsewhere(reader: Reader, pattern: str, word: str) -> bool:
    """Whether other code of the library may do what the class itself no longer does."""
    texts = map(reader.text, reader.modules)
    return any(word in text and re.search(pattern, text) for text in texts)
