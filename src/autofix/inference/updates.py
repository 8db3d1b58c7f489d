"""Adds to a value what other functions store in the attributes and globals that it comes from.

The interpreter starts from a new object, so by itself it sees only what the constructor stored.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from autofix.inference.contexts import ContextBuilder
from autofix.inference.possibilities import Inferred, Possibility
from autofix.inference.queries import Evaluation, value_of
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import OPERATIONS
from autofix.semantic.answers import Found
from autofix.semantic.classes import Classes
from autofix.semantic.control_flow import can_follow, running_scope
from autofix.semantic.defuse import DefUse, assigned_value
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.names import Names
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import lookup
from autofix.semantic.slicing import backward_slice
from autofix.semantic.syntax import last_name, method

_MOST_STORES = 24
_DEEPEST = 2
_KEEP_THE_DTYPE = frozenset(
    {name for name, row in OPERATIONS.items() if row.dtype not in dtypes.CATEGORY}
    | {"contiguous", "cpu", "cuda", "to", "copy", "item", "numpy", "from_numpy", "get"}
)
_UNKNOWN = Possibility(None)


class Update(NamedTuple):
    at: Site | None
    """None for a store under a computed name."""
    value: Site | None
    """None if the source does not write it out."""
    is_in_place: bool = False
    """It leaves the dtype of a tensor or an array as it is."""


class Values:
    """Infers values for the whole life of the program's objects."""

    def __init__(self, builder: ContextBuilder, classes: Classes, defuse: DefUse) -> None:
        self._builder = builder
        self._classes = classes
        self._defuse = defuse
        self._stores: dict[tuple[Site | None, str, bool], Found[Update]] = {}
        self._known: dict[tuple[Site, bool, bool, int], Inferred] = {}

    def of(self, site: Site, follow_callers: bool, thorough: bool, depth: int = 0) -> Inferred:
        if (key := (site, follow_callers, thorough, depth)) not in self._known:
            evaluation = Evaluation(self._builder, site, follow_callers, thorough)
            found = evaluation.inferred.possibilities
            if any(each.kind or each.categories != dtypes.ANY for each in found):
                found = found.union(self._later(site, evaluation, follow_callers, depth))
            self._known[key] = Inferred(found)
        return self._known[key]

    def _later(
        self, site: Site, evaluation: Evaluation, follow_callers: bool, depth: int
    ) -> Iterator[Possibility]:
        now = evaluation.inferred.possibilities
        steps = backward_slice(site, self._defuse, partial(_deciding_operands, self._classes.names))
        reads = dict.fromkeys(each for each in steps if self._reads_state(each))
        # An object that came through a call may have been made for an attribute.
        made = (each.made_at for each in evaluation.sources(through_casts=False) if each.made_at)
        stored = {target: value for at in made for target, value in _stored_in(at)}
        names = {last_name(_whole(read).node) for read in reads}
        places = [(read, read) for read in reads]
        places += [pair for pair in stored.items() if last_name(pair[0].node) not in names]
        for place, first in places:
            updates = self._updates(place)
            if updates.is_empty.is_yes:
                continue
            old = value_of(self._builder, _whole(first), follow_callers)
            is_array = old.present.is_a("tensor", "array").is_yes
            if not is_array and _whole(first) != first:
                old = value_of(self._builder, first, follow_callers)
            values = [each for each in updates if not (each.is_in_place and is_array)]
            if not updates.is_complete or (values and depth == _DEEPEST):
                yield _UNKNOWN
                continue
            for _, value, is_in_place in values:
                new = self.of(value, follow_callers, False, depth + 1) if value else None
                for each in new.present.possibilities if new and new.possibilities else [_UNKNOWN]:
                    is_whole = _whole(place) == site and not is_in_place
                    yield from [each] if is_whole else _weakened(now, old, each)

    def _reads_state(self, site: Site) -> bool:
        """Whether this is a whole read of an attribute or an outer variable, or of its item."""
        outer, whole = site.module.parent(site.node), _whole(site).node
        if isinstance(outer, ast.Subscript) and outer.value is site.node and self._is_state(site):
            return False
        return self._is_state(site.at(whole))

    def _is_state(self, site: Site) -> bool:
        if self._classes.names.library_name(site.module, site.node):
            return False
        if isinstance(site.node, ast.Name):
            scope, bound = lookup(site.module, site.node.id, site.node)
            is_shared = isinstance(scope, ast.Module) or scope is not running_scope(site)
            return is_shared and any(each.value for each in bound)
        return isinstance(site.node, ast.Attribute) and site.node.attr not in ("shape", "T", "data")

    def _updates(self, read: Site) -> Found[Update]:
        """The stores that the interpreter does not meet on its way to `read`."""
        place = _whole(read)
        owner = self._classes.around(place) if is_of_self(place.node) else None
        if isinstance(place.node, ast.Name):
            owner = place.at(lookup(place.module, place.node.id, place.node)[0])
        if (key := (owner, last_name(place.node), place != read)) not in self._stores:
            stores = self._accesses(place, ast.Store)
            loads = self._accesses(place, ast.Load) if place != read else Found()
            found = [*map(_update_by, stores), *filter(None, map(_change_by, loads))]
            found += self._stores_by_name(place)
            missing = "it is stored in many places" if len(found) > _MOST_STORES else ""
            missing = missing or stores.missing or loads.missing
            self._stores[key] = Found(tuple(found[:_MOST_STORES]), missing)
        return self._stores[key].where(lambda each: not self._is_met(each.at, read))

    def _accesses(self, place: Site, use: type[ast.expr_context]) -> Found[Site]:
        module, node = place.module, place.node
        if is_of_self(node):
            return self._classes.accesses(place, use)
        references = self._classes.references
        if not isinstance(node, ast.Name):
            return references.attributes(last_name(node), use, place, of_self=False)
        scope = lookup(module, node.id, node)[0]
        named = (n for n in module.occurrences(node.id, scope) if isinstance(n, ast.Name))
        same = (n for n in named if isinstance(n.ctx, use) and lookup(module, n.id, n)[0] is scope)
        inside = (site for site in map(place.at, same) if running_scope(site) is not scope)
        outside = references.stores_from_outside(place) if use is ast.Store else Found()
        return Found((*inside, *outside), outside.missing)

    def _is_met(self, store: Site | None, read: Site) -> bool:
        """Whether the store runs before the read in its function, or as its object is built."""
        if store is None:
            return False
        scope, cls = running_scope(store), self._classes.around(read)
        if scope is running_scope(read):
            return store == read or isinstance(scope, ast.Module) or can_follow(read, store)
        is_building = isinstance(scope, ast.ClassDef) or (
            isinstance(scope, FunctionNode) and scope.name == "__init__"
        )
        return (
            is_building
            and cls is not None
            and self._classes.around(store) in self._classes.own(cls)
        )

    def _stores_by_name(self, place: Site) -> Iterator[Update]:
        """`register_buffer` and `setattr` name the attribute by a string, which may be computed."""
        cls = self._classes.around(place) if is_of_self(place.node) else None
        for owner in self._classes.family(cls) if cls else ():
            words = ("register_buffer", "setattr", "__dict__")
            for node in (n for word in words for n in owner.module.occurrences(word, owner.node)):
                match owner.module.parent(node):
                    case ast.Attribute(ast.Attribute(ast.Name("self"), "__dict__"), "update"):
                        yield Update(None, None)
                    case ast.Call(ast.Name(), [ast.Name("self"), key, value]) | ast.Call(
                        ast.Attribute(_, "register_buffer"), [key, value, *_]
                    ):
                        if literal_key := isinstance(key, ast.Constant) and key.value:
                            is_same = literal_key == last_name(place.node)
                            yield from [Update(owner.at(node), owner.at(value))] * is_same
                        elif isinstance(node, ast.Name):
                            yield Update(None, None)


