"""`np.bool` was the builtin `bool`, and is now NumPy's own type.

As a dtype the two agree, but `isinstance(True, np.bool)` has silently become False.

Example:
    - if isinstance(flag, np.bool):
    + if isinstance(flag, bool):

Safety:
    Unsafe: code written for NumPy 2 means the NumPy type, and `np.bool_` says so on all releases.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Symbol, replace, rule, unsafe

BUILTINS = {"numpy.bool": "bool", "numpy.long": "int"}


@rule(
    "numpy-bool-check",
    group="numpy",
    on=ast.Call,
    triggers=["isinstance"],
    breaks_in="numpy 2.0",
    needs_word="numpy",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if len(call.args) != 2:
        return
    kinds = call.args[1].elts if isinstance(call.args[1], ast.Tuple) else [call.args[1]]
    for kind in kinds:
        if getattr(kind, "attr", "") not in ("bool", "long"):
            continue
        builtin = BUILTINS.get(facts.library_name(kind) or "")
        is_listed = any(getattr(other, "id", "") == builtin for other in kinds)
        if builtin and not is_listed and facts.callee(call) == "builtins.isinstance":
            edit = replace(kind, Symbol(f"builtins.{builtin}"))
            message = f"`{facts.text(kind)}` no longer matches a Python `{builtin}`"
            fix = unsafe("the code was written for NumPy 1", edit)
            yield Finding(kind, message, fix=fix, severity="warning")
