"""`torch.solve` and `torch.gesv` were removed in favour of `torch.linalg.solve`.

The new function takes the matrix first, which goes unnoticed when both arguments are square, and
it returns the solution alone, so a leftover `[0]` takes a row.

Example:
    - x, _ = torch.solve(b, A)
    + x = torch.linalg.solve(A, b)

Safety:
    Safe. `linalg.solve` reads a `b` whose shape is exactly `A.shape[:-1]` as a batch of vectors.
    Unless the source shows ranks that rule this out, or where the LU factors may be used or the
    order of evaluation matters, a small function with the old behaviour is added and called.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Call, Facts, Finding, Symbol, can_reorder, rule, torch_call
from autofix_codemods.torch._removed import rewritten, stood_in
from autofix_codemods.torch._results import first_only
from autofix_codemods.torch._stand_ins import SOLUTION

SIGNATURES = dict.fromkeys(("solve", "gesv"), "input|B|b, A, *, out=")


@rule("torch-solve", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 1.2")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old or (old.name == "solve" and not facts.target_at(call).reaches("torch 1.12")):
        return
    use = first_only(call, "solution", facts)
    sides, matrix = old.arguments.get("input"), old.arguments.get("A")
    if not (use and sides and matrix) or not old.arguments.omits("out"):
        yield stood_in(call, old)
    elif _are_matrices(sides, matrix, old.name, facts) and can_reorder(sides, matrix, facts).is_yes:
        new = Call(call, Symbol("torch.linalg.solve"), [matrix, sides])
        why = "the arguments are swapped, and only the solution was used"
        yield rewritten(call, old, "torch 1.8", why, *use.edits(new))
    elif not call.keywords or can_reorder(sides, matrix, facts).is_yes:
        new = Call(call, SOLUTION, [sides, matrix])
        why = (
            f"`{SOLUTION.name}` gives the old solution whatever the shapes, and only that was used"
        )
        yield rewritten(call, old, "torch 1.8", why, *use.edits(new))
    else:
        yield stood_in(call, old)


def _are_matrices(sides: ast.expr, matrix: ast.expr, function: str, facts: Facts) -> bool:
    """Whether `linalg.solve` is sure to read the right-hand sides as matrices."""
    lower, upper = facts.value(sides).rank, facts.value(matrix).rank
    if lower and upper:
        return lower != upper - 1
    # Only `gesv` took a single vector.
    return upper == 2 and function == "solve"
