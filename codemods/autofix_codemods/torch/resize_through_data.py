"""Resizing `x.data` no longer resizes `x`.

Old code keeps one buffer, and resizes it for each batch. Today `x` keeps its shape, and shows the
batch's values in the wrong places, beside those of the batch before.

Example:
    - buffer.data.resize_(batch.size()).copy_(batch)
    + buffer.data = buffer.data.resize_(batch.size()).copy_(batch)

Safety:
    Safe: where the size stays, the edit changes nothing. Dropping `.data` would fail on a tensor
    that needs a gradient, and would let the copy carry one.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Facts, Finding, Fix, bind_result, is_pure, proven, rule

RESIZES = ("resize_", "resize_as_")


@rule("resize-through-data", group="torch", on=ast.Expr, triggers=RESIZES, breaks_in="torch 1.1")
def check(statement: ast.Expr, facts: Facts) -> Iterator[Finding]:
    link = statement.value
    while isinstance(link, ast.Call) and isinstance(callee := link.func, ast.Attribute):
        if not callee.attr.endswith("_"):
            return
        link = callee.value
        if callee.attr in RESIZES and isinstance(link, ast.Attribute) and link.attr == "data":
            # A class of the project may keep a tensor in an attribute of that name.
            is_own = facts.value(link.value).kinds & {"instance"}
            if is_own or ast.unparse(link.value) == "self":
                return
            requires = {"the tensor can be evaluated twice": proven(is_pure(link, facts).is_yes)}
            edit = bind_result(statement, link)
            fix = Fix("the tensor takes the new size", [edit], requires, either_way=True)
            message = f"resizing `{facts.text(link)}` no longer resizes the tensor"
            yield Finding(link, message, fix=fix, when={"the size changes": UNKNOWN}, fold="size")
