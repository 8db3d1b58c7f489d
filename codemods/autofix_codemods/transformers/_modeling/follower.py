"""Steps through a method's statements, and takes both branches where it cannot decide."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod

from autofix.codemod import Facts, Site, default_of
from autofix_codemods.transformers._modeling.parts import Part

Value = Part | ast.expr | None
"""A module or tensor, a formula in terms of `self.config`, or something unknown."""
_DEEPEST = 14


class Activation:
    """One call of a method."""

    def __init__(self, function: Site, names: dict[str, Value], is_sure: bool) -> None:
        self.function = function
        self.names = names
        self.is_sure = is_sure
        self.results: list[Value] = []
        self.has_returned = False


class Follower(ABC):
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.has_asked_to_tie = False
        self._active: list[ast.AST] = []

    @abstractmethod
    def _value(self, node: ast.AST, frame: Activation) -> Value: ...

    @abstractmethod
    def _assign(
        self, target: ast.expr, value: Value, statement: ast.stmt, frame: Activation
    ) -> None: ...

    @abstractmethod
    def _forget_changed(self, node: ast.expr, frame: Activation) -> None: ...

    def _run(
        self, function: Site, part: Part | None, given: dict[str, Value], is_sure: bool
    ) -> Value:
        """`part` is the instance, if the function is a method."""
        node = function.node
        if not isinstance(node, ast.FunctionDef):
            return None
        if node in self._active or len(self._active) > _DEEPEST:
            return None
        frame = Activation(function, dict(given), is_sure)
        if part and node.args.args:
            frame.names[node.args.args[0].arg] = part
        for parameter in (*node.args.args, *node.args.kwonlyargs):
            if parameter.arg not in frame.names:
                default = default_of(function.at(parameter), node)
                frame.names[parameter.arg] = self._value(default.node, frame) if default else None
        self._active.append(node)
        self._block(node.body, frame)
        self._active.pop()
        if all(isinstance(result, ast.Constant) for result in frame.results):
            return ast.Constant(None)
        return frame.results[0] if len(set(frame.results)) == 1 else None

    def _block(self, body: list[ast.stmt], frame: Activation) -> None:
        for statement in body:
            if frame.has_returned:
                return
            match statement:
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(items)):
                    values = [self._value(item, frame) for item in items]
                    for target, found in zip(targets, values, strict=False):
                        self._assign(target, found, statement, frame)
                case ast.Assign(targets, value):
                    found = self._value(value, frame)
                    for target in targets:
                        self._assign(target, found, statement, frame)
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self._assign(target, self._value(value, frame), statement, frame)
                case ast.AugAssign(target):
                    self._assign(target, None, statement, frame)
                case ast.Expr(value):
                    self._forget_changed(value, frame)
                    self._value(value, frame)
                case ast.Return(value):
                    frame.results.append(self._value(value or ast.Constant(None), frame))
                    frame.has_returned = True
                case ast.If(test, yes, no) if (truth := self._truth(test, frame)) is not None:
                    self._block(yes if truth else no, frame)
                case ast.With(body=inner):
                    self._block(inner, frame)
                case ast.If() | ast.For() | ast.While() | ast.Try():
                    self._branches(statement, frame)

    def _branches(
        self, statement: ast.If | ast.For | ast.While | ast.Try, frame: Activation
    ) -> None:
        was_sure, returns = frame.is_sure, []
        frame.is_sure = False
        if isinstance(statement, ast.For):
            self._assign(statement.target, None, statement, frame)
        before = dict(frame.names)
        for block in (statement.body, statement.orelse):
            self._block(block, frame)
            returns.append(frame.has_returned)
            frame.has_returned = False
        for name, value in frame.names.items():
            if value is not before.get(name) and (name in before or not isinstance(value, Part)):
                frame.names[name] = None
        frame.has_returned = all(returns)
        frame.is_sure = was_sure and not any(returns)

    def _truth(self, test: ast.expr, frame: Activation) -> bool | None:
        if (outcome := self.facts.guards.outcome(frame.function.module, test)) is not None:
            return outcome
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                truth = self._truth(operand, frame)
                return None if truth is None else not truth
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                value = self._value(left, frame)
                if isinstance(value, Part | ast.Constant):
                    return (getattr(value, "value", 1) is None) == isinstance(op, ast.Is)
            # The table is consulted under this very condition.
            case ast.Attribute(attr="tie_word_embeddings"):
                self.has_asked_to_tie = True
                return True
            case ast.Name() if isinstance(value := self._value(test, frame), ast.Constant):
                return bool(value.value)
        return None
