"""In Python 2, `/` on two integers rounded down.

In a file that was Python 2, each `/` that may have had integers on both sides is mended, unless the
file imports `division` from `__future__`. Where the source does not show the types, a small
function tests them when the code runs. In a file that only could be Python 2, a `/` is mended where
its result is a size or a bound, and the file's other divisions get warnings. If one is left in
doubt, a comment at the top records that, and the warnings stay until the comment is removed.

Example:
    - middle, mean = items[len(items) / 2], total / count
    + middle, mean = items[len(items) // 2], _old_div(total, count)

Safety:
    Safe where only an integer works, or only Python 2 could run the file. The test of the types is
    unsafe if the project keeps a result of `math.floor`, `math.ceil` or `round`, which was a float.
    In other files, a `/` that raises is only mended together with those that surely
    give other numbers.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from autofix.codemod import (
    NO,
    TRANSLATION_MARKER,
    YES,
    Answer,
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Severity,
    all_of,
    comment_above,
    is_pure,
    must_be_integer,
    replace,
    replace_statement,
    restored_definition,
    rule,
    unknown,
)
from autofix_codemods.python._python2 import (
    RAN_ON_PYTHON_2,
    may_be_python2,
    passes_its_type_on,
    says_python2,
)

if TYPE_CHECKING:
    from autofix.codemod import Inferred

Division = ast.BinOp | ast.AugAssign
REMINDER = f"{TRANSLATION_MARKER}, where 7 / 2 was 3. Check each `/`, then remove this comment."
MESSAGE = "this `/` rounded down in Python 2 if both sides were integers"
ROUNDINGS = ("math.floor", "math.ceil", "builtins.round")


@rule(
    "python2-division",
    group="python",
    on=ast.Module,
    triggers=["/"],
    applies=may_be_python2,
    python2="differs",
)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    findings = list(_findings(facts.dialect.classic_divisions(), facts))
    yield from findings
    doubts = [each for each in findings if each.fix and not each.fix.holds.is_yes]
    # Otherwise the sign stays, since the engine holds back the fixes that would remove it.
    if doubts and not says_python2(facts):
        fix = Fix("only a comment is added", [comment_above(tree.body[0], REMINDER)])
        message = (
            "a `/` here may have rounded down, and the translated file would no longer show that "
            "it was Python 2"
        )
        yield Finding(doubts[0].at, message, fix=fix, severity="warning")


def _findings(divisions: list[Division], facts: Facts) -> Iterator[Finding]:
    is_python2 = facts.dialect.is_python2
    needed = (each for each in divisions if must_be_integer(facts.site(each), facts))
    failing = dict.fromkeys(each for each in needed if not _has_integers(each, facts).is_no)
    if not (failing or says_python2(facts)):
        return
    others = {each: _has_integers(each, facts) for each in divisions if each not in failing}
    whole = [each for each in others if others[each].is_yes]
    # Mending only the divisions that raise would let the program run with other numbers.
    is_joined = failing and whole and not is_python2.is_yes
    together = f"the division of integers in {facts.module.path.name}" if is_joined else ""
    for each in [*failing, *whole]:
        requires = {} if each in failing else {RAN_ON_PYTHON_2: is_python2}
        fix = Fix("both sides are integers", [_floor(each)], requires)
        severity: Severity = "error" if fix.holds.is_yes else "warning"
        yield Finding(each, MESSAGE, fix=fix, severity=severity, together=together, fold="types")
    if unclear := [each for each in others if others[each].is_unknown]:
        keeps_types = _keeps_its_types(facts)
        yield from (_tested(each, keeps_types, facts) for each in unclear)


def _tested(node: Division, keeps_types: Answer, facts: Facts) -> Finding:
    """The finding for a `/` whose types the source does not show."""
    left, right = _operands(node)
    requires = {RAN_ON_PYTHON_2: facts.dialect.is_python2}
    requires["neither side comes from `floor`, `ceil` or `round`"] = keeps_types
    if isinstance(node, ast.BinOp):
        divide = restored_definition(__file__, "python2._old_div")
        edit = replace(node, Code("$divide($a, $b)", divide=divide, a=left, b=right))
    else:
        requires["evaluating the target of the assignment twice has no side effect"] = is_pure(
            left, facts
        )
        divide = restored_definition(__file__, "python2._old_idiv")
        new = Code("$a = $divide($a, $b)", divide=divide, a=left, b=right)
        edit = replace_statement(node, new)
    fix = Fix("the added function rounds down only for integers, as Python 2 did", [edit], requires)
    return Finding(node, MESSAGE, fix=fix, severity="warning", fold="types")


def _operands(node: Division) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _floor(node: Division) -> Edit:
    a, b = _operands(node)
    if isinstance(node, ast.BinOp):
        return replace(node, Code("$a // $b", a=a, b=b))
    return replace_statement(node, Code("$a //= $b", a=a, b=b))


def _has_integers(node: Division, facts: Facts) -> Answer:
    """Whether both sides were integers. What `/` does to tensors is another rule's matter."""
    if any(_is_made_float(side, facts) for side in _operands(node)):
        return NO
    values = _values(node, facts)
    return all_of(each.is_a("number", "array") & each.is_integral for each in values)


def _values(node: Division, facts: Facts) -> list[Inferred]:
    """The callers are followed only if one side is an integer, as that is slow."""
    alone = [facts.value(side, follow_callers=False) for side in _operands(node)]
    follows = any(each.is_integral.is_yes for each in alone)
    return [facts.value(side, follow_callers=follows).present for side in _operands(node)]


def _is_made_float(node: ast.expr, facts: Facts) -> bool:
    """Holds for `count * 1.0` whatever `count` is, and for what gave a float in Python 2."""
    match origin := facts.origin(node):
        case ast.BinOp(left, _, right):
            parts = (facts.value(part, follow_callers=False) for part in (left, right))
            return any(part.is_floating.is_yes for part in parts)
    return facts.callee(origin) in ROUNDINGS


def _keeps_its_types(facts: Facts) -> Answer:
    """Whether the project passes on no number that was a float in Python 2 and is now an int."""
    for name in ROUNDINGS:
        for callee in facts.references.named(name.partition(".")[2], facts.file):
            there, call = facts.about(callee), callee.module.parent(callee.node)
            if not isinstance(call, ast.Call) or there.callee(call) != name or call.args[1:]:
                continue
            if may_be_python2(there) and passes_its_type_on(call, there):
                return unknown(f"`{there.text(call)}` was a float")
    return YES
