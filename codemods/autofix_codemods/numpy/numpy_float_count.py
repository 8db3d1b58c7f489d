"""`np.linspace` no longer takes a float as its number of samples.

It used to cut the fraction off, as `int` does.

Example:
    - np.linspace(0.5, 0.95, np.round(0.45 / 0.05) + 1)
    + np.linspace(0.5, 0.95, int(np.round(0.45 / 0.05) + 1))

Safety:
    Safe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, bind, replace, rule, safe
from autofix_codemods._written import callee, is_float

NAMES = ("linspace", "logspace", "geomspace")


@rule("numpy-float-count", group="numpy", on=ast.Call, triggers=NAMES, breaks_in="numpy 1.18")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = callee(call, facts).removeprefix("numpy.")
    given = bind(call, "start, stop, num=, *args, **kwargs") if name in NAMES else None
    if given and "num" in given and is_float(count := given["num"], facts):
        edit = replace(count, Code("$int($count)", int=Symbol("builtins.int"), count=count))
        message = f"`np.{name}` takes an integer count, and `{facts.text(count)}` is a float"
        yield Finding(call, message, fix=safe("NumPy cut the fraction off in the same way", edit))
