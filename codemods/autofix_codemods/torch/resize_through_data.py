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

from autofix.codemod import (
    UNKNOWN,
    Facts,
    Finding,
    Fix,
    Note,
    all_of,
    bind_result,
    is_pure,
    proven,
    rule,
)

RESIZES = ("resize_", "resize_as_")


@rule(
    "resize-through-data",
    group="torch",
    on=ast.Module,
    triggers=RESIZES,
    breaks_in="torch 1.1",
    is_silent=True,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    """A file's buffers are fed together, so they are one finding."""
    named = (node for word in RESIZES for node in facts.occurrences(word))
    statements = {facts.module.statement(node) for node in named}
    found = {
        statement: data
        for statement in sorted(statements, key=lambda each: (each.lineno, each.col_offset))
        if isinstance(statement, ast.Expr) and (data := _resized_data(statement.value, facts))
    }
    if found:
        first, *others = found.values()
        edits = [bind_result(statement, data) for statement, data in found.items()]
        is_repeatable = proven(all_of(is_pure(data, facts) for data in found.values()).is_yes)
        requires = {"evaluating each tensor twice has no side effect": is_repeatable}
        fix = Fix(
            "the tensor takes the new size, as it did before", edits, requires, either_way=True
        )
        message = f"resizing `{facts.text(first)}` no longer resizes the tensor"
        notes = [Note(data, "this is resized in the same way") for data in others]
        yield Finding(first, message, notes, fix, when={"the size changes": UNKNOWN})


def _resized_data(link: ast.expr, facts: Facts) -> ast.Attribute | None:
    """The `x.data` that a chain of in-place calls resizes first."""
    while isinstance(link, ast.Call) and isinstance(callee := link.func, ast.Attribute):
        if not callee.attr.endswith("_"):
            break
        link = callee.value
        if callee.attr in RESIZES and isinstance(link, ast.Attribute) and link.attr == "data":
            # A class of the project may keep a tensor in an attribute of that name.
            is_own = (
                ast.unparse(link.value) == "self" or "instance" in facts.value(link.value).kinds
            )
            return None if is_own else link
    return None
