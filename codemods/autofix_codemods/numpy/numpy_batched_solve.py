"""`np.linalg.solve` no longer takes a batch of vectors on the right.

A right side with one axis fewer than a batch of matrices now counts as matrices: it raises, or
silently gives another shape. The rule needs the axes to show where the arrays are made.

Example:
    - x = np.linalg.solve(matrices, vectors)
    + x = np.linalg.solve(matrices, vectors[..., None])[..., 0]

Safety:
    Safe where the source shows one vector for each matrix: it is what NumPy 1 computed. Otherwise
    unsafe, since code for NumPy 2 may mean one matrix for the whole batch.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, bind, change_call, rule, safe, unsafe
from autofix_codemods._written import written
from autofix_codemods.numpy._ranks import rank, sizes


@rule("numpy-batched-solve", group="numpy", on=ast.Call, triggers=["solve"], breaks_in="numpy 2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, "a, b") if facts.callee(call) == "numpy.linalg.solve" else None
    if given is None or given.hidden:
        return
    axes, vectors = rank(given["a"], facts) or 0, given["b"]
    if axes > 2 and rank(vectors, facts) == axes - 1:
        columns = Code("$vectors[..., None]", vectors=vectors)
        edit = change_call(call, values={vectors: columns}, around=Code("$call[..., 0]"))
        message = f"`np.linalg.solve` now takes `{facts.text(vectors)}` for matrices, not vectors"
        shape = sizes(vectors, facts)
        is_identity = facts.callee(written(vectors, facts)) in ("numpy.eye", "numpy.identity")
        if shape and shape == sizes(given["a"], facts)[:-1] and not is_identity:
            yield Finding(call, message, fix=safe("each vector is solved as one column", edit))
        elif not is_identity:
            fix = unsafe("the code was written for NumPy 1", edit)
            yield Finding(call, message, fix=fix, severity="warning")
