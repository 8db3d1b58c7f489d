"""Whether a write reads from the memory that it overwrites."""

from __future__ import annotations

import ast

from autofix.inference.events import Write
from autofix.inference.values import references

_ELEMENTWISE = frozenset({"copy", "add", "sub", "mul", "div", "pow"})


def with_source(write: Write) -> bool | None:
    """True if it raises or gives wrong numbers, False if only the order of copying saves it."""
    sources = references(write.value.value if write.value else None)
    is_view = any(s.obj.meta is write.ref.obj.meta and s.obj.is_view for s, _ in sources)
    if not is_view or write.operation not in _ELEMENTWISE:
        return None
    assert write.value is not None
    read = write.value.site.node if write.value.site else None
    written = _target(write)
    if read is None or written is None:
        return None
    view = sources[0][0].obj
    if isinstance(read, ast.Name) and view.site and write.ref.obj in view.inputs:
        read = view.site.node  # The view was given a name first.
    if ast.dump(_loaded(written)) == ast.dump(_loaded(_beneath(read))):
        # The whole tensor takes a part of itself, or its transpose.
        return True if not isinstance(read, ast.Subscript) or _is_proper_part(read) else None
    if not (isinstance(read, ast.Subscript) and isinstance(written, ast.Subscript)):
        return None
    if ast.dump(read.value) != ast.dump(written.value):
        return None
    axes = list(zip(_axes(written), _axes(read), strict=False))
    differing = [i for i, (a, b) in enumerate(axes) if ast.dump(a) != ast.dump(b)]
    if len(differing) != 1:
        return None
    target, origin = axes[differing[0]]
    if write.operation != "copy" and _is_whole(target) and _is_part(origin):
        return True
    if _is_shifted(target, origin):
        return True
    if _is_shifted(origin, target):
        # Along the first axis torch notices. Along another, a CPU happens to copy in a safe order.
        return differing[0] == 0
    return None


def _target(write: Write) -> ast.expr | None:
    node = write.site.node
    if isinstance(node, ast.AugAssign):
        return node.target
    if isinstance(node, ast.Assign):
        return node.targets[0]
    return getattr(node.func, "value", None) if isinstance(node, ast.Call) else None


def _loaded(node: ast.AST) -> ast.AST:
    return ast.parse(ast.unparse(node), mode="eval")


def _beneath(view: ast.AST) -> ast.AST:
    """The `x` of `x[0]`, `x.T` or `x.t()`."""
    if isinstance(view, ast.Subscript) or (
        isinstance(view, ast.Attribute) and view.attr in ("T", "mT")
    ):
        return view.value
    if (
        isinstance(view, ast.Call)
        and isinstance(view.func, ast.Attribute)
        and view.func.attr in ("t", "transpose")
    ):
        return view.func.value
    return ast.Constant(None)


def _axes(subscript: ast.Subscript) -> list[ast.expr]:
    return subscript.slice.elts if isinstance(subscript.slice, ast.Tuple) else [subscript.slice]


def _is_proper_part(subscript: ast.Subscript) -> bool:
    return any(
        (axis.lower or axis.upper)
        if isinstance(axis, ast.Slice)
        else getattr(axis, "value", 0) not in (None, ...)
        for axis in _axes(subscript)
    )


def _is_whole(axis: ast.expr) -> bool:
    return isinstance(axis, ast.Slice) and not (axis.lower or axis.upper or axis.step)


def _is_part(axis: ast.expr) -> bool:
    """One position, which is broadcast over the rest."""
    return ast.unparse(axis) in (":1", "0:1")


def _is_shifted(later: ast.expr, earlier: ast.expr) -> bool:
    """As `k:` is to `:-k`, or `1:n` to `:n - 1`. Halves, as `n:` and `:n`, do not overlap."""
    if not (isinstance(later, ast.Slice) and isinstance(earlier, ast.Slice)):
        return False
    if (
        later.step
        or earlier.step
        or later.lower is None
        or getattr(earlier.lower or ast.Constant(0), "value", None) != 0
    ):
        return False
    end = earlier.upper
    if isinstance(end, ast.UnaryOp) and isinstance(end.op, ast.USub) and later.upper is None:
        return ast.dump(end.operand) == ast.dump(later.lower)
    if isinstance(end, ast.BinOp) and isinstance(end.op, ast.Sub):
        return ast.dump(end.right) == ast.dump(later.lower)
    return False
