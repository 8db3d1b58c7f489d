"""`np.array(x, copy=False)` now raises where it needs a copy; it used to make one.

`np.asarray` copies only when it must, so an array of the right dtype is still shared. Where other
arguments need `np.array`, `copy=None` says the same.

Example:
    - boxes = np.array(boxes, dtype=np.float32, copy=False)
    + boxes = np.asarray(boxes, dtype=np.float32)

Safety:
    Safe: a call that works gives what it gave. Code that means the error is left alone: it
    expects the ValueError, runs only on NumPy 2, or takes `copy=None` itself.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    bind,
    change_call,
    default_of,
    function_around,
    literal,
    rule,
)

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
    given = bind(call, SIGNATURE) if facts.callee(call) == "numpy.array" else None
    if given is None or "object" not in given:
        return
    flag, is_literal = given["copy"], given.literal("copy") in (False, 0)
    flags = [False] if is_literal else [each.constant for each in facts.value(flag).possibilities]
    if False not in flags or _is_for_numpy_2(call, flag, facts):
        return
    converts = set(given) != {"object", "copy"}
    if not converts and facts.value(given["object"], follow_callers=False).is_a("array").is_yes:
        return
    needs = None
    if is_literal and given.omits("ndmin") and given.literal("subok", False) in (False, True):
        function = "numpy.asanyarray" if given.literal("subok") else "numpy.asarray"
        gone = [given[name] for name in ("copy", "subok") if name in given]
        edit = change_call(call, callee=Symbol(function), rename={"object": "a"}, remove=gone)
    else:
        new = "None" if is_literal else Code("$flag or None", flag=flag)
        edit, needs = change_call(call, values={flag: new}), "numpy 2.0"
    yield Finding(
        call,
        "`copy=False` now fails when a copy is needed",
        fix=Fix("the new call copies only when it must, as before", [edit], needs=needs),
        when={"no handler expects the error": ~facts.is_guarded(call, errors=["ValueError"])},
    )


def _is_for_numpy_2(call: ast.Call, flag: ast.expr, facts: Facts) -> bool:
    """Whether the code knows that False forbids a copy and None allows one."""
    if function := function_around(facts.site(call)):
        named = (*function.args.args, *function.args.kwonlyargs)
        for parameter in (each for each in named if each.arg in ("copy", facts.text(flag))):
            default = default_of(parameter, function)
            if function.name == "__array__" or literal(default) is None:
                return True
    releases = facts.target.spanning("numpy>=1.26")
    checks = facts.guards.controlling_tests(facts.module, call)
    return any(facts.guards.differs_by_release(facts.module, test, releases) for test in checks)
