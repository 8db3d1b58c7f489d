"""`torch.full` with an integer gives an integer tensor.

It used to give floats, whatever the fill value. A GAN's `torch.full((n,), real_label)` now fails
in the loss, and a later `fill_(0.9)` is silently cut to 0. Newer code relies on the integers for
token ids, so a call is reported only where its result is used as floats.

Example:
    - label = torch.full((n,), REAL)
    + label = torch.full((n,), REAL, dtype=torch.float32)

Safety:
    Safe: float32 was the dtype, unless the project changes the default, which is then looked up.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Note, Site, bind, change_call, rule, safe
from autofix_codemods.torch._calls import code, local_uses, method_on
from autofix_codemods.torch._hints import can_search_callers
from autofix_codemods.torch._project import project_says
from autofix_codemods.torch._values import shown

LABEL = re.compile(r"label|target|real|fake|loss|criterion")
FLOAT_METHODS = ("mean", "std", "norm", "uniform_", "normal_", "requires_grad_", "div_", "softmax")
FLOAT_CALLEES = ("Parameter", "backward", "bernoulli", "multinomial", "softmax", "mean")
WRITES = ("fill_", "add_", "sub_", "mul_", "copy_", "masked_fill_", "scatter_", "index_fill_")


@rule("full-integer-fill", group="torch", on=ast.Call, triggers=["full"], breaks_in="torch 1.6")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.library_name(call.func) != "torch.full":
        return
    given = bind(call, "size, fill_value, *, dtype=, out=, requires_grad=, **kwargs")
    if not given or given.hidden or "dtype" in given or "out" in given:
        return
    is_small = can_search_callers(facts)
    has_loss = is_small or any(word in facts.module.source.text for word in ("BCE", "binary_cross"))
    if type(given.literal("fill_value")) is float or not (has_loss or _has_plain_use(call, facts)):
        return
    fills = shown(given["fill_value"], facts, is_small)
    if not any(each.kind == "number" and each.dtype in ("int64", "bool") for each in fills):
        return
    use = call if given.literal("requires_grad") is True else _float_use(call, facts)
    if use:
        changes_default = project_says(facts, ("set_default_dtype", "set_default_tensor_type"))
        dtype = code("torch.get_default_dtype()" if changes_default else "torch.float32")
        fix = safe("it gave floats", change_call(call, add={"dtype": dtype}))
        notes = [] if use is call else [Note(use, "it is used as floats here")]
        yield Finding(call, "`torch.full` with an integer now gives integers", notes, fix)


def _has_plain_use(call: ast.Call, facts: Facts) -> bool:
    methods = (method_on(use, facts) for use in local_uses(call, facts))
    is_parameter = "Parameter(" in facts.module.source.lines[call.lineno - 1]
    is_literal = any(isinstance(each, ast.Constant) for each in call.args[1:])
    return (is_parameter and is_literal) or any(
        each in (*FLOAT_METHODS, "fill_") for each in methods
    )


def _float_use(call: ast.Call, facts: Facts) -> ast.AST | Site | None:
    for use in local_uses(call, facts):
        if _needs_floats(use, facts):
            return use
    if not can_search_callers(facts) and not LABEL.search(facts.text(facts.module.statement(call))):
        return None
    return next((site for role, site in facts.uses(call) if role == "targets"), None)


def _needs_floats(use: ast.expr, facts: Facts) -> bool:
    parent, method = facts.parent(use), method_on(use, facts)
    outer = facts.parent(parent) if parent else None
    callee = getattr(parent, "func", None)
    if (
        method in FLOAT_METHODS
        or getattr(callee, "attr", getattr(callee, "id", "")) in FLOAT_CALLEES
    ):
        return True
    written: list[ast.expr] = []
    if method in WRITES and isinstance(outer, ast.Call):
        written = outer.args[-1:]
    elif (
        isinstance(parent, ast.Subscript) and parent.value is use and type(parent.ctx) is ast.Store
    ):
        written = [outer.value] if isinstance(outer, ast.Assign | ast.AugAssign) else []
    return any(each.is_floating for value in written for each in shown(value, facts, False))
