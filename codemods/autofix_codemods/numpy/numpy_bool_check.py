"""`np.bool` was the builtin `bool`, and is now NumPy's own type.

As a dtype the two agree, but `isinstance(True, np.bool)` has silently become False.

Example:
    - if isinstance(flag, np.bool):
    + if isinstance(flag, bool):

Safety:
    Safe where `--from` or a pin shows that the code is for NumPy 1. Code for NumPy 2 means the
    NumPy type, and `np.bool_` says so on all releases.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Symbol, replace, rule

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
    if len(call.args) != 2 or facts.callee(call) != "builtins.isinstance":
        return
    kinds = call.args[1].elts if isinstance(call.args[1], ast.Tuple) else [call.args[1]]
    listed = {facts.library_name(kind): kind for kind in kinds}
    for alias, builtin in BUILTINS.items():
        if (kind := listed.get(alias)) and f"builtins.{builtin}" not in listed:
            edit = replace(kind, Symbol(f"builtins.{builtin}"))
            yield Finding(
                kind,
                f"`{facts.text(kind)}` no longer matches a Python `{builtin}`",
                fix=Fix(f"the old name stood for Python's `{builtin}`", [edit]),
                changed_in="numpy 2.0",
            )
