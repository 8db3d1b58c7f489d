"""The private softmax gradients take a dtype as their fourth argument, not a tensor.

Up to torch 1.10, `_softmax_backward_data` and `_log_softmax_backward_data` took the softmax's
input, and read only its dtype. Today they raise a TypeError when given a tensor.

Example:
    - _softmax_backward_data(grad, output, dim, output)
    + _softmax_backward_data(grad, output, dim, output.dtype)

Safety:
    Safe where the source shows that the argument is a tensor; otherwise the fix assumes so.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, bind, change_call, rule, safe, unsafe

NAMES = ("_softmax_backward_data", "_log_softmax_backward_data")
OWNERS = ("torch", "torch._C._VariableFunctions", "torch._VF", "torch.ops.aten")
SINCE = "torch 1.11"


@rule("softmax-backward-dtype", group="autograd", on=ast.Call, triggers=NAMES, breaks_in=SINCE)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    owner, _, name = (facts.library_name(call.func) or "").removesuffix(".default").rpartition(".")
    if name not in NAMES or owner not in OWNERS:
        return
    arguments = bind(call, "grad_output, output, dim, input|self, *, out=")
    if arguments is None:
        return
    message = f"`{name}` takes a dtype as its fourth argument, not a tensor"
    if "input" not in arguments:
        if not any(_is_dtype(each, facts) for each in call.args):
            advice = "If the arguments end with a tensor, pass its `.dtype` instead."
            yield Finding(call, message, severity="warning", advice=advice)
        return
    fourth, by_keyword = arguments["input"], "input" in arguments.keywords
    is_dtype = _is_dtype(fourth, facts) or (
        facts.is_parameter(fourth) and "dtype" in facts.value(fourth).kinds
    )
    if is_dtype and not by_keyword:
        return
    values = {} if is_dtype else {fourth: Code("$tensor.dtype", tensor=fourth)}
    edit = change_call(call, values=values, rename=dict.fromkeys(("input", "self"), "input_dtype"))
    if is_dtype or by_keyword or _is_tensor(fourth, call, facts):
        fix = safe("only the tensor's dtype was ever read", edit, needs=SINCE)
        yield Finding(call, message, fix=fix)
    else:
        fix = unsafe(f"`{facts.text(fourth)}` is a tensor", edit, needs=SINCE)
        yield Finding(call, message, fix=fix, severity="warning")


def _is_dtype(node: ast.AST, facts: Facts, depth: int = 0) -> bool:
    """On some path, which then is the one that a version check picks for today's torch."""
    if isinstance(node, ast.IfExp):
        taken = facts.guards.outcome(facts.module, node.test)
        sides = [node.body, node.orelse] if taken is None else [node.body if taken else node.orelse]
        return any(_is_dtype(side, facts, depth) for side in sides)
    name = node.func if isinstance(node, ast.Call) else node
    if facts.text(name).endswith(("dtype", "result_type", "promote_types")):
        return True
    if (facts.library_name(node) or "").startswith("torch."):
        return True
    return depth < 3 and any(_is_dtype(v, facts, depth + 1) for v in facts.assigned_values(node))


def _is_tensor(node: ast.expr, call: ast.Call, facts: Facts) -> bool:
    """Only a parameter can be handed a dtype from out of sight."""
    if any(other is not node and facts.text(other) == facts.text(node) for other in call.args):
        return True
    return not facts.is_parameter(node) or facts.value(node).is_always("tensor")
