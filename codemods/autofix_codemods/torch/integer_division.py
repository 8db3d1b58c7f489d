"""`/` and `torch.div` on integer tensors give floats.

They used to truncate. Beam search and peak picking divide flat indices this way, and then fail
where the result indexes, or silently go on with fractions. `hits.sum() / n` wants the fraction, so
a division is reported only where the source shows that its result has to be an integer.

Example:
    - beam = flat_ids / vocabulary
    + beam = torch.div(flat_ids, vocabulary, rounding_mode="trunc")

Safety:
    Safe where the result is used as an index or stored in an integer tensor, or where positions
    from `topk`, `argmax` or the like are split into quotient and remainder. Unsafe where another
    remainder is the only sign, where only one branch needs an index, or where the tensor may also
    hold floats. If an operand may be a float, the new code tests the dtype when it runs. `//` would
    differ for negative values.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from autofix.codemod import (
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    all_of,
    always_follows,
    bind,
    call_on,
    call_with,
    change_call,
    code,
    function_around,
    is_plain,
    is_pure,
    last_name,
    observed,
    operation_on,
    proven,
    replace,
    replace_statement,
    restored_definition,
    rule,
    running_scope,
    subscript_by,
)

MESSAGE = "dividing integer tensors now gives floats"
SAME, REPEATABLE = (
    "the new code drops the fraction for integers, as the old division did",
    "evaluating the target of the assignment twice has no side effect",
)
BY_DTYPE = 'None if $tensor.is_floating_point() else "trunc"'
BY_DTYPE_OF_OUT = 'None if $tensor is None or $tensor.is_floating_point() else "trunc"'
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Mod)
ROUNDINGS = "long int floor floor_ ceil trunc trunc_ round type to type_as".split()
TAKE_INDICES = ("index_select", "gather", "take", "embedding", "scatter", "scatter_")
NEAREST_MENTIONS = 8


class Division(NamedTuple):
    node: ast.BinOp | ast.AugAssign | ast.Call
    dividend: ast.expr
    divisor: ast.expr
    written: ast.expr | None = None
    """The tensor that takes the result in place."""


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    raised = observed.failing(failure, "result type Float can't be cast", facts)
    # `x /= 2.5` on integers never worked.
    is_whole = not any("float" in (each.dtype or each.kind) for each in failure.operands)
    sites = [*map(facts.site, raised * is_whole), *observed.origins(failure, "div", facts)]
    fixes = {
        site: _fix(division, facts.about(site))
        for site in sites
        if (division := _division(site.node, facts.about(site)))
    }
    if fixes:
        edits = [edit.inside(site.module) for site, fix in fixes.items() for edit in fix.edits]
        requires = {REPEATABLE: all_of(each.holds for each in fixes.values())}
        first, fix = next(iter(fixes)), Fix(SAME, edits, requires, needs="torch 1.8")
        users = [site for site in observed.running(failure.frame, facts)[:1] if site not in sites]
        yield Finding(first, MESSAGE, [Note(site, "this needs integers") for site in users], fix)


@rule(
    "integer-division",
    group="torch",
    on=(ast.BinOp, ast.AugAssign, ast.Call),
    triggers=("/", "div", "div_"),
    needs_word="torch",
    breaks_in="torch 1.6",
    explain=explain,
    is_silent=True,
)
def check(node: ast.AST, facts: Facts) -> Iterator[Finding]:
    division = _division(node, facts)
    if not division or not _is_worth_asking(division, facts):
        return
    comes_from = partial(facts.may_come_from, division.written or division.dividend)
    if not comes_from("bool", "byte", "integer") and (division.written or comes_from("float")):
        return
    dividend = facts.value(division.dividend)
    has_floats = any(each.is_floating for each in dividend.possibilities)
    if "tensor" not in dividend.kinds or (has_floats and not dividend.integer_tensors):
        return
    if facts.value(division.divisor, follow_callers=False).is_floating.is_yes:
        return
    signs = [*_signs(division, facts)]
    if sign := next((each for each in signs if each[1].is_yes), signs[0] if signs else None):
        note, is_needed = sign
        when = {"the code does not want the fraction": is_needed}
        yield Finding(
            node, MESSAGE, [note] * (note.at is not node), _fix(division, facts), when=when
        )


def _division(node: ast.AST, facts: Facts) -> Division | None:
    match node:
        case ast.BinOp(a, ast.Div(), b):
            return Division(node, a, b)
        case ast.AugAssign(a, ast.Div(), b):
            return Division(node, a, b, a)
        case ast.Call(ast.Attribute(owner, "div" | "div_" as name)):
            function = facts.callee(node)
            given = bind(node, "input, other, *, out=", method=not function)
            if function in ("", "torch.div") and given and not given.hidden:
                written = owner if name == "div_" else given.get("out")
                return Division(node, given["input"], given["other"], written)
    return None


def _is_worth_asking(division: Division, facts: Facts) -> bool:
    """Inference is slow, so the nearby code has to leave room for a fault."""
    node, hints = division.node, facts.dtype_hints(division.dividend)
    if not hints - {"float"} or facts.dtype_hints(division.divisor) == {"float"}:
        return False
    if (function := function_around(facts.site(node))) and function.name.startswith(
        "divide_by_dtype"
    ):
        return False
    is_integer = hints != {"outside"}
    start = division.dividend
    while isinstance(start, ast.BinOp) and isinstance(start.op, ast.Add | ast.Sub):
        start = start.left
    is_given = facts.is_parameter(start) or isinstance(start, ast.Attribute)
    is_given &= "loss" not in last_name(start)
    if division.written or not isinstance(node, ast.expr):
        return is_integer or is_given or division.written is not division.dividend
    if any(operation_on(facts.site(use)) in ROUNDINGS for use in facts.uses(node)):
        return False  # Code that rounds the quotient itself still works.
    uses = facts.uses(node, ARITHMETIC)
    if any(_indexed(use, facts) or operation_on(facts.site(use)) in TAKE_INDICES for use in uses):
        return True
    if not is_integer:
        # A helper may return the quotient of what it is given, as the length after a convolution.
        is_given &= is_plain(facts.origin(division.divisor))
        sums = facts.uses(node, (ast.Add, ast.Sub))
        uses = sums.where(lambda use: is_given and not call_with(facts.site(use)))
    return any(map(facts.is_handed_on, uses)) or bool(_remainder(division, facts))


def _signs(division: Division, facts: Facts) -> Iterator[tuple[Note, Answer]]:
    """The places that ask for an integer, each with whether it rules out the fraction."""
    node, dividend = division.node, facts.value(division.dividend)
    integers = dividend.integer_tensors
    if division.written:
        stored = facts.value(division.written).present
        if stored.integer_tensors and not any(s.is_floating for s in stored.possibilities):
            is_unguarded = ~facts.is_guarded(node, errors=["RuntimeError"])
            yield Note(node, ""), stored.is_integral & is_unguarded
    if integers and (remainder := _remainder(division, facts)):
        # With a true quotient, `a - q * n` is always zero, but `t % n` is still of use.
        is_subtracted = isinstance(remainder, ast.BinOp) and isinstance(remainder.op, ast.Sub)
        note = Note(remainder, "this takes the remainder of the same division")
        yield note, proven(is_subtracted or all(each.is_position for each in integers))
    if isinstance(node, ast.expr):
        ends, keys = [], []
        for use in facts.uses(node) if integers else ():
            if subscript := _indexed(use, facts):
                is_mapping = facts.value(subscript.value).is_a("dict", "instance")
                if is_mapping.is_no or (is_mapping.is_unknown and subscript_by(facts.site(use))):
                    ends.append(facts.site(subscript))
                elif is_mapping.is_unknown:
                    keys.append(facts.site(subscript))
        ends += [site for _, site in facts.roles(node, ["indices"])]
        for first in [*ends, *keys][:1]:
            note = Note(first, "the result is an index here")
            yield note, facts.is_meant_for(node, ends)


def _indexed(use: ast.expr, facts: Facts) -> ast.Subscript | None:
    """The subscript whose index is the tensor or its `item()`."""
    number = call_on(facts.site(use)) if operation_on(facts.site(use)) == "item" else None
    return subscript_by(facts.site(number or use))


def _remainder(division: Division, facts: Facts) -> ast.AST | None:
    """Finds `a % n` beside `a / n`, or `a - q * n` after `q = a / n`."""
    node, a, n = division[:3]
    name = next((part for part in ast.walk(a) if isinstance(part, ast.Name)), None)
    if name is None:
        return None
    mentions = facts.occurrences(name.id, running_scope(facts.site(node)))
    here = mentions.index(name) if name in mentions else 0
    quotients = facts.uses(node).items if isinstance(node, ast.expr) else ()
    for mention in mentions[max(here - NEAREST_MENTIONS, 0) : here + NEAREST_MENTIONS]:
        for outer, _ in zip(facts.ancestors(mention), range(NEAREST_MENTIONS), strict=False):
            match outer:
                case ast.BinOp(left, ast.Mod(), right) | ast.AugAssign(left, ast.Mod(), right):
                    operands = [left, right]
                case ast.Call(ast.Attribute(owner, "fmod" | "fmod_" | "remainder"), given):
                    operands = [owner, *given][-2:]
                case ast.BinOp(left, ast.Sub(), ast.BinOp(one, ast.Mult(), other)) if (
                    one in quotients or other in quotients
                ):
                    operands = [left, other if one in quotients else one]
                case _:
                    continue
            if [*map(ast.unparse, operands)] == [ast.unparse(a), ast.unparse(n)]:
                return outer
    return None


def _fix(division: Division, facts: Facts) -> Fix:
    node, a, b, written = division
    has_out = written not in (None, a)
    is_tensor = facts.value(a).present.is_a("tensor")
    is_whole = (is_tensor & _divides_integers(division, facts)).is_yes
    if isinstance(node, ast.AugAssign):
        # An index that is a tensor gives a copy, which has to be stored back.
        store = "$a = " * isinstance(a, ast.Subscript)
        new = Code(store + '$a.div_($b, rounding_mode="trunc")', a=a, b=b)
        divide = restored_definition(__file__, "division.divide_by_dtype_")
        either = Code("$a = $divide($a, $b)", divide=divide, a=a, b=b)
        edit = replace_statement(node, new if is_whole else either)
    elif not (written or is_whole):
        divide = restored_definition(__file__, "division.divide_by_dtype")
        edit = replace(node, Code("$divide($a, $b)", divide=divide, a=a, b=b))
    elif isinstance(node, ast.Call):
        by_dtype = code(BY_DTYPE_OF_OUT if has_out else BY_DTYPE, tensor=written or a)
        edit = change_call(node, add={"rounding_mode": '"trunc"' if is_whole else by_dtype})
    else:
        edit = replace(node, code('torch.div($a, $b, rounding_mode="trunc")', a=a, b=b))
    requires = {REPEATABLE: is_pure(written, facts) if written else YES}
    # An integer `out` refuses a fraction, so the edit changes only what raises today.
    only_raises = has_out and facts.is_guarded(node, errors=["RuntimeError"]).is_no
    return Fix(SAME, [edit], requires, either_way=only_raises, needs="torch 1.8")


def _divides_integers(division: Division, facts: Facts) -> Answer:
    node, a, b, written = division
    if written:
        return facts.value(written).present.is_integral
    assert isinstance(node, ast.expr)
    # A quotient that always indexes would have failed with floats on every release.
    indices = [facts.site(use) for use in facts.uses(node) if subscript_by(facts.site(use))]
    if indices and always_follows(indices, facts.site(node)):
        return YES
    return facts.value(a).present.is_integral & facts.value(b).present.is_integral
