"""`np.stack`, its relatives and `np.sum` no longer take generators.

The stacking functions get a list. `np.sum` handed a generator to the builtin `sum`, so that is
what it becomes: `np.sum` of a list of arrays would also sum their elements.

Example:
    - windows = np.stack(wave[i : i + 4] for i in starts)
    + windows = np.stack([wave[i : i + 4] for i in starts])

Safety:
    Safe.

Source:
    https://numpy.org/doc/stable/release/1.25.0-notes.html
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
    Site,
    Symbol,
    as_list,
    change_call,
    known,
    method,
    observed,
    replace,
    rule,
)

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
    items = given[0]
    if name == "sum" and call.args and all(k.arg not in ("out", None) for k in call.keywords):
        if (is_shown := _is_generator(items, facts)) or was_refused:
            ignored = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
            edit = change_call(call, callee=Symbol("builtins.sum"), remove=ignored)
            reason = "`np.sum` used to hand a generator to the builtin `sum`"
            fix = Fix(reason, [edit], either_way=is_shown)
            yield Finding(
                call, "`np.sum` no longer takes a generator", fix=fix, breaks_in="numpy 2.4"
            )
    elif name in STACKING:
        listed = Code("$list($items)", list=Symbol("builtins.list"), items=items)
        edit = as_list(items) if isinstance(items, ast.GeneratorExp) else replace(items, listed)
        yield Finding(
            call,
            f"`np.{name}` now takes only a sequence, such as a list",
            fix=Fix("the list holds the same arrays", [edit], either_way=True),
            breaks_in="numpy 1.25",
            when={
                "the argument is not a sequence": YES if was_refused else _is_iterator(items, facts)
            },
        )


def _is_generator(node: ast.expr, facts: Facts) -> bool:
    source = facts.origin(node)
    if isinstance(source, ast.Call) and isinstance(facts.resolve(source.func), Site):
        return facts.value(source, follow_callers=False).is_a("generator").is_yes
    return isinstance(source, ast.GeneratorExp)


def _is_iterator(node: ast.expr, facts: Facts) -> Answer:
    """Gives no where nothing suggests an iterator or a view, as a finding needs evidence."""
    name = facts.callee(source := facts.origin(node))
    if method(source) == "values":
        return facts.value(source).is_a("view")
    return known(name in ITERATORS or name.startswith("itertools.") or _is_generator(node, facts))
