"""`np.array(x, copy=False)` now raises where it needs a copy; it used to make one.

`np.asarray` copies only when it must, so an array of the right dtype is still shared. Where other
arguments need `np.array`, `copy=None` says the same.

Example:
    - boxes = np.array(boxes, dtype=np.float32, copy=False)
    + boxes = np.asarray(boxes, dtype=np.float32)

Safety:
    Safe: a call that works gives what it gave. One whose ValueError is caught is left alone.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, bind, change_call, rule, safe
from autofix_codemods._written import callee

SIGNATURE = "object, dtype=, *, copy=, order=, subok=, ndmin=, like="


@rule(
    "numpy-copy-false",
    group="numpy",
    on=ast.Call,
    triggers=["copy"],
    breaks_in="numpy 2.0",
    needs_word="numpy",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if not any(keyword.arg == "copy" for keyword in call.keywords):
        return
    given = bind(call, SIGNATURE) if callee(call, facts) == "numpy.array" else None
    if given is None or "object" not in given or _expects_the_error(call, facts):
        return
    flag, is_literal = given["copy"], given.literal("copy") in (False, 0)
    if not is_literal and False not in (each.constant for each in facts.value(flag).possibilities):
        return
    if set(given) == {"object", "copy"} and facts.value(
        given["object"], follow_callers=False
    ).is_always("array"):
        return
    needs = None
    if is_literal and given.omits("ndmin") and given.literal("subok", False) in (False, True):
        function = "numpy.asanyarray" if given.literal("subok") else "numpy.asarray"
        gone = [given[name] for name in ("copy", "subok") if name in given]
        edit = change_call(call, callee=Symbol(function), rename={"object": "a"}, remove=gone)
    else:
        new = "None" if is_literal else Code("$flag or None", flag=flag)
        edit, needs = change_call(call, values={flag: new}), "numpy 2.0"
    fix = safe("it copies only when it must, as before", edit, needs=needs)
    yield Finding(call, "`copy=False` now fails when a copy is needed", fix=fix)


def _expects_the_error(call: ast.Call, facts: Facts) -> bool:
    statement = facts.module.statement(call)
    around = facts.parent(statement)
    if not isinstance(around, ast.Try) or around.body != [statement]:
        return False
    return any(h.type and "ValueError" in facts.text(h.type) for h in around.handlers)
