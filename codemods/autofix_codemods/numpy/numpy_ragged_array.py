"""`np.array` no longer makes an array of objects from rows that differ in length.

It raises a ValueError unless `dtype=object` is given. Mostly only the data shows the lengths, and
it takes `autofix run` to find the line. `np.random.choice` makes such an array of its options.

Example:
    - groups = np.array([[0, 1, 2], [3], [4, 5]])
    + groups = np.array([[0, 1, 2], [3], [4, 5]], dtype=object)

Safety:
    Safe. A line that may also get regular rows calls a helper, which keeps their numeric dtype.
    Unsafe for a pair, a call's few results or a dict among the rows: a library may now return
    more than it did.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Symbol,
    change_call,
    known,
    last_name,
    observed,
    replace,
    restored_definition,
    rule,
)
from autofix_codemods.numpy._ragged import is_ragged, ragged_choice

MESSAGE = "the rows differ in length, which now needs `dtype=object`"
REASON = "NumPy used to choose that dtype itself"
ROWS_AS_BEFORE = "assumes that the old libraries also gave rows of several lengths here"
UNEVEN = "the items differ in shape, and may be a function's several results instead of rows"
UNPACK = "If a library now returns more than one value, as gym's `reset` does, unpack them first."
REPEATS = (
    ast.FunctionDef,
    ast.Lambda,
    ast.For,
    ast.While,
    ast.ListComp,
    ast.DictComp,
    ast.GeneratorExp,
)
MAKERS = ("array", "asarray", "asanyarray")
LISTING = ("list", "sorted")
MOST_RESULTS = 5


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "inhomogeneous shape", facts):
        if not isinstance(call, ast.Call) or any(k.arg == "dtype" for k in call.keywords):
            continue
        is_maker = facts.callee(call).removeprefix("numpy.") in MAKERS
        if is_maker and len(call.args) != 1:
            continue
        if is_maker and not any(isinstance(up, REPEATS) for up in facts.ancestors(call)):
            edit = change_call(call, add={"dtype": Symbol("builtins.object")})
            yield _observed(call, call.args, failure, edit)
            continue
        ragged = [given for given, held in observed.held_by_arguments(call, failure) if held.ragged]
        for rows in [ragged] if ragged else [[each] for each in observed.arguments(call)[:2]]:
            is_whole = is_maker and not call.keywords and facts.callee(call) != "numpy.array"
            helper = restored_definition(__file__, "arrays.array_of_rows")
            edits = [
                replace(
                    call if is_whole else each, Code("$helper($rows)", helper=helper, rows=each)
                )
                for each in rows
            ]
            yield _observed(call, rows, failure, *edits)


def _observed(
    call: ast.Call, rows: list[ast.expr], failure: observed.Failure, *edits: Edit
) -> Finding:
    """A function that now returns several results, and once returned one, gives the same error."""
    shape = failure.message.partition("detected shape was (")[2].partition(",)")[0]
    length = int(shape) if shape.isdigit() else 0
    for each in rows:
        held = observed.value(each, failure)
        is_pair = held is not None and held.kind == "tuple" and length == 2
        is_unseen_result = isinstance(each, ast.Call) and ast.unparse(each.func) not in LISTING
        if is_pair or (held and held.mixed) or (is_unseen_result and 0 < length <= MOST_RESULTS):
            fix = observed.guess(REASON, ROWS_AS_BEFORE, *edits)
            return Finding(call, UNEVEN, fix=fix, advice=UNPACK)
    return Finding(call, MESSAGE, fix=Fix(REASON, edits))


@rule(
    "numpy-ragged-array",
    group="numpy",
    on=ast.Call,
    triggers=[*MAKERS, "choice"],
    breaks_in="numpy 1.24",
    needs_word="numpy",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if last_name(call.func) == "choice":
        yield from ragged_choice(call, facts)
        return
    if len(call.args) != 1 or any(keyword.arg in ("dtype", None) for keyword in call.keywords):
        return
    rows = facts.origin(given := call.args[0])
    if is_ragged([rows]) and facts.callee(call).removeprefix("numpy.") in MAKERS:
        edit = change_call(call, add={"dtype": Symbol("builtins.object")})
        is_only_use = facts.readers(rows).all(lambda read: known(read.node is given))
        when = {"nothing pads the rows before they get here": is_only_use}
        yield Finding(call, MESSAGE, fix=Fix(REASON, [edit]), when=when)
