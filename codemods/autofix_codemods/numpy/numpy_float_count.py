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

from autofix.codemod import (
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    bind,
    observed,
    proven,
    replace,
    rule,
)

NAMES = ("linspace", "logspace", "geomspace")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "cannot be interpreted as an integer", facts):
        if isinstance(call, ast.Call) and (count := _count(call, facts)):
            yield _finding(call, count, facts, YES)


@rule(
    "numpy-float-count",
    group="numpy",
    on=ast.Call,
    triggers=NAMES,
    breaks_in="numpy 1.18",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    values = facts.value(count) if (count := _count(call, facts)) else None
    if count and values and any(each.is_floating for each in values.possibilities):
        is_float = values.present.all(lambda each: proven(each.is_floating))
        yield _finding(call, count, facts, is_float)


def _count(call: ast.Call, facts: Facts) -> ast.expr | None:
    is_spacing = facts.callee(call).removeprefix("numpy.") in NAMES
    given = bind(call, "start, stop, num=, *args, **kwargs") if is_spacing else None
    return given.get("num") if given else None


def _finding(call: ast.Call, count: ast.expr, facts: Facts, is_float: Answer) -> Finding:
    name = facts.callee(call).removeprefix("numpy.")
    edit = replace(count, Code("$int($count)", int=Symbol("builtins.int"), count=count))
    message = f"`np.{name}` takes an integer count, and `{facts.text(count)}` is a float"
    fix = Fix("NumPy cut the fraction off in the same way", [edit], either_way=True)
    return Finding(call, message, fix=fix, when={"the count is a float": is_float})
