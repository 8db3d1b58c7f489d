"""`np.linspace` no longer takes a float as its number of samples.

It used to cut the fraction off, as `int` does.

Example:
    - np.linspace(0.5, 0.95, np.round(0.45 / 0.05) + 1)
    + np.linspace(0.5, 0.95, int(np.round(0.45 / 0.05) + 1))

Safety:
    Safe.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, bind, observed, replace, rule, safe
from autofix_codemods._written import is_float

NAMES = ("linspace", "logspace", "geomspace")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "cannot be interpreted as an integer", facts):
        if isinstance(call, ast.Call) and (count := _count(call, facts)):
            yield _finding(call, count, facts)


@rule(
    "numpy-float-count",
    group="numpy",
    on=ast.Call,
    triggers=NAMES,
    breaks_in="numpy 1.18",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if (count := _count(call, facts)) and is_float(count, facts):
        yield _finding(call, count, facts)


def _count(call: ast.Call, facts: Facts) -> ast.expr | None:
    is_spacing = facts.callee(call).removeprefix("numpy.") in NAMES
    given = bind(call, "start, stop, num=, *args, **kwargs") if is_spacing else None
    return given.get("num") if given else None


def _finding(call: ast.Call, count: ast.expr, facts: Facts) -> Finding:
    name = facts.callee(call).removeprefix("numpy.")
    edit = replace(count, Code("$int($count)", int=Symbol("builtins.int"), count=count))
    message = f"`np.{name}` takes an integer count, and `{facts.text(count)}` is a float"
    return Finding(call, message, fix=safe("NumPy cut the fraction off in the same way", edit))
