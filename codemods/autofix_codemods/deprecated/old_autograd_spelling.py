"""`volatile=True` has no effect, and `saved_variables` is now `saved_tensors`.

A volatile input used to turn off gradients for everything computed from it. Today the graph is
built all the same, which costs memory, and `.numpy()` on a result fails.

Example:
    - x, = ctx.saved_variables
    + x, = ctx.saved_tensors

Safety:
    Safe for `saved_variables`. `volatile` is only reported: how far the `torch.no_grad()` block
    has to reach is a judgement.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, replace, rule, safe
from autofix_codemods.torch._project import project_defines

VARIABLES = ("torch.autograd.Variable", "torch.autograd.variable.Variable")


@rule(
    "old-autograd-spelling",
    group="deprecated",
    on=(ast.keyword, ast.Attribute),
    triggers=("volatile", "saved_variables"),
)
def check(node: ast.keyword | ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if isinstance(node, ast.keyword):
        call = facts.parent(node)
        is_set = node.arg == "volatile" and getattr(node.value, "value", True) is not False
        if is_set and isinstance(call, ast.Call) and facts.library_name(call.func) in VARIABLES:
            advice = "Put what is computed from it under `with torch.no_grad():`."
            yield Finding(node, "`volatile` has no effect", severity="warning", advice=advice)
    elif node.attr == "saved_variables" and not project_defines(node.attr, facts):
        in_backward = any(getattr(up, "name", "") == "backward" for up in facts.ancestors(node))
        if in_backward:
            edit = replace(node, Code("$context.saved_tensors", context=node.value))
            fix = safe("they are the same tensors", edit)
            yield Finding(node, "`saved_variables` is deprecated", fix=fix, severity="warning")
