"""Whether a write reads from the memory that it overwrites."""

from __future__ import annotations

import ast

from autofix.inference.events import Write
from autofix.inference.values import references
from autofix.semantic.module import Site

_ELEMENTWISE = frozenset({"copy", "add", "sub", "mul", "div", "pow"})


def with_selection(write: Write) -> Site | None:
    """The index or the value of a store like `x[picked] = y` that is the written tensor itself.

    Torch refuses both, except that it can fill a mask's own positions with a single number.
    """
    value, target = write.value, _target(write)
    if write.operation != "index_put" or not value or not isinstance(target, ast.Subscript):
        return None
    sources = [ref.obj for ref, _ in references(value.value)]
    whole = write.ref.obj
    if not sources or any(each.kind != "tensor" or each.is_scalar for each in sources):
        return None
    if isinstance(target.value, ast.Name) and ast.unparse(target.slice) == target.value.id:
        return write.site.at(target.slice)
    is_whole = whole.layout == "dense" and not isinstance(target.slice, ast.Tuple)
    return value.site if is_whole and whole in sources else None


def with_source(write: Write) -> bool | None:
    """Gives True for an overlap that fails, False for one that works by luck, and else None."""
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
    bases = (write.ref.obj, *(write.ref.obj.inputs if write.index else ()))
    if isinstance(read, ast.Name) and view.site and any(each in view.inputs for each in bases):
        read = view.site.node  # The view was given a name first.
    if ast.unparse(written) == ast.unparse(_beneath(read)):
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
    match write.site.node:
        case ast.AugAssign(target) | ast.Assign([target, *_]) | ast.Call(ast.Attribute(target)):
            return target
    return None


def _beneath(view: ast.AST) -> ast.AST:
    """The `x` of `x[0]`, `x.T` or `x.t()`."""
    match view:
        case ast.Subscript(base) | ast.Attribute(base, "T" | "mT"):
            return base
        case ast.Call(ast.Attribute(base, "t" | "transpose")):
            return base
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
    """Whether it takes the first position, which is then broadcast over the rest."""
    match axis:
        case ast.Slice(None | ast.Constant(0), ast.Constant(1), None):
            return True
    return False


def _is_shifted(later: ast.expr, earlier: ast.expr) -> bool:
    """Whether they are like `k:` and `:-k`, or `1:n` and `:n - 1`. Halves do not overlap."""
    match later, earlier:
        case ast.Slice(ast.expr() as start, end, None), ast.Slice(
            None | ast.Constant(0), stop, None
        ):
            match stop, end:
                case (ast.UnaryOp(ast.USub(), shift), None) | (ast.BinOp(_, ast.Sub(), shift), _):
                    return ast.dump(shift) == ast.dump(start)
    return False
