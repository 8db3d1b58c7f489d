"""What the code near an expression suggests about its dtype, found without the interpreter.

Inference is slow, and `/`, `-` and `~` are everywhere. A hint tells where inference is worth
asking. It never proves anything.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Literal

from autofix.inference.flows import Flows
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import OPERATIONS, POSITIONS
from autofix.semantic.arguments import bind, default_of
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import DefUse, assigned_whole, reaching
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.names import Names
from autofix.semantic.references import is_of_self
from autofix.semantic.slicing import backward_slice
from autofix.semantic.syntax import last_name, literal

Hint = Literal["bool", "byte", "integer", "float", "outside"]
"""What decides a dtype. The hint `outside` stands for a caller, a callee or another file."""
_Step = tuple[Hint | None, Sequence[ast.AST]]

_BY_NAME: dict[str, Hint] = {
    **{name: "bool" for name, row in OPERATIONS.items() if row.dtype == "bool"},
    **{name: "float" for name, row in OPERATIONS.items() if row.dtype == "floating"},
    **dict.fromkeys("norm mean std var softmax log_softmax matmul bmm".split(), "float"),
    **dict.fromkeys("rand randn zeros ones eye linspace".split(), "float"),
    **dict.fromkeys(["arange", "randint", "randperm", *POSITIONS - {"max", "min"}], "integer"),
}
_BY_DTYPE: dict[str, Hint] = {"bool": "bool", "uint8": "byte"}
_AXES = ("axis", "d", "dim", "dimension")
_GIVE_NO_TENSOR = ("size", "dim", "numel", "item", "tolist", "numpy")
_HOLD_THEIR_ARGUMENTS = ("dict", "enumerate", "iter", "list", "next", "tuple", "zip")
_TAKE_ANY_DTYPE = ("type_as", "tensor", "as_tensor", "from_numpy", "full")


def dtype_hints(start: Site, defuse: DefUse, names: Names) -> set[Hint]:
    """The hints of the operands that pass their dtype on. A float one rules `outside` out."""
    hints: set[Hint | None] = set()

    def operands(site: Site) -> Sequence[ast.AST]:
        hint, found = _step(site, names)
        hints.add(hint)
        return found

    backward_slice(start, defuse, operands)
    return {hint for hint in hints if hint and not (hint == "outside" and "float" in hints)}


def distant_hints(start: Site, flows: Flows) -> Iterator[Hint]:
    """The hints in other functions too. `outside` remains where any dtype may come in."""
    step_at = cache(partial(_step, names=flows.names))
    for step, _ in flows.slice(start, lambda site: step_at(site)[1], into_callees=True):
        called = last_name(step.node.func) if isinstance(step.node, ast.Call) else ""
        if isinstance(step.node, ast.Module) or called in _TAKE_ANY_DTYPE:
            yield "outside"
        elif (hint := step_at(step)[0]) and hint != "outside":
            yield hint


def _step(site: Site, names: Names) -> _Step:
    match node := site.node:
        case ast.Compare():
            return "bool", []
        case ast.BinOp(op=ast.Div()) | ast.Constant(float()):
            return "float", []
        case ast.BinOp(one, _, other) | ast.IfExp(_, one, other):
            return None, [one, other]
        case ast.UnaryOp(_, inner) | ast.Subscript(inner) | ast.ListComp(inner):
            return None, [inner]
        case ast.Starred(inner) | ast.GeneratorExp(inner) | ast.DictComp(_, inner):
            return None, [inner]
        case ast.Attribute(inner, "data" | "T" | "values" | "indices"):
            return None, [inner]
        case ast.Tuple(items) | ast.List(items) | ast.BoolOp(_, items) | ast.Dict(_, items):
            return None, items
        case ast.Call():
            return _call(node, names.library_name(site.module, node.func) or "")
        case ast.Attribute(_, "shape" | "ndim"):
            pass
        case ast.Name() if not names.library_name(site.module, node):
            bound = reaching(site.module, node)
            is_given = any(each.alias or _may_take_tensor(site.at(each.node)) for each in bound)
            if is_given or not bound:
                return "outside", []
        case ast.Attribute(_, name) if not names.library_name(site.module, node):
            stored = list(_stored(site, name))
            return None if stored else "outside", stored
    return None, []


def _call(call: ast.Call, function: str) -> _Step:
    name = last_name(call.func)
    if function.startswith("builtins.") and name in _HOLD_THEIR_ARGUMENTS:
        return None, [*call.args, *(each.value for each in call.keywords)]
    if (function and not function.startswith("torch.")) or name in _GIVE_NO_TENSOR:
        return None, []
    given = bind(call, "dtype=, *args, **rest" if name in ("to", "type") else "*, dtype=, *a, **k")
    written = last_name(given.get("dtype")) if given else ""
    if dtype := dtypes.named(f"torch.{written}") or dtypes.named(f"torch.{name}"):
        return _BY_DTYPE.get(dtype, "integer" if dtypes.is_integral(dtype) else "float"), []
    if written.endswith("dtype") and name in ("to", "type"):
        return None, []  # The cast is to a model's dtype, whatever the callers pass.
    if name in _BY_NAME:
        return _BY_NAME[name], []
    match call.func:
        case _ if name in _TAKE_ANY_DTYPE:
            pass
        case _ if function:
            return _position_hint(name, call.args[1:]), call.args[:1]
        case ast.Attribute(receiver) if last_name(receiver) != "self":
            return _position_hint(name, call.args), [receiver]
    return "outside", []


def _position_hint(name: str, arguments: Sequence[ast.expr]) -> Hint | None:
    """`max` and `min` give positions along an axis, but not when they compare two tensors."""
    axes = (each for each in arguments if type(literal(each)) is int or last_name(each) in _AXES)
    return "integer" if name in POSITIONS and any(axes) else None


def _may_take_tensor(binding: Site) -> bool:
    """Holds for a parameter, unless its default is a number or a string."""
    if not isinstance(binding.node, ast.arg):
        return False
    around = binding.module.ancestors(binding.node)
    function = next(up for up in around if isinstance(up, FunctionNode | ast.Lambda))
    return not isinstance(literal(default_of(binding.node, function)), int | float | str)


def _stored(read: Site, name: str) -> Iterator[ast.AST]:
    """What this file, or for `self` this class, assigns to an attribute of that name."""
    owner = Classes.around(read) if is_of_self(read.node) else None
    for node in read.module.occurrences(name, owner.node if owner else None):
        if isinstance(node, ast.Attribute) and (value := assigned_whole(read.at(node))):
            yield value.node
