"""Backward slices that go on into callers and callees, without the interpreter.

They show where a value cannot come from, and so which questions need no run. They prove no edit.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from autofix.inference.callers import CallerIndex, unit_of
from autofix.semantic.arguments import default_of
from autofix.semantic.classes import Classes
from autofix.semantic.control_flow import running_scope
from autofix.semantic.defuse import DefUse, assigned_value, assigned_whole, reaching
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import statements
from autofix.semantic.slicing import Operands, every_operand
from autofix.semantic.syntax import call_on, call_with, is_super, last_name, method

_MOST_STEPS = 600
_MOST_MENTIONS = 32
_FILLING = ("append", "extend", "insert", "setdefault", "update")


class Flows:
    def __init__(self, classes: Classes) -> None:
        self.classes, self.callers = classes, CallerIndex(classes)
        self.names, self.defuse = classes.names, DefUse(classes)

    def slice(
        self, start: Site, operands: Operands = every_operand, into_callees: bool = False
    ) -> Iterator[tuple[Site, bool]]:
        """Yields each step, nearest first, and whether a step was found before it.

        A slice that is too large ends with its module, for which none is found. With
        `into_callees`, it also follows results, defaults, and what objects and containers hold.
        """
        seen, entered, attributes = {start.node}, set[ast.AST](), set[str]()
        for site in (pending := [start]):
            if len(seen) > _MOST_STEPS:
                yield start.at(start.module.tree), False
                return
            found = list(map(site.at, operands(site)))
            match site.node:
                case ast.Name():
                    found += (*self.defuse.inputs(site), *self._given(site))
                    found += _items_stored(site) if into_callees else ()
                case ast.arg() as parameter if isinstance(unit := unit_of(site).node, FunctionNode):
                    found += () if unit in entered else self.callers.arguments_for(site)
                    if into_callees and (default := default_of(parameter, unit)):
                        found.append(site.at(default))
                case ast.Attribute(owner, name):
                    attributes.add(name)
                    found += self.stored(site)
                    found += self._holder(site.at(owner)) if into_callees else ()
                case ast.Call() if into_callees:
                    found += self._results(site, entered, attributes)
            yield site, bool(found)
            pending += {each.node: each for each in found if each.node not in seen}.values()
            seen.update(each.node for each in found)

    def _given(self, variable: Site) -> Iterator[Site]:
        """The parameter that a variable is, or what it imports."""
        assert isinstance(variable.node, ast.Name)
        for binding in reaching(variable.module, variable.node):
            if binding.alias:
                found = self.names.resolve(variable.module, variable.node)
                yield from [found] if isinstance(found, Site) else []
            elif isinstance(binding.node, ast.arg) and binding.node.arg != "self":
                yield variable.at(binding.node)

    def _holder(self, owner: Site) -> list[Site]:
        """A variable whose attribute is read, or the call that made such an attribute of `self`."""
        if isinstance(owner.node, ast.Name):
            return [owner]
        return [each for each in self.stored(owner) if isinstance(each.node, ast.Call)]

    def stored(self, attribute: Site) -> Iterator[Site]:
        """What the class, or else a related one, assigns to an attribute of `self`."""
        if is_of_self(attribute.node) and (cls := Classes.around(attribute)):
            name = last_name(attribute.node)
            found = list(self._stored_by(self.classes.own(cls), name))
            yield from found or self._stored_by(self.classes.family(cls), name)

    def _stored_by(self, owners: Iterable[Site], name: str) -> Iterator[Site]:
        for owner in owners:
            for site in map(owner.at, owner.module.occurrences(name, owner.node)):
                if method(call := call_with(site)) == "register_buffer" and call:
                    yield from map(site.at, call.args[1:2])
                elif isinstance(site.node, FunctionNode):
                    yield from _returned(site)
                elif is_of_self(site.node) or running_scope(site) is owner.node:
                    yield from filter(None, [assigned_whole(site)])

    def _results(self, call: Site, entered: set[ast.AST], attributes: set[str]) -> Iterator[Site]:
        """What the project's code makes a call give, and the arguments that it may hand back."""
        assert isinstance(call.node, ast.Call)
        callees = list(self._callees(call.at(call.node.func)))
        for callee in callees:
            if isinstance(callee.node, ast.ClassDef):
                for name in sorted(attributes):
                    yield from self._stored_by(self.classes.own(callee), name)
                callee = self.classes.member(callee, "__init__") or callee
            entered.add(callee.node)
            yield from _returned(callee)
        if callees:
            yield from map(call.at, (*call.node.args, *(each.value for each in call.node.keywords)))

    def _callees(self, callee: Site) -> Iterator[Site]:
        found = self.names.resolve(callee.module, callee.node)
        is_inherited = isinstance(callee.node, ast.Attribute) and is_super(callee.node.value)
        if (is_inherited or is_of_self(callee.node)) and (cls := Classes.around(callee)):
            found = self.classes.member(cls, last_name(callee.node), cls if is_inherited else None)
        if isinstance(found, Site) and isinstance(found.node, FunctionNode | ast.ClassDef):
            yield found
            return
        name = "forward"
        if isinstance(callee.node, ast.Attribute) and not is_of_self(callee.node):
            callee, name = callee.at(callee.node.value), last_name(callee.node)
        is_variable = isinstance(callee.node, ast.Name)
        for made in self.defuse.definitions(callee) if is_variable else self.stored(callee):
            if isinstance(made.node, ast.Lambda):
                yield made
            elif isinstance(made.node, ast.Call):
                cls_made = self.names.resolve(made.module, made.node.func)
                if isinstance(cls_made, Site) and isinstance(cls_made.node, ast.ClassDef):
                    members = (self.classes.member(cls_made, n) for n in (name, "__call__"))
                    yield from list(filter(None, members))[:1]


def _returned(function: Site) -> Iterator[Site]:
    if isinstance(function.node, ast.Lambda):
        yield function.at(function.node.body)
    body = function.node.body if isinstance(function.node, FunctionNode) else []
    for statement in statements(body):
        match statement:
            case ast.Return(ast.expr() as value) | ast.Expr(ast.Yield(ast.expr() as value)):
                yield function.at(value)


def _items_stored(variable: Site) -> Iterator[Site]:
    """What the function puts into a container under a string, or by a method."""
    module = variable.module
    mentions = module.occurrences(last_name(variable.node), running_scope(variable))
    for mention in mentions[:_MOST_MENTIONS]:
        match module.parent(mention):
            case ast.Subscript(_, ast.Constant(str()), ast.Store()) as item:
                yield from filter(None, [assigned_value(variable.at(item))])
            case ast.Attribute(_, name) if name in _FILLING:
                call = call_on(variable.at(mention))
                yield from map(variable.at, call.args if call else ())
