"""Decorators and overrides run in place of a traced function, and may keep what it did not."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence

from autofix.analysis.autograd.keeping import Fate, loads
from autofix.analysis.autograd.syntax import callee_name
from autofix.analysis.classes import Classes
from autofix.analysis.flow.callers import unit_of
from autofix.analysis.flow.contexts import Explorer
from autofix.analysis.flow.events import OpenCall, Read, Trace
from autofix.analysis.flow.values import Box, Memory, Row, Table, Thing, Value, options
from autofix.analysis.module import FunctionNode, Site
from autofix.analysis.scopes import bindings, parameters
from autofix.source.file import position


class StandIns:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._names = explorer.names

    def reads(self, trace: Trace, memories: Sequence[Memory]) -> Iterator[Read]:
        """What one of them has kept of these can be read at any later time."""
        for call in trace.open_calls:
            inputs = [t for t in _held(call.arguments.values()) if t.core.base.memory in memories]
            outputs = [t for t in _held([call.output]) if t.core.base.memory in memories]
            if not inputs and not outputs:
                continue
            found = (*self._wrappers(call), *self._overrides(call, trace, bool(outputs)))
            for keeper, keeps_input, keeps_output in found:
                for thing in inputs * keeps_input + outputs * keeps_output:
                    yield Read(thing, sys.maxsize, call.when, keeper)

    def _wrappers(self, call: OpenCall) -> Iterator[tuple[Site, bool, bool]]:
        for decorator in _decorators(call):
            named = decorator.node.func if isinstance(decorator.node, ast.Call) else decorator.node
            found = self._names.resolve(decorator.module, named)
            if not isinstance(found, Site) or isinstance(found.node, ast.expr):
                continue
            for call_inside in _calls_of_wrapped(found):
                wrapper = unit_of(found.at(call_inside))
                keeps_input = self._fate(wrapper).of_parameters().is_stored
                keeps_output = self._fate(wrapper).of(call_inside).is_stored
                yield wrapper, keeps_input or _reads_after(wrapper, call_inside), keeps_output

    def _overrides(
        self, call: OpenCall, trace: Trace, is_handed_back: bool
    ) -> Iterator[tuple[Site, bool, bool]]:
        owner = None if call.decorated else Classes.around(call.site)
        subclasses = self._explorer.callers.subclasses(owner) if owner else []
        mixins = [
            base
            for each in subclasses
            for node in each.node.__dict__["bases"]
            if isinstance(base := self._names.resolve(each.module, node), Site) and base != owner
        ]
        for other in dict.fromkeys([*subclasses, *mixins]):
            for member in other.node.body if isinstance(other.node, ast.ClassDef) else ():
                is_override = isinstance(member, FunctionNode) and member.name == _method(call)
                if is_override and member not in trace.entered:
                    override = other.at(member)
                    given = self._fate(override).of_parameters()
                    hands_back = given.is_returned and not is_handed_back
                    yield override, given.is_stored or hands_back, self._keeps_result(override)

    def _keeps_result(self, function: Site) -> bool:
        results = (n.value for n in ast.walk(function.node) if isinstance(n, ast.Return))
        return any(
            isinstance(part, ast.Attribute)
            or (isinstance(part, ast.Name) and self._fate(function).of_variable(part.id).is_stored)
            for result in results
            for part in getattr(result, "elts", [result])
        )

    def _fate(self, function: Site) -> Fate:
        return Fate(function, self._names)


def _held(values: Sequence[Value]) -> Iterator[Thing]:
    pending, seen = list(values), set[Value]()
    while pending:
        for value, _ in options(pending.pop()):
            if value in seen:
                continue
            seen.add(value)
            if type(value) is Thing:
                yield value
            elif type(value) is Row:
                pending += [*value.head, *(item for item, _ in value.tail)]
            elif type(value) is Box or type(value) is Table:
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
