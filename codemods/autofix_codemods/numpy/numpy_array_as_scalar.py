"""An array with axes no longer counts as a number, even if it has one element.

`int(np.random.choice(n, 1))`, `math.floor(a)` and `"%f" % a` raise a TypeError. The rule needs the
source to show that the array has axes.

Example:
    - index = int(np.where(labels == wanted)[0])
    + index = int(np.where(labels == wanted)[0].item())

Safety:
    Safe: both spellings fail on an array of any other size.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    literal,
    method,
    observed,
    replace,
    rule,
)
from autofix_codemods.numpy._calls import comes_from, names_any

MESSAGE = "`{}` is an array, which no longer converts to a number"
SAME = "the new code takes the array's only element, as the conversion did"
MAKERS = """array asarray zeros ones empty full eye identity arange linspace frombuffer fromfile
reshape ravel unique outer where nonzero flatnonzero argwhere random""".split()
"""The names in NumPy that lead to an array whose rank the source shows."""
MATH = """floor ceil sqrt exp log log2 log10 log1p pow fabs sin cos tan tanh asin acos atan atan2
hypot degrees radians erf isnan isinf isfinite""".split()
"""The functions of `math` that convert each argument to a float."""


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    refused = (
        r"only 0-dimensional arrays can be|, not numpy.ndarray$|array element with a sequence\.$"
    )
    for node in observed.failing(failure, refused, facts):
        match node, facts.parent(node):
            case ast.Subscript(ctx=ast.Store()), ast.Assign(value=stored):
                values = [stored]
            case ast.BinOp(_, ast.Mod(), shown), _:
                values = shown.elts if isinstance(shown, ast.Tuple) else [shown]
            case _:
                values = observed.arguments(node)
        held = {value: observed.value(value, failure) for value in values}
        arrays = [value for value, seen in held.items() if seen and seen.kind == "ndarray"]
        unseen = [v for v, seen in held.items() if not seen and not isinstance(v, ast.Constant)]
        for group in [arrays] if arrays else [[each] for each in unseen]:
            # Another call may bring a plain number, which has no `item`.
            squeeze = Symbol("numpy.squeeze")
            edits = [replace(v, Code("$squeeze($array)", squeeze=squeeze, array=v)) for v in group]
            message = MESSAGE.format(facts.text(group[0]))
            yield Finding(group[0], message, fix=Fix(SAME, edits))


@rule(
    "numpy-array-as-scalar",
    group="numpy",
    on=(ast.Call, ast.BinOp, ast.Assign),
    triggers=["float", "int", *MATH, "%", "] =", "]="],
    breaks_in="numpy 2.4",
    needs_word="numpy",
    explain=explain,
    applies=lambda facts: names_any(MAKERS, facts),
)
def check(node: ast.AST, facts: Facts) -> Iterator[Finding]:
    for value in _taken_as_numbers(node, facts):
        if _rank(value, facts):
            fix = Fix(SAME, [replace(value, Code("$array.item()", array=value))])
            when = {"no handler expects the error": ~facts.is_guarded(node, errors=["TypeError"])}
            yield Finding(value, MESSAGE.format(facts.text(value)), fix=fix, when=when)


def _taken_as_numbers(node: ast.AST, facts: Facts) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Name("float" | "int"), [value]):
            return [value] if facts.callee(node).startswith("builtins.") else []
        case ast.Call(_, values) if facts.callee(node).startswith("math."):
            return values if facts.callee(node).removeprefix("math.") in MATH else []
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), values):
            fields = template.replace("%%", "").split("%")[1:]
            kinds = [field.lstrip("-+ #.0123456789")[:1] for field in fields]
            given = values.elts if isinstance(values, ast.Tuple) else [values]
            if len(kinds) == len(given):
                return [v for kind, v in zip(kinds, given, strict=True) if kind in tuple("dfeg")]
        case ast.Assign([ast.Subscript(array, index)], value):
            indices = index.elts if isinstance(index, ast.Tuple) else [index]
            if all(type(literal(each)) is int for each in indices):
                return [value] if _holds_numbers_at(array, len(indices), facts) else []
    return []


def _holds_numbers_at(array: ast.expr, depth: int, facts: Facts) -> bool:
    """An array of objects or of records can hold a whole array in one element."""
    if _rank(array, facts) != depth:
        return False
    shown = facts.value(array, follow_callers=False)
    return (shown.is_floating | shown.is_integral).is_yes


def _rank(node: ast.expr, facts: Facts) -> int | None:
    """The rank of what is surely an array."""
    if method(node) == "item" or not comes_from(node, MAKERS, facts):
        return None
    shown = facts.value(node, follow_callers=False)
    return shown.rank if shown.is_a("array").is_yes else None
