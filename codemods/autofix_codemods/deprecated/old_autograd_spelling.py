"""`volatile=True` has no effect, and `saved_variables` is now `saved_tensors`.

A volatile input used to turn off gradients for everything computed from it. Today the graph is
built all the same, which costs memory, and `.numpy()` on a result fails.

Example:
    - x, = ctx.saved_variables
    + x, = ctx.saved_tensors

Safety:
    Safe for `saved_variables`. `volatile` is only reported: how far the `torch.no_grad()` block
    has to reach is a judgement.

Source:
    https://github.com/pytorch/pytorch/releases/tag/v0.4.0
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, function_around, literal, replace, rule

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
        is_set = node.arg == "volatile" and literal(node.value) is not False
        if is_set and call and facts.callee(call) in VARIABLES:
            advice = "Put what is computed from it under `with torch.no_grad():`."
            yield Finding(node, "`volatile` has no effect", severity="warning", advice=advice)
    elif node.attr == "saved_variables":
        around = function_around(facts.site(node))
        if around and around.name == "backward":
            when = {
                "the object is the context of an autograd function": ~facts.references.defines(
                    node.attr, facts.site(node)
                )
            }
            edit = replace(node, Code("$context.saved_tensors", context=node.value))
            fix = Fix("`saved_tensors` holds the same tensors", [edit])
            yield Finding(
                node, "`saved_variables` is deprecated", fix=fix, severity="warning", when=when
            )
