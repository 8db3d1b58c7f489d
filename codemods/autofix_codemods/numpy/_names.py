"""Plainer edits for calls of NumPy's removed names."""

import ast

from autofix.codemod import (
    Call,
    Code,
    Edit,
    Facts,
    Symbol,
    bind,
    call_on,
    called,
    change_call,
    literal,
    method,
    replace,
)

FLOATS = ("float", "float_", "float16", "float32", "float64", "double", "single", "half")
REDUCTIONS = ("any", "all", "sum", "mean")


def flat_isin(use: ast.expr, facts: Facts) -> Edit | None:
    if (call := called(use, facts)) is None:
        return None
    keywords = {"ar1": "element", "ar2": "test_elements"}
    flat = None if _needs_no_ravel(call, facts) else Code("$call.ravel()")
    return change_call(call, callee=Symbol("numpy.isin"), rename=keywords, around=flat)


def _needs_no_ravel(call: ast.Call, facts: Facts) -> bool:
    """Whether the result is flat already, or is reduced as a whole."""
    outer = call_on(facts.site(call))
    if outer and method(outer) in REDUCTIONS and not (outer.args or outer.keywords):
        return True
    match facts.parent(call):
        case ast.Call(_, [only], []) as outer if only is call:
            home, _, name = facts.callee(outer).rpartition(".")
            if home == "numpy" and name in (*REDUCTIONS, "count_nonzero", "flatnonzero"):
                return True
    elements = [*call.args[:1], *(each.value for each in call.keywords if each.arg == "ar1")]
    return any(facts.value(each).has_rank(1).is_yes for each in elements)


def float_asarray(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    if call is None or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    dtypes = [*call.args[1:], *(k.value for k in call.keywords if k.arg != "a")]
    if not dtypes:
        add = {"dtype": Symbol("builtins.float")}
        return change_call(call, callee=Symbol("numpy.asarray"), add=add)
    name = facts.library_name(dtypes[0]) or str(literal(dtypes[0]))
    is_float = name.rpartition(".")[2] in FLOATS
    return change_call(call, callee=Symbol("numpy.asarray")) if is_float else None


def randint(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    given = bind(call, "low, high=, size=") if call else None
    if call is None or given is None or given.hidden or given.literal("high", 0) is None:
        return None
    low, high = (given["low"], given["high"]) if "high" in given else ("1", given["low"])
    size = {"size": given["size"]} if "size" in given else {}
    bounds = [low, Code("$high + 1", high=high)]
    return replace(call, Call(call, Symbol("numpy.random.randint"), bounds, size))
