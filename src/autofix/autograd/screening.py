"""Clears, by syntax alone, the many writes that cannot be faults, so that few need a trace.

A write is cleared if its variable holds no tensor, or a new one that nothing has saved or viewed.
Whatever is not recognised is left to the trace.
"""

from __future__ import annotations

import ast
from enum import Enum, auto
from functools import cached_property

from autofix.autograd.save_check import SaveCheck
from autofix.autograd.syntax import (
    PASS_ON,
    binds,
    callee_name,
    is_library,
    is_number,
    operations_giving,
    root_of,
)
from autofix.inference.tables.layers import LAYERS
from autofix.inference.tables.operations import FACTORIES, NEW_METHODS
from autofix.semantic.module import FunctionNode, Module
from autofix.semantic.patterns import AnyOf, Pattern
from autofix.semantic.scopes import parameters
from autofix.source.file import position


class Origin(Enum):
    """Later members need more scrutiny."""

    PLAIN = auto()
    """A string, a NumPy array, or a number that stays one."""
    CONTAINER = auto()
    FRESH = auto()
    ARGUMENT = auto()
    """A parameter that the function itself neither saves nor views."""
    OTHER = auto()


_MAKE_NEW = (
    operations_giving("copy", saving=False)
    | FACTORIES
    | NEW_METHODS
    | {"einsum", "LongTensor", "FloatTensor"}
)
_CONTAINERS = frozenset(
    {
        "list",
        "dict",
        "set",
        "defaultdict",
        "OrderedDict",
        "Counter",
        "deque",
        "sorted",
        "tolist",
        "state_dict",
        "copy",
        "items",
    }
)
_PLAIN_MODULES = frozenset({"np", "numpy", "os", "re", "math", "json", "tf", "jnp", "time"})
_TEXT_METHODS = frozenset({"str", "format", "join", "strip", "lower", "replace", "decode"})
_LONGEST_CHAIN = 3


