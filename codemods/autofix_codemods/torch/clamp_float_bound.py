"""An integer tensor that is clamped to a float bound becomes float.

The bound used to be truncated. Today `clamp_` raises, and `clamp` silently returns floats, which
then cannot index.

Example:
    - cells.clamp_(0, extent - 1)
    + cells.clamp_(0, int(extent - 1))

Safety:
    Safe where the tensor always holds integers and the bound is a single number: only this use of
    the bound is truncated. `clamp` is edited only where its result indexes, and is unsafe where
    another branch may want the floats.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Facts,
    Finding,
    Fix,
    Operand,
    Site,
    all_of,
    bind,
    code,
    is_pure,
    last_name,
    literal,
    observed,
    proven,
    replace,
    rule,
)

MESSAGE, SAME = (
    "a float bound now turns this integer tensor into floats",
    "torch used to cut the fraction off the bound in the same way",
)
BY_DTYPE = "$old if $tensor.is_floating_point() else $cut"


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    raised = observed.failing(failure, "result type Float can't be cast", facts)
    for site in [*map(facts.site, raised), *observed.origins(failure, "clamp", facts)]:
        call, there = site.node, facts.about(site)
        if not isinstance(call, ast.Call) or not last_name(call.func).startswith(("clamp", "clip")):
            continue
        receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        tensor, *bounds = [*([] if there.callee(call) else receiver), *observed.arguments(call)]
        bounds = _open_bounds(bounds, there)
        held = {b: observed.value(b, failure) if call in raised else None for b in bounds}
        if any(value and value.shape for value in held.values()):
            continue
        new = {
            b: _truncated(b) for b, v in held.items() if not v or v.kind not in ("int", "NoneType")
        }
        is_repeatable = YES
        if not there.value(tensor).is_integral.is_yes:
            new = {old: code(BY_DTYPE, old=old, tensor=tensor, cut=cut) for old, cut in new.items()}
            is_repeatable = is_pure(tensor, there)
        if edits := [replace(old, cut).inside(site.module) for old, cut in new.items()]:
            fix = Fix(
                SAME, edits, {"evaluating the tensor twice has no side effect": is_repeatable}
            )
            yield Finding(site, MESSAGE, fix=fix)


@rule(
    "clamp-float-bound",
    group="torch",
    on=ast.Call,
    triggers=("clamp", "clamp_"),
    breaks_in="torch 1.9",
    explain=explain,
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name, function = last_name(call.func), facts.callee(call)
    if name not in ("clamp", "clamp_") or function not in ("", f"torch.{name}"):
        return
    given = bind(call, "input, min=, max=", method=not function)
    if not given or given.hidden:
        return
    bounds = _open_bounds([given[end] for end in ("min", "max") if end in given], facts)
    hints = facts.dtype_hints(given["input"]) if bounds else set()
    if not (hints & {"byte", "integer"} or (name == "clamp_" and "outside" in hints)):
        return
    if not any(facts.may_come_from(bound, "float") for bound in bounds):
        return
    clamped = facts.value(given["input"]).present
    if not (clamped.integer_tensors and clamped.is_integral.is_yes):
        return
    floats = [b for b in bounds if any(each.is_floating for each in facts.value(b).possibilities)]
    roles = facts.roles(call, ["indices"]) if floats and name == "clamp" else []
    indexing = [site for _, site in roles]
    if floats and (indexing or name == "clamp_"):
        is_single = all_of(facts.value(bound).has_rank(0) for bound in floats)
        if not indexing:
            # `clamp_` refuses float bounds today, and took no tensor of several bounds before.
            is_single |= proven(not any(_may_be_none(bound, facts) for bound in floats))
        edits = [replace(bound, _truncated(bound)) for bound in floats]
        fix = Fix(SAME, edits, {"each bound is a single number": is_single})
        is_unguarded = ~facts.is_guarded(call, errors=["RuntimeError"])
        is_needed = facts.is_meant_for(call, indexing) if indexing else is_unguarded
        yield Finding(call, MESSAGE, fix=fix, when={"the result has to be integers": is_needed})


def _may_be_none(bound: ast.expr, facts: Facts) -> bool:
    is_computed = isinstance(facts.origin(bound), ast.BinOp | ast.UnaryOp)
    return not is_computed and not facts.value(bound).kinds.isdisjoint(["none", None])


def _open_bounds(bounds: list[ast.expr], facts: Facts) -> list[ast.expr]:
    """The bounds that may be finite floats."""

    def is_infinite(step: Site) -> bool:
        return last_name(step.node) == "inf" or literal(step.node) in ("inf", "-inf")

    unsettled = (bound for bound in bounds if not isinstance(literal(bound), int | None))
    return [bound for bound in unsettled if not any(map(is_infinite, facts.backward_slice(bound)))]


def _truncated(bound: ast.expr) -> Operand:
    if isinstance(bound, ast.Constant) and isinstance(bound.value, float) and bound.value < 2**53:
        return str(int(bound.value))
    return code("builtins.int($bound)", bound=bound)
