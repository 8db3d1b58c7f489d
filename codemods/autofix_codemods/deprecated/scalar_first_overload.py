"""The overloads that take a scale before the tensors are deprecated.

Old optimizers are full of them. The keyword differs by function: `alpha`, `value` or `beta`.

Example:
    - average.mul_(beta).add_(1 - beta, grad)
    + average.mul_(beta).add_(grad, alpha=1 - beta)

Safety:
    Safe where the method is shown to be a tensor's: the same kernel runs.

Source:
    The warning that torch gives for these overloads.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Answer,
    Call,
    Facts,
    Finding,
    Fix,
    can_reorder,
    known,
    method,
    replace,
    rule,
)

_PRODUCTS = ("addmm", "addmv", "addr", "addbmm", "baddbmm")
# For each number of arguments after the first tensor, the scales that they begin with.
SCALES: dict[str, dict[int, list[str]]] = {
    **{name: {2: ["alpha"]} for name in ("add", "sub")},
    **{name: {3: ["value"]} for name in ("addcmul", "addcdiv")},
    **{name: {3: ["beta"], 4: ["beta", "alpha"]} for name in _PRODUCTS},
}
TRIGGERS = [name + end for name in SCALES for end in ("", "_")]


@rule("scalar-first-overload", group="deprecated", on=ast.Call, triggers=TRIGGERS)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    function = facts.library_name(call.func)
    name = function.removeprefix("torch.") if function else method(call)
    if name not in TRIGGERS or name == function or any(k.arg != "out" for k in call.keywords):
        return
    given = call.args[bool(function) :]
    scales = SCALES[name.rstrip("_")].get(len(given))
    if not scales or any(isinstance(each, ast.Starred) for each in call.args):
        return
    first, numbers, tensors = (
        call.args[: bool(function)],
        given[: len(scales)],
        given[len(scales) :],
    )
    is_tensor = YES
    if function and name in _PRODUCTS:
        # The functions took `beta, input, alpha, ...`.
        first, numbers = call.args[1:2], [call.args[0], *numbers[1:]]
    elif isinstance(call.func, ast.Attribute) and not function:
        is_tensor = _is_tensor(call.func, facts)
    keywords = dict(zip(scales, numbers, strict=True)) | {
        k.arg: k.value for k in call.keywords if k.arg
    }
    message = f"`{name}` with its scale first is deprecated"
    when = {"the method is called on a tensor": is_tensor}
    if all(can_reorder(number, tensor, facts).is_yes for number in numbers for tensor in tensors):
        edit = replace(call, Call(call, call.func, [*first, *tensors], keywords))
        yield Finding(
            call,
            message,
            fix=Fix("the new call computes the same result", [edit]),
            severity="warning",
            when=when,
        )
    else:
        advice = f"Pass the scale last, as `{scales[-1]}=`."
        yield Finding(call, message, severity="warning", advice=advice, when=when)


def _is_tensor(callee: ast.Attribute, facts: Facts) -> Answer:
    """Many classes have `add` and `sub`, so these need a tensor on some path."""
    is_own = facts.references.defines(callee.attr, facts.site(callee))
    if callee.attr not in ("add", "sub") and is_own.is_no:
        return YES
    receiver = facts.value(callee.value)
    return receiver.is_a("tensor") & known("tensor" in receiver.kinds)
