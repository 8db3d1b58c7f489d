"""The private softmax gradients take a dtype as their fourth argument, not a tensor.

Up to torch 1.10, `_softmax_backward_data` and `_log_softmax_backward_data` took the softmax's
input, and read only its dtype. Today they raise a TypeError when given a tensor.

Example:
    - _softmax_backward_data(grad, output, dim, output)
    + _softmax_backward_data(grad, output, dim, output.dtype)

Safety:
    Safe where the source shows that the argument is a tensor. Otherwise the finding is a warning,
    and the fix assumes so.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    bind,
    change_call,
    last_name,
    proven,
    reaching,
    rule,
)

NAMES = ("_softmax_backward_data", "_log_softmax_backward_data")
OWNERS = ("torch", "torch._C._VariableFunctions", "torch._VF", "torch.ops.aten")
SINCE = "torch 1.11"
_GIVE_DTYPES = ("dtype", "result_type", "promote_types")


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
        if not any(_may_be_dtype(each, facts) for each in call.args):
            advice = "If the arguments end with a tensor, pass its `.dtype` instead."
            yield Finding(call, message, severity="warning", advice=advice)
        return
    fourth, by_keyword = arguments["input"], "input" in arguments.keywords
    is_dtype = _may_be_dtype(fourth, facts)
    if is_dtype and not by_keyword:
        return
    values = {} if is_dtype else {fourth: Code("$tensor.dtype", tensor=fourth)}
    edit = change_call(call, values=values, rename=dict.fromkeys(("input", "self"), "input_dtype"))
    # Only the old signature has these keywords, and it took a tensor.
    is_tensor = YES if by_keyword else _is_tensor(fourth, call, facts)
    fix = Fix("torch only ever read the dtype of that tensor", [edit], needs=SINCE)
    yield Finding(call, message, fix=fix, when={f"`{facts.text(fourth)}` is a tensor": is_tensor})


def _may_be_dtype(node: ast.expr, facts: Facts) -> bool:
    """Whether it is a dtype on some path, which a version check then picks for today's torch."""
    made = [each.node for each in facts.definitions(node)]
    callees = [each.func for each in made if isinstance(each, ast.Call)]
    is_named = any(last_name(each).endswith(_GIVE_DTYPES) for each in (node, *made, *callees))
    return is_named or "dtype" in facts.value(node).kinds


def _is_tensor(node: ast.expr, call: ast.Call, facts: Facts) -> Answer:
    """Whether it is a tensor, as a repeated argument or a result of arithmetic must be."""
    is_repeated = any(ast.dump(other) == ast.dump(node) for other in call.args[:2])
    if is_repeated or isinstance(node, ast.BinOp) or _was_saved(node, facts):
        return YES
    return proven(facts.value(node).is_a("tensor").is_yes)


def _was_saved(node: ast.expr, facts: Facts) -> bool:
    """Whether it is a variable that is bound only by unpacking `ctx.saved_tensors`."""
    bound = reaching(facts.module, node) if isinstance(node, ast.Name) else []
    made = [facts.parent(facts.parent(each.node) or node) for each in bound]
    sources = {last_name(each.value) if isinstance(each, ast.Assign) else "" for each in made}
    return bool(sources) and sources <= {"saved_tensors", "saved_variables"}
