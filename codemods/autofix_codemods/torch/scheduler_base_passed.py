"""`_LRScheduler` is handed to a function that tests for it, and torch's schedulers fail that test.

A registry that collects all subclasses of `_LRScheduler` stays empty, since torch's schedulers now
derive from `LRScheduler`.

Example:
    - register_all(lr_scheduler, base=lr_scheduler._LRScheduler)
    + register_all(lr_scheduler, base=lr_scheduler.LRScheduler)

Safety:
    Safe where the call also takes the module of the schedulers, whose classes it collects. Else it
    is unsafe, as `ReduceLROnPlateau` and `LRScheduler` itself now pass the test too.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Operand,
    Site,
    Symbol,
    bind,
    call_with,
    last_name,
    proven,
    replace,
    rule,
    signature_of,
)

HOME = "torch.optim.lr_scheduler"


@rule(
    "scheduler-base-passed",
    group="torch",
    on=ast.Call,
    triggers=["_LRScheduler"],
    breaks_in="torch 2.0",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    found = facts.resolve(call.func)
    if not (isinstance(found, Site) and isinstance(function := found.node, ast.FunctionDef)):
        return
    given = dict(bind(call, signature_of(function)) or {})
    for parameter in (*function.args.args, *function.args.kwonlyargs):
        old = given.get(parameter.arg)
        if not old or facts.library_name(old) != f"{HOME}._LRScheduler":
            continue
        reads = facts.defuse.reads_of(found.at(parameter))
        if not (tests := [read for read in reads if _is_tested_for(read)]):
            continue
        new: Operand = Symbol(f"{HOME}.LRScheduler")
        if isinstance(old, ast.Attribute):
            new = Code("$owner.LRScheduler", owner=old.value)
        collects = proven(any(facts.library_name(each) == HOME for each in given.values()))
        fix = Fix(
            "torch's schedulers pass the type check again", [replace(old, new)], needs="torch 2.0"
        )
        fix = fix.given("`ReduceLROnPlateau` may pass the type check too", collects)
        message = "torch's own schedulers are no longer subclasses of `_LRScheduler`"
        notes = [Note(tests[0], "the class is used in a type check here")]
        yield Finding(
            old,
            message,
            notes,
            fix,
            when={"torch's own schedulers reach that type check": collects},
        )


def _is_tested_for(read: Site) -> bool:
    test = call_with(read)
    is_test = test is not None and last_name(test.func) in ("isinstance", "issubclass")
    return is_test and test is not None and test.args[1:] == [read.node]
