"""Finds the decorators and overrides that may keep the tensors of an interpreted call."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from autofix.autograd.escapes import Escapes
from autofix.inference.callers import unit_of
from autofix.inference.events import EventLog, OpenCall, Read
from autofix.inference.values import (
    DictValue,
    ListValue,
    Reference,
    Storage,
    TupleValue,
    Value,
    options,
)
from autofix.semantic.classes import Classes
from autofix.semantic.control_flow import can_follow
from autofix.semantic.defuse import DefUse
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.scopes import bindings, parameters, statements
from autofix.semantic.syntax import last_name, method


class _Keeper(NamedTuple):
    site: Site
    keeps_input: bool
    keeps_output: bool


class Wrappers:
    def __init__(self, classes: Classes) -> None:
        self._classes, self._defuse = classes, DefUse(classes)
        self._holders = cache(_calls_by_storage)

    def reads(self, log: EventLog, storages: Sequence[Storage]) -> Iterator[Read]:
        """Yields a read, after all other events, of what each wrapper keeps of these storages."""
        holders = self._holders(log)
        for index in sorted({index for each in storages for index in holders.get(each, ())}):
            call = log.open_calls[index]
            inputs = list(held(call.arguments.values(), storages))
            outputs = list(held([call.output], storages))
            for keeper in (*self._decorators(call), *self._overrides(call, log, bool(outputs))):
                for ref in inputs * keeper.keeps_input + outputs * keeper.keeps_output:
                    yield Read(ref, sys.maxsize, call.when, keeper.site)

    def _decorators(self, call: OpenCall) -> Iterator[_Keeper]:
        for decorator in _decorating(call):
            named = decorator.node.func if isinstance(decorator.node, ast.Call) else decorator.node
            found = self._classes.names.resolve(decorator.module, named)
            if not isinstance(found, Site) or isinstance(found.node, ast.expr):
                continue
            for inner in _calls_of_wrapped(found):
                wrapper = unit_of(inner)
                keeps_input = self._escapes().of_parameters(wrapper).may_be_stored
                keeps_output = self._escapes().of(inner).may_be_stored
                yield _Keeper(wrapper, keeps_input or self._reads_after(inner), keeps_output)

    def _reads_after(self, call: Site) -> bool:
        """Whether a wrapper reads what it passed on once more, as in `return layer(x) + x`."""
        wrapper = unit_of(call).node
        assert isinstance(wrapper, FunctionNode)
        passed, statement = set(ast.walk(call.node)), call.module.statement(call.node)
        for parameter in (each for each in parameters(wrapper.args) if each.arg != "self"):
            reads = self._defuse.reads_of(call.at(parameter)).items
            if any(read.node in passed for read in reads) and any(
                can_follow(read, call) or call.module.statement(read.node) is statement
                for read in reads
                if read.node not in passed
            ):
                return True
        return False

    def _overrides(self, call: OpenCall, log: EventLog, is_handed_back: bool) -> Iterator[_Keeper]:
        owner = None if call.decorated else Classes.around(call.site)
        if owner is None:
            return
        family = self._classes.family(owner)
        if not family.is_complete:
            yield _Keeper(call.site, True, True)
        for other in (each for each in family if each not in self._classes.own(owner)):
            override = Classes.declared(other, method(call.site.node))
            if override and isinstance(override.node, FunctionNode):
                if override.node in log.entered:
                    continue
                given = self._escapes().of_parameters(override)
                hands_back = given.may_be_returned and not is_handed_back
                keeps_input = given.may_be_stored or hands_back
                yield _Keeper(override, keeps_input, self._keeps_result(override))

    def _keeps_result(self, function: Site) -> bool:
        assert isinstance(function.node, FunctionNode)
        body = statements(function.node.body)
        results = [each.value for each in body if isinstance(each, ast.Return) and each.value]
        parts = [p for r in results for p in (r.elts if isinstance(r, ast.Tuple) else [r])]
        return any(
            isinstance(part, ast.Attribute) or self._escapes().of(made).may_be_stored
            for part in parts
            for made in (function.at(part), *self._defuse.definitions(function.at(part)))
        )

    def _escapes(self) -> Escapes:
        return Escapes(self._classes, trusts_layers=True)


def _calls_by_storage(log: EventLog) -> dict[Storage, list[int]]:
    """Maps each storage to the indices of the open calls that take or return it."""
    found: dict[Storage, list[int]] = {}
    for index, call in enumerate(log.open_calls):
        for ref in _references([*call.arguments.values(), call.output]):
            found.setdefault(ref.obj.meta.storage, []).append(index)
    return found


def held(values: Iterable[Value], storages: Sequence[Storage]) -> Iterator[Reference]:
    return (ref for ref in _references(values) if ref.obj.meta.storage in storages)


def _references(values: Iterable[Value]) -> Iterator[Reference]:
    """Yields the references among the values, and in the containers among them."""
    pending, seen = list(values), set[Value]()
    while pending:
        for value, _ in options(pending.pop()):
            if value in seen:
                continue
            seen.add(value)
            if type(value) is Reference:
                yield value
            elif type(value) is TupleValue:
                pending += [*value.head, *(item for item, _ in value.tail)]
            elif type(value) is ListValue or type(value) is DictValue:
                pending += value.slots.values()


def _decorating(call: OpenCall) -> list[Site]:
    """The callee's decorators, also as `method = decorator(method)` in its class."""
    if function := call.decorated:
        listed = function.node.decorator_list if isinstance(function.node, FunctionNode) else ()
        return [Site(function.module, each) for each in listed]
    owner = Classes.around(call.site)
    bound = bindings(owner.module, owner.node).get(method(call.site.node), []) if owner else []
    return [call.site.at(b.value.func) for b in bound if isinstance(b.value, ast.Call)]


def _calls_of_wrapped(decorator: Site) -> Iterator[Site]:
    """The decorator's calls of a parameter, and those that pass `*args` on."""
    for call in (node for node in ast.walk(decorator.node) if isinstance(node, ast.Call)):
        around = [up for up in decorator.module.ancestors(call) if isinstance(up, FunctionNode)]
        given = {each.arg for function in around for each in parameters(function.args)}
        passes_on = any(isinstance(each, ast.Starred) for each in call.args)
        is_inside = isinstance(unit_of(decorator.at(call)).node, FunctionNode)
        if is_inside and (last_name(call.func) in given or passes_on):
            yield decorator.at(call)
