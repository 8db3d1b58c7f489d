"""Works out the tests in a release's function for one value of one parameter."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from autofix.releases.definitions import Reader

Truth = bool | None
Path = tuple[tuple[ast.expr, bool], ...]
"""The tests on the way to a statement, each with the outcome that leads there."""
_OPERATORS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: lambda a, b: a == b and type(a) is type(b),
    ast.IsNot: lambda a, b: a != b or type(a) is not type(b),
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
}
_TYPES = {each.__name__: each for each in (bool, int, float, str, bytes, tuple, list, dict)}


class Scope(NamedTuple):
    """A function that sees an argument."""

    reader: Reader
    module: str
    node: ast.FunctionDef | ast.AsyncFunctionDef
    spelling: str
    """The expression that holds the argument there, as `mode` or `self.mode`."""

    def holds(self, node: ast.AST | None) -> bool:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            return f"{node.value.id}.{node.attr}" == self.spelling
        return isinstance(node, ast.Name) and node.id == self.spelling

    def is_in(self, node: ast.AST) -> bool:
        return any(map(self.holds, ast.walk(node)))

    def constant(self, node: ast.expr) -> Any:
        """The value of a literal, or of a module's constant. A dict gives its keys. Else `...`."""
        is_local = isinstance(node, ast.Name) and any(
            node.id in (getattr(each, "arg", ""), getattr(each, "id", ""))
            and (isinstance(each, ast.arg) or isinstance(getattr(each, "ctx", None), ast.Store))
            for each in ast.walk(self.node)
        )
        made = None if is_local else self.reader.resolve(self.module, node).node
        if isinstance(made, ast.Assign | ast.AnnAssign) and made.value:
            node = made.value
        with suppress(ValueError, TypeError):
            return ast.literal_eval(node)
        if isinstance(node, ast.Dict) and all(isinstance(k, ast.Constant) for k in node.keys):
            return frozenset(key.value for key in node.keys if isinstance(key, ast.Constant))
        return ...

    def truth(self, test: ast.expr, value: object) -> Truth:
        match test:
            case ast.UnaryOp(ast.Not(), inner):
                return None if (found := self.truth(inner, value)) is None else not found
            case ast.BoolOp(kind, parts):
                decisive = isinstance(kind, ast.Or)
                truths = [self.truth(part, value) for part in parts]
                return decisive if decisive in truths else None if None in truths else not decisive
            case ast.Compare(left, operators, others) if self.is_in(test):
                sides = [value if self.holds(e) else self.constant(e) for e in (left, *others)]
                with suppress(TypeError):
                    steps = zip(operators, sides, sides[1:], strict=False)
                    if ... not in sides:
                        return all(_OPERATORS[type(op)](a, b) for op, a, b in steps)
            case ast.Call(ast.Name("isinstance"), [subject, kinds]) if self.holds(subject):
                names = map(ast.unparse, kinds.elts if isinstance(kinds, ast.Tuple) else [kinds])
                types = [_TYPES.get(name) for name in names]
                is_one = any(each and isinstance(value, each) for each in types)
                return None if None in types and not is_one else is_one
        return bool(value) if self.holds(test) else None

    def reaches(self, path: Path, value: object) -> Truth:
        truths = [(self.truth(test, value), outcome) for test, outcome in path]
        if any(truth is not None and truth != outcome for truth, outcome in truths):
            return False
        return None if any(truth is None for truth, _ in truths) else True

    def atoms(self, path: Path) -> Iterator[ast.expr]:
        """The smallest tests on a path that look at the argument."""
        waiting = [test for test, _ in path]
        for test in waiting:
            if isinstance(test, ast.BoolOp):
                waiting += test.values
            elif isinstance(test, ast.UnaryOp):
                waiting.append(test.operand)
            elif self.is_in(test):
                yield test

    def failures(self) -> Iterator[Path]:
        """The paths on which the function raises."""
        return _failures(self.node.body, ())


def _failures(body: Sequence[ast.stmt], path: Path) -> Iterator[Path]:
    for statement in body:
        match statement:
            case ast.Raise():
                yield path
            case ast.Assert(test):
                yield (*path, (test, False))
            case ast.If(test, chosen, other):
                yield from _failures(chosen, (*path, (test, True)))
                yield from _failures(other, (*path, (test, False)))
                while isinstance(chosen[-1], ast.Return):
                    path = (*path, (test, False))
                    if not (len(other) == 1 and isinstance(inner := other[0], ast.If)):
                        break
                    test, chosen, other = inner.test, inner.body, inner.orelse
            case ast.For() | ast.While() | ast.With() | ast.Try():
                yield from _failures(statement.body, path)
