"""Works out the value of a version check on one installation. No scanned code is run.

Only short strings, numbers and versions are ever computed, by a fixed list of operations.
"""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from autofix.semantic.arguments import bind, default_of, signature_of
from autofix.semantic.defuse import reaching
from autofix.semantic.installation import Installation, TorchVersion, Unknown
from autofix.semantic.module import Module, Site
from autofix.semantic.names import Library, Names, ProjectModule
from autofix.semantic.scopes import Binding, bindings, is_rebound, parameters
from autofix.semantic.version_hints import version_hints

Runs = Callable[[Module, ast.AST], bool | None]
"""Whether a statement surely runs, never runs, or may run when its scope does."""

_MOST_STEPS = 2_000
_DEEPEST = 60
_LONGEST_TEXT = 200
_METHODS = frozenset(
    {"split", "rsplit", "partition", "rpartition", "startswith", "endswith", "replace", "strip"}
    | {"lstrip", "rstrip", "lower", "join", "isdigit", "find", "group", "groups"}
)
_FIELDS = frozenset({"major", "minor", "micro", "release", "base_version", "public", "version"})
_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], object]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}
_FAILURES = (TypeError, ValueError, LookupError, AttributeError, OverflowError, re.error)
_NOTHING = object()


@dataclass(frozen=True)
class _Environment:
    module: Module
    variables: dict[str, object] = field(default_factory=dict)


