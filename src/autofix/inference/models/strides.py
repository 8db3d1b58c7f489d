"""Which results take their strides from a transposed operand, and which reshapes are views."""

from __future__ import annotations

import ast
import re
from itertools import pairwise
from typing import Literal

from autofix.inference.values import AbstractObject, Arguments, Const, constant
from autofix.semantic.module import Site
from autofix.semantic.syntax import literal

_REORDERS = frozenset({"t", "T", "transpose", "permute"})
_BROADCASTS = frozenset({"expand", "expand_as", "unsqueeze", "view", "reshape"})
_ELEMENTWISE = frozenset(
    """eq ne lt le gt ge add sub mul div pow neg abs exp log sqrt sigmoid tanh relu clamp sin cos
    clone float double half long int byte bool to type type_as""".split()
)
_LONGEST_CHAIN = 12
_CHANNELS_LAST = (0, 2, 3, 1)
_AXIS = r"[^\W\d]\w*|\.\.\."

KeepsView = Literal["always", "for one sample"] | None


def keeps_view(piece: AbstractObject, name: str, arguments: Arguments) -> KeepsView:
    """Whether `reshape` or `flatten` merges only axes that the strides of a piece let it merge."""
    axis = piece.cut_axis
    if name == "flatten":
        first = constant(arguments.value(1, "start_dim") or Const(0))
        last = constant(arguments.value(2, "end_dim") or Const(-1))
        if piece.layout == "permuted":
            return "for one sample" if (first, last) == (0, 1) else None
        if type(first) is not int or axis is None:
            return None
        is_before = axis == -1 and last == -2
        return "always" if 0 < axis <= first or is_before else None
    sizes = [each.site.node for each in arguments.positional[1:] if each.site]
    if name != "reshape" or len(sizes) < 2 or arguments.more:
        return None
    is_free = [constant(each.value) == -1 for each in arguments.positional[1:]]
    is_product = isinstance(sizes[0], ast.BinOp) and isinstance(sizes[0].op, ast.Mult)
    if piece.layout == "permuted":
        # The heads of an attention layer go into the batch axis.
        return "for one sample" if len(sizes) == 3 and is_product else None
    if axis == -1 and len(sizes) == 2 and (is_free[0] or is_product) and not is_free[1]:
        return "always"  # The leading axes become rows.
    return "always" if axis == 1 and is_free[-1] and not is_product else None


def keeps_permuted_view(obj: AbstractObject, name: str, arguments: Arguments) -> bool:
    """Whether it turns a permuted feature map into tokens, or tokens into a feature map."""
    source = obj.inputs[0] if obj.is_view and obj.inputs else None
    if not (source and obj.site and is_packed(source)) or arguments.more:
        return False
    match obj.site.node:
        case ast.Call(ast.Attribute(_, "permute"), axes):
            order = tuple(map(literal, axes))
        case ast.Call(ast.Attribute(_, "transpose")) if source.rank == 3:
            order = (0, 2, 1)
        case _:
            return False
    given = arguments.positional[1:]
    if name == "flatten":
        return order == _CHANNELS_LAST and [constant(each.value) for each in given] == [1, 2]
    factors = [_factors(each.site.node) if each.site else 0 for each in given]
    if order == _CHANNELS_LAST and factors == [1, 2, 1]:
        # A fixed last size, as for boxes, takes only some of the channels.
        last = given[2].site and literal(given[2].site.node)
        return type(last) is not int or last == -1
    return order == (0, 2, 1) and factors == [1, 1, 1, 1]


def _factors(size: ast.AST) -> int:
    match size:
        case ast.BinOp(left, ast.Mult(), right):
            return _factors(left) + _factors(right)
    return 1


def is_packed(obj: AbstractObject) -> bool:
    return obj.layout == "dense" and not reordered_at(obj)


def einops_merges_neighbours(pattern: str) -> bool:
    """Whether each group that a pattern merges has its axes side by side in the input."""
    before, _, after = pattern.partition("->")
    neighbours = set(pairwise(re.findall(_AXIS, before)))
    merged = (re.findall(_AXIS, each) for each in re.findall(r"\([^)]*\)", after))
    return all(neighbours.issuperset(pairwise(group)) for group in merged)


def einops_keeps_view(piece: AbstractObject, pattern: str) -> KeepsView:
    """The same for a pattern that merges axes, of which the first is taken to be the batch."""
    before, _, after = pattern.partition("->")
    groups = [re.findall(_AXIS, each) for each in re.findall(rf"\([^)]*\)|{_AXIS}", before)]
    order = [axis for group in groups for axis in group]
    cut = piece.cut_axis
    if cut is None or not -len(groups) <= cut < len(groups) or not groups[cut]:
        return None
    neighbours = {pair for pair in pairwise(order) if pair[1] != groups[cut][0]}
    merged = [re.findall(_AXIS, each) for each in re.findall(r"\([^)]*\)", after)]
    if all(neighbours.issuperset(pairwise(group)) for group in merged):
        return "always"
    others = ([axis for axis in group if axis != order[0]] for group in merged)
    return "for one sample" if all(neighbours.issuperset(pairwise(g)) for g in others) else None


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
