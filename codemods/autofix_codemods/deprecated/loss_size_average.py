"""The losses' `size_average` and `reduce` are deprecated in favour of `reduction`.

`reduce=False` means "none", and otherwise `size_average=False` means "sum".

Example:
    - nn.MSELoss(size_average=False)
    + nn.MSELoss(reduction="sum")

Safety:
    Safe where both are literals.

Source:
    https://github.com/pytorch/pytorch/releases/tag/v0.4.1
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_call, library_call, rule

OLD = ("size_average", "reduce")
ADVICE = 'Pass `reduction="none"` if `reduce` is false, else "mean" or "sum" by `size_average`.'


@rule("loss-size-average", group="deprecated", on=ast.Call, triggers=OLD)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    use = library_call(facts.site(call), _is_a_loss, facts)
    given = use and use.bind("*args, size_average=, reduce=, reduction=, **kwargs")
    if not (use and given and use.is_reached.is_yes):
        return
    name = use.name.rpartition(".")[2]
    average, reduces = (given.literal(keyword) if keyword in given else None for keyword in OLD)
    if average is None and reduces is None:
        return
    message = "`size_average` and `reduce` are deprecated"
    # One of the two may also come by position, which differs from loss to loss.
    may_be_positional = "size_average" not in given and len(call.args) > 2 * name.islower()
    if ... in (average, reduces) or given.hidden or (may_be_positional and reduces is not False):
        yield Finding(call, message, severity="warning", advice=ADVICE)
        return
    reduction = "none" if reduces is False else "sum" if average is False else "mean"
    remove = [given[keyword] for keyword in (*OLD, "reduction") if keyword in given]
    edit = change_call(call, remove=remove, add={"reduction": f'"{reduction}"'})
    yield Finding(
        call,
        message,
        fix=Fix("torch turns the old arguments into this same `reduction`", [edit]),
        severity="warning",
    )


def _is_a_loss(name: str) -> bool:
    last = name.rpartition(".")[2].lower()
    return name.startswith("torch.nn.") and any(w in last for w in ("loss", "entropy", "kl_div"))
