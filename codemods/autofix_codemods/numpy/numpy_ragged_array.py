"""`np.array` no longer makes an array of objects from rows that differ in length.

It raises a ValueError unless `dtype=object` is given. Mostly only the data shows the lengths; this
rule covers rows that are written out.

Example:
    - groups = np.array([[0, 1, 2], [3], [4, 5]])
    + groups = np.array([[0, 1, 2], [3], [4, 5]], dtype=object)

Safety:
    Safe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Symbol, change_call, rule, safe
from autofix_codemods._written import callee, written

MAKERS = ("array", "asarray", "asanyarray")


@rule(
    "numpy-ragged-array",
    group="numpy",
    on=ast.Call,
    triggers=MAKERS,
    breaks_in="numpy 1.24",
    needs_word="numpy",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if len(call.args) != 1 or any(keyword.arg in ("dtype", None) for keyword in call.keywords):
        return
    rows = written(call.args[0], facts)
    # A list under a name may be padded before it gets here.
    if rows is not call.args[0] and len(facts.module.lines_holding([facts.text(call.args[0])])) > 2:
        return
    if _is_ragged([rows]) and callee(call, facts).removeprefix("numpy.") in MAKERS:
        edit = change_call(call, add={"dtype": Symbol("builtins.object")})
        message = "the rows differ in length, which now needs `dtype=object`"
        yield Finding(call, message, fix=safe("NumPy used to choose that dtype itself", edit))


def _is_ragged(level: list[ast.expr]) -> bool:
    rows = [row.elts for row in level if isinstance(row, ast.List | ast.Tuple)]
    items = [item for row in rows for item in row]
    if not rows or any(isinstance(item, ast.Starred) for item in items):
        return False
    has_scalars = any(isinstance(row, ast.Constant) for row in level)
    return has_scalars or len(set(map(len, rows))) > 1 or _is_ragged(items)
