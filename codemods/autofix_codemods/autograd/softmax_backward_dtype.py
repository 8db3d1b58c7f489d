"""The private softmax gradients take a dtype as their fourth argument, not a tensor.

Up to torch 1.10, `_softmax_backward_data` and `_log_softmax_backward_data` took the softmax's
input, and read only its dtype. Today they raise a TypeError when given a tensor.

Example:
    - _softmax_backward_data(grad, output, dim, output)
    + _softmax_backward_data(grad, output, dim, output.dtype)

Safety:
    Safe where the source shows that the argument is a tensor.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, change_call, rule, safe

NAMES = ("_softmax_backward_data", "_log_softmax_backward_data")


@rule(
    "softmax-backward-dtype", group="autograd", on=ast.Call, triggers=NAMES, breaks_in="torch 1.11"
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = facts.library_name(call.func) or ""
    if name.removeprefix("torch.") not in NAMES:
        return
    by_keyword = [keyword.value for keyword in call.keywords if keyword.arg == "input"]
    for fourth in by_keyword or call.args[3:4]:
        if isinstance(fourth, ast.Attribute) and fourth.attr == "dtype":
            return
        dtype = Code("$tensor.dtype", tensor=fourth)
        edit = change_call(call, values={fourth: dtype}, rename={"input": "input_dtype"})
        message = f"`{name}` takes a dtype as its fourth argument, not a tensor"
        yield Finding(call, message, fix=safe("only the tensor's dtype was ever read", edit))
