"""In Python 2, `/` on two integers rounded down.

In a file that was Python 2, each `/` that may have had integers on both sides is reported, unless
the file imports `division` from `__future__`. If one is left in doubt, a comment at the top of the
translated file records that it was Python 2, and the warnings stay until that comment is removed.
In a file that only could be Python 2, a `/` is reported where its result is a size or a bound.

Example:
    - middle = items[len(items) / 2]
    + middle = items[len(items) // 2]

Safety:
    Safe where both sides are integers, or the result is used where only an integer worked.
    Otherwise the fix assumes integers.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    comment_above,
    replace,
    replace_statement,
    rule,
    safe,
    unsafe,
)
from autofix_codemods._written import is_float, written
from autofix_codemods.python._integer_contexts import must_be_integer
from autofix_codemods.python._python2 import MARK, may_be_python2, says_python2, was_translated

REMINDER = f"{MARK}, where 7 / 2 was 3. Check each `/`, then remove this comment."
MESSAGE = "this `/` rounded down in Python 2 if both sides were integers"


@rule("python2-division", group="python", on=ast.Module)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    was_python_2, shows_it = was_translated(facts), says_python2(facts)
    if not may_be_python2(facts) or _divides_truly(tree):
        return
    findings = list(_divisions(was_python_2, was_python_2 or shows_it, facts))
    yield from findings
    # Mending one `/` can settle the next, so the comment waits for those.
    if findings and not shows_it and all(each.severity == "warning" for each in findings):
        fix = safe("it only adds a comment", comment_above(tree.body[0], REMINDER))
        message = "a `/` is left in doubt, and nothing would show later that this was Python 2"
        yield Finding(findings[0].at, message, fix=fix, severity="warning")


def _divisions(was_python_2: bool, is_suspect: bool, facts: Facts) -> Iterator[Finding]:
    # Walked to the end first, or each question about an operand would search its line again.
    for node in list(facts.module.nodes_on(facts.module.lines_holding(["/"]))):
        match node:
            case ast.BinOp(left, ast.Div(), right):
                edit = replace(node, Code("$left // $right", left=left, right=right))
            case ast.AugAssign(left, ast.Div(), right):
                edit = replace_statement(node, Code("$left //= $right", left=left, right=right))
            case _:
                continue
        is_needed = isinstance(node, ast.expr) and must_be_integer(node, facts)
        if not is_suspect and (not is_needed or b"sympy" in facts.module.words):
            continue
        sides = [_is_integer(side, facts) for side in (left, right)]
        if True in sides and None in sides:
            sides = [_is_integer(side, facts, follow_callers=True) for side in (left, right)]
        if False in sides:
            continue
        is_whole = was_python_2 and all(sides)
        if is_needed or (is_whole and not any(_may_invert(side, facts) for side in (left, right))):
            yield Finding(node, MESSAGE, fix=safe("both sides are integers", edit))
        else:
            fix = unsafe("both sides are integers, and the file ran on Python 2", edit)
            yield Finding(node, MESSAGE, fix=fix, severity="warning")


def _divides_truly(tree: ast.Module) -> bool:
    futures = (s for s in tree.body if isinstance(s, ast.ImportFrom) and s.module == "__future__")
    return any(alias.name == "division" for future in futures for alias in future.names)


def _may_invert(node: ast.expr, facts: Facts) -> bool:
    """`2 ** -n` is a float."""
    operations = (n for n in ast.walk(written(node, facts)) if isinstance(n, ast.BinOp))
    return any(isinstance(n.op, ast.Pow) and "-" in ast.unparse(n.right) for n in operations)


def _is_integer(node: ast.expr, facts: Facts, follow_callers: bool = False) -> bool | None:
    """None if the source does not show. What `/` does to tensors is another rule's matter."""
    if is_float(node, facts):
        return False
    if facts.callee(node) in ("builtins.len", "builtins.int"):
        return True
    values = facts.value(node, follow_callers=follow_callers).possibilities
    if values and all(each.is_floating or each.kind == "tensor" for each in values):
        return False
    is_whole = all(
        each.kind in ("number", "array") and "int" in (each.dtype or "") for each in values
    )
    return (bool(values) and is_whole) or None
