"""Which results take their strides from a transposed operand."""

from __future__ import annotations

import ast

from autofix.inference.values import AbstractObject
from autofix.semantic.module import Site

_REORDERS = frozenset({"t", "T", "transpose", "permute"})
_BROADCASTS = frozenset({"expand", "expand_as", "unsqueeze", "view", "reshape"})
_ELEMENTWISE = frozenset(
    """eq ne lt le gt ge add sub mul div pow neg abs exp log sqrt sigmoid tanh relu clamp sin cos
    clone float double half long int byte bool to type type_as""".split()
)
_LONGEST_CHAIN = 12


def reordered_at(obj: AbstractObject) -> Site | None:
    """The transposition whose strides an elementwise result, or a slice of one, has kept."""
    is_computed = False
    for _ in range(_LONGEST_CHAIN):
        sources = [obj.cast_of] if obj.cast_of else list(obj.inputs)
        if not obj.site or not sources:
            return None
        name = _operation(obj.site.node)
        if name in _REORDERS:
            # A second transposition may undo the first.
            is_twice = sources[0].layout != "dense" or reordered_at(sources[0])
            return obj.site if is_computed and not is_twice else None
        if name != "slice" and name not in _ELEMENTWISE:
            return None
        is_computed |= name != "slice"
        # The first operand that is not broadcast decides; `inputs` lists the last one first.
        full = [s for s in sources if not s.site or _operation(s.site.node) not in _BROADCASTS]
        obj = (full or sources)[-1]
    return None


def _operation(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript):
        axes = getattr(node.slice, "elts", [node.slice])
        if any(isinstance(axis, ast.Constant) and axis.value is None for axis in axes):
            return "unsqueeze"
        return "slice" if all(isinstance(axis, ast.Slice) for axis in axes) else ""
    if isinstance(node, ast.Compare | ast.UnaryOp | ast.BinOp):
        return "" if isinstance(getattr(node, "op", None), ast.MatMult) else "add"
    return str(getattr(getattr(node, "func", node), "attr", ""))