class Screen:
    """Questions about the variables of one function or script."""

    def __init__(self, module: Module, unit: ast.AST, owner: ast.ClassDef | None) -> None:
        self._module = module
        self._unit = unit
        self._owner = owner
        self._has: dict[Pattern, bool] = {}
        self._mentions: dict[str, list[ast.stmt]] = {}

    @cached_property
    def _span(self) -> tuple[int, int]:
        source = self._module.source
        return (0, len(source.text)) if self._unit is self._module.tree else source.span(self._unit)

    def has(self, pattern: Pattern) -> bool:
        if pattern not in self._has:
            self._has[pattern] = bool(pattern.search(self._module.source.text, *self._span))
        return self._has[pattern]

    def origin(
        self, name: str, write: ast.stmt, link: ast.stmt | None = None, depth: int = 0
    ) -> Origin:
        """What `name` can hold at `write`; OTHER if it may have been saved or viewed by then."""
        mentions = self._statements_naming(name)
        around = [write, *self._module.ancestors(write)]
        origins, examined, home = [], list[ast.stmt](), self._unit
        for statement in reversed([s for s in mentions if position(s) <= position(write)]):
            examined.append(statement)
            found = self._defined(name, statement, write, depth) if statement is not write else None
            if found is not None:
                origins.append(found)
                parent = self._module.parent(statement)
                if statement in around or any(s in around for s in self._module.block(statement)):
                    home = parent or home
                    break
        else:
            names = parameters(self._unit.args) if isinstance(self._unit, FunctionNode) else []
            origins.append(Origin.ARGUMENT if any(p.arg == name for p in names) else Origin.OTHER)
        loops = [n for n in around[: around.index(home)] if isinstance(n, ast.For | ast.While)]
        if loops and loops[-1] not in examined[-1:]:
            end = position(loops[-1])[2:]
            later = [s for s in mentions if position(write) < position(s) < end]
            examined += later
            origins += filter(None, (self._defined(name, s, write, depth) for s in later))
        if isinstance(write, ast.AugAssign) and _is_counter(name, write, origins):
            return Origin.PLAIN
        worst = max(origins, key=lambda origin: origin.value)
        if worst is Origin.PLAIN and any(_may_make_tensor(name, s) for s in examined):
            worst = Origin.FRESH
        if worst in (Origin.FRESH, Origin.ARGUMENT) and not all(
            statement is link or SaveCheck(name).statement(statement) for statement in examined
        ):
            return Origin.OTHER
        return worst

    def attribute_origin(self, attribute: str) -> Origin:
        """What the class assigns to `self.attribute`; a stored tensor always needs a trace."""
        found = {self._of_value(value, None, 0) for value in self._assigned(attribute)}
        is_plain = bool(found) and found <= {Origin.PLAIN, Origin.CONTAINER}
        return (
            max(filter(None, found), key=lambda origin: origin.value) if is_plain else Origin.OTHER
        )

    def is_named_with(self, name: str, pattern: Pattern) -> bool:
        """Whether a statement or a header that names the variable also matches."""
        source = self._module.source
        for statement in self._statements_naming(name):
            start, end = source.span(statement)
            if body := getattr(statement, "body", None):
                end = source.span(body[0])[0]
            if pattern.search(source.text, start, end):
                return True
        return False

    def is_cut_from(self, name: str, whole: str) -> bool:
        source, cuts = self._module.source, (f"{whole}[", f"{whole}.t", f"{whole}.T")
        return any(source.text.find(cut, *self._span) >= 0 for cut in cuts) and any(
            isinstance(statement, ast.Assign)
            and binds(name, statement.targets[0])
            and source.segment(statement.value).startswith(cuts)
            for statement in self._statements_naming(name)
        )

    def assigns(self, attribute: str, pattern: Pattern) -> bool:
        return any(
            pattern.search(self._module.source.segment(v)) for v in self._assigned(attribute)
        )

    def _assigned(self, attribute: str) -> list[ast.expr]:
        if self._owner is None:
            return []
        source = self._module.source
        lines = self._lines(f"self.{attribute}", *source.span(self._owner), followed_by=" =")
        found = self._module.statements_on(lines, self._owner)
        return [s.value for s in found if isinstance(s, ast.Assign)]

    def _lines(self, word: str, start: int, end: int, followed_by: str = "") -> list[int]:
        source, lines = self._module.source, []
        text, at = source.text, start - 1
        while (at := text.find(word + followed_by, at + 1, end)) >= 0:
            around = text[at - 1 : at] + text[at + len(word) : at + len(word) + 1]
            if not any(c.isalnum() or c == "_" for c in around) and text[at - 1 : at] != ".":
                lines.append(source.line_of(at))
        return lines

    def _statements_naming(self, name: str) -> list[ast.stmt]:
        if name not in self._mentions:
            self._mentions[name] = self._module.statements_on(
                self._lines(name, *self._span), self._unit
            )
        return self._mentions[name]

    def _defined(
        self, name: str, statement: ast.stmt, write: ast.stmt, depth: int
    ) -> Origin | None:
        """None if the statement leaves `name` with the tensor that it had."""
        targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
        targets += [item.optional_vars for item in getattr(statement, "items", ())]
        if isinstance(statement, ast.AugAssign) or not any(
            binds(name, target) for target in targets
        ):
            return None
        value = getattr(statement, "value", None)
        if isinstance(statement, ast.For):
            counts = isinstance(statement.iter, ast.Call) and callee_name(statement.iter) == "range"
            return Origin.PLAIN if counts else Origin.OTHER
        if (
            isinstance(value, ast.Tuple)
            and len(targets) == 1
            and isinstance(targets[0], ast.Tuple)
            and len(targets[0].elts) == len(value.elts)
        ):
            pairs = zip(targets[0].elts, value.elts, strict=True)
            targets, value = next(([t], v) for t, v in pairs if binds(name, t))
        if value is None or len(targets) > 1 or not isinstance(targets[0], ast.Name):
            return Origin.OTHER
        return self._of_value(value, (name, statement, write), depth)

    def _of_value(
        self, value: ast.expr, at: tuple[str, ast.stmt, ast.stmt] | None, depth: int
    ) -> Origin | None:
        is_view = False
        while (inner := self._passed_on(value)) is not None:
            value, is_view = inner, True
        if is_view and self.has(_GRADIENTS_OFF):
            return Origin.OTHER
        if isinstance(value, ast.Name):
            if at and value.id == at[0]:
                return None
            if at is None or depth == _LONGEST_CHAIN:
                return Origin.OTHER
            found = (
                self.origin(value.id, at[2], at[1], depth + 1)
                if position(at[1]) < position(at[2])
                and not self._is_rebound(value.id, at[1], at[2])
                else Origin.OTHER
            )
            return Origin.OTHER if found is Origin.CONTAINER and is_view else found
        if is_number(value) or isinstance(value, ast.JoinedStr):
            return Origin.PLAIN
        if isinstance(
            value, ast.List | ast.Dict | ast.Tuple | ast.Set | ast.ListComp | ast.DictComp
        ):
            return Origin.OTHER if is_view else Origin.CONTAINER
        if isinstance(value, ast.BinOp) and any(
            isinstance(side, ast.List | ast.Tuple | ast.ListComp)
            for side in (value.left, value.right)
        ):
            return Origin.OTHER if is_view else Origin.CONTAINER
        if isinstance(value, ast.IfExp):
            sides = [
                self._of_value(side, at, depth) or Origin.OTHER
                for side in (value.body, value.orelse)
            ]
            return Origin.OTHER if is_view else max(sides, key=lambda origin: origin.value)
        if isinstance(value, ast.BinOp | ast.UnaryOp | ast.Compare):
            return (
                Origin.OTHER
                if isinstance(getattr(value, "op", None), ast.Pow | ast.UAdd)
                else Origin.FRESH
            )
        found = self._of_call(value) if isinstance(value, ast.Call) else Origin.OTHER
        return Origin.OTHER if found is Origin.CONTAINER and is_view else found

    def _is_rebound(self, name: str, start: ast.stmt, end: ast.stmt) -> bool:
        between = (
            s
            for s in self._statements_naming(name)
            if position(start) < position(s) < position(end)
        )
        return any(binds(name, target) for s in between for target in getattr(s, "targets", ()))

    def _passed_on(self, value: ast.expr) -> ast.expr | None:
        """The tensor that `value` is an ordinary view of, or perhaps the same as."""
        if isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice | ast.Tuple):
            return value.value
        if not (isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute)):
            return None
        if (operation := self._layer_operation(value) or value.func.attr) not in PASS_ON:
            return None
        if is_library(value.func.value) or self._layer_operation(value):
            return (
                value.args[0]
                if value.args and not any(k.arg == "inplace" for k in value.keywords)
                else None
            )
        return (
            value.func.value
            if operation != "dropout" and getattr(value.func.value, "id", "") != "self"
            else None
        )

    def _layer_operation(self, call: ast.Call) -> str | None:
        if getattr(getattr(call.func, "value", None), "id", "") != "self":
            return None
        layers = set()
        for built in self._assigned(callee_name(call)):
            is_plain = (
                isinstance(built, ast.Call)
                and is_library(getattr(built.func, "value", built))
                and not any(k.arg == "inplace" for k in built.keywords)
            )
            layers.add(callee_name(built) if isinstance(built, ast.Call) and is_plain else "")
        kind = LAYERS.get(layers.pop()) if len(layers) == 1 else None
        return (
            kind.operation
            if kind and (kind.inplace_position is None or kind.operation == "dropout")
            else None
        )

    def _of_call(self, call: ast.Call) -> Origin:
        name, receiver = callee_name(call), getattr(call.func, "value", None)
        if (
            getattr(root_of(call), "id", "") in _PLAIN_MODULES
            or name in _TEXT_METHODS
            or name == "numpy"
        ):
            return Origin.PLAIN
        if name in _CONTAINERS and (
            receiver is None or not call.args or name[0].isupper() or name == "defaultdict"
        ):
            return Origin.CONTAINER
        if getattr(receiver, "id", "") == "self":
            name = self._layer_operation(call) or ""
        elif receiver is None or (
            name not in NEW_METHODS and not is_library(receiver) and name not in _TENSOR_METHODS
        ):
            return Origin.OTHER
        is_leaf = any(
            keyword.arg in ("requires_grad", "inplace", "out", None) for keyword in call.keywords
        )
        return Origin.FRESH if name in _MAKE_NEW and not is_leaf else Origin.OTHER


_GRADIENTS_OFF = AnyOf("no_grad", "inference_mode", "set_grad_enabled")
_TENSOR_METHODS = frozenset(
    "clone repeat sum mean masked_fill gather clamp index_select cumsum abs eq ne matmul".split()
)


def _is_counter(name: str, write: ast.AugAssign, origins: list[Origin]) -> bool:
    """It starts as a plain number, and this adds or takes a whole one."""
    is_step = (
        isinstance(write.op, ast.Add | ast.Sub) and type(getattr(write.value, "value", None)) is int
    )
    return is_step and binds(name, write.target) and Origin.PLAIN in origins


def _may_make_tensor(name: str, statement: ast.stmt) -> bool:
    """`total = 0` becomes a tensor by `total += loss`."""
    return (
        isinstance(statement, ast.AugAssign)
        and binds(name, statement.target)
        and not is_number(statement.value)
    )
