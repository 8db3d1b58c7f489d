"""Finds the classes and variables that code shares with the library, so that no copy will do.

A copy of an exception does not catch the library's, and the library never sees what is put into a
copy of its table.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator

from autofix.libraries.old_releases.pairs import Pair
from autofix.libraries.old_releases.state import CHANGING_METHODS
from autofix.libraries.old_releases.successors import api_modules, successor
from autofix.libraries.refusals import uses
from autofix.releases.definitions import Place, Reader
from autofix.releases.module_text import DEFINITIONS, dotted_name
from autofix.rules.facts import Facts


def is_shared(pair: Pair, asked: str, place: Place, facts: Facts) -> bool:
    """Whether it matters which object it is, and library code that is still there used it."""
    if not (_has_identity(pair.old, place) or _needs_the_same(asked, facts)):
        return False
    return any(successor(pair, each) for each in _users(pair.old, place))


def _has_identity(reader: Reader, place: Place) -> bool:
    """Whether it is a sentinel, an enumeration, an exception or a warning."""
    match place.node:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return isinstance(value, ast.Call) and dotted_name(value.func) == "object"
        case ast.ClassDef():
            bases = [each.dotted for each in reader.ancestry(place)]
            return any(each.startswith("enum.") or _is_exception(each) for each in bases)
    return False


def _is_exception(dotted: str) -> bool:
    found = getattr(builtins, dotted.removeprefix("builtins."), None)
    return isinstance(found, type) and issubclass(found, BaseException)


def _needs_the_same(name: str, facts: Facts) -> bool:
    """Whether the file changes the object, or tests for it."""
    spelled = (each for each in uses.nodes(facts) if isinstance(each, ast.Name | ast.Attribute))
    for node in (each for each in spelled if facts.library_name(each) == name):
        parent = facts.parent(node)
        match facts.parent(parent) if isinstance(parent, ast.Tuple) else parent:
            case ast.Subscript(owner, _, ast.Store()) | ast.Attribute(owner, _, ast.Store()):
                is_needed = owner is node
            case ast.Attribute(_, method):
                is_needed = method in CHANGING_METHODS
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, classes]):
                is_needed = classes in (node, parent)
            case ast.Compare(_, [ast.Is() | ast.IsNot()]) | ast.MatchClass():
                is_needed = True
            case _:
                is_needed = False
        if is_needed:
            return True
    return False


def _users(reader: Reader, place: Place) -> Iterator[Place]:
    """The other functions and classes of a release whose code has the name."""
    word = re.compile(rf"\b{re.escape(place.name)}\b")
    for module in api_modules(reader):
        source = reader.text(module)
        text = reader.module(module) if place.name in source and word.search(source) else None
        for node in text.tree.body if text else ():
            if isinstance(node, DEFINITIONS) and node is not place.node:
                spelled = (dotted_name(each).rpartition(".")[2] for each in ast.walk(node))
                if place.name in spelled:
                    yield Place("defined", module, node.name, node)
