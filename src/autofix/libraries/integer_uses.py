"""The uses of a number that refuse a float: sizes, counts and the bounds of slices."""

from __future__ import annotations

import ast

from autofix.rules.facts import Facts
from autofix.semantic.module import Site
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import call_with, last_name, method, subscript_by

_MOST_ASSIGNMENTS = 2
_TAKE_REAL_SLICES = ("mgrid", "ogrid", "r_", "c_", "s_", "index_exp", "loc")
_LIBRARIES_WITH_REAL_SLICES = ("pydub", "moviepy", "xarray")
_SIZE_KEYWORDS = frozenset(
    """in_channels out_channels in_features out_features num_features groups kernel_size stride
    padding dilation input_size hidden_size""".split()
)
_FACTORIES = (
    *(f"torch.{name}" for name in ("zeros", "ones", "empty", "rand", "randn")),
    *(f"numpy.{name}" for name in ("zeros", "ones", "empty")),
)
_SIZES = {
    ("builtins.range", "builtins.xrange", "torch.nn.Conv", "torch.nn.MaxPool"): 8,
    ("torch.nn.AvgPool", "torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN"): 3,
    ("torch.nn.Linear", "torch.nn.Embedding", "torch.nn.GroupNorm"): 2,
    ("torch.nn.BatchNorm", "torch.nn.InstanceNorm"): 1,
    ("torch.nn.ReflectionPad", "torch.nn.ReplicationPad", "torch.nn.ZeroPad"): 1,
}
"""How many of the leading arguments are sizes, by the start of the function's name."""


def must_be_integer(value: Site, facts: Facts, depth: int = 0) -> bool:
    """Whether the source shows that the code raises if the expression gives a float."""
    match user := value.module.parent(value.node):
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()):
            return must_be_integer(value.at(user), facts, depth)
        case ast.Assign() if depth < _MOST_ASSIGNMENTS:
            reads = (r for r in facts.readers(value) if facts.defuse.reaches(value, r).is_yes)
            ends = [r for r in reads if r != value and must_be_integer(r, facts, depth + 1)]
            return bool(ends) and facts.about(value).is_meant_for(value.node, ends).is_yes
    if not _refuses_floats(value, facts.about(value)):
        return False
    typed = value.node if isinstance(value.node, ast.expr) else None
    return facts.is_guarded(value, errors=["TypeError"], typed=typed).is_no


def _refuses_floats(use: Site, facts: Facts) -> bool:
    user = facts.parent(use.node)
    if subscript := subscript_by(use):
        if isinstance(user, ast.Slice):
            return not _takes_real_slices(subscript.value, facts)
        # A dict takes any key, but one that is computed from the length is a position.
        calls = (part for part in ast.walk(use.node) if isinstance(part, ast.Call))
        return f"len({ast.unparse(subscript.value)})" in map(ast.unparse, calls)
    if isinstance(user, ast.Tuple | ast.List):
        use = use.at(user)
    if not (call := call_with(use)):
        return False
    name = facts.callee(call)
    if isinstance(keyword := facts.parent(use.node), ast.keyword):
        return keyword.arg in _SIZE_KEYWORDS and name.startswith("torch.nn.")
    if not name:
        return _is_shaping_method(call, facts)
    counts = (count for starts, count in _SIZES.items() if name.startswith(starts))
    return name in _FACTORIES or use.node in call.args[: next(counts, 0)]


def _takes_real_slices(owner: ast.expr, facts: Facts) -> bool:
    name = facts.library_name(owner) or last_name(owner)
    if name.rpartition(".")[2] in _TAKE_REAL_SLICES:
        return True
    if not facts.references.is_named("__getitem__", *_LIBRARIES_WITH_REAL_SLICES):
        return False
    value = facts.value(owner)
    if facts.references.is_named(*_LIBRARIES_WITH_REAL_SLICES):
        return not value.present.is_a("list", "tuple", "str", "array", "tensor").is_yes
    classes = (each.made_at for each in value.possibilities if each.kind == "instance")
    return any(cls and facts.classes.member(cls, "__getitem__") for cls in classes)


def _is_shaping_method(call: ast.Call, facts: Facts) -> bool:
    """Other objects have methods of these names too: a 3D plot's `view` takes angles."""
    name = method(call)
    if name not in ("reshape", "view", "narrow", "chunk") or is_of_self(call.func):
        return False
    is_likely = name == "reshape" or bool(facts.occurrences("torch"))
    return is_likely and not facts.references.definitions(name, facts.file).items
