"""Whether a function that is not traced stores a reference, judged by its syntax."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.autograd.syntax import COUNTING, callee_name, operations_giving
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.names import Names
from autofix.semantic.scopes import parameters

KEEP_NO_REFERENCE = (
    operations_giving("copy", "with indices")
    | COUNTING
    | {"shape", "dtype", "device", "ndim", "nelement", "tolist", "copy", "deepcopy", "array"}
    | {"isinstance", "is_tensor", "type", "print", "format", "str", "register_hook"}
)
_STORING = ("append", "extend", "insert", "put", "push", "update", "set", "store", "record")
_DEEPEST_HELPER = 2


def loads(function: Site, name: str) -> Iterator[ast.Name]:
    named = (n for n in ast.walk(function.node) if isinstance(n, ast.Name) and n.id == name)
    return (node for node in named if isinstance(node.ctx, ast.Load))


class Escapes:
    """Where the references that it is asked to follow end up."""

    def __init__(self, function: Site, names: Names, depth: int = 0) -> None:
        self._function, self._names, self._depth = function, names, depth
        self._seen: set[str] = set()
        self.is_stored = False
        self.is_returned = False

    def of_variable(self, name: str) -> Escapes:
        if name not in self._seen:
            self._seen.add(name)
            for use in loads(self._function, name):
                self.of(use)
        return self

    def of_parameters(self) -> Escapes:
        for each in parameters(self._function.node.__dict__["args"]):
            if each.arg not in ("self", "cls"):
                self.of_variable(each.arg)
        return self

    def of(self, node: ast.AST) -> Escapes:
        for outer in self._function.module.ancestors(node):
            if _drops(outer, node) or (
                isinstance(outer, ast.Call) and not self._passes(outer, node)
            ):
                break
            if isinstance(outer, ast.Assign | ast.AnnAssign | ast.For | ast.comprehension):
                for target in getattr(outer, "targets", None) or [outer.__dict__["target"]]:
                    if target is not node:
                        self._bind(target)
            self.is_returned |= isinstance(outer, ast.Return)
            if isinstance(outer, ast.stmt | ast.comprehension):
                self.is_stored |= isinstance(outer, ast.AugAssign) and isinstance(node, ast.List)
                break
            node = outer
        return self

    def _passes(self, call: ast.Call, node: ast.AST) -> bool:
        """Whether the result of the call may be, or hold, the reference."""
        if node is call.func:
            return isinstance(node, ast.Attribute)
        if isinstance(call.func, ast.Attribute) and call.func.attr.startswith(_STORING):
            self._bind(call.func.value)
        elif callee_name(call) == "setattr":
            self.is_stored = True
        elif self._depth < _DEEPEST_HELPER and (helper := self._helper(call.func)):
            inner = Escapes(helper, self._names, self._depth + 1).of_parameters()
            self.is_stored |= inner.is_stored
            return inner.is_returned
        return callee_name(call) in ("list", "tuple", "dict", "zip", "enumerate")

    def _helper(self, callee: ast.expr) -> Site | None:
        function = self._function
        if isinstance(callee, ast.Attribute) and getattr(callee.value, "id", "") == "self":
            members = getattr(function.module.parent(function.node), "body", [])
            named = (m for m in members if isinstance(m, FunctionNode) and m.name == callee.attr)
            return next(map(function.at, named), None)
        found = self._names.resolve(function.module, callee)
        return found if isinstance(found, Site) and isinstance(found.node, FunctionNode) else None

    def _bind(self, target: ast.expr) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                self._bind(part)
        elif isinstance(target, ast.Subscript | ast.Starred):
            self._bind(target.value)
        elif isinstance(target, ast.Name) and self._is_local(target.id):
            self.of_variable(target.id)
        else:
            self.is_stored = True

    def _is_local(self, name: str) -> bool:
        inside = list(ast.walk(self._function.node))
        if any(isinstance(n, ast.Global | ast.Nonlocal) and name in n.names for n in inside):
            return False
        signature = self._function.node.__dict__["args"]
        starred = (each.arg for each in (signature.vararg, signature.kwarg) if each)
        stored = (n.id for n in inside if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
        return name in (*starred, *stored)


def _drops(outer: ast.AST, node: ast.AST) -> bool:
    return (
        isinstance(outer, ast.BinOp | ast.UnaryOp | ast.Compare | ast.FormattedValue)
        or node in (getattr(outer, "slice", None), getattr(outer, "test", None))
        or (isinstance(outer, ast.Attribute) and outer.attr in KEEP_NO_REFERENCE - {"type"})
    )
