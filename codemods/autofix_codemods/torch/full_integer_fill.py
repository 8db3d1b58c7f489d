"""`torch.full` with an integer gives an integer tensor.

It used to give floats, whatever the fill value. A GAN's `torch.full((n,), real_label)` now fails
in the loss, and a later `fill_(0.9)` is silently cut to 0. Newer code relies on the integers for
token ids, so a call is reported only where its result is used as floats.

Example:
    - label = torch.full((n,), REAL)
    + label = torch.full((n,), REAL, dtype=torch.float32)

Safety:
    Safe: float32 was the dtype, unless the project changes the default, which is then looked up.
    It needs `--from` or a pin where only one branch needs floats, or where the only sign is that
    floats are written into it. A result that also serves as indices or class labels is left alone.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    BoundArguments,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    bind,
    call_on,
    call_with,
    change_call,
    code,
    last_name,
    observed,
    rule,
)

MESSAGE = "`torch.full` with an integer now gives integers"
# Each operation refuses integers when its call fits the signature, which has no dtype.
NEED_FLOATS = {
    "mean": "input, dim=, keepdim=",
    "std": "input, *args, **kwargs",
    "norm": "input, p=, dim=, keepdim=",
    "softmax": "input, dim=",
    "uniform_": "input, *args",
    "normal_": "input, mean=, std=",
    "div_": "input, other",
    "bernoulli": "input",
    "multinomial": "input, *args, **kwargs",
    "backward": "tensor, input|gradient, *args, **kwargs",
    "requires_grad_": "input, requires_grad=",
    "Parameter": "input|data, requires_grad=",
}
WRITES = ("fill_", "add_", "sub_", "mul_", "copy_", "masked_fill_", "scatter_", "index_fill_")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for site in observed.origins(failure, "full", facts):
        if isinstance(site.node, ast.Call) and _without_dtype(site.node, facts.about(site)):
            yield Finding(site, MESSAGE, fix=_as_floats(site.node, facts.about(site)))


@rule(
    "full-integer-fill",
    group="torch",
    on=ast.Call,
    triggers=["full"],
    breaks_in="torch 1.6",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = _without_dtype(call, facts)
    if not given or type(given.literal("fill_value")) is float:
        return
    fills = facts.value(given["fill_value"]).possibilities
    if not any(each.kind == "number" and each.dtype in ("int64", "bool") for each in fills):
        return
    if given.literal("requires_grad") is True:
        yield Finding(call, MESSAGE, fix=_as_floats(call, facts))
        return
    nearby = facts.uses(call).items
    floats = [value for use in nearby if (value := _float_written(use, facts))]
    ends = [facts.site(use) for use in nearby if _needs_floats(use, facts)]
    ends += [site for _, site in facts.roles(call, ["targets"])]
    signs: list[ast.AST | Site] = [*ends, *floats]
    if signs and not facts.roles(call, ["indices", "labels"]):
        notes = [Note(signs[0], "the tensor is used as floats here")]
        changed_in = None if facts.is_meant_for(call, ends).is_yes else "torch 1.6"
        yield Finding(call, MESSAGE, notes, _as_floats(call, facts), changed_in=changed_in)


def _without_dtype(call: ast.Call, facts: Facts) -> BoundArguments | None:
    if facts.callee(call) != "torch.full":
        return None
    given = bind(call, "size, fill_value, *, dtype=, out=, requires_grad=, **kwargs")
    return given if given and not given.hidden and not {"dtype", "out"} & set(given) else None


def _as_floats(call: ast.Call, facts: Facts) -> Fix:
    changes_default = facts.references.is_named("set_default_dtype", "set_default_tensor_type")
    dtype = code("torch.get_default_dtype()" if changes_default else "torch.float32")
    return Fix(
        "`torch.full` used to give floats here",
        [change_call(call, add={"dtype": dtype}).inside(facts.module)],
    )


def _needs_floats(use: ast.expr, facts: Facts) -> bool:
    call = call_on(facts.site(use)) or call_with(facts.site(use))
    if not call or (name := last_name(call.func)) not in NEED_FLOATS:
        return False
    function = facts.callee(call)
    given = bind(call, NEED_FLOATS[name], method=not function)
    return (
        (not function or function.startswith("torch."))
        and given is not None
        and given.get("input") is use
        and given.literal("requires_grad", True) is True
        and not any(each.is_floating for each in facts.value(use).possibilities)
    )


def _float_written(use: ast.expr, facts: Facts) -> ast.expr | None:
    """The value that is written into the tensor here, if it may lose a fraction."""
    outer = facts.parent(use)
    match outer, outer and facts.parent(outer):
        case ast.Attribute(_, name), ast.Call(_, [*_, value]) if name in WRITES:
            pass
        case ast.Subscript(owner), ast.Assign(value=value) | ast.AugAssign(value=value) if (
            owner is use
        ):
            pass
        case _:
            return None
    possible = facts.value(value, follow_callers=False).possibilities
    floats = (each.constant for each in possible if each.is_floating)
    is_whole = all(isinstance(each, float) and each.is_integer() for each in floats)
    return None if is_whole else value
