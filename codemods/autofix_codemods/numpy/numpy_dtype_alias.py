"""NumPy no longer knows dtypes such as `"Float64"` and `"a5"`.

The capitalised names came from its predecessor, and `"a"` was another letter for bytes.

Example:
    - np.zeros(3, dtype="Float32")
    + np.zeros(3, dtype="float32")

Safety:
    Safe. `"Complex64"` counted the bits of one part, so it becomes `"complex128"`. pandas has its
    own `"Float64"`, so `astype` is edited only on an array.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, call_with, change_string, method, rule

_SIZED = (f"{kind}{bits}" for kind in ("Int", "UInt", "Float") for bits in (8, 16, 32, 64))
CAPITALISED = {name: name.lower() for name in (*_SIZED, "Bool") if name != "Float8"}
CAPITALISED |= {"Complex32": "complex64", "Complex64": "complex128"}
TAKE_IT_SECOND = ("array", "asarray", "zeros", "ones", "empty", "frombuffer", "fromfile")


@rule(
    "numpy-dtype-alias",
    group="numpy",
    on=ast.Constant,
    triggers=[*CAPITALISED, *(f"{quote}a{digit}" for quote in "\"'" for digit in range(1, 10))],
    needs_word="numpy",
    breaks_in="numpy 1.20",
)
def check(node: ast.Constant, facts: Facts) -> Iterator[Finding]:
    if not isinstance(old := node.value, str):
        return
    new, since = CAPITALISED.get(old), "numpy 1.20"
    if old.startswith("a") and old[1:].isdigit():
        new, since = f"S{old[1:]}", "numpy 2.5"
    if new and _is_dtype(node, facts):
        edit = change_string(node, lambda text: text.replace(old, new))
        fix = Fix("the new name stands for the same dtype", [edit])
        yield Finding(node, f"NumPy no longer knows the dtype {old!r}", fix=fix, breaks_in=since)


def _is_dtype(node: ast.expr, facts: Facts) -> bool:
    match list(facts.ancestors(node))[:2]:
        case [ast.Tuple([_, kind, *_]), ast.List() as fields] if kind is node:
            node = fields
    if not (call := call_with(facts.site(node))):
        return False
    home, _, name = facts.callee(call).partition(".")
    if method(call) == "astype" and isinstance(call.func, ast.Attribute) and not home:
        return facts.value(call.func.value).is_a("array").is_yes
    place = 0 if name == "dtype" else 1 if name in TAKE_IT_SECOND else len(call.args)
    named = [each.value for each in call.keywords if each.arg == "dtype"]
    return home == "numpy" and node in (*named, *call.args[place : place + 1])
