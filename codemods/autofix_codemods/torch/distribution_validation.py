"""A distribution refuses to give the density of a value outside its support.

Validation used to be off, and `log_prob` gave what its formula gives. Code relies on that when it
takes the Bernoulli likelihood of grey pixels, or plots a density on a grid. Only
`autofix run` finds such a value.

Example:
    - likelihood = Bernoulli(logits=logits).log_prob(pixels)
    + likelihood = Bernoulli(logits=logits, validate_args=False).log_prob(pixels)

Safety:
    Safe: only the distributions that the failing call is built from stop validating. A value that
    is NaN, and a parameter that is refused, are left to raise.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Site, change_call, observed, rule


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    if "nan" in failure.message:
        return
    for call in observed.failing(failure, "within the support", facts):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            continue
        sources = facts.instances.sources(facts.site(call.func.value))
        parts = (part for each in sources for part in facts.about(each).backward_slice(each.node))
        edits = [
            change_call(part.node, add={"validate_args": "False"}).inside(part.module)
            for part in dict.fromkeys(parts)
            if isinstance(part.node, ast.Call) and _validates(part, part.node, facts)
        ]
        fix = Fix("validation was off by default", edits) if edits else None
        advice = "" if edits else "Build the distribution with `validate_args=False`."
        yield Finding(call, "distributions now validate their values", fix=fix, advice=advice)


@rule(
    "distribution-validation",
    group="torch",
    on=ast.Module,
    triggers=["log_prob"],
    breaks_in="torch 1.8",
    explain=explain,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    yield from ()


def _validates(site: Site, call: ast.Call, facts: Facts) -> bool:
    home, _, name = facts.about(site).callee(call).rpartition(".")
    is_class = name[:1].isupper() and not name.endswith("Transform") and "constraints" not in home
    is_default = all(each.arg not in (None, "validate_args") for each in call.keywords)
    return home.startswith("torch.distributions") and is_class and is_default
