"""`np.linalg.solve` no longer takes a batch of vectors on the right.

A right side with one axis fewer than a batch of matrices now counts as matrices: it raises, or
silently gives another shape. The rule needs the axes to show where the arrays are made.

Example:
    - x = np.linalg.solve(matrices, vectors)
    + x = np.linalg.solve(matrices, vectors[..., None])[..., 0]

Safety:
    Safe where the source shows one vector for each matrix: it is what NumPy 1 computed. Otherwise
    it needs `--from` or a pin, since code for NumPy 2 may mean one matrix for the whole batch.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, bind, change_call, rule


@rule("numpy-batched-solve", group="numpy", on=ast.Call, triggers=["solve"], breaks_in="numpy 2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, "a, b") if facts.callee(call) == "numpy.linalg.solve" else None
    if given is None or given.hidden:
        return
    vectors = given["b"]
    left, right = facts.value(given["a"]), facts.value(vectors)
    if not right.rank or right.rank < 2 or left.rank != right.rank + 1:
        return
    if any(each.made_by in ("numpy.eye", "numpy.identity") for each in right.possibilities):
        return
    shapes = {each.sizes[:-1] for each in left.possibilities}
    shapes |= {each.sizes for each in right.possibilities}
    is_one_each = len(shapes) == 1 and len(shapes.pop()) == right.rank
    columns = Code("$vectors[..., None]", vectors=vectors)
    edit = change_call(call, values={vectors: columns}, around=Code("$call[..., 0]"))
    yield Finding(
        call,
        f"`np.linalg.solve` now takes `{facts.text(vectors)}` for matrices, not vectors",
        fix=Fix("each vector is solved for as one column, as before", [edit]),
        changed_in=None if is_one_each else "numpy 2.0",
    )
