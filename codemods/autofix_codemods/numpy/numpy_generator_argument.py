"""`np.stack`, its relatives and `np.sum` no longer take generators.

The stacking functions get a list. `np.sum` handed a generator to the builtin `sum`, so that is
what it becomes: `np.sum` of a list of arrays would also sum their elements.

Example:
    - windows = np.stack(wave[i : i + 4] for i in starts)
    + windows = np.stack([wave[i : i + 4] for i in starts])

Safety:
    Safe.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Site,
    Symbol,
    as_list,
    change_call,
    method,
    observed,
    replace,
    rule,
    safe,
)
from autofix_codemods._written import written

STACKING = ("stack", "vstack", "hstack", "dstack", "column_stack", "row_stack")
ITERATORS = {f"builtins.{name}" for name in ("map", "zip", "filter", "reversed", "iter", "set")}


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, r"arrays to stack must be|sum\(generator\)", facts):
        if isinstance(call, ast.Call):
            yield from _findings(call, facts, was_refused=True)


@rule(
    "numpy-generator-argument",
    group="numpy",
    on=ast.Call,
    triggers=[*STACKING, "sum"],
    needs_word="numpy",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    return _findings(call, facts, was_refused=False)


def _findings(call: ast.Call, facts: Facts, was_refused: bool) -> Iterator[Finding]:
    owner, _, name = facts.callee(call).rpartition(".")
    given = [*call.args[:1], *(k.value for k in call.keywords if k.arg in ("arrays", "tup", "a"))]
    if owner != "numpy" or not given:
        return
    items, source = given[0], written(given[0], facts)
    is_generator = was_refused or _is_generator(source, facts)
    if name == "sum" and is_generator:
        if call.args and all(keyword.arg not in ("out", None) for keyword in call.keywords):
            ignored = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
            edit = change_call(call, callee=Symbol("builtins.sum"), remove=ignored)
            fix = safe("`np.sum` passed a generator, and nothing else, to the builtin", edit)
            yield Finding(call, "`np.sum` refuses a generator", fix=fix, breaks_in="numpy 2.4")
    elif name in STACKING and (is_generator or _is_iterator(source, facts)):
        listed = Code("$list($items)", list=Symbol("builtins.list"), items=items)
        edit = as_list(items) if isinstance(items, ast.GeneratorExp) else replace(items, listed)
        message = f"`np.{name}` takes a sequence, and no longer any iterable"
        fix = safe("the list holds the same arrays", edit)
        yield Finding(call, message, fix=fix, breaks_in="numpy 1.25")


def _is_generator(node: ast.expr, facts: Facts) -> bool:
    made_by = facts.resolve(node.func) if isinstance(node, ast.Call) else None
    if isinstance(made_by, Site) and isinstance(function := made_by.node, ast.FunctionDef):
        parts = list(ast.walk(function))[1:]
        is_flat = not function.decorator_list and not any(
            isinstance(p, ast.FunctionDef) for p in parts
        )
        return is_flat and any(isinstance(part, ast.Yield | ast.YieldFrom) for part in parts)
    return isinstance(node, ast.GeneratorExp)


def _is_iterator(node: ast.expr, facts: Facts) -> bool:
    name = facts.callee(node)
    return name in ITERATORS or name.startswith("itertools.") or method(node) == "values"
