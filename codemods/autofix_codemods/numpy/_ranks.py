"""How many axes an array has, where the call that makes it says so."""

import ast

from autofix.codemod import Facts, method
from autofix_codemods._written import written

# The position and keyword of the argument that gives the shape.
_SHAPED = {
    **{f"numpy.{name}": (0, "shape") for name in ("zeros", "ones", "empty", "full")},
    **{f"numpy.random.{name}": (0, "size") for name in ("random", "random_sample")},
    **{f"numpy.random.{name}": (2, "size") for name in ("randint", "uniform", "normal", "beta")},
    "numpy.random.binomial": (2, "size"),
    "numpy.random.choice": (1, "size"),
    "numpy.reshape": (1, "shape"),
}
_BLANK = ("numpy.zeros", "numpy.ones", "numpy.empty")
_FIXED = {
    **{f"numpy.{name}": 1 for name in ("arange", "flatnonzero", "ravel", "unique", "frombuffer")},
    **{f"numpy.{name}": 2 for name in ("eye", "identity", "argwhere", "outer")},
}
_ELEMENTWISE = {f"numpy.{name}" for name in ("sqrt", "exp", "log", "abs", "sin", "cos", "floor")}
MAKERS = {name.rpartition(".")[2].encode() for name in (*_SHAPED, *_FIXED)} | {
    b"rand",
    b"randn",
    b"array",
    b"asarray",
    b"where",
    b"nonzero",
}
"""A file without any of these words shows no array's axes."""


def rank(node: ast.expr, facts: Facts, depth: int = 0) -> int | None:
    """None unless it is surely a NumPy array, and with so many axes."""
    if depth > 8:
        return None
    if isinstance(node, ast.Name) and _is_reshaped_in_place(node.id, facts):
        return None
    match node := written(node, facts):
        case ast.BinOp(left, op, right) if not isinstance(op, ast.MatMult):
            ranks = [
                0 if isinstance(side, ast.Constant) else rank(side, facts, depth + 1)
                for side in (left, right)
            ]
            return None if None in ranks else max(filter(None, ranks), default=None)
        case ast.Subscript(owner, ast.Constant(int())) if _gives_positions(owner, facts):
            return 1
        case ast.Subscript(owner, index) if axes := rank(owner, facts, depth + 1):
            parts = index.elts if isinstance(index, ast.Tuple) else [index]
            taken = [part for part in parts if not isinstance(part, ast.Slice)]
            is_plain = all(type(getattr(part, "value", None)) is int for part in taken)
            return axes - len(taken) if is_plain else None
        case ast.Call():
            return _of_call(node, facts, depth)
    return None


def sizes(node: ast.expr, facts: Facts, depth: int = 0) -> list[str]:
    """The lengths of the axes as they are written, or nothing if the source does not show them."""
    match node := written(node, facts):
        case _ if depth > 8:
            return []
        case ast.BinOp(left, _, right):
            return max((sizes(side, facts, depth + 1) for side in (left, right)), key=len)
        case ast.List(items) | ast.Tuple(items) if items:
            return [str(len(items)), *sizes(items[0], facts, depth + 1)]
        case ast.Call(_, [first, *_] as given):
            name = facts.callee(node)
            if name in ("numpy.array", "numpy.asarray", "numpy.stack"):
                return sizes(first, facts, depth + 1)
            if name in ("numpy.eye", "numpy.identity"):
                return [ast.unparse(first)] * 2
            if name in _SHAPED and _SHAPED[name][0] == 0:
                given = [first]
            elif method(node) not in ("reshape", "rand", "randn") or name == "numpy.reshape":
                return []
            return [ast.unparse(size) for size in getattr(written(first, facts), "elts", given)]
    return []


def _is_reshaped_in_place(name: str, facts: Facts) -> bool:
    module = facts.module
    lines = (module.source.lines[n - 1] for n in module.lines_holding([".shape = ", ".resize("]))
    return any(f"{name}.shape = " in line or f"{name}.resize(" in line for line in lines)


def _of_call(call: ast.Call, facts: Facts, depth: int) -> int | None:
    name, arguments = facts.callee(call), call.args
    if any(isinstance(argument, ast.Starred) for argument in arguments):
        return None
    # A record is one element, but takes a whole row.
    dtypes = (written(k.value, facts) for k in call.keywords if k.arg == "dtype")
    if any(k.arg == "ndmin" for k in call.keywords) or any(
        isinstance(dtype, ast.List | ast.Dict | ast.Tuple) or facts.callee(dtype) == "numpy.dtype"
        for dtype in (*dtypes, *(written(each, facts) for each in arguments[1:2] if name in _BLANK))
    ):
        return None
    if name in _SHAPED:
        position, keyword = _SHAPED[name]
        shapes = [
            *arguments[position : position + 1],
            *(k.value for k in call.keywords if k.arg == keyword),
        ]
        return _length(shapes[0], facts) if shapes else None
    if name in ("numpy.random.rand", "numpy.random.randn"):
        return len(arguments) or None
    if name in ("numpy.array", "numpy.asarray") and arguments:
        return _nesting(written(arguments[0], facts)) or None
    if name in _ELEMENTWISE and arguments:
        return rank(arguments[0], facts, depth + 1)
    if name == "numpy.stack" and arguments:
        items = written(arguments[0], facts)
        first = getattr(items, "elt", None) or next(iter(getattr(items, "elts", [])), None)
        inner = rank(first, facts, depth + 1) if first else None
        return inner and inner + 1
    if isinstance(call.func, ast.Attribute) and (axes := rank(call.func.value, facts, depth + 1)):
        if method(call) == "reshape" and arguments:
            return len(arguments) if len(arguments) > 1 else _length(arguments[0], facts)
        if any(k.arg == "keepdims" and getattr(k.value, "value", 0) for k in call.keywords):
            return axes
        return {"astype": axes, "copy": axes, "ravel": 1, "flatten": 1}.get(method(call))
    return (
        None
        if any(k.arg == "axis" or (k.arg or "").startswith("return_") for k in call.keywords)
        else _FIXED.get(name)
    )


def _gives_positions(node: ast.expr, facts: Facts) -> bool:
    call = written(node, facts)
    return (
        facts.callee(call) in ("numpy.where", "numpy.nonzero")
        and len(getattr(call, "args", [])) == 1
    )


def _length(shape: ast.expr, facts: Facts) -> int | None:
    shape = written(shape, facts)
    if isinstance(shape, ast.Tuple | ast.List):
        return None if any(isinstance(e, ast.Starred) for e in shape.elts) else len(shape.elts)
    return 1 if isinstance(shape, ast.Constant) and type(shape.value) is int else None


def _nesting(node: ast.expr) -> int | None:
    if isinstance(node, ast.List | ast.Tuple) and node.elts:
        inner = _nesting(node.elts[0])
        return None if inner is None else inner + 1
    return 0 if isinstance(getattr(node, "operand", node), ast.Constant) else None