def _deciding_operands(names: Names, site: Site) -> Iterable[ast.AST]:
    """The operands that decide the kind and the dtype of an expression."""
    match site.node:
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            return [left, right]
        case ast.UnaryOp(_, inner) | ast.Subscript(inner) | ast.Attribute(inner, "data" | "T"):
            return [inner]
        case ast.BoolOp(_, parts) | ast.List(parts) | ast.Tuple(parts):
            return parts
        case ast.Call(function, arguments) if last_name(function) in _KEEP_THE_DTYPE:
            row = OPERATIONS.get(last_name(function))
            takes_all = isinstance(function, ast.Name) or (row and row.dtype != "same")
            receiver = [function.value] if isinstance(function, ast.Attribute) else []
            is_function = not receiver or names.library_name(site.module, function)
            return [*receiver, *(arguments if takes_all else arguments[: bool(is_function)])]
    return []


def _stored_in(made_at: Site) -> Iterator[tuple[Site, Site]]:
    """The attribute of `self` that the statement around an expression assigns, and its value."""
    is_expression = isinstance(made_at.node, ast.expr)
    match made_at.module.statement(made_at.node) if is_expression else None:
        case ast.Assign(targets, value):
            yield from ((made_at.at(t), made_at.at(value)) for t in targets if is_of_self(t))


def _whole(site: Site) -> Site:
    while isinstance(site.node, ast.Subscript):
        site = site.at(site.node.value)
    return site


def _update_by(store: Site) -> Update:
    match store.module.parent(store.node):
        case ast.AugAssign(_, ast.Div() | ast.Pow()):
            return Update(store, None, is_in_place=True)
        case ast.AugAssign(_, _, value):
            return Update(store, store.at(value), is_in_place=True)
    return Update(store, assigned_value(store))


def _change_by(load: Site) -> Update | None:
    """What a statement puts into the container that `load` reads."""
    item, outer = load, load.module.parent(load.node)
    while isinstance(outer, ast.Subscript) and outer.value is item.node:
        item, outer = load.at(outer), load.module.parent(outer)
    if isinstance(item.node, ast.Subscript) and isinstance(item.node.ctx, ast.Store):
        return _update_by(item)._replace(is_in_place=True)
    match call := outer and load.module.parent(outer):
        case ast.Call(function, [*_, value]) if function is outer:
            if method(call) in ("append", "insert", "setdefault"):
                return Update(load, load.at(value), is_in_place=True)
            return (
                Update(load, None, is_in_place=True)
                if method(call) in ("extend", "update")
                else None
            )
    return None


def _weakened(now: Iterable[Possibility], old: Inferred, new: Possibility) -> Iterator[Possibility]:
    """What stays true of a result when an operand that was `old` becomes `new`."""
    alike = [
        each
        for each in old.possibilities
        if (each.kind, each.is_certain) == (new.kind, new.is_certain)
    ]
    typed = [each for each in alike if (each.dtype, each.categories) == (new.dtype, new.categories)]
    for result in now if alike else [_UNKNOWN]:
        if not typed:
            result = replace(result, dtype=None, categories=dtypes.ANY)
        if new.rank not in [each.rank for each in alike]:
            result = replace(result, rank=None)
        yield replace(result, constant=..., is_natural=False, sizes=())
