"""Whether code could save a variable's tensor or keep a view of it, by its syntax."""

from __future__ import annotations

import ast

from autofix.autograd.syntax import (
    COUNTING,
    PASS_ON,
    binds,
    callee_name,
    is_library,
    is_number,
    operations_giving,
)
from autofix.inference.tables.dtypes import CASTS
from autofix.inference.tables.operations import FACTORIES, NEW_METHODS, OPERATIONS
from autofix.semantic.module import FunctionNode

_METADATA = frozenset({"shape", "dtype", "device", "ndim"})
_SAVE_NOTHING = (
    COUNTING
    | FACTORIES
    | NEW_METHODS
    | {"tolist", "isinstance", "print", "range"}
    | {name for name in operations_giving("copy") if not OPERATIONS[name].saves}
)
_SAVE_RESULT_IN_PLACE = frozenset(
    f"{n}_" for n, row in OPERATIONS.items() if row.saves_result_in_place
)


def _mirrors(call: ast.Call) -> bool:
    """Padding with the tensor's own values saves it."""
    given = (*call.args, *(keyword.value for keyword in call.keywords))
    return any(getattr(each, "value", None) in ("reflect", "replicate") for each in given)


class SaveCheck:
    """Whether code leaves a variable's tensor unsaved, and makes no lasting view of it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def statement(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Return | ast.Raise | ast.Assert):
            return True
        if isinstance(node, ast.AugAssign):
            return self._passing(node.target) and self._result(node.value)
        if isinstance(node, ast.Assign):
            is_same = all(binds(self._name, t) and isinstance(t, ast.Name) for t in node.targets)
            check = self._passing if is_same else self._result
            return check(node.value) and all(map(self._passing, node.targets))
        if isinstance(node, ast.Expr):
            return self._passing(node.value)
        if isinstance(node, FunctionNode | ast.ClassDef):
            return self._result(node)
        headers = (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt))
        return all(map(self._result, headers))

    def _passing(self, node: ast.expr) -> bool:
        """For a value that is looked at and dropped, so it may be the tensor or a view."""
        if isinstance(node, ast.Name):
            return True
        if isinstance(node, ast.Tuple | ast.List):
            return all(map(self._passing, node.elts))
        if isinstance(node, ast.Subscript):
            return self._passing(node.value) and self._result(node.slice)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            name = node.func.attr
            is_write = (
                name.endswith("_")
                and name not in _SAVE_RESULT_IN_PLACE
                and name != "requires_grad_"
            )
            if (
                (is_write or name in PASS_ON)
                and not is_library(node.func.value)
                and getattr(node.func.value, "id", "") != "self"
            ):
                return self._passing(node.func.value) and all(
                    map(self._result, (*node.args, *node.keywords))
                )
        return self._result(node)

    def _result(self, node: ast.AST) -> bool:
        """For a value that may be saved or kept."""
        if isinstance(node, ast.Name):
            return node.id != self._name
        if isinstance(node, ast.Attribute) and node.attr in _METADATA:
            return self._passing(node.value)
        if isinstance(node, ast.Compare):
            return all(map(self._passing, (node.left, *node.comparators)))
        if isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
            return self._passing(node.operand)
        if isinstance(node, ast.BinOp):
            if isinstance(node.left, ast.BinOp) and isinstance(
                getattr(node.left.left, "left", None), ast.BinOp
            ):
                return not any(getattr(part, "id", None) == self._name for part in ast.walk(node))
            by_number = isinstance(node.op, ast.Mult | ast.Div) and is_number(node.right)
            has_sequence = isinstance(node.left, ast.Tuple | ast.List) or isinstance(
                node.right, ast.Tuple | ast.List
            )
            if (isinstance(node.op, ast.Add | ast.Sub) or by_number) and not has_sequence:
                return self._passing(node.left) and self._passing(node.right)
        if isinstance(node, ast.Call) and callee_name(node) in _SAVE_NOTHING and not _mirrors(node):
            receiver = getattr(node.func, "value", None)
            is_cast = receiver is not None and callee_name(node) in CASTS
            is_own = receiver is None and callee_name(node) not in (
                "len",
                "int",
                "float",
                "range",
                "print",
                "isinstance",
            )
            if not is_cast and not is_own and getattr(receiver, "id", "") != "self":
                given = [
                    *node.args,
                    *(k.value for k in node.keywords),
                    *([receiver] if receiver else []),
                ]
                return all(map(self._passing, given))
        return all(map(self._result, ast.iter_child_nodes(node)))
