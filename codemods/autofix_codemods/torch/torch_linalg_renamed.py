"""`matrix_rank` and the functions named after LAPACK routines were removed.

Their successors have other defaults: `potrf`, `potri` and `potrs` worked with the upper factor,
and the `cholesky` functions work with the lower. The `tol` of `matrix_rank` is absolute.

Example:
    - factor = torch.potrf(kernel)
    + factor = torch.linalg.cholesky(kernel, upper=True)

Safety:
    Safe: the old defaults are written out.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace

from autofix.codemod import HIDDEN, CallRow, Facts, Finding, rule, torch_call
from autofix_codemods.torch._removed import rewritten

ROWS = (
    CallRow(
        "matrix_rank",
        "input, tol=, symmetric=, *, out=",
        "torch.linalg.matrix_rank",
        ["$input", "tol=$tol", "hermitian=$symmetric", "out=$out"],
        needs="torch 1.8",
        breaks_in="torch 1.13",
    ),
    CallRow(
        "potrf",
        "input|a, upper=True, out=",
        "torch.linalg.cholesky",
        ["$input", "upper=$upper", "out=$out"],
        needs="torch 1.10",
    ),
    CallRow(
        "potri",
        "input|u, upper=True, *, out=",
        "torch.cholesky_inverse",
        ["$input", "upper=$upper", "out=$out"],
        needs="torch 1.1",
    ),
    CallRow(
        "potrs",
        "input|b, input2|u, upper=True, *, out=",
        "torch.cholesky_solve",
        ["$input", "$input2", "upper=$upper", "out=$out"],
        needs="torch 1.1",
    ),
    CallRow(
        "trtrs",
        "input|b, A, upper=, transpose=, unitriangular=, *, out=",
        "torch.triangular_solve",
        [
            *("$input", "$A", "upper=$upper", "transpose=$transpose"),
            *("unitriangular=$unitriangular", "out=$out"),
        ],
        needs="torch 1.1",
    ),
    CallRow(
        "btrifact",
        "input|A, info=, pivot=",
        "torch.linalg.lu_factor",
        ["$input", "pivot=$pivot"],
        needs="torch 1.11",
    ),
    CallRow(
        "btrifact_with_info",
        "input|A, pivot=",
        "torch.linalg.lu_factor_ex",
        ["$input", "pivot=$pivot"],
        needs="torch 1.11",
    ),
    CallRow(
        "btriunpack",
        "LU_data, LU_pivots, unpack_data=, unpack_pivots=",
        "torch.lu_unpack",
        ["$LU_data", "$LU_pivots", "unpack_data=$unpack_data", "unpack_pivots=$unpack_pivots"],
        needs="torch 1.1",
    ),
)
BY_NAME = {row.old: row for row in ROWS}
ADVICE = {
    "btrisolve": "Use `torch.linalg.lu_solve(LU, pivots, b)`; vectors need a last axis.",
    "pstrf": "torch has no pivoted Cholesky: use `torch.linalg.cholesky_ex`, or SciPy's `dpstrf`.",
}
SIGNATURES = {row.old: row.signature for row in ROWS} | dict.fromkeys(ADVICE, "*args, **kwargs")


@rule(
    "torch-linalg-renamed", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 1.2"
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old:
        return
    if old.name in ADVICE:
        yield Finding(
            call, f"`torch.{old.name}` was removed", advice=ADVICE[old.name], when=old.when
        )
        return
    row, given = BY_NAME[old.name], old.arguments
    if row.breaks_in and not facts.target_at(call).reaches(row.breaks_in):
        return
    tolerance = given.literal("tol", 0)
    if tolerance is None or isinstance(tolerance, bool):
        # An overload took `symmetric` in the place of `tol`.
        shown = {"symmetric" if name == "tol" else name: node for name, node in given.items()}
        kept = {name: node for name, node in given.items() if name != "tol"}
        given = replace(given, shown=kept if tolerance is None else shown)
    if edit := row.edit(call, given, facts):
        yield rewritten(call, old, row.needs, "the old defaults are kept", edit)
    else:
        advice = (
            HIDDEN if given.hidden else f"Call `{row.new}`; not every argument has a place in it."
        )
        yield Finding(call, f"`torch.{old.name}` was removed", advice=advice, when=old.when)
