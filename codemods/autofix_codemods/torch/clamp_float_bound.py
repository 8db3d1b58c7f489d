"""An integer tensor that is clamped to a float bound becomes float.

The bound used to be truncated. Today `clamp_` raises, and `clamp` silently returns floats, which
then cannot index.

Example:
    - cells.clamp_(0, extent - 1)
    + cells.clamp_(0, int(extent - 1))

Safety:
    Safe: only this use of the bound is truncated. `clamp` is edited only where its result indexes.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Operand, bind, replace, rule, safe
from autofix_codemods.torch._calls import code, local_uses, method_on
from autofix_codemods.torch._hints import can_search_callers, comes_from, may_be_integer_tensor
from autofix_codemods.torch._values import INTEGERS, shown

NAMES = ("clamp", "clamp_")
CASTS = ("long", "int", "to", "type", "type_as")
TO_INTEGERS = re.compile(r"\.(long|int)\(\)")


@rule("clamp-float-bound", group="torch", on=ast.Call, triggers=NAMES, breaks_in="torch 1.9")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name, function = getattr(call.func, "attr", ""), facts.library_name(call.func)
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
        yield Finding(call, "a float bound makes this integer tensor float", fix=fix)


def _indexes_uncast(call: ast.Call, facts: Facts) -> bool:
    is_cast = any(method_on(use, facts) in CASTS for use in local_uses(call, facts))
    return not is_cast and any(role == "indices" for role, _ in facts.uses(call))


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