class Evaluator:
    def __init__(self, names: Names, installation: Installation, runs: Runs) -> None:
        self._names = names
        self._installation = installation
        self._runs = runs
        self._probed: list[object] = []
        self._steps = 0
        self._depth = 0

    def decides(self, module: Module, test: ast.expr) -> bool | None:
        """A condition's truth, if the releases decide it. A plain setting may be changed."""
        if isinstance(test, ast.Constant):
            return bool(test.value)
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self.decides(module, test.operand)
            return None if inner is None else not inner
        if isinstance(test, ast.BoolOp):
            deciding = isinstance(test.op, ast.Or)
            parts = [self.decides(module, part) for part in test.values]
            return deciding if deciding in parts else None if None in parts else not deciding
        if not self._depth:
            self._steps = 0
        asked = self._installation.questions
        try:
            truth = self._truth(self._value(test, _Environment(module)))
        except (Unknown, *_FAILURES):
            return None
        return truth if self._installation.questions > asked else None

    def _truth(self, value: object) -> bool:
        # Only a probed name is surely a function or a module; `cudnn.enabled` is a setting.
        if isinstance(value, Library | Site | ProjectModule) and value not in self._probed:
            raise Unknown
        return bool(value)

    def _value(self, node: ast.AST, frame: _Environment) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS or self._depth > _DEEPEST:
            raise Unknown
        self._depth += 1
        try:
            value = self._compute(node, frame)
        finally:
            self._depth -= 1
        if isinstance(value, str | list | tuple) and len(value) > _LONGEST_TEXT:
            raise Unknown
        return value

    def _plain(self, node: ast.AST, frame: _Environment) -> Any:
        """A value that is known in full, not only by its name."""
        value = self._value(node, frame)
        if isinstance(value, Library | Site | ProjectModule):
            raise Unknown
        return value

    def _compute(self, node: ast.AST, frame: _Environment) -> object:
        match node:
            case ast.Name():
                return self._name(node, frame)
            case ast.Attribute(owner, name):
                return self._attribute(owner, name, frame)
            case ast.Constant(value):
                return value
            case ast.Compare():
                return self._compare(node, frame)
            case ast.Call():
                return self._call(node, frame)
            case ast.Tuple(items):
                return tuple(self._plain(item, frame) for item in items)
            case ast.List(items) | ast.Set(items):
                return [self._plain(item, frame) for item in items]
            case ast.Subscript(owner, index):
                return self._plain(owner, frame)[self._plain(index, frame)]
            case ast.Slice(lower, upper, step):
                return slice(*(part and self._plain(part, frame) for part in (lower, upper, step)))
            case ast.UnaryOp(ast.Not(), operand):
                return not self._truth(self._value(operand, frame))
            case ast.UnaryOp(ast.USub(), operand):
                return -self._plain(operand, frame)
            case ast.BoolOp(op, [*first, last]):
                for part in first:
                    if self._truth(found := self._value(part, frame)) == isinstance(op, ast.Or):
                        return found
                return self._value(last, frame)
            case ast.IfExp(test, body, orelse):
                return self._value(body if self._truth(self._value(test, frame)) else orelse, frame)
            case ast.BinOp(left, op, right):
                a, b = self._plain(left, frame), self._plain(right, frame)
                if not isinstance(op, ast.Mult) or (abs(a) < 1e9 and abs(b) < 1e9):
                    return _OPERATORS[type(op)](a, b)
            case ast.GeneratorExp(item, [loop]) | ast.ListComp(item, [loop]):
                return self._comprehension(item, loop, frame)
        raise Unknown

    def _compare(self, node: ast.Compare, frame: _Environment) -> bool:
        left = self._value(node.left, frame)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            a, b = left, (left := self._value(operand, frame))
            if isinstance(op, ast.Is | ast.IsNot) and b is None:
                self._truth(a)
            elif any(isinstance(side, Library | Site | ProjectModule) for side in (a, b)):
                raise Unknown
            elif not isinstance(op, ast.In | ast.NotIn):
                if isinstance(a, TorchVersion):
                    a, b = a.beside(b)
                elif isinstance(b, TorchVersion):
                    b, a = b.beside(a)
            if not _OPERATORS[type(op)](a, b):
                return False
        return True

    def _comprehension(
        self, item: ast.expr, loop: ast.comprehension, frame: _Environment
    ) -> object:
        inner, items = _Environment(frame.module, dict(frame.variables)), []
        for element in self._plain(loop.iter, frame):
            _assign(loop.target, element, inner.variables)
            if all(self._plain(test, inner) for test in loop.ifs):
                items.append(self._plain(item, inner))
        return items

    def _attribute(self, owner_node: ast.expr, name: str, frame: _Environment) -> object:
        if isinstance(owner_node, ast.Name) and owner_node.id in ("self", "cls"):
            if assigned := version_hints(frame.module).attributes.get(name):
                return self._value(assigned, _Environment(frame.module))
            raise Unknown
        return self._member(self._value(owner_node, frame), name)

    def _member(self, owner: object, name: str) -> object:
        if isinstance(owner, Library):
            return self._installation.attribute(f"{owner.name}.{name}")
        if isinstance(owner, ProjectModule):
            module = self._names.module_of(owner)
            bound = bindings(module, module.tree).get(name) if module else None
            if module and bound and not any(binding.alias for binding in bound):
                return self._bound(name, bound, module)
            return self._referent(self._names.member(owner, name))
        if name in _FIELDS:
            return getattr(owner, name)
        raise Unknown

    def _referent(self, found: Library | ProjectModule | Site | None) -> object:
        if isinstance(found, Library):
            return self._installation.attribute(found.name)
        if isinstance(found, Site) and isinstance(found.node, ast.expr):
            return self._value(found.node, _Environment(found.module))
        if found is None:
            raise Unknown
        return found

    def _name(self, node: ast.Name, frame: _Environment) -> object:
        if node.id in frame.variables:
            return frame.variables[node.id]
        if bound := reaching(frame.module, node):
            return self._bound(node.id, bound, frame.module)
        return self._referent(self._names.resolve(frame.module, node))

    def _bound(self, name: str, bound: list[Binding], module: Module) -> object:
        """The value that the bindings agree on, back to the last one that surely runs."""
        if is_rebound(module, name):
            raise Unknown
        if len(bound) == 1:
            return self._binding(name, bound[0], module)
        values = []
        for binding in reversed(bound):
            runs = self._runs(module, binding.node)
            if runs is not False:
                values.append(self._binding(name, binding, module))
            if runs:
                break
        if not values or any(value != values[0] for value in values):
            raise Unknown
        return values[0]

    def _binding(self, name: str, binding: Binding, module: Module) -> object:
        node = binding.node
        if binding.alias and isinstance(node, ast.ImportFrom):
            return self._member(self._names.origin(module, node), binding.alias.name)
        if binding.alias:
            return self._referent(self._names.imported(module, node, binding.alias))
        if binding.value:
            return self._value(binding.value, _Environment(module))
        if isinstance(node, ast.FunctionDef):
            return Site(module, node)
        # Projects keep a copy of this file, to do without the dependency.
        if isinstance(node, ast.ClassDef) and (module.path.stem, name) == ("version", "Version"):
            return Library("packaging.version.Version")
        if isinstance(node, ast.Name) and isinstance(whole := module.statement(node), ast.Assign):
            unpacked: dict[str, object] = {}
            _assign(whole.targets[0], self._plain(whole.value, _Environment(module)), unpacked)
            return unpacked[name]
        raise Unknown

    def _call(self, call: ast.Call, frame: _Environment) -> object:
        function: Any
        if isinstance(call.func, ast.Attribute) and call.func.attr in _METHODS:
            owner = self._value(call.func.value, frame)
            is_text = isinstance(owner, str | re.Match)
            function = getattr(owner, call.func.attr) if is_text else None
            function = function or self._member(owner, call.func.attr)
        else:
            function = self._value(call.func, frame)
        if function == Library("builtins.map") and len(call.args) == 2:
            convert = self._installation.function(self._value(call.args[0], frame).name)
            return [convert(item) for item in self._plain(call.args[1], frame)]
        if isinstance(function, Site):
            return self._helper(function, call, frame)
        read = self._plain
        if isinstance(function, Library):
            if function.name in ("builtins.hasattr", "builtins.getattr", "builtins.callable"):
                read = self._value
            function = self._installation.function(function.name)
        arguments = [read(argument, frame) for argument in call.args]
        keywords = {keyword.arg or "": read(keyword.value, frame) for keyword in call.keywords}
        result = function(*arguments, **keywords)
        if isinstance(result, Library):
            self._probed.append(result)
        return result

    def _helper(self, helper: Site, call: ast.Call, frame: _Environment) -> object:
        function = helper.node
        if not isinstance(function, ast.FunctionDef) or function.args.vararg:
            raise Unknown
        if any("cache" not in ast.dump(decorator) for decorator in function.decorator_list):
            raise Unknown
        if (bound := bind(call, signature_of(function))) is None or bound.hidden:
            raise Unknown
        given = {name: self._value(argument, frame) for name, argument in bound.items()}
        for parameter in parameters(function.args):
            if parameter.arg not in given and (default := default_of(parameter, function)):
                given[parameter.arg] = self._value(default, _Environment(helper.module))
        result = self._block(function.body, _Environment(helper.module, given))
        return None if result is _NOTHING else result

    def _block(self, body: list[ast.stmt], frame: _Environment) -> object:
        """What the statements return."""
        for statement in body:
            result = _NOTHING
            match statement:
                case ast.Return(value):
                    return value and self._value(value, frame)
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    _assign(target, self._value(value, frame), frame.variables)
                case ast.If(test, then, orelse):
                    taken = then if self._truth(self._value(test, frame)) else orelse
                    result = self._block(taken, frame)
                case ast.Try(tried, handlers, orelse, []):
                    fails = handlers and self._runs(frame.module, handlers[0].body[0])
                    if fails is None and any(isinstance(s, ast.Import) for s in tried):
                        raise Unknown
                    result = self._block(handlers[0].body if fails else [*tried, *orelse], frame)
                case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Assert():
                    pass
                case ast.Expr(ast.Constant()):
                    pass
                case _:
                    raise Unknown
            if result is not _NOTHING:
                return result
        return _NOTHING


def _assign(target: ast.expr, value: Any, variables: dict[str, object]) -> None:
    if isinstance(target, ast.Name):
        variables[target.id] = value
    elif isinstance(target, ast.Tuple | ast.List):
        parts, values = list(target.elts), list(value)
        if parts and isinstance(rest := parts[-1], ast.Starred):
            parts[-1] = rest.value
            values[len(parts) - 1 :] = [values[len(parts) - 1 :]]
        for part, item in zip(parts, values, strict=True):
            _assign(part, item, variables)
    else:
        raise Unknown
