"""`require_grad` is a typo for `requires_grad`.

The assignment only adds an attribute that nothing reads, so a layer that was meant to be frozen
is trained.

Example:
    - parameter.require_grad = False
    + parameter.requires_grad = False

Safety:
    Unsafe: published results were obtained with the typo, and the edit changes what is trained.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, replace, rule, unsafe
from autofix_codemods.torch._project import project_nodes


@rule("require-grad-typo", group="deprecated", on=ast.Attribute, triggers=["require_grad"])
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if node.attr != "require_grad" or not isinstance(node.ctx, ast.Store):
        return
    if getattr(node.value, "id", "") == "self" or any(
        isinstance(other, ast.Attribute) and other.attr == node.attr and type(other.ctx) is ast.Load
        for _, other in project_nodes(node.attr, facts)
    ):
        return
    edit = replace(node, Code("$tensor.requires_grad", tensor=node.value))
    fix = unsafe("what is trained is meant to change", edit)
    yield Finding(node, "`require_grad` is a typo for `requires_grad`", fix=fix, severity="warning")
