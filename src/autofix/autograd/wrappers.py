"""Decorators and overrides run in place of a traced function, and may keep what it did not."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence

from autofix.autograd.escapes import Escapes, loads
from autofix.autograd.syntax import callee_name
from autofix.inference.callers import unit_of
from autofix.inference.contexts import ContextBuilder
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
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.scopes import bindings, parameters
from autofix.source.file import position


class Wrappers:
    def __init__(self, builder: ContextBuilder) -> None:
        self._builder = builder
        self._names = builder.names

    def reads(self, log: EventLog, storages: Sequence[Storage]) -> Iterator[Read]:
        """What one of them has kept of these can be read at any later time."""
        for call in log.open_calls:
            inputs = [t for t in _held(call.arguments.values()) if t.obj.meta.storage in storages]
            outputs = [t for t in _held([call.output]) if t.obj.meta.storage in storages]
            if not inputs and not outputs:
                continue
            found = (*self._wrappers(call), *self._overrides(call, log, bool(outputs)))
            for keeper, keeps_input, keeps_output in found:
                for ref in inputs * keeps_input + outputs * keeps_output:
                    yield Read(ref, sys.maxsize, call.when, keeper)

    def _wrappers(self, call: OpenCall) -> Iterator[tuple[Site, bool, bool]]:
        for decorator in _decorators(call):
            named = decorator.node.func if isinstance(decorator.node, ast.Call) else decorator.node
            found = self._names.resolve(decorator.module, named)
            if not isinstance(found, Site) or isinstance(found.node, ast.expr):
                continue
            for call_inside in _calls_of_wrapped(found):
                wrapper = unit_of(found.at(call_inside))
                keeps_input = self._escapes(wrapper).of_parameters().is_stored
                keeps_output = self._escapes(wrapper).of(call_inside).is_stored
                yield wrapper, keeps_input or _reads_after(wrapper, call_inside), keeps_output

    def _overrides(
        self, call: OpenCall, log: EventLog, is_handed_back: bool
    ) -> Iterator[tuple[Site, bool, bool]]:
        owner = None if call.decorated else Classes.around(call.site)
        subclasses = self._builder.callers.subclasses(owner) if owner else []
        mixins = [
            base
            for each in subclasses
            for node in each.node.__dict__["bases"]
            if isinstance(base := self._names.resolve(each.module, node), Site) and base != owner
        ]
        for other in dict.fromkeys([*subclasses, *mixins]):
            for member in other.node.body if isinstance(other.node, ast.ClassDef) else ():
                is_override = isinstance(member, FunctionNode) and member.name == _method(call)
                if is_override and member not in log.entered:
                    override = other.at(member)
                    given = self._escapes(override).of_parameters()
                    hands_back = given.is_returned and not is_handed_back
                    yield override, given.is_stored or hands_back, self._keeps_result(override)

    def _keeps_result(self, function: Site) -> bool:
        results = (n.value for n in ast.walk(function.node) if isinstance(n, ast.Return))
        return any(
            isinstance(part, ast.Attribute)
            or (
                isinstance(part, ast.Name)
                and self._escapes(function).of_variable(part.id).is_stored
            )
            for result in results
            for part in getattr(result, "elts", [result])
        )

    def _escapes(self, function: Site) -> Escapes:
        return Escapes(function, self._names)


def _held(values: Sequence[Value]) -> Iterator[Reference]:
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


def _method(call: OpenCall) -> str:
    assert isinstance(call.site.node, ast.Call)
    return callee_name(call.site.node)


def _decorators(call: OpenCall) -> list[Site]:
    """Also as `method = decorator(method)` in the class."""
    if function := call.decorated:
        return [
            Site(function.module, each) for each in getattr(function.node, "decorator_list", ())
        ]
    owner = Classes.around(call.site)
    bound = bindings(owner.module, owner.node).get(_method(call), []) if owner else []
    return [call.site.at(b.value.func) for b in bound if isinstance(b.value, ast.Call)]


def _calls_of_wrapped(decorator: Site) -> Iterator[ast.Call]:
    """Those of a parameter, and those that pass `*args` on."""
    for function in (n for n in ast.walk(decorator.node) if isinstance(n, FunctionNode)):
        around = (function, *decorator.module.ancestors(function))
        given = {p.arg for n in around if isinstance(n, FunctionNode) for p in parameters(n.args)}
        for call in (n for n in ast.walk(function) if isinstance(n, ast.Call)):
            is_wrapped = callee_name(call) in given or any(
                isinstance(each, ast.Starred) for each in call.args
            )
            if is_wrapped and unit_of(decorator.at(call)).node is function:
                yield call


def _reads_after(wrapper: Site, call: ast.Call) -> bool:
    """As in `return layer(x) + x`."""
    passed = {getattr(getattr(each, "value", each), "id", "") for each in call.args} - {"self"}
    statement, end = wrapper.module.statement(call), position(call)[2:]
    rebound = {getattr(target, "id", "") for target in getattr(statement, "targets", ())}
    if isinstance(statement, ast.Return) and statement.value is call:
        return False
    return any(
        position(use)[:2] >= end for name in passed - rebound for use in loads(wrapper, name)
    )
