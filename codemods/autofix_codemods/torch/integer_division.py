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
    hold floats. `//` would differ for negative values.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    AnyOf,
    Code,
    Definition,
    Edit,
    Facts,
    Finding,
    Note,
    Site,
    change_call,
    observed,
    replace,
    replace_statement,
    rule,
    safe,
    unsafe,
)
from autofix_codemods.torch._calls import code
from autofix_codemods.torch._divisions import (
    Division,
    division_at,
    divisions,
    doubt_about,
    needs_integer,
    remainder_beside,
)

MESSAGE = "dividing integer tensors now gives floats"
HELPER = Definition(
    "divide_by_dtype",
    '''\
def divide_by_dtype(dividend, divisor):
    """Integer tensors give integers, as they did with `/`, and anything else the fraction."""
    if torch.is_tensor(dividend) and not torch.result_type(dividend, divisor).is_floating_point:
        return torch.div(dividend, divisor, rounding_mode="trunc")
    return dividend / divisor
''',
    ["torch"],
)
SIGN = AnyOf(r"/(?<!//)(?!/)", r"div_?\(")
TRUNCATE, NEEDS = 'rounding_mode="trunc"', "torch 1.8"


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    raised = observed.failing(failure, "result type Float can't be cast", facts)
    # `x /= 2.5` on integers never worked.
    is_whole = not any("float" in (each.dtype or each.kind) for each in failure.operands)
    sites = [*map(facts.site, raised * is_whole), *observed.origins(failure, "div", facts)]
    found = [
        (site, division)
        for site in sites
        if (division := division_at(site.node, Facts(facts.project, site.module, facts.target)))
    ]
    if found:
        edits = [_observed_edit(each, site, facts).inside(site.module) for site, each in found]
        uses = [site for site in observed.running(failure.frame, facts)[:1] if site not in sites]
        notes = [Note(site, "this needs integers") for site in uses]
        fix = safe("it truncates, as it did", *edits, needs=NEEDS)
        yield Finding(found[0][0], MESSAGE, notes, fix)


@rule(
    "integer-division",
    group="torch",
    on=ast.Module,
    triggers=["torch"],
    breaks_in="torch 1.6",
    explain=explain,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for division in divisions(SIGN, facts):
        node = division.node
        if reason := needs_integer(division, facts):
            doubt = doubt_about(division, reason, facts)
            make = unsafe if doubt else safe
            fix = make(doubt or "it truncates, as it did", _edit(division), needs=NEEDS)
            notes: list[Note] = [] if reason.at is node else [reason]
            yield Finding(node, MESSAGE, notes, fix, "warning" if doubt else "error")
        elif reason := remainder_beside(division, facts):
            fix = unsafe("the code does not want the fraction", _edit(division), needs=NEEDS)
            yield Finding(node, MESSAGE, [reason], fix, "warning")


def _observed_edit(division: Division, site: Site, facts: Facts) -> Edit:
    a, b = division.dividend, division.divisor
    if isinstance(division.node, ast.BinOp) and observed.is_shared(a, site, facts):
        return replace(division.node, Code("$divide($a, $b)", divide=HELPER, a=a, b=b))
    return _edit(division)


def _edit(division: Division) -> Edit:
    node, a, b = division.node, division.dividend, division.divisor
    if isinstance(node, ast.Call):
        return change_call(node, add={"rounding_mode": '"trunc"'})
    if isinstance(node, ast.AugAssign):
        return replace_statement(node, Code(f"$a.div_($b, {TRUNCATE})", a=a, b=b))
    return replace(node, code(f"torch.div($a, $b, {TRUNCATE})", a=a, b=b))
