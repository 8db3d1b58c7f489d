"""`binary_cross_entropy` needs a target of the input's shape.

Any two tensors with as many elements used to do, such as a column of probabilities and a flat
vector of labels.

Example:
    - loss = criterion(verdict, labels)
    + loss = criterion(verdict, labels.reshape_as(verdict))

Safety:
    Safe, unless the loss has weights. Equal shapes stay as they are, and another number of
    elements still raises.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Library,
    bind,
    can_repeat,
    literal,
    observed,
    proven,
    replace,
    rule,
)

FUNCTION, CLASS = "torch.nn.functional.binary_cross_entropy", "torch.nn.BCELoss"


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "different to the input size .* is deprecated", facts):
        if isinstance(call, ast.Call):
            yield from _finding(call, facts, is_observed=True)


@rule(
    "bce-target-shape",
    group="torch",
    on=ast.Call,
    triggers=["BCELoss", "binary_cross_entropy"],
    breaks_in="torch 1.7",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.callee(call) == FUNCTION:
        yield from _finding(call, facts)
    for read in facts.readers(call) if facts.callee(call) == CLASS else ():
        use = read.module.parent(read.node)
        if read.module is facts.module and isinstance(use, ast.Call) and use.func is read.node:
            yield from _finding(use, facts)


def _finding(call: ast.Call, facts: Facts, is_observed: bool = False) -> Iterator[Finding]:
    given = bind(call, "input, target, *args, **kwargs")
    if not given or not given.keys() >= {"input", "target"}:
        return
    first, second = given["input"], given["target"]
    if not is_observed:
        wanted = facts.value(second, follow_callers=False).rank
        if wanted is None or facts.value(first, follow_callers=False).rank in (None, wanted):
            return
    settings = _settings(call, facts)
    if settings is None and not is_observed:
        return
    message = "the input and the target of `binary_cross_entropy` differ in shape"
    requires = {
        "the loss has no weights": proven(settings is not None and "weight" not in settings)
    }
    if can_repeat(first, facts):
        edit = replace(second, Code("$target.reshape_as($input)", target=second, input=first))
    elif can_repeat(second, facts):
        edit = replace(first, Code("$input.reshape_as($target)", target=second, input=first))
        is_reduced = settings is not None and settings.get("reduction", "mean") in ("mean", "sum")
        requires["the loss is reduced to a mean or a sum"] = proven(
            is_reduced and "reduce" not in (settings or {})
        )
    else:
        yield Finding(call, message, advice="Give the target the shape of the input.")
        return
    yield Finding(
        call,
        message,
        fix=Fix("each input is still compared with the same target", [edit], requires),
    )


def _settings(call: ast.Call, facts: Facts) -> dict[str, object] | None:
    """The options of the loss, or None unless it surely is torch's."""
    makers, skipped = [call], 2
    if facts.callee(call) != FUNCTION:
        losses = facts.instances.of(facts.site(call.func))
        makers = [each.origin.node for each in losses if isinstance(each.origin.node, ast.Call)]
        if not makers or any(each.cls != Library(CLASS) for each in losses):
            return None
        skipped = 0
    found = {each.arg or "weight": literal(each.value) for m in makers for each in m.keywords}
    return found | {"weight": ...} if any(each.args[skipped:] for each in makers) else found
