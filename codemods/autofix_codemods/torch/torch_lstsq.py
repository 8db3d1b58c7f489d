"""`torch.lstsq` and `torch.gels` were removed in favour of `torch.linalg.lstsq`.

The new function takes the matrix first. Its solution lacks the residual rows that the old one had
below it, and stays one-dimensional for a one-dimensional target.

Example:
    - fit = torch.lstsq(y.view(-1, 1), A)[0][:A.size(1)]
    + fit = torch.linalg.lstsq(A, y.view(-1, 1), driver="gels")[0][:A.size(1)]

Safety:
    Safe. Unless the source shows that the targets are a matrix and that the residual rows are cut
    off, a small function with the old behaviour is added and called.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Call,
    Facts,
    Finding,
    Symbol,
    can_reorder,
    can_repeat,
    literal,
    replace,
    rule,
    torch_call,
)
from autofix_codemods.torch._removed import rewritten, stood_in
from autofix_codemods.torch._results import first_only

SIGNATURES = dict.fromkeys(("lstsq", "gels"), "input|B|b, A, *, out=")


@rule("torch-lstsq", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 1.3")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old or (old.name == "lstsq" and not facts.target_at(call).reaches("torch 1.13")):
        return
    use = first_only(call, "solution", facts)
    targets, matrix = old.arguments.get("input"), old.arguments.get("A")
    if (
        use
        and targets
        and matrix
        and old.arguments.omits("out")
        and can_repeat(matrix, facts)
        and _cuts_to_columns(facts.parent(use.node), matrix)
        and facts.value(targets).rank == 2
        and can_reorder(targets, matrix, facts).is_yes
    ):
        new = Call(call, Symbol("torch.linalg.lstsq"), [matrix, targets], {"driver": '"gels"'})
        why = "the arguments are swapped, and the residual rows were cut off"
        yield rewritten(call, old, "torch 1.9", why, replace(call, new))
    else:
        yield stood_in(call, old)


def _cuts_to_columns(use: ast.AST | None, matrix: ast.expr) -> bool:
    """Holds for `[:A.size(1)]` and `[:A.shape[1]]`, where `A` is the matrix."""
    match use:
        case ast.Subscript(_, ast.Slice(None | ast.Constant(0), stop, None)):
            match stop:
                case ast.Call(ast.Attribute(owner, "size"), [axis]) | ast.Subscript(
                    ast.Attribute(owner, "shape") | ast.Call(ast.Attribute(owner, "size")), axis
                ):
                    return literal(axis) in (1, -1) and ast.dump(owner) == ast.dump(matrix)
    return False
