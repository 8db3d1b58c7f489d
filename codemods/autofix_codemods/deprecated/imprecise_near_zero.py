"""`log(1 + x)` and `exp(x) - 1` lose their digits for a small `x`.

`log1p` and `expm1` keep them.

Example:
    - y = torch.log(1 + x)
    + y = torch.log1p(x)

Safety:
    Unsafe: the numbers become more accurate, and so are not the old ones.

Source:
    The documentation of `torch.log1p` and `torch.expm1`. No release changed this.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Facts, Finding, Fix, code, replace, rule


@rule("imprecise-near-zero", group="deprecated", on=ast.Call, triggers=("log", "exp"))
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if len(call.args) != 1 or call.keywords or isinstance(call.args[0], ast.Starred):
        return
    match facts.library_name(call.func), call.args[0], facts.parent(call):
        case "torch.log", (
            ast.BinOp(ast.Constant(1), ast.Add(), x) | ast.BinOp(x, ast.Add(), ast.Constant(1))
        ), _:
            yield _finding(call, "log1p", x)
        case "torch.exp", x, ast.BinOp(_, ast.Sub(), ast.Constant(1)) as difference:
            yield _finding(difference, "expm1", x)


def _finding(at: ast.expr, better: str, x: ast.expr) -> Finding:
    edit = replace(at, code(f"torch.{better}($x)", x=x))
    fix = Fix(
        "the new call computes the same formula",
        [edit],
        {"a change in the last digits is acceptable": UNKNOWN},
    )
    return Finding(at, f"`torch.{better}` is more accurate near zero", fix=fix, severity="warning")
