"""`np.load` refuses files that hold Python objects, such as a saved dictionary.

It raises a ValueError, for an archive only when the member is read. The source rarely shows what a
file holds, so a load whose result is plainly used as numbers is not reported. The others
get one warning for the project, unless the code was written after the change.

Example:
    - statistics = np.load(path).item()
    + statistics = np.load(path, allow_pickle=True).item()

Safety:
    `allow_pickle=True` lets the file run any code. The edit is made only when this rule is selected
    by its id, whatever `--unsafe-fixes` says.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Facts, Finding, Fix, bind, change_call, rule

SIGNATURE = "file, mmap_mode=, allow_pickle=, fix_imports=, encoding=, *, max_header_size="
NUMERIC = ("astype", "reshape", "transpose", "T", "mean", "sum", "squeeze", "flatten")
TRUST = "you trust the file, as loading it this way can run any code"
ADVICE = (
    "Pass `allow_pickle=True` for a file that you trust. `allow_pickle=False` states that it holds "
    "only numbers."
)


@rule(
    "numpy-load-pickle",
    group="numpy",
    on=ast.Call,
    triggers=["load"],
    breaks_in="numpy 1.16",
    needs_word="numpy",
    is_silent=False,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, SIGNATURE) if facts.callee(call) == "numpy.load" else None
    if given is None or not given.omits("allow_pickle") or given.literal("mmap_mode") is not None:
        return
    if _is_used_as_numbers(call, facts):
        return
    edit = change_call(call, add={"allow_pickle": "True"})
    fix = Fix("`allow_pickle=True` was the default", [edit], {TRUST: UNKNOWN}, on_request=True)
    message = "`np.load` now fails if the file holds Python objects"
    yield Finding(
        call,
        message,
        [],
        fix,
        "warning",
        ADVICE,
        "numpy 1.16",
        changed_in="numpy 1.17",
        fold="load",
    )


def _is_used_as_numbers(node: ast.expr, facts: Facts) -> bool:
    match user := facts.parent(node):
        case ast.Subscript(slice=index) if not (isinstance(index, ast.Tuple) and not index.elts):
            return _is_used_as_numbers(user, facts)
        case ast.Attribute(attr=name):
            return name in NUMERIC
        case ast.Call():
            return facts.callee(user).startswith("torch.")
    return isinstance(user, ast.BinOp)
