"""`require_grad` is a typo for `requires_grad`.

The assignment only adds an attribute that nothing reads, so a layer that was meant to be frozen
is trained.

Example:
    - parameter.require_grad = False
    + parameter.requires_grad = False

Safety:
    Unsafe: published results were obtained with the typo, and the edit changes what is trained.

Source:
    The documentation of `torch.Tensor.requires_grad`. No release changed this.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Code, Facts, Finding, Fix, last_name, replace, rule


@rule(
    "require-grad-typo",
    group="deprecated",
    on=ast.Attribute,
    triggers=["require_grad"],
    is_silent=True,
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if node.attr != "require_grad" or not isinstance(node.ctx, ast.Store):
        return
    reads = facts.references.attributes(node.attr, ast.Load, facts.site(node))
    if last_name(node.value) == "self" or reads.items:
        return
    edit = replace(node, Code("$tensor.requires_grad", tensor=node.value))
    fix = Fix(
        "the line was meant to set `requires_grad`",
        [edit],
        {"you want the line to take effect, which may change what is trained": UNKNOWN},
    )
    yield Finding(node, "`require_grad` is a typo for `requires_grad`", fix=fix, severity="warning")
