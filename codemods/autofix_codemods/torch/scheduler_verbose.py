"""Learning-rate schedulers no longer take `verbose`.

By keyword it raises a TypeError. Up to torch 1.6 it was the fifth parameter of
`ReduceLROnPlateau`, where a `True` silently becomes `threshold` today.

Example:
    - StepLR(optimizer, 10, verbose=True)
    + StepLR(optimizer, 10)

Safety:
    Safe: it only printed the learning rate, which `get_last_lr()` returns. A subclass that reads
    `self.verbose` now sets it itself.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    change_call,
    insert_before,
    method,
    observed,
    rule,
    safe,
    unsafe,
)
from autofix_codemods.torch._calls import has_effects, literal_keys
from autofix_codemods.torch._classes import (
    attributes_of_self,
    calls_and_base_constructors,
    class_around,
    construction,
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
                fix = safe("it only printed", change_call(call, remove=named, values=values))
                yield Finding(call, "schedulers no longer take `verbose`", fix=fix)


@rule(
    "scheduler-verbose",
    group="torch",
    on=ast.Module,
    triggers=TRIGGERS,
    breaks_in="torch 2.7",
    explain=explain,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for call in calls_and_base_constructors(TRIGGERS, facts):
        made = construction(call, facts)
        home, _dot, name = made.library_class.rpartition(".") if made else ("", "", "")
        if made and home == "torch.optim.lr_scheduler" and name in PARAMETERS_BEFORE_VERBOSE:
            yield from _check_call(call, name, call.args[made.passes_self :], facts)


def _check_call(
    call: ast.Call, name: str, given: list[ast.expr], facts: Facts
) -> Iterator[Finding]:
    verbose = _verbose(call, name, given)
    message = f"`{name}` no longer takes `verbose`"
    kept = _keep_attribute(call, verbose, facts)
    if verbose:
        edits = [*kept, change_call(call, remove=[verbose])]
        make = unsafe if has_effects(verbose, facts) and not kept else safe
        yield Finding(call, message, fix=make("`verbose` only turned on printing", *edits))
    elif kept:
        fix = safe("`verbose` was off by default", *kept)
        yield Finding(call, f"`{name}` no longer sets `self.verbose`", fix=fix)
    elif any("verbose" in literal_keys(k.value, facts) for k in call.keywords if k.arg is None):
        yield Finding(call, message, advice="Take `verbose` out of the options that `**` passes.")


def _verbose(call: ast.Call, name: str, given: list[ast.expr]) -> ast.expr | None:
    if by_keyword := [keyword.value for keyword in call.keywords if keyword.arg == "verbose"]:
        return by_keyword[0]
    if any(isinstance(argument, ast.Starred) for argument in given):
        return None
    if name == PLATEAU and len(given) > 4:
        fifth, text = given[4], ast.unparse(given[4])
        mode_is_seventh = len(given) > 6 and ast.unparse(given[6]) in ("'rel'", "'abs'")
        if text in ("True", "False") or "verbose" in text.lower() or mode_is_seventh:
            return fifth
    return given[-1] if len(given) == PARAMETERS_BEFORE_VERBOSE[name] + 1 else None


def _keep_attribute(call: ast.Call, verbose: ast.expr | None, facts: Facts) -> list[Edit]:
    around = class_around(call, facts)
    if not around or method(call) != "__init__":
        return []
    read, written = (
        any(node.attr == "verbose" for node in attributes_of_self(around, context))
        for context in (ast.Load, ast.Store)
    )
    if written or not read:
        return []
    keep = Code("self.verbose = $value", value=verbose or "False")
    return [insert_before(facts.module.statement(call), keep)]
