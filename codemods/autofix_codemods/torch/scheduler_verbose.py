"""Learning-rate schedulers no longer take `verbose`.

By keyword it raises a TypeError. Up to torch 1.6 it was the fifth parameter of
`ReduceLROnPlateau`, where a `True` silently becomes `threshold` today.

Example:
    - StepLR(optimizer, 10, verbose=True)
    + StepLR(optimizer, 10)

Safety:
    Safe: it only printed the learning rate, which `get_last_lr()` returns. A subclass that reads
    `self.verbose` now sets it itself. A fifth argument must be shown to be a flag.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    YES,
    Answer,
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    change_call,
    constructions,
    insert_before,
    is_pure,
    known,
    last_name,
    literal,
    method,
    observed,
    options_of,
    rule,
)

PLATEAU = "ReduceLROnPlateau"
PARAMETERS_BEFORE_VERBOSE = {
    **dict.fromkeys(("_LRScheduler", "LRScheduler"), 2),
    **dict.fromkeys(("LambdaLR", "MultiplicativeLR", "ExponentialLR"), 3),
    **dict.fromkeys(("StepLR", "MultiStepLR", "ConstantLR", "SequentialLR"), 4),
    **dict.fromkeys(("CosineAnnealingLR", "PolynomialLR"), 4),
    **dict.fromkeys(("LinearLR", "CosineAnnealingWarmRestarts"), 5),
    PLATEAU: 9,
    "CyclicLR": 13,
    "OneCycleLR": 14,
}
TRIGGERS = ("verbose", *PARAMETERS_BEFORE_VERBOSE)


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    refused = r"(LR|Plateau|WarmRestarts|LRScheduler)\.__init__\(\) got an unexpected .* 'verbose'"
    without = '{key: value for key, value in $options.items() if key != "verbose"}'
    for call in observed.failing(failure, refused, facts):
        if isinstance(call, ast.Call):
            named = [each.value for each in call.keywords if each.arg == "verbose"]
            spread = [each.value for each in call.keywords if each.arg is None and not named]
            values = {each: Code(without, options=each) for each in spread}
            if named or spread:
                edit = change_call(call, remove=named, values=values)
                fix = Fix("it only printed", [edit], either_way=True)
                yield Finding(call, "schedulers no longer take `verbose`", fix=fix)


@rule(
    "scheduler-verbose",
    group="torch",
    on=(ast.Call, ast.ClassDef),
    triggers=TRIGGERS,
    breaks_in="torch 2.7",
    explain=explain,
)
def check(node: ast.Call | ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    for made in constructions(node, facts):
        home, _, name = made.library_class.rpartition(".")
        if home == "torch.optim.lr_scheduler" and name in PARAMETERS_BEFORE_VERBOSE:
            yield from _check_call(made.call, name, made.call.args[made.passes_self :], facts)


def _check_call(
    call: ast.Call, name: str, given: list[ast.expr], facts: Facts
) -> Iterator[Finding]:
    verbose, is_verbose = _verbose(call, name, given, facts)
    message = f"`{name}` no longer takes `verbose`"
    kept = _keep_attribute(call, verbose, facts)
    if verbose:
        edits = [*kept, change_call(call, remove=[verbose])]
        requires = {"evaluating `verbose` has no effect": YES if kept else is_pure(verbose, facts)}
        fix = Fix("`verbose` only turned on printing", edits, requires)
        when = {"the fifth argument is `verbose`, as it was up to torch 1.6": is_verbose}
        yield Finding(call, message, fix=fix, when=when)
    elif kept:
        fix = Fix("`verbose` was off by default", kept)
        yield Finding(call, f"`{name}` no longer sets `self.verbose`", fix=fix)
    elif (options := options_of(facts.site(call), facts.defuse)).named("verbose"):
        advice = "Take `verbose` out of the options that `**` passes."
        yield Finding(call, message, advice=advice, when={"it is passed": options.holds("verbose")})


def _verbose(
    call: ast.Call, name: str, given: list[ast.expr], facts: Facts
) -> tuple[ast.expr | None, Answer]:
    if by_keyword := [keyword.value for keyword in call.keywords if keyword.arg == "verbose"]:
        return by_keyword[0], YES
    if any(isinstance(argument, ast.Starred) for argument in given):
        return None, NO
    if name == PLATEAU and len(given) > 4:
        mode_is_seventh = len(given) > 6 and literal(given[6]) in ("rel", "abs")
        is_flag = known(mode_is_seventh) | facts.value(given[4]).has_dtype("bool")
        if is_flag.is_yes or (is_flag.is_unknown and "verbose" in last_name(given[4]).lower()):
            return given[4], is_flag
    return given[-1] if len(given) == PARAMETERS_BEFORE_VERBOSE[name] + 1 else None, YES


def _keep_attribute(call: ast.Call, verbose: ast.expr | None, facts: Facts) -> list[Edit]:
    around = facts.classes.around(facts.site(call)) if method(call) == "__init__" else None
    named = facts.occurrences("verbose", around.node) if around else []
    on_self = (n for n in named if isinstance(n, ast.Attribute) and last_name(n.value) == "self")
    if {type(each.ctx) for each in on_self} != {ast.Load}:
        return []
    keep = Code("self.verbose = $value", value=verbose or "False")
    return [insert_before(facts.module.statement(call), keep)]
