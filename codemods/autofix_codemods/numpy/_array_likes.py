"""The classes that look like arrays, and kept the methods that arrays lost."""

import ast

from autofix.codemod import Facts

KEEP_THEIRS = ("numpy.ma.", "numpy.matrix", "numpy.asmatrix", "numpy.dtype", "svgwrite.")
_GIVE_PLAIN_ARRAYS = ("filled", "compressed", "data", "mask", "A", "A1", "getA")


def derives_from_another_class(node: ast.expr, method: str, facts: Facts, depth: int = 6) -> bool:
    """Items, views and sums of a masked array or a matrix are of that class too."""
    sources: list[ast.expr] = []
    match node:
        case ast.Attribute(_, "dtype"):
            return True
        case ast.Attribute(value, name) | ast.Call(ast.Attribute(value, name)) if not (
            facts.library_name(value)
        ):
            viewed_as = getattr(node, "args", []) if name == "view" else []
            sources = [] if name in _GIVE_PLAIN_ARRAYS else [value, *viewed_as]
        case ast.Subscript(value) | ast.Call(value):
            sources = [value]
        case ast.BinOp(left, _, right):
            sources = [left, right]
        case _ if dotted := facts.library_name(node):
            return dotted.startswith(KEEP_THEIRS) and (method == "ptp") != (dotted == "numpy.dtype")
        case ast.Name():
            sources = facts.assigned_values(node)
    return depth > 0 and any(
        derives_from_another_class(each, method, facts, depth - 1) for each in sources
    )
