"""A scheduler's `verbose` where it is passed by position, or read by a subclass."""

from __future__ import annotations

import ast
import dataclasses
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
    LibraryCall,
    change_call,
    insert_before,
    is_pure,
    known,
    last_name,
    literal,
    method,
    observed,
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
                fix = Fix("`verbose` only turned on printing", [edit], either_way=True)
                yield Finding(call, "schedulers no longer take `verbose`", fix=fix)


def by_keyword(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    verbose = use.keyword("verbose")
    if not (finding.fix and verbose and (kept := _keep_attribute(use.call, verbose, facts))):
        return finding
    return dataclasses.replace(finding, fix=Fix(finding.fix.reason, [*kept, *finding.fix.edits]))


def by_position(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    if use.keyword("verbose"):
        return None
    name = use.name.rpartition(".")[2]
    verbose, is_verbose = _verbose(name, use.positional, facts)
    kept = _keep_attribute(use.call, verbose, facts)
    if not verbose:
        message, fix = (
            f"`{name}` no longer sets `self.verbose`",
            Fix("`verbose` was off by default", kept),
        )
        return dataclasses.replace(finding, message=message, fix=fix) if kept else None
    requires = {"evaluating `verbose` has no effect": YES if kept else is_pure(verbose, facts)}
    edits = [*kept, change_call(use.call, remove=[verbose])]
    fix = Fix("`verbose` only turned on printing", edits, requires)
    finding = dataclasses.replace(finding, message=f"`{name}` no longer takes `verbose`", fix=fix)
    return finding.given({"the fifth argument is `verbose`, as it was up to torch 1.6": is_verbose})


def _verbose(
    name: str, given: tuple[ast.expr, ...], facts: Facts
) -> tuple[ast.expr | None, Answer]:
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
