"""`torch.full` with an integer gives an integer tensor.

It used to give floats, whatever the fill value. A GAN's `torch.full((n,), real_label)` now fails
in the loss, and a later `fill_(0.9)` is silently cut to 0. Newer code relies on the integers for
token ids, so a call is reported only where its result is used as floats.

Example:
    - label = torch.full((n,), REAL)
    + label = torch.full((n,), REAL, dtype=torch.float32)

Safety:
    Safe: float32 was the dtype, unless the project changes the default, which is then looked up.
    Unsafe where the only sign is that floats of unknown value are written into it. A result that
    also serves as indices or class labels is left alone.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Finding,
    Note,
    Site,
    bind,
    change_call,
    last_name,
    observed,
    rule,
    safe,
    unsafe,
)
from autofix_codemods.torch._calls import code, local_uses, method_on
from autofix_codemods.torch._hints import can_search_callers
from autofix_codemods.torch._project import project_says
from autofix_codemods.torch._values import shown

MESSAGE = "`torch.full` with an integer now gives integers"
LABEL = re.compile(r"label|target|real|fake|loss|criterion")
FLOAT_METHODS = ("mean", "std", "norm", "uniform_", "normal_", "requires_grad_", "div_", "softmax")
FLOAT_CALLEES = ("Parameter", "backward", "bernoulli", "multinomial", "softmax", "mean")
FLOAT_DTYPES = ("torch.float", "torch.float32", "torch.double", "torch.float64")
TAKE_INTEGERS = ("one_hot", "bincount")
WRITES = ("fill_", "add_", "sub_", "mul_", "copy_", "masked_fill_", "scatter_", "index_fill_")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for site in observed.origins(failure, "full", facts):
        call = site.node
        if not isinstance(call, ast.Call) or {"dtype", "out", None} & {
            k.arg for k in call.keywords
        }:
            continue
        if facts.names.library_name(site.module, call.func) == "torch.full":
            edit = _as_floats(call, facts).inside(site.module)
            yield Finding(site, MESSAGE, fix=safe("it gave floats", edit))


@rule(
    "full-integer-fill",
    group="torch",
    on=ast.Call,
    triggers=["full"],
    breaks_in="torch 1.6",
    explain=explain,
)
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
    written = [] if use else _floats_written(call, facts)
    if (use or written) and _needs_integers(call, facts):
        return
    use = use or next((value for value in written if _constants(value, facts)), None)
    if sign := use or next(iter(written), None):
        edit = _as_floats(call, facts)
        fix = safe("it gave floats", edit) if use else unsafe("the fractions are wanted", edit)
        notes = [] if use is call else [Note(sign, "it is used as floats here")]
        yield Finding(call, MESSAGE, notes, fix, "error" if use else "warning")


def _as_floats(call: ast.Call, facts: Facts) -> Edit:
    changes_default = project_says(facts, ("set_default_dtype", "set_default_tensor_type"))
    dtype = code("torch.get_default_dtype()" if changes_default else "torch.float32")
    return change_call(call, add={"dtype": dtype})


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
    return next((site for role, site in facts.roles(call) if role == "targets"), None)


def _needs_integers(call: ast.Call, facts: Facts) -> bool:
    callees = (getattr(facts.parent(use), "func", None) for use in local_uses(call, facts))
    return any(last_name(callee) in TAKE_INTEGERS for callee in callees) or any(
        role in ("indices", "labels") for role, _ in facts.roles(call)
    )


def _needs_floats(use: ast.expr, facts: Facts) -> bool:
    """Whether this use raises for integers."""
    parent = facts.parent(use)
    callee = getattr(parent, "func", None)
    name = last_name(callee)
    if method_on(use, facts) not in FLOAT_METHODS and name not in FLOAT_CALLEES:
        return False
    if callee and facts.resolve(callee) and "torch." not in (facts.library_name(callee) or ""):
        return False
    call = parent if callee else parent and facts.parent(parent)
    given, keywords = (call.args, call.keywords) if isinstance(call, ast.Call) else ([], [])
    if any(keyword.arg in ("rounding_mode", "dtype") for keyword in keywords):
        return False
    flags = [*given, *(keyword.value for keyword in keywords)]
    names_dtype = any(facts.library_name(flag) in FLOAT_DTYPES for flag in flags)
    if names_dtype or (name == "bernoulli" and len(given) > 1):
        return False
    may_be_off = any(each is not use and getattr(each, "value", 0) is not True for each in flags)
    if may_be_off and (name == "Parameter" or method_on(use, facts) == "requires_grad_"):
        return False
    is_second = name == "multinomial" and use not in getattr(parent, "args", [])[:1]
    return not is_second and not any(each.is_floating for each in shown(use, facts, False))


def _floats_written(call: ast.Call, facts: Facts) -> list[ast.expr]:
    """The values written into the tensor that may lose a fraction."""
    written: list[ast.expr] = []
    for use in local_uses(call, facts):
        parent = facts.parent(use)
        match parent, parent and facts.parent(parent):
            case ast.Attribute(_, name), ast.Call(_, [*_, value]) if name in WRITES:
                written.append(value)
            case (
                ast.Subscript(owner, _, ast.Store()),
                ast.Assign(value=value) | ast.AugAssign(value=value),
            ) if owner is use:
                written.append(value)
    return [
        value
        for value in written
        if any(each.is_floating for each in shown(value, facts, False))
        and not all(each.is_integer() for each in _constants(value, facts) or [0.5])
    ]


def _constants(value: ast.expr, facts: Facts) -> list[float]:
    return [each.constant for each in shown(value, facts, False) if type(each.constant) is float]
