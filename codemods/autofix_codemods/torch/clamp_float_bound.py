"""An integer tensor that is clamped to a float bound becomes float.

The bound used to be truncated. Today `clamp_` raises, and `clamp` silently returns floats, which
then cannot index.

Example:
    - cells.clamp_(0, extent - 1)
    + cells.clamp_(0, int(extent - 1))

Safety:
    Safe: only this use of the bound is truncated. `clamp` is edited only where its result indexes.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Operand, bind, method, observed, replace, rule, safe
from autofix_codemods.torch._calls import code, local_uses
from autofix_codemods.torch._hints import can_search_callers, comes_from, may_be_integer_tensor
from autofix_codemods.torch._values import INTEGERS, shown

MESSAGE = "a float bound makes this integer tensor float"
WHOLE = ("int", "NoneType")
BY_DTYPE = "$old if $tensor.is_floating_point() else $cut"
NAMES = ("clamp", "clamp_")
CASTS = ("long", "int", "to", "type", "type_as")
RANKINGS = ("argsort", "argmax", "argmin", "nonzero", "bucketize", "searchsorted")
TO_INTEGERS = re.compile(r"\.(long|int)\(\)")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    raised = observed.failing(failure, "result type Float can't be cast", facts)
    sites = [*map(facts.site, raised), *observed.origins(failure, "clamp", facts)]
    for site in sites:
        call = site.node
        if not isinstance(call, ast.Call) or not re.search(
            r"\b(clamp|clip)", ast.unparse(call.func)
        ):
            continue
        is_function = facts.names.library_name(site.module, call.func) is not None
        bounds = [
            bound
            for bound in observed.arguments(call)[is_function:]
            if not isinstance(bound, ast.Constant) or isinstance(bound.value, float)
        ]
        held = [observed.value(bound, failure) if call in raised else None for bound in bounds]
        if any(value and value.shape for value in held) or "inf" in ast.unparse(call):
            continue
        floats = [b for b, v in zip(bounds, held, strict=True) if not v or v.kind not in WHOLE]
        new = {bound: _truncated(bound) for bound in floats}
        tensor = observed.arguments(call)[0] if is_function else getattr(call.func, "value", call)
        if observed.is_shared(tensor, site, facts):
            new = {old: code(BY_DTYPE, old=old, tensor=tensor, cut=cut) for old, cut in new.items()}
        edits = [replace(bound, new[bound]).inside(site.module) for bound in floats]
        if edits:
            yield Finding(site, MESSAGE, fix=safe("the bound was truncated", *edits))


@rule(
    "clamp-float-bound",
    group="torch",
    on=ast.Call,
    triggers=NAMES,
    breaks_in="torch 1.9",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name, function = method(call), facts.library_name(call.func)
    if name not in NAMES or function not in (None, f"torch.{name}"):
        return
    given = bind(call, "input, min=, max=", method=function is None)
    if not given or given.hidden:
        return
    if can_search_callers(facts):
        is_worth = name == "clamp_" or may_be_integer_tensor(given["input"], facts)
    else:
        is_worth = name == "clamp_" and comes_from(TO_INTEGERS, given["input"], facts)
    if not is_worth:
        return
    bounds = [
        given[end] for end in ("min", "max") if end in given and type(given.literal(end)) is not int
    ]
    dtypes = (
        {each.dtype for each in shown(given["input"], facts, can_search_callers(facts))}
        if bounds
        else set()
    )
    if not dtypes or not dtypes <= set(INTEGERS):
        return
    floats = [bound for bound in bounds if _is_one_float(bound, facts)]
    if floats and (name == "clamp_" or _indexes_uncast(call, facts)):
        edits = (replace(bound, _truncated(bound)) for bound in floats)
        fix = safe("the bound was truncated", *edits)
        yield Finding(call, MESSAGE, fix=fix)


def _indexes_uncast(call: ast.Call, facts: Facts) -> bool:
    users = (up for use in local_uses(call, facts) for up in _computed_from(use, facts))
    is_cast = any(method(up) in (*CASTS, *RANKINGS) or isinstance(up, ast.Compare) for up in users)
    return not is_cast and any(role == "indices" for role, _ in facts.roles(call))


def _computed_from(use: ast.expr, facts: Facts) -> Iterator[ast.AST]:
    """The use and the expressions around it, up to the subscript that it indexes."""
    inner: ast.AST = use
    for outer in facts.ancestors(use):
        yield inner
        if not isinstance(outer, ast.expr) or getattr(outer, "slice", None) is inner:
            return
        inner = outer


def _truncated(bound: ast.expr) -> Operand:
    if isinstance(bound, ast.Constant) and isinstance(bound.value, float) and bound.value < 2**53:
        return str(int(bound.value))
    return code("builtins.int($bound)", bound=bound)


def _is_one_float(bound: ast.expr, facts: Facts) -> bool:
    """A tensor of several bounds is newer than the truncation."""
    possible = shown(bound, facts, can_search_callers(facts))
    is_element = any(isinstance(node, ast.Subscript) for node in ast.walk(bound))
    is_single = all(each.kind == "number" or each.is_scalar or is_element for each in possible)
    return (
        is_single and any(each.is_floating for each in possible) and "inf" not in ast.unparse(bound)
    )
